"""One column and one cut-off: the baseline that any model must beat."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers.base import Classifier, Problem, Terms


@dataclass(frozen=True)
class Rule(Classifier):
    """The split with the best Brier score. `shares` is (at or below | above, classes).

    Accuracy would be a poor guide: where defaults are rare, no split beats approving everyone.
    """

    column: int
    cutoff: float
    shares: Array

    wants_raw_units = True

    @classmethod
    def fit(cls, problem: Problem) -> Self:
        splits = [_best_split(x, problem.y) for x in problem.X.T]
        column = int(np.argmax([purity for purity, _ in splits]))
        cutoff = splits[column][1]
        above = problem.X[:, column] > cutoff
        sides = [problem.y[side] if side.any() else problem.y for side in (~above, above)]
        shares = [np.bincount(y, minlength=problem.classes) / len(y) for y in sides]
        return cls(column, cutoff, np.array(shares))

    def probabilities(self, X: Array) -> Array:
        return self.shares[(X[:, self.column] > self.cutoff).astype(np.intp)]

    def parameters(self) -> dict[str, Any]:
        return {"cutoff": self.cutoff}

    def describe(self, problem: Problem, terms: Terms) -> dict[str, Any]:
        below, above = (dict(zip(terms.classes, side)) for side in self.shares.tolist())
        term = terms.columns[self.column]
        return {"rule": {"term": term, "cutoff": self.cutoff, "at_or_below": below, "above": above}}


def _best_split(x: Array, y: Array) -> tuple[float, float]:
    order = np.argsort(x)
    x, y = x[order], y[order]
    gaps = np.flatnonzero(x[1:] > x[:-1])
    if not len(gaps):
        return 0.0, float(x[0])
    purity = _purity(y)[gaps] + _purity(y[::-1])[::-1][gaps + 1]
    low, high = x[gaps[purity.argmax()] :][:2]
    middle = (low + high) / 2
    return float(purity.max()), float(middle if middle < high else low)


def _purity(y: Array) -> Array:
    """For each prefix of `y`: the sum of its squared class counts, over its length."""
    order = np.argsort(y, kind="stable")
    earlier = np.empty(len(y))
    earlier[order] = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    return np.cumsum(2 * earlier + 1) / np.arange(1, len(y) + 1)
