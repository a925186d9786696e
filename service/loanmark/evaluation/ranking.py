"""How well probabilities order the rows, and how far they can be taken at their word."""

import math

import numpy as np

from loanmark.arrays import Array
from loanmark.evaluation.figures import CalibrationBin, Ranking

ROC_POINTS = 200
Z_95 = 1.959963984540054
UNRANKED: Ranking = {"auc_interval": None, "gini": None, "ks": None, "roc": None}


class Ranks:
    """Positives and negatives, counted at each distinct risk in rising order."""

    def __init__(self, positive: Array, risk: Array) -> None:
        self.positive = positive
        self.risks, self.places = np.unique(risk, return_inverse=True)
        self.counts = [
            np.bincount(self.places[s], minlength=len(self.risks)) for s in (positive, ~positive)
        ]
        self.auc: float | None = None
        if positive.any() and not positive.all():
            self.auc = float(self.counts[0] @ self._below(1) / positive.sum())

    def _below(self, side: int) -> Array:
        counts = self.counts[side]
        return (counts.cumsum() - counts / 2) / counts.sum()

    def placements(self) -> Array:
        """For each row, the share of the other class that it is rightly ordered against."""
        return np.where(self.positive, self._below(1)[self.places], 1 - self._below(0)[self.places])

    def figures(self) -> Ranking:
        if self.auc is None:
            return UNRANKED
        error = delong_error(self.positive, self.placements())
        caught, alarms = (np.append(1, 1 - c.cumsum() / c.sum()) for c in self.counts)
        thresholds = np.append(min(0, np.nextafter(self.risks[0], -1)), self.risks)
        kept = np.arange(len(caught))
        if len(kept) > ROC_POINTS:
            kept = np.unique(np.searchsorted(-caught - alarms, np.linspace(-2, 0, ROC_POINTS)))
        return {
            "auc_interval": None
            if error is None
            else [max(self.auc - Z_95 * error, 0), min(self.auc + Z_95 * error, 1)],
            "gini": 2 * self.auc - 1,
            "ks": float(np.abs(caught - alarms).max()),
            "roc": {
                "thresholds": thresholds[kept][::-1].tolist(),
                "sensitivity": caught[kept][::-1].tolist(),
                "false_positive_rate": alarms[kept][::-1].tolist(),
            },
        }


def delong_error(positive: Array, placements: Array) -> float | None:
    """The standard error of an AUC, or of a difference of two (DeLong and others, 1988)."""
    sides = placements[positive], placements[~positive]
    if min(map(len, sides)) < 2:
        return None
    return math.sqrt(sum(side.var(ddof=1) / len(side) for side in sides))


def calibration(happened: Array, risk: Array) -> list[CalibrationBin]:
    """Up to ten equally full bins of risk. Equal risks stay together."""
    bins = np.searchsorted(np.quantile(risk, np.arange(1, 10) / 10), risk)
    sums = (np.bincount(bins, weights).tolist() for weights in (None, risk, happened))
    return [
        {"rows": rows, "expected": expected / rows, "observed": observed / rows}
        for rows, expected, observed in zip(*sums)
        if rows
    ]
