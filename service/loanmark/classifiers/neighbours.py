"""Exact Euclidean search: a KD-tree for few coordinates, a blocked matrix product for many."""

import threading
from typing import NamedTuple, Protocol

import numpy as np

from loanmark.arrays import Array

LEAF_SIZE = 32
MAX_GROUP_SIZE = 32
# About as many float32 scores as stay in a processor's cache.
SCORES_PER_BLOCK = 1 << 20
# The float32 numbers in a vector register. Matrices are fastest with sides in multiples of it.
VECTOR_WIDTH = 16


class Neighbours(NamedTuple):
    """The points that a search found for each query, nearest first.

    `indices` and `squared_distances` are (queries, count), and the distances are in float64.
    `floor` is (queries,): no point that was left out has a squared distance below it.
    """

    indices: Array
    squared_distances: Array
    floor: Array


class Index(Protocol):
    """A way to search. With `spare_neighbours` more than k, a second search is seldom needed."""

    spare_neighbours: int

    def search(self, queries: Array, count: int) -> Neighbours:
        """The `count` nearest points to each of the `queries`, (queries, coordinates)."""


def build_index(points: Array) -> Index:
    """The faster index for these `points`, (points, coordinates)."""
    point_count, coordinate_count = points.shape
    # A tree only prunes once there are many points for each corner of the space.
    if point_count > 120 * 2.6 ** min(coordinate_count, 30):
        return TreeIndex(points)
    return BruteForceIndex(points)


class TreeIndex:
    """scipy's KD-tree."""

    spare_neighbours = 1

    def __init__(self, points: Array) -> None:
        from scipy.spatial import cKDTree  # 40 MB that other servers need not load

        # Built twice, so that each leaf's points lie together in memory.
        self.order = cKDTree(points, LEAF_SIZE, balanced_tree=False, compact_nodes=False).indices
        self.tree = cKDTree(points.take(self.order, axis=0), LEAF_SIZE)

    def search(self, queries: Array, count: int) -> Neighbours:
        distances, tree_indices = self.tree.query(queries, count)
        squared_distances = distances.reshape(-1, count) ** 2
        indices = self.order.take(tree_indices).reshape(-1, count)
        return Neighbours(indices, squared_distances, squared_distances[:, -1])


class Shortlist(NamedTuple):
    """The points with the lowest float32 scores, in no order.

    `indices` and `squared_distances` are (queries, count). `highest_score` is (queries,).
    """

    indices: Array
    squared_distances: Array
    highest_score: Array


class BruteForceIndex:
    """Scores every point in float32 to make a shortlist, and ranks the shortlist in float64.

    For a query q, a point x scores |x|² - 2 q·x, which is its squared distance less |q|². All the
    scores come from the product of [q, 1] with `score_matrix`, (coordinates + 1, padded points),
    whose columns are [-2x, |x|²]. Points and queries are centred and scaled first, to suit float32.
    """

    spare_neighbours = 3

    def __init__(self, points: Array) -> None:
        point_count, coordinate_count = points.shape
        self.points = points
        self.centre = points.mean(axis=0)
        scaled = points - self.centre
        self.scale = float(np.abs(scaled).max()) or 1.0
        scaled /= self.scale

        # The padding fills the groups, with scores too high to be chosen.
        padded_count = point_count + (-point_count % (MAX_GROUP_SIZE * VECTOR_WIDTH))
        self.score_matrix = np.zeros((coordinate_count + 1, padded_count), np.float32)
        self.score_matrix[:-1, :point_count] = -2 * scaled.T
        self.score_matrix[-1, :point_count] = np.vecdot(scaled, scaled)
        self.score_matrix[-1, point_count:] = 1e30
        self.relative_error = (coordinate_count + 4) * float(np.finfo(np.float32).eps)
        vectors_per_block = round(SCORES_PER_BLOCK / padded_count / VECTOR_WIDTH)
        self.queries_per_block = VECTOR_WIDTH * min(max(vectors_per_block, 1), 4)
        self._buffers = threading.local()

    def search(self, queries: Array, count: int) -> Neighbours:
        scaled = (queries - self.centre) / self.scale
        augmented = np.ones((len(queries), len(self.score_matrix)), np.float32)
        augmented[:, :-1] = np.minimum(np.maximum(scaled, -1e15), 1e15)

        shortlists = []
        for start in range(0, len(queries), self.queries_per_block):
            rows = slice(start, start + self.queries_per_block)
            shortlists.append(self._shortlist(augmented[rows], queries[rows], count))
        indices, squared_distances, highest_score = _concatenate(shortlists)

        row_starts = np.arange(0, squared_distances.size, count)[:, None]
        nearest_first = squared_distances.argsort(axis=1) + row_starts
        return Neighbours(
            indices.take(nearest_first),
            squared_distances.take(nearest_first),
            self._floor(scaled, highest_score),
        )

    def _floor(self, scaled_queries: Array, highest_score: Array) -> Array:
        """The least squared distance that a point outside the shortlist could have, (queries,).

        A point within r of the query q is no further than |q| + r from the centre, which bounds
        the float32 error of its score by a share of (2|q| + r)², and so of 6|q|² + 3r².
        """
        squared_length = np.vecdot(scaled_queries, scaled_queries)
        squared_radius = highest_score + squared_length
        error = self.relative_error * (6 * squared_length + 3 * squared_radius)
        return (squared_radius - error) * self.scale**2

    def _shortlist(self, augmented: Array, queries: Array, count: int) -> Shortlist:
        """The `count` points with the lowest scores for each query.

        The points are dealt into groups. The lowest `count` scores lie in the `count` groups with
        the lowest minima, so only those groups need a closer look.
        """
        scores = self._scores(augmented, _group_size(len(self.points), count))
        group_size, query_count, group_count = scores.shape
        best_groups, _ = _lowest(scores.min(axis=0), count)

        member_scores = scores.reshape(group_size, -1).take(best_groups.ravel(), axis=1)
        best_members, highest_score = _lowest(member_scores.T.reshape(query_count, -1), count)
        group_positions, members = np.divmod(best_members, group_size)
        indices = members * group_count + (best_groups % group_count).take(group_positions)

        differences = self.points.take(indices, axis=0)
        differences -= queries[:, None, :]
        return Shortlist(indices, np.vecdot(differences, differences), highest_score)

    def _scores(self, augmented: Array, group_size: int) -> Array:
        """Every point's score, (group size, queries, groups), in a buffer that each thread reuses.

        Point i is member `i // groups` of group `i % groups`. There is one product for each member,
        which is small enough to be worked out in cache.
        """
        query_count, factor_count = augmented.shape
        size = query_count * self.score_matrix.shape[1]
        if len(getattr(self._buffers, "scores", ())) < size:
            self._buffers.scores = np.empty(size, np.float32)
        scores = self._buffers.scores[:size].reshape(group_size, query_count, -1)
        matrix_by_member = self.score_matrix.reshape(factor_count, group_size, -1).swapaxes(0, 1)
        return np.matmul(augmented, matrix_by_member, out=scores)


def _group_size(point_count: int, count: int) -> int:
    """The size at which there are about as many groups as members in `count` of them."""
    group_size = MAX_GROUP_SIZE
    while group_size > 1 and group_size * group_size * count > 2 * point_count:
        group_size //= 2
    return group_size


def _lowest(values: Array, count: int) -> tuple[Array, Array]:
    """The flat positions of each row's `count` lowest values, and the highest of those values.

    The positions are (rows, count), in no order, and the highest values are (rows,).
    """
    highest = np.partition(values, count - 1, axis=1)[:, count - 1]
    positions = np.flatnonzero(values <= highest[:, None])
    if len(positions) > len(values) * count:
        # Some tie for the last place. Each row puts those last, and keeps its first `count`.
        rows = positions // values.shape[1]
        is_tied = values.take(positions) == highest.take(rows)
        tied_last = (2 * rows + is_tied).argsort(kind="stable")
        row_starts = rows.searchsorted(np.arange(len(values)))
        positions = positions.take(tied_last).take(row_starts[:, None] + np.arange(count))
    return positions.reshape(-1, count), highest


def _concatenate(shortlists: list[Shortlist]) -> Shortlist:
    if len(shortlists) == 1:
        return shortlists[0]
    return Shortlist(
        np.concatenate([shortlist.indices for shortlist in shortlists]),
        np.concatenate([shortlist.squared_distances for shortlist in shortlists]),
        np.concatenate([shortlist.highest_score for shortlist in shortlists]),
    )
