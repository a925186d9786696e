"""One column and one cut-off: the baseline that any model must beat."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers.base import Classifier, Coding, TrainingSet


@dataclass(frozen=True)
class Rule(Classifier):
    """A decision stump: the one split of one matrix column that has the best Brier score.

    `class_shares` is (2, classes): first for the rows at or below the cut-off, then for those
    above. Accuracy would be a poor guide to the split: where defaults are rare, none beats
    approving everyone.
    """

    column: int
    cutoff: float
    class_shares: Array

    wants_raw_units = True
    stored_names: ClassVar[dict[str, str]] = {
        "column": "column",
        "cutoff": "cutoff",
        "shares": "class_shares",
    }

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        X, y, weights = training.X, training.y, training.row_weights
        splits = [_best_split(values, y, weights) for values in X.T]
        column = int(np.argmax([split.purity for split in splits]))
        cutoff = splits[column].cutoff

        is_above = X[:, column] > cutoff
        class_shares = []
        for on_side in (~is_above, is_above):
            # A constant column leaves one side empty, which then answers as the whole table.
            rows = on_side if on_side.any() else ~on_side
            counts = np.bincount(y[rows], weights[rows], training.class_count)
            class_shares.append(counts / counts.sum())
        return cls(column, cutoff, np.array(class_shares))

    def probabilities(self, X: Array) -> Array:
        is_above = X[:, self.column] > self.cutoff
        return self.class_shares[is_above.astype(np.intp)]

    def parameters(self) -> dict[str, Any]:
        return {"cutoff": self.cutoff}

    def describe(self, training: TrainingSet, coding: Coding) -> dict[str, Any]:
        shares_below, shares_above = self.class_shares.tolist()
        return {
            "rule": {
                "term": coding.matrix_columns[self.column],
                "cutoff": self.cutoff,
                "at_or_below": dict(zip(coding.classes, shares_below)),
                "above": dict(zip(coding.classes, shares_above)),
            }
        }


class Split(NamedTuple):
    """A cut-off and the purity of its two sides. The summed Brier score is rows less purity."""

    purity: float
    cutoff: float


def _best_split(values: Array, y: Array, weights: Array) -> Split:
    """The purest split of one column, half way between two neighbouring values."""
    order = np.argsort(values)
    values, y, weights = values[order], y[order], weights[order]
    last_rows_below = np.flatnonzero(values[1:] > values[:-1])
    if len(last_rows_below) == 0:
        return Split(purity=0.0, cutoff=float(values[0]))

    purity_below = _prefix_purities(y, weights)[last_rows_below]
    purity_above = _prefix_purities(y[::-1], weights[::-1])[::-1][last_rows_below + 1]
    purities = purity_below + purity_above
    best_row = last_rows_below[purities.argmax()]
    below, above = values[best_row], values[best_row + 1]
    middle = (below + above) / 2
    # Between two adjacent floats, the middle can round up to the higher one.
    return Split(float(purities.max()), float(middle if middle < above else below))


def _prefix_purities(y: Array, weights: Array) -> Array:
    """For each prefix of `y`, the sum of its squared class counts divided by its total count.

    Rows are counted by weight.
    """
    order = np.argsort(y, kind="stable")
    class_counts = np.bincount(y, weights)
    in_lower_classes = class_counts.cumsum() - class_counts
    so_far_in_class = np.empty(len(y))
    so_far_in_class[order] = weights[order].cumsum()
    so_far_in_class -= in_lower_classes[y]
    # A row of weight w that brings its class's count to n raises that square from (n - w)² to n².
    return np.cumsum(weights * (2 * so_far_in_class - weights)) / weights.cumsum()
