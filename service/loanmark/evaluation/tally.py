"""A running record of a model's predictions, from which all its figures are computed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.evaluation import confusion
from loanmark.evaluation.calibration import calibration_error, calibration_table
from loanmark.evaluation.figures import CalibrationBin, ClassRates, Figures, OverallFigures
from loanmark.evaluation.ranking import UNRANKED, Ranks
from loanmark.evaluation.sample import ProbabilitySample


class Predictions(NamedTuple):
    """Each row's actual class, predicted class and risk. All are (rows,).

    `risk` is the probability of the positive class, which is class 0. With more than two classes
    it is that of the predicted class.
    """

    actual: Array
    predicted: Array
    risk: Array


class Tally:
    """What an evaluation needs to remember about its rows, which arrive a block at a time."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = list(classes)
        self.rows = 0
        self._blocks: list[Predictions] = []
        self._brier_sum = 0.0
        self._log_loss_sum = 0.0
        self._sample = ProbabilitySample(len(self.classes))

    def add(self, actual: Array, predicted: Array, probabilities: Array) -> None:
        """Adds rows. The classes are (rows,), and `probabilities` is (rows, classes)."""
        rows = np.arange(len(actual))
        probability_of_actual = probabilities[rows, actual]
        # The sum over classes of (p - y)², where y is 1 for the actual class and 0 for the rest.
        squared_errors = np.vecdot(probabilities, probabilities) - 2 * probability_of_actual + 1
        log_losses = -np.log(np.maximum(probability_of_actual, np.finfo(float).eps))

        if len(self.classes) == 2:
            risk = probabilities[:, 0].copy()
            # The two classes' errors are equal, and only that of the positive one counts.
            self._brier_sum += float(squared_errors.sum()) / 2
        else:
            risk = probabilities[rows, predicted]
            self._brier_sum += float(squared_errors.sum())
            self._sample.add(actual, probabilities)
        self._log_loss_sum += float(log_losses.sum())
        self._blocks.append(Predictions(actual.astype(np.int16), predicted.astype(np.int16), risk))
        self.rows += len(actual)

    def extend(self, other: "Tally") -> None:
        """Adds all the rows of another tally."""
        self._blocks += other._blocks
        self._brier_sum += other._brier_sum
        self._log_loss_sum += other._log_loss_sum
        self._sample.extend(other._sample)
        self.rows += other.rows

    @property
    def brier_score(self) -> float:
        return max(self._brier_sum / self.rows, 0.0)

    @property
    def accuracy(self) -> float:
        predictions = self.predictions()
        return float((predictions.actual == predictions.predicted).mean())

    def predictions(self) -> Predictions:
        """Every row so far, in the order in which they were added."""
        if len(self._blocks) != 1:
            joined = Predictions(
                actual=np.concatenate([block.actual for block in self._blocks]),
                predicted=np.concatenate([block.predicted for block in self._blocks]),
                risk=np.concatenate([block.risk for block in self._blocks]),
            )
            self._blocks = [joined]
        return self._blocks[0]

    def figures(self) -> Figures:
        if len(self.classes) == 2:
            return self._two_class_figures()
        return self._many_class_figures()

    def _two_class_figures(self) -> Figures:
        actual, predicted, risk = self.predictions()
        counts = confusion.confusion_matrix(actual, predicted, len(self.classes))
        positive = actual == 0
        ranks = Ranks(positive, risk)
        calibration = calibration_table(positive, risk)
        return {
            **self._overall_figures(counts, calibration),
            "positive": self.classes[0],
            "true_positives": int(counts[0, 0]),
            "false_positives": int(counts[0, 1]),
            "false_negatives": int(counts[1, 0]),
            "true_negatives": int(counts[1, 1]),
            **confusion.rates(counts, 0, ranks.auc),
            **ranks.figures(),
            "auc_rows": self.rows,
            "per_class": None,
            "calibration": calibration,
        }

    def _many_class_figures(self) -> Figures:
        """Rates are for each class against the rest, and calibration is of the predicted class."""
        actual, predicted, risk = self.predictions()
        counts = confusion.confusion_matrix(actual, predicted, len(self.classes))
        calibration = calibration_table(actual == predicted, risk)
        sampled_actual, sampled_probabilities = self._sample.arrays()
        per_class: list[ClassRates] = []
        for class_number, label in enumerate(self.classes):
            ranks = Ranks(sampled_actual == class_number, sampled_probabilities[:, class_number])
            per_class.append({"label": label, **confusion.rates(counts, class_number, ranks.auc)})
        return {
            **self._overall_figures(counts, calibration),
            "positive": None,
            "true_positives": None,
            "false_positives": None,
            "false_negatives": None,
            "true_negatives": None,
            **confusion.mean_rates(per_class),
            **UNRANKED,
            "auc_rows": len(sampled_actual),
            "per_class": per_class,
            "calibration": calibration,
        }

    def _overall_figures(self, counts: Array, calibration: list[CalibrationBin]) -> OverallFigures:
        return {
            "rows": self.rows,
            "confusion_matrix": {
                "labels": self.classes,
                "rows": "predicted",
                "columns": "actual",
                "counts": counts.tolist(),
            },
            **confusion.agreement(counts),
            "brier_score": self.brier_score,
            "log_loss": self._log_loss_sum / self.rows,
            "calibration_error": calibration_error(calibration),
        }
