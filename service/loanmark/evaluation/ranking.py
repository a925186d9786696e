"""How well risks put the rows in order: the AUC, Gini, KS and the ROC curve."""

import math

import numpy as np

from loanmark.arrays import Array
from loanmark.evaluation.figures import Ranking, RocCurve

MAX_ROC_POINTS = 200
Z_95 = 1.959963984540054
UNRANKED: Ranking = {"auc_interval": None, "gini": None, "ks": None, "roc": None}


class Ranks:
    """The positive and negative rows, counted by weight at each distinct risk in rising order.

    `positive`, `risk` and `weights` are (rows,). `auc` is the chance that a positive row has a
    higher risk than a negative one, with a tie counted as half. It is None unless both kinds of
    row occur.
    """

    def __init__(self, positive: Array, risk: Array, weights: Array | None = None) -> None:
        self.positive = positive
        self.weights = np.ones(len(risk)) if weights is None else weights
        self.distinct_risks, self.row_ranks = np.unique(risk, return_inverse=True)
        self.positive_counts = np.bincount(self.row_ranks, self.weights * positive)
        self.negative_counts = np.bincount(self.row_ranks, self.weights * ~positive)
        self.auc: float | None = None
        if positive.any() and not positive.all():
            negatives_below = _share_below(self.negative_counts)
            auc = self.positive_counts @ negatives_below / self.positive_counts.sum()
            # Weights can round a perfect ranking to just above 1.
            self.auc = min(float(auc), 1.0)

    def placements(self) -> Array:
        """For each row, the share of the other class that it is rightly ordered against."""
        negatives_below = _share_below(self.negative_counts)[self.row_ranks]
        positives_above = 1 - _share_below(self.positive_counts)[self.row_ranks]
        return np.where(self.positive, negatives_below, positives_above)

    def figures(self) -> Ranking:
        if self.auc is None:
            return UNRANKED
        error = delong_standard_error(self.positive, self.placements(), self.weights)
        interval = None
        if error is not None:
            interval = [max(self.auc - Z_95 * error, 0), min(self.auc + Z_95 * error, 1)]

        # The first threshold lies below every risk, so that every row counts as positive.
        lowest_threshold = min(0, np.nextafter(self.distinct_risks[0], -1))
        thresholds = np.append(lowest_threshold, self.distinct_risks)
        sensitivity = np.append(1, _share_above(self.positive_counts))
        false_positive_rate = np.append(1, _share_above(self.negative_counts))
        return {
            "auc_interval": interval,
            "gini": 2 * self.auc - 1,
            "ks": float(np.abs(sensitivity - false_positive_rate).max()),
            "roc": _roc_curve(thresholds, sensitivity, false_positive_rate),
        }


def delong_standard_error(positive: Array, placements: Array, weights: Array) -> float | None:
    """The standard error of an AUC, or of a difference of two (DeLong and others, 1988).

    Its square is the sum, over the two classes, of the variance of their mean placement.
    """
    classes = [positive, ~positive]
    if any(np.count_nonzero(rows) < 2 for rows in classes):
        return None
    return math.sqrt(sum(_variance_of_mean(placements[rows], weights[rows]) for rows in classes))


def _variance_of_mean(values: Array, weights: Array) -> float:
    """The variance of a mean under sampling weights. With equal weights it is s² / n."""
    deviations = (values - np.average(values, weights=weights)) * (weights / weights.mean())
    return float((deviations**2).sum() / (len(values) - 1) / len(values))


def _share_below(counts: Array) -> Array:
    """At each distinct risk, the share of the rows below it, with half of those at it."""
    so_far = counts.cumsum()
    return (so_far - counts / 2) / so_far[-1]


def _share_above(counts: Array) -> Array:
    """At each distinct risk, the share of the rows strictly above it. The last is exactly 0."""
    so_far = counts.cumsum()
    return 1 - so_far / so_far[-1]


def _roc_curve(thresholds: Array, sensitivity: Array, false_positive_rate: Array) -> RocCurve:
    """The curve from (0, 0) to (1, 1), thinned to evenly spaced points of its own."""
    kept = np.arange(len(thresholds))
    if len(kept) > MAX_ROC_POINTS:
        # This rises from -2 to 0 along the curve.
        progress = -sensitivity - false_positive_rate
        kept = np.unique(np.searchsorted(progress, np.linspace(-2, 0, MAX_ROC_POINTS)))
    highest_first = kept[::-1]
    return {
        "thresholds": thresholds[highest_first].tolist(),
        "sensitivity": sensitivity[highest_first].tolist(),
        "false_positive_rate": false_positive_rate[highest_first].tolist(),
    }
