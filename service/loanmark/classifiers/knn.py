"""K nearest neighbours (The Elements of Statistical Learning, 13.3)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from loanmark.arrays import Array, blocks, row_hashes, stacked
from loanmark.classifiers import neighbours
from loanmark.classifiers.base import Classifier, Problem, Trial

# Squared distances this close, relative to their size, differ only by rounding.
TIE = 1e-10


@dataclass(frozen=True)
class KNN(Classifier):
    """Each distinct training row is kept once, with its class and the number of its `copies`.

    Rows as far away as the kth share the last places equally, so the order of rows never matters.
    Where the columns add up to the log odds, their total is one more coordinate: without it, many
    weak columns would drown the direction in which risk rises.
    """

    points: Array
    labels: Array
    copies: Array
    classes: int
    k: int
    with_total: bool

    scans_training_rows = True

    @classmethod
    def fit(cls, problem: Problem) -> Self:
        hashes = row_hashes(problem.X.T, problem.y)
        _, first, copies = np.unique(hashes, return_index=True, return_counts=True)
        k = min(problem.k or int(len(hashes) ** 0.5), len(hashes))
        with_total = problem.intercept is not None
        points = _totalled(problem.X[first]) if with_total else problem.X[first]
        return cls(points, problem.y[first], copies, problem.classes, k, with_total)

    @classmethod
    def trial(cls, problem: Problem, ks: Sequence[int]) -> Trial:
        fitted = cls.fit(replace(problem, k=max(ks)))
        reachable = [min(k, fitted.k) for k in ks]
        return list(ks), lambda X: fitted.votes(X, reachable).swapaxes(0, 1)

    def parameters(self) -> dict[str, Any]:
        return {"k": self.k}

    @cached_property
    def _index(self) -> neighbours.Tree | neighbours.Product:
        return neighbours.index(self.points)

    def probabilities(self, X: Array) -> Array:
        return self.votes(X, [self.k])[:, 0]

    def votes(self, X: Array, ks: Sequence[int]) -> Array:
        """(rows, ks, classes): each class's share of the vote, all from one search."""
        return self._votes(_totalled(X) if self.with_total else X, ks, max(ks) + self._index.spare)

    def _votes(self, X: Array, ks: Sequence[int], count: int) -> Array:
        count = min(count, len(self.points))

        def part(rows: slice) -> Array:
            found, squares, floor = self._index.search(X[rows], count)
            shares, reach = self._count(found, squares, ks)
            if count < len(self.points) and (unsure := reach >= floor).any():
                shares[unsure] = self._votes(X[rows][unsure], ks, count + max(16, count))
            return shares

        return stacked(part, blocks(len(X), max(count, 256), 1 << 16))

    def _count(self, found: Array, squares: Array, ks: Sequence[int]) -> tuple[Array, Array]:
        """The shares, and the squared distance out to which they need every point."""
        rows = np.arange(len(found))
        copies = self.copies.take(found)
        ballots = (self.labels.take(found) + (rows * self.classes)[:, None]).ravel()
        seen = copies.cumsum(axis=1)
        shares = np.empty((len(found), len(ks), self.classes))
        for place, k in enumerate(ks):
            edge = squares[rows, (seen >= k).argmax(axis=1)][:, None]
            inside = copies * (squares < edge * (1 - TIE))
            tied = copies * (squares <= edge * (1 + TIE)) - inside
            # Whole numbers until the last division, so that a tied vote is tied exactly.
            sharing = tied.sum(axis=1, keepdims=True)
            weights = inside * sharing + tied * (k - inside.sum(axis=1, keepdims=True))
            votes = np.bincount(ballots, weights.ravel(), len(found) * self.classes)
            shares[:, place] = votes.reshape(-1, self.classes) / (k * sharing)
        return shares, edge[:, 0] * (1 + 2 * TIE)


def _totalled(X: Array) -> Array:
    return np.hstack([X, X.sum(axis=1, keepdims=True)])


def candidate_ks(rows: int) -> list[int]:
    """Odd values in rising order, each about twice the last, up to twice the root of `rows`."""
    most = min(2 * rows**0.5, rows / 2)
    return [k for k in (1, 3, 5, 9, 15, 25, 51, 101, 201, 401) if k <= max(most, 1)]
