"""A random forest (Breiman, 2001), grown by scikit-learn and served from plain arrays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from loanmark.arrays import Array, blocks, cores, stacked
from loanmark.classifiers.base import Classifier, Problem
from loanmark.errors import LoanmarkError

TREES = 200
LEAF_ROWS = 3
MOST_ROWS_A_TREE = 50_000


def grow(problem: Problem) -> Any:
    try:
        from sklearn.ensemble import RandomForestClassifier
    except ImportError:
        raise LoanmarkError(
            "Fitting a forest needs scikit-learn. In loanmark's folder: pip install '.[forest]'"
        ) from None
    return RandomForestClassifier(
        TREES,
        min_samples_leaf=LEAF_ROWS,
        max_samples=min(len(problem.y), MOST_ROWS_A_TREE),
        random_state=problem.seed,
        n_jobs=cores(),
    ).fit(_single(problem.X), problem.y)


def _single(X: Array) -> Array:
    """scikit-learn's trees compare in float32."""
    return np.clip(X, -1e30, 1e30).astype(np.float32)


@dataclass(frozen=True)
class Forest(Classifier):
    """The nodes of all trees in one list. A leaf has the column -1.

    A leaf's votes are `labels` and `shares` from `first_vote[node]` up to the next node's.
    """

    roots: Array
    columns: Array
    cutoffs: Array
    children: Array
    first_vote: Array
    labels: Array
    shares: Array
    classes: int

    wants_raw_units = True

    @classmethod
    def fit(cls, problem: Problem) -> Self:
        roots, parts = [0], []
        for grown in grow(problem).estimators_:
            tree, leaf = grown.tree_, grown.tree_.children_left < 0
            shares = tree.value[:, 0] * leaf[:, None]
            children = np.column_stack([tree.children_left, tree.children_right]) + roots[-1]
            parts.append((
                np.where(leaf, -1, tree.feature).astype(np.int32),
                tree.threshold,
                children.astype(np.int32),
                np.count_nonzero(shares, axis=1),
                np.nonzero(shares)[1].astype(np.int16),
                shares[shares > 0],
            ))  # fmt: skip
            roots.append(roots[-1] + tree.node_count)
        columns, cutoffs, children, votes, labels, shares = map(np.concatenate, zip(*parts))
        first_vote = np.append(0, votes.cumsum()).astype(np.int32)
        starts = np.array(roots[:-1], np.int32)
        return cls(starts, columns, cutoffs, children, first_vote, labels, shares, problem.classes)

    def parameters(self) -> dict[str, Any]:
        return {"trees": len(self.roots), "leaf_rows": LEAF_ROWS}

    def probabilities(self, X: Array) -> Array:
        X = _single(X)
        return stacked(lambda rows: self._vote(X[rows]), blocks(len(X), len(self.roots)))

    def _vote(self, X: Array) -> Array:
        nodes = np.repeat(self.roots, len(X))
        rows = np.tile(np.arange(len(X)), len(self.roots))
        moving = np.flatnonzero(self.columns.take(nodes) >= 0)
        while len(moving):
            at = nodes.take(moving)
            values = X.take(rows.take(moving) * X.shape[1] + self.columns.take(at))
            nodes[moving] = at = self.children.take(2 * at + (values > self.cutoffs.take(at)))
            moving = moving[self.columns.take(at) >= 0]
        first = self.first_vote.take(nodes)
        counts = self.first_vote.take(nodes + 1) - first
        votes = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        ballots = np.repeat(rows * self.classes, counts) + self.labels.take(votes)
        totals = np.bincount(ballots, self.shares.take(votes), len(X) * self.classes)
        return totals.reshape(-1, self.classes) / len(self.roots)
