"""Exact Euclidean search: a KD-tree for few columns, a blocked matrix product for many.

A search returns, for each query, the numbers of `count` points, their squared distances in
float64 and rising order, and a floor under the squared distance of every point not returned.
"""

import threading

import numpy as np

from loanmark.arrays import Array

Found = tuple[Array, Array, Array]
GROUP = LEAF = 32


def index(points: Array) -> "Tree | Product":
    """A tree only prunes once there are many points for each corner of the space."""
    rows, columns = points.shape
    return Tree(points) if rows > 120 * 2.6 ** min(columns, 30) else Product(points)


class Tree:
    spare = 1

    def __init__(self, points: Array) -> None:
        from scipy.spatial import cKDTree  # 40 MB that other servers need not load

        # Built twice, so that each leaf's points lie together in memory.
        self.order = cKDTree(points, LEAF, balanced_tree=False, compact_nodes=False).indices
        self.tree = cKDTree(points.take(self.order, axis=0), LEAF)

    def search(self, queries: Array, count: int) -> Found:
        distances, found = self.tree.query(queries, count)
        squares = distances.reshape(-1, count) ** 2
        return self.order.take(found).reshape(-1, count), squares, squares[:, -1]


class Product:
    """Shortlists in float32, by |x|² - 2 q·x as one product, then ranks in float64."""

    spare = 3

    def __init__(self, points: Array) -> None:
        rows, columns = points.shape
        self.points, self.centre = points, points.mean(axis=0)
        centred = points - self.centre
        self.unit = float(np.abs(centred).max()) or 1.0
        centred /= self.unit
        self.table = np.zeros((columns + 1, rows + -rows % GROUP), np.float32)
        self.table[:-1, :rows] = -2 * centred.T
        self.table[-1, :rows] = np.vecdot(centred, centred)
        self.table[-1, rows:] = 1e30
        self.rounding = (columns + 4) * float(np.finfo(np.float32).eps)
        self.scratch = threading.local()

    def search(self, queries: Array, count: int) -> Found:
        centred = (queries - self.centre) / self.unit
        padded = np.ones((len(queries), len(self.table)), np.float32)
        padded[:, :-1] = np.minimum(np.maximum(centred, -1e15), 1e15)
        step = min(64, max(16, (1 << 21) // self.table.shape[1]))
        parts = [
            self._shortlist(padded[at : at + step], queries[at : at + step], count)
            for at in range(0, len(queries), step)
        ]
        found, squares, last = map(np.concatenate, zip(*parts)) if parts[1:] else parts[0]
        order = squares.argsort(axis=1) + np.arange(0, squares.size, count)[:, None]
        # A point within `reach` of the query is no further than length + reach from the centre,
        # which bounds the float32 error of its score.
        length = np.vecdot(centred, centred)
        reach = np.maximum(last + length, 0)
        floor = reach - self.rounding * (2 * np.sqrt(length) + np.sqrt(reach)) ** 2
        return found.take(order), squares.take(order), floor * self.unit**2

    def _shortlist(self, padded: Array, queries: Array, count: int) -> Found:
        rows, width = len(padded), self.table.shape[1]
        if len(getattr(self.scratch, "scores", ())) < rows:
            self.scratch.scores = np.empty((rows, width), np.float32)
        scores = np.matmul(padded, self.table, out=self.scratch.scores[:rows])
        # The best `count` points lie in the `count` groups with the best minima.
        size = GROUP
        while size > 1 and size * size * count > 2 * width:
            size //= 2
        groups = width // size
        best = scores.reshape(rows, size, groups).min(axis=1).argpartition(count - 1, axis=1)
        starts = np.arange(0, scores.size, width)[:, None]
        members = (best[:, :count] + starts)[:, None, :] + np.arange(0, width, groups)[:, None]
        chosen = scores.take(members.reshape(rows, -1)).argpartition(count - 1, axis=1)[:, :count]
        places = members.take(chosen + np.arange(0, members.size, size * count)[:, None])
        found = places - starts
        gaps = self.points.take(found, axis=0)
        gaps -= queries[:, None, :]
        return found, np.vecdot(gaps, gaps), scores.take(places[:, -1])
