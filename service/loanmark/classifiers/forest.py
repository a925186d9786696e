"""A random forest (Breiman, 2001), grown by scikit-learn and served from plain arrays."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from loanmark.arrays import Array, blocks, stacked
from loanmark.classifiers.base import Classifier, TrainingSet
from loanmark.errors import LoanmarkError
from loanmark.threads import cores

TREE_COUNT = 200
MIN_LEAF_ROWS = 3
MAX_ROWS_PER_TREE = 50_000
# The column of a node that does not split.
LEAF = -1


@dataclass(frozen=True)
class Forest(Classifier):
    """The nodes of all trees in one list, with the votes of their leaves in another.

    `roots` is (trees,). `split_columns` and `cutoffs` are (nodes,). `children` is (nodes, 2), and a
    row goes to the second child if it is above the cut-off. `vote_classes` and `vote_shares` are
    (votes,); a leaf's votes run from `first_vote[node]` up to `first_vote[node + 1]`.
    """

    roots: Array
    split_columns: Array
    cutoffs: Array
    children: Array
    first_vote: Array
    vote_classes: Array
    vote_shares: Array
    class_count: int

    wants_raw_units = True
    stored_names: ClassVar[dict[str, str]] = {
        "roots": "roots",
        "columns": "split_columns",
        "cutoffs": "cutoffs",
        "children": "children",
        "first_vote": "first_vote",
        "labels": "vote_classes",
        "shares": "vote_shares",
        "classes": "class_count",
    }

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        roots, split_columns, cutoffs, children = [], [], [], []
        vote_counts, vote_classes, vote_shares = [], [], []
        root = 0
        for estimator in grow(training).estimators_:
            tree = estimator.tree_
            is_leaf = tree.children_left < 0
            tree_children = np.column_stack([tree.children_left, tree.children_right])
            roots.append(root)
            split_columns.append(np.where(is_leaf, LEAF, tree.feature).astype(np.int32))
            cutoffs.append(tree.threshold)
            children.append((tree_children + root).astype(np.int32))
            root += tree.node_count

            # Only leaves vote, and only for the classes that they hold.
            class_shares = tree.value[:, 0] * is_leaf[:, None]
            vote_counts.append(np.count_nonzero(class_shares, axis=1))
            vote_classes.append(np.nonzero(class_shares)[1].astype(np.int16))
            vote_shares.append(class_shares[class_shares > 0])
        return cls(
            roots=np.array(roots, np.int32),
            split_columns=np.concatenate(split_columns),
            cutoffs=np.concatenate(cutoffs),
            children=np.concatenate(children),
            first_vote=np.append(0, np.concatenate(vote_counts).cumsum()).astype(np.int32),
            vote_classes=np.concatenate(vote_classes),
            vote_shares=np.concatenate(vote_shares),
            class_count=training.class_count,
        )

    def parameters(self) -> dict[str, Any]:
        return {"trees": len(self.roots), "leaf_rows": MIN_LEAF_ROWS}

    def probabilities(self, X: Array) -> Array:
        X = _as_float32(X)
        return stacked(lambda rows: self._mean_vote(X[rows]), blocks(len(X), len(self.roots)))

    def _mean_vote(self, X: Array) -> Array:
        """The trees' mean vote, (rows, classes). A path is one row's way down one tree."""
        path_rows = np.tile(np.arange(len(X)), len(self.roots))
        leaves = self._find_leaves(X, path_rows)

        first_votes = self.first_vote.take(leaves)
        vote_counts = self.first_vote.take(leaves + 1) - first_votes
        # The ranges of all these leaves' votes, laid end to end.
        shifts = first_votes - vote_counts.cumsum() + vote_counts
        votes = np.repeat(shifts, vote_counts) + np.arange(vote_counts.sum())

        cells = np.repeat(path_rows * self.class_count, vote_counts) + self.vote_classes.take(votes)
        totals = np.bincount(cells, self.vote_shares.take(votes), len(X) * self.class_count)
        return totals.reshape(-1, self.class_count) / len(self.roots)

    def _find_leaves(self, X: Array, path_rows: Array) -> Array:
        """The leaf at the end of each path, (trees * rows,). All paths go down a level at once."""
        path_nodes = np.repeat(self.roots, len(X))
        unfinished = np.flatnonzero(self.split_columns.take(path_nodes) != LEAF)
        while len(unfinished):
            nodes = path_nodes.take(unfinished)
            row_starts = path_rows.take(unfinished) * X.shape[1]
            values = X.take(row_starts + self.split_columns.take(nodes))
            is_above = values > self.cutoffs.take(nodes)
            next_nodes = self.children.take(2 * nodes + is_above)
            path_nodes[unfinished] = next_nodes
            unfinished = unfinished[self.split_columns.take(next_nodes) != LEAF]
        return path_nodes


def grow(training: TrainingSet) -> Any:
    """scikit-learn's `RandomForestClassifier`, fitted on these rows."""
    try:
        from sklearn.ensemble import RandomForestClassifier
    except ImportError:
        raise LoanmarkError(
            "Fitting a forest needs scikit-learn. In loanmark's folder: pip install '.[forest]'"
        ) from None
    # Each tree draws the effective number of rows, in proportion to their weights. Equal weights
    # would only change the random draws.
    effective_rows = round(training.row_weights.sum())
    weights = training.weights if training.has_unequal_weights else None
    forest = RandomForestClassifier(
        TREE_COUNT,
        min_samples_leaf=MIN_LEAF_ROWS,
        max_samples=min(effective_rows, MAX_ROWS_PER_TREE),
        random_state=training.seed,
        n_jobs=cores(),
    )
    return forest.fit(_as_float32(training.X), training.y, sample_weight=weights)


def _as_float32(X: Array) -> Array:
    """`X` in the precision in which scikit-learn's trees compare."""
    return np.clip(X, -1e30, 1e30).astype(np.float32)
