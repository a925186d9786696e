"""Exact Euclidean search: a KD-tree for few coordinates, a blocked matrix product for many."""

import threading
from typing import NamedTuple, Protocol

import numpy as np

from loanmark.arrays import Array

LEAF_SIZE = 32
MAX_GROUP_SIZE = 32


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
    scores come from one product of [q, 1] with `score_matrix`, (coordinates + 1, padded points),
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

        # The padding fills the last group, with scores too high to be chosen.
        padded_count = point_count + (-point_count % MAX_GROUP_SIZE)
        self.score_matrix = np.zeros((coordinate_count + 1, padded_count), np.float32)
        self.score_matrix[:-1, :point_count] = -2 * scaled.T
        self.score_matrix[-1, :point_count] = np.vecdot(scaled, scaled)
        self.score_matrix[-1, point_count:] = 1e30
        self.relative_error = (coordinate_count + 4) * float(np.finfo(np.float32).eps)
        self._buffers = threading.local()

    def search(self, queries: Array, count: int) -> Neighbours:
        scaled = (queries - self.centre) / self.scale
        augmented = np.ones((len(queries), len(self.score_matrix)), np.float32)
        augmented[:, :-1] = np.minimum(np.maximum(scaled, -1e15), 1e15)

        block_size = min(64, max(16, (1 << 21) // self.score_matrix.shape[1]))
        shortlists = []
        for start in range(0, len(queries), block_size):
            rows = slice(start, start + block_size)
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
        the float32 error of its score.
        """
        squared_length = np.vecdot(scaled_queries, scaled_queries)
        squared_radius = np.maximum(highest_score + squared_length, 0)
        error = self.relative_error * (2 * np.sqrt(squared_length) + np.sqrt(squared_radius)) ** 2
        return (squared_radius - error) * self.scale**2

    def _shortlist(self, augmented: Array, queries: Array, count: int) -> Shortlist:
        scores = np.matmul(augmented, self.score_matrix, out=self._score_buffer(len(queries)))
        row_starts = np.arange(0, scores.size, scores.shape[1])[:, None]
        positions = _lowest_positions(scores, row_starts, count)
        indices = positions - row_starts
        differences = self.points.take(indices, axis=0)
        differences -= queries[:, None, :]
        squared_distances = np.vecdot(differences, differences)
        return Shortlist(indices, squared_distances, scores.take(positions[:, -1]))

    def _score_buffer(self, query_count: int) -> Array:
        """Room for the scores, (queries, padded points), which each thread keeps and reuses."""
        if len(getattr(self._buffers, "scores", ())) < query_count:
            self._buffers.scores = np.empty((query_count, self.score_matrix.shape[1]), np.float32)
        return self._buffers.scores[:query_count]


def _lowest_positions(scores: Array, row_starts: Array, count: int) -> Array:
    """The flat positions of each row's `count` lowest scores, (rows, count), the highest last.

    A row's scores are dealt into groups. The lowest `count` scores lie in the `count` groups with
    the lowest minima, so only those groups need a closer look.
    """
    row_count, width = scores.shape
    group_size = MAX_GROUP_SIZE
    while group_size > 1 and group_size * group_size * count > 2 * width:
        group_size //= 2
    group_count = width // group_size

    group_minima = scores.reshape(row_count, group_size, group_count).min(axis=1)
    best_groups = group_minima.argpartition(count - 1, axis=1)[:, :count]
    member_offsets = np.arange(0, width, group_count)[:, None]
    members = (best_groups + row_starts)[:, None, :] + member_offsets

    member_scores = scores.take(members.reshape(row_count, -1))
    best_members = member_scores.argpartition(count - 1, axis=1)[:, :count]
    member_row_starts = np.arange(0, members.size, group_size * count)[:, None]
    return members.take(best_members + member_row_starts)


def _concatenate(shortlists: list[Shortlist]) -> Shortlist:
    if len(shortlists) == 1:
        return shortlists[0]
    return Shortlist(
        np.concatenate([shortlist.indices for shortlist in shortlists]),
        np.concatenate([shortlist.squared_distances for shortlist in shortlists]),
        np.concatenate([shortlist.highest_score for shortlist in shortlists]),
    )
