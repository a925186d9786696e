"""What an evaluation needs to remember about the rows that it has seen."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from loanmark.arrays import Array
from loanmark.evaluation import confusion, ranking
from loanmark.evaluation.figures import Figures

# Past this many probabilities, the AUC of more than two classes comes from a sample of the rows.
MOST_CELLS = 10_000_000
_GOLDEN = (5**0.5 - 1) / 2


class Tally:
    """`risk` is the positive class's probability or, with more classes, the predicted one's."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = list(classes)
        self.rows = 0
        self._parts: list[tuple[Array, ...]] = []
        self._losses = np.zeros(2)
        self._sample: list[tuple[Array, ...]] = []
        self._share = 1.0

    def add(self, actual: Array, predicted: Array, probabilities: Array) -> None:
        rows = np.arange(len(actual))
        truth = probabilities[rows, actual]
        squares = np.vecdot(probabilities, probabilities) - 2 * truth + 1
        two = len(self.classes) == 2
        risk = probabilities[:, 0].copy() if two else probabilities[rows, predicted]
        logs = np.log(np.maximum(truth, np.finfo(float).eps))
        self._losses += squares.sum() / (2 if two else 1), -logs.sum()
        self._parts.append((actual.astype(np.int16), predicted.astype(np.int16), risk))
        lots = (rows + self.rows) * _GOLDEN % 1
        self._keep([] if two else [(lots, actual, probabilities)], len(actual))

    def extend(self, other: "Tally") -> None:
        self._parts += other._parts
        self._losses += other._losses
        self._keep(other._sample, other.rows)

    def _keep(self, sample: list[tuple[Array, ...]], rows: int) -> None:
        self.rows += rows
        while self.rows * self._share * len(self.classes) > MOST_CELLS:
            self._share /= 2
            sample, self._sample = self._sample + sample, []
        self._sample += [tuple(part[own[0] < self._share] for part in own) for own in sample]

    @property
    def brier_score(self) -> float:
        return max(float(self._losses[0] / self.rows), 0.0)

    @property
    def accuracy(self) -> float:
        actual, predicted, _ = self.arrays()
        return float((actual == predicted).mean())

    def arrays(self) -> tuple[Array, ...]:
        """Each row's actual class, predicted class and risk."""
        self._parts = [tuple(map(np.concatenate, zip(*self._parts)))]
        return self._parts[0]

    def figures(self) -> Figures:
        actual, predicted, risk = self.arrays()
        counts = confusion.matrix(actual, predicted, len(self.classes))
        cells = ("true_positives", "false_positives", "false_negatives", "true_negatives")
        if len(self.classes) == 2:
            ranks = ranking.Ranks(actual == 0, risk)
            specific = {
                "positive": self.classes[0],
                **dict(zip(cells, counts.ravel().tolist())),
                **confusion.rates(counts, 0, ranks.auc),
                **ranks.figures(),
                "auc_rows": self.rows,
                "per_class": None,
            }
            table = ranking.calibration(actual == 0, risk)
        else:
            _, labels, probabilities = map(np.concatenate, zip(*self._sample))
            each = [
                confusion.rates(counts, at, ranking.Ranks(labels == at, column).auc)
                for at, column in enumerate(probabilities.T)
            ]
            specific = {
                **dict.fromkeys(["positive", *cells]),
                **confusion.mean_rates(each),
                **ranking.UNRANKED,
                "auc_rows": len(labels),
                "per_class": [{"label": label, **own} for label, own in zip(self.classes, each)],
            }
            table = ranking.calibration(actual == predicted, risk)
        gaps = sum(row["rows"] * abs(row["expected"] - row["observed"]) for row in table)
        matrix = {"labels": self.classes, "rows": "predicted", "columns": "actual"}
        figures = {
            "rows": self.rows,
            "confusion_matrix": matrix | {"counts": counts.tolist()},
            **confusion.agreement(counts),
            "brier_score": self.brier_score,
            "log_loss": float(self._losses[1] / self.rows),
            "calibration_error": gaps / self.rows,
            **specific,
            "calibration": table,
        }
        return cast(Figures, figures)
