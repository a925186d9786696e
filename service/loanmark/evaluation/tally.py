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
from loanmark.evaluation.weights import relative_weights, whole_counts
from loanmark.threads import parallel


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
        self._weight_blocks: list[Array] = []
        self._is_weighted = False
        self._weight_sum = 0.0
        self._brier_sum = 0.0
        self._log_loss_sum = 0.0
        self._sample = ProbabilitySample(len(self.classes))

    def add(
        self, actual: Array, predicted: Array, probabilities: Array, weights: Array | None = None
    ) -> None:
        """Adds rows. `probabilities` is (rows, classes), and the others are (rows,).

        `weights` are sampling weights, all above zero. Any scale will do, so long as it is the
        same in every block. A row without a weight counts as one.
        """
        self._is_weighted |= weights is not None
        # The broadcast ones take no memory.
        weights = np.broadcast_to(1.0, len(actual)) if weights is None else weights.astype(float)
        rows = np.arange(len(actual))
        probability_of_actual = probabilities[rows, actual]
        # The sum over classes of (p - y)², where y is 1 for the actual class and 0 for the rest.
        squared_errors = np.vecdot(probabilities, probabilities) - 2 * probability_of_actual + 1
        log_losses = -np.log(np.maximum(probability_of_actual, np.finfo(float).eps))

        if len(self.classes) == 2:
            risk = probabilities[:, 0].copy()
            # The two classes' errors are equal, and only that of the positive one counts.
            self._brier_sum += float((weights * squared_errors).sum()) / 2
        else:
            risk = probabilities[rows, predicted]
            self._brier_sum += float((weights * squared_errors).sum())
            self._sample.add(actual, probabilities, weights)
        self._log_loss_sum += float((weights * log_losses).sum())
        self._blocks.append(Predictions(actual.astype(np.int16), predicted.astype(np.int16), risk))
        self._weight_blocks.append(weights)
        self._weight_sum += float(weights.sum())
        self.rows += len(actual)

    def extend(self, other: "Tally") -> None:
        """Adds all the rows of another tally."""
        self._blocks += other._blocks
        self._weight_blocks += other._weight_blocks
        self._is_weighted |= other._is_weighted
        self._weight_sum += other._weight_sum
        self._brier_sum += other._brier_sum
        self._log_loss_sum += other._log_loss_sum
        self._sample.extend(other._sample)
        self.rows += other.rows

    @property
    def brier_score(self) -> float:
        return max(self._brier_sum / self._weight_sum, 0.0)

    @property
    def accuracy(self) -> float:
        predictions = self.predictions()
        is_right = predictions.actual == predictions.predicted
        return float(np.average(is_right, weights=self.weights()))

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

    def weights(self) -> Array | None:
        """The weights as they were given, in the order of `predictions`, or None if none were."""
        return np.concatenate(self._weight_blocks) if self._is_weighted else None

    def relative_weights(self) -> Array:
        """Each row's weight as a multiple of the smallest, (rows,). Without weights, all are 1."""
        weights = self.weights()
        return np.ones(self.rows) if weights is None else relative_weights(weights)

    def figures(self) -> Figures:
        if len(self.classes) == 2:
            return self._two_class_figures()
        return self._many_class_figures()

    def _two_class_figures(self) -> Figures:
        actual, predicted, risk = self.predictions()
        weights = self.relative_weights()
        counts = confusion.confusion_matrix(actual, predicted, weights, len(self.classes))
        row_counts = whole_counts(counts, self.rows)
        positive = actual == 0
        ranks = Ranks(positive, risk, weights)
        calibration = calibration_table(positive, risk, weights)
        return {
            **self._overall_figures(counts, weights, calibration),
            "positive": self.classes[0],
            "true_positives": int(row_counts[0, 0]),
            "false_positives": int(row_counts[0, 1]),
            "false_negatives": int(row_counts[1, 0]),
            "true_negatives": int(row_counts[1, 1]),
            **confusion.rates(counts, 0, ranks.auc),
            **ranks.figures(),
            "auc_rows": self.rows,
            "per_class": None,
            "calibration": calibration,
        }

    def _many_class_figures(self) -> Figures:
        """Rates are for each class against the rest, and calibration is of the predicted class."""
        actual, predicted, risk = self.predictions()
        weights = self.relative_weights()
        counts = confusion.confusion_matrix(actual, predicted, weights, len(self.classes))
        calibration = calibration_table(actual == predicted, risk, weights)
        sampled_actual, sampled_probabilities, sampled_weights = self._sample.arrays()

        def class_rates(class_number: int) -> ClassRates:
            is_in_class = sampled_actual == class_number
            ranks = Ranks(is_in_class, sampled_probabilities[:, class_number], sampled_weights)
            rates = confusion.rates(counts, class_number, ranks.auc)
            return {"label": self.classes[class_number], **rates}

        per_class = list(parallel(class_rates, range(len(self.classes))))
        return {
            **self._overall_figures(counts, weights, calibration),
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

    def _overall_figures(
        self, counts: Array, weights: Array, calibration: list[CalibrationBin]
    ) -> OverallFigures:
        actual, predicted, _ = self.predictions()
        count_variances = confusion.confusion_matrix(actual, predicted, weights**2, len(counts))
        return {
            "rows": self.rows,
            "confusion_matrix": {
                "labels": self.classes,
                "rows": "predicted",
                "columns": "actual",
                "counts": whole_counts(counts, self.rows).tolist(),
            },
            **confusion.agreement(counts, count_variances),
            "brier_score": self.brier_score,
            "log_loss": self._log_loss_sum / self._weight_sum,
            "calibration_error": calibration_error(calibration),
        }
