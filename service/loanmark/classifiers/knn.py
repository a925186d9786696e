"""K nearest neighbours (The Elements of Statistical Learning, 13.3)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from loanmark.arrays import Array, blocks, row_hashes, stacked
from loanmark.classifiers.base import Candidates, Classifier, TrainingSet
from loanmark.classifiers.neighbours import Index, Neighbours, build_index

# Squared distances this close, relative to their size, differ only by rounding.
TIE_TOLERANCE = 1e-10
# Odd values in rising order, each about twice the last.
K_GRID = (1, 3, 5, 9, 15, 25, 51, 101, 201, 401, 801, 1601, 3201)
LARGEST_FIRST_K = 401


@dataclass(frozen=True)
class KNN(Classifier):
    """A classifier whose probabilities are the classes' shares of the k nearest training rows.

    Each distinct training row is kept once. `points` is (points, coordinates); `labels` and
    `copies` are (points,), and give each one's class and how many rows it stands for.

    `vote_weights` is (points,), the mean weight of each one's rows, or None if all rows count
    alike. Weights change how much a neighbour's vote counts, but not which rows are neighbours.

    Rows as far away as the kth share the last places equally, so the order of rows never matters.
    Where the columns add up to the log odds, `has_total` makes their total one more coordinate:
    without it, many weak columns would drown the direction in which risk rises.
    """

    points: Array
    labels: Array
    copies: Array
    class_count: int
    k: int
    has_total: bool
    vote_weights: Array | None = None

    scans_training_rows = True
    stored_names: ClassVar[dict[str, str]] = {
        "points": "points",
        "labels": "labels",
        "copies": "copies",
        "classes": "class_count",
        "k": "k",
        "with_total": "has_total",
        "vote_weights": "vote_weights",
    }

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        row_count = len(training.y)
        hashes = row_hashes(training.X.T, training.y)
        distinct_hashes, distinct_rows, copies = np.unique(
            hashes, return_index=True, return_counts=True
        )
        points = training.X[distinct_rows]
        vote_weights = None
        if training.has_unequal_weights:
            point_of_row = np.searchsorted(distinct_hashes, hashes)
            vote_weights = np.bincount(point_of_row, training.weights) / copies
        return cls(
            points=_append_total(points) if training.is_log_odds else points,
            labels=training.y[distinct_rows],
            copies=copies,
            class_count=training.class_count,
            k=min(training.k or int(row_count**0.5), row_count),
            has_total=training.is_log_odds,
            vote_weights=vote_weights,
        )

    @classmethod
    def fit_candidates(cls, training: TrainingSet, ks: Sequence[int]) -> Candidates:
        """One candidate for each of `ks`, in rising order. A single search serves them all."""
        fitted = cls.fit(replace(training, k=max(ks)))
        reachable_ks = [min(k, fitted.k) for k in ks]

        def probabilities(X: Array) -> Array:
            return fitted.vote_shares(X, reachable_ks).swapaxes(0, 1)

        return Candidates(list(ks), probabilities)

    def parameters(self) -> dict[str, Any]:
        return {"k": self.k}

    def probabilities(self, X: Array) -> Array:
        return self.vote_shares(X, [self.k])[:, 0]

    def vote_shares(self, X: Array, ks: Sequence[int]) -> Array:
        """Each class's share of the vote, (rows, ks, classes), for `ks` in rising order."""
        queries = _append_total(X) if self.has_total else X
        return self._search_and_vote(queries, ks, max(ks) + self._index.spare_neighbours)

    @cached_property
    def _index(self) -> Index:
        return build_index(self.points)

    def _search_and_vote(self, queries: Array, ks: Sequence[int], count: int) -> Array:
        """Votes among `count` neighbours, and searches more widely where one may be missing."""
        count = min(count, len(self.points))

        def vote_block(rows: slice) -> Array:
            neighbours = self._index.search(queries[rows], count)
            shares, squared_radius = self._count_votes(neighbours, ks)
            if count < len(self.points):
                is_unsure = squared_radius >= neighbours.floor
                if is_unsure.any():
                    wider = count + max(16, count)
                    shares[is_unsure] = self._search_and_vote(queries[rows][is_unsure], ks, wider)
            return shares

        return stacked(vote_block, blocks(len(queries), max(count, 256), 1 << 16))

    def _count_votes(self, neighbours: Neighbours, ks: Sequence[int]) -> tuple[Array, Array]:
        """The vote shares, and the squared distance within which they need every point.

        The shares are (queries, ks, classes), and the squared distances are (queries,).
        """
        indices, distances = neighbours.indices, neighbours.squared_distances
        if self.vote_weights is not None:
            # Weighted votes round as they add up, so tied points must come in one fixed order.
            indices = np.take_along_axis(indices, np.lexsort((indices, distances)), axis=1)
        query_count = len(distances)
        queries = np.arange(query_count)
        copies = self.copies.take(indices)
        rows_so_far = copies.cumsum(axis=1)
        labels = self.labels.take(indices)
        cells = (labels + (queries * self.class_count)[:, None]).ravel()

        shares = np.empty((query_count, len(ks), self.class_count))
        for k_index, k in enumerate(ks):
            kth_distance = distances[queries, (rows_so_far >= k).argmax(axis=1)][:, None]
            closer = copies * (distances < kth_distance * (1 - TIE_TOLERANCE))
            tied = copies * (distances <= kth_distance * (1 + TIE_TOLERANCE)) - closer
            tied_rows = tied.sum(axis=1, keepdims=True)
            places_left = k - closer.sum(axis=1, keepdims=True)
            # A closer row has one vote, and a tied one has places_left / tied_rows. Unweighted
            # votes are whole numbers until the last division, so that a tied vote is tied exactly.
            votes = closer * tied_rows + tied * places_left
            if self.vote_weights is not None:
                votes = votes * self.vote_weights.take(indices)
            totals = np.bincount(cells, votes.ravel(), query_count * self.class_count)
            class_votes = totals.reshape(-1, self.class_count)
            shares[:, k_index] = class_votes / class_votes.sum(axis=1, keepdims=True)
        return shares, kth_distance[:, 0] * (1 + 2 * TIE_TOLERANCE)


def _append_total(X: Array) -> Array:
    return np.hstack([X, X.sum(axis=1, keepdims=True)])


def candidate_ks(row_count: int, is_log_odds: bool) -> list[int]:
    """The values of k to try first: up to twice the square root of the rows, or half of them.

    Where the columns are log odds, a larger k usually wins, and one search is cheaper than two.
    """
    reach = 4 if is_log_odds else 2
    largest = max(min(reach * row_count**0.5, row_count / 2, LARGEST_FIRST_K), 1)
    return [k for k in K_GRID if k <= largest]


def next_k(k: int, row_count: int) -> int | None:
    """The k to try if this one was the largest and the best, unless it passes half of the rows."""
    return next((larger for larger in K_GRID if k < larger <= row_count / 2), None)
