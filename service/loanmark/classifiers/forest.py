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
# A path is one row's way down one tree. Many rows go down a few trees at a time, so that those
# trees' nodes stay in cache.
PATHS_PER_BLOCK = 1 << 17
MIN_ROWS_PER_BLOCK = 500
MAX_ROWS_PER_BLOCK = 10_000
# Setting aside the paths that have ended costs about as much as going down a level.
LEVELS_PER_ROUND = 4


@dataclass(frozen=True)
class Forest(Classifier):
    """The nodes of all trees in one list, with the votes of their leaves in another.

    `roots` is (trees,). `split_columns` and `cutoffs` are (nodes,). `children` is (nodes, 2), and a
    row goes to the second child if it is above the cut-off. Children come after their parent in the
    list, and a leaf has earlier positions in their place. `vote_classes` and `vote_shares` are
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
        return stacked(lambda rows: self._mean_vote(X[rows]), _row_blocks(len(X)))

    def _mean_vote(self, X: Array) -> Array:
        """The trees' mean vote, (rows, classes)."""
        totals = np.zeros((len(X), self.class_count))
        for trees in blocks(len(self.roots), len(X), PATHS_PER_BLOCK):
            roots = self.roots[trees]
            path_rows = np.tile(np.arange(len(X), dtype=np.int32), len(roots))
            leaves = self._find_leaves(X, path_rows, np.repeat(roots, len(X)))
            self._add_votes(totals, path_rows, leaves)
        return totals / len(self.roots)

    def _find_leaves(self, X: Array, path_rows: Array, nodes: Array) -> Array:
        """The leaf at the end of each path, (paths,), from the `nodes` at which they start."""
        leaves = np.empty(len(nodes), np.intp)
        paths = np.arange(len(nodes))
        row_starts = path_rows * X.shape[1]
        # Few paths end above the depth of a balanced tree.
        level_count = (len(self.cutoffs) // len(self.roots)).bit_length()
        while len(paths):
            for _ in range(level_count):
                nodes = self._descend(X, row_starts, nodes)
            leaves[paths] = nodes
            unfinished = np.flatnonzero(self.split_columns.take(nodes) != LEAF)
            paths = paths.take(unfinished)
            nodes = nodes.take(unfinished)
            row_starts = row_starts.take(unfinished)
            level_count = LEVELS_PER_ROUND
        return leaves

    def _descend(self, X: Array, row_starts: Array, nodes: Array) -> Array:
        """Each path's node one level down, (paths,). A path that is at a leaf stays there."""
        # `take` is fastest with indices of this type, and in the mode "wrap".
        indices = nodes.astype(np.intp)
        columns = self.split_columns.take(indices, mode="wrap")
        cutoffs = self.cutoffs.take(indices, mode="wrap")
        is_above = X.take(row_starts + columns, mode="wrap") > cutoffs
        return np.maximum(nodes, self.children.take(2 * nodes + is_above, mode="wrap"))

    def _add_votes(self, totals: Array, path_rows: Array, leaves: Array) -> None:
        """Adds the leaves' votes to `totals`, (rows, classes).

        They are added one by one, so the sums do not depend on how the trees were put in blocks.
        """
        first_votes = self.first_vote.take(leaves)
        vote_counts = self.first_vote[1:].take(leaves) - first_votes

        # The ranges of all these leaves' votes, laid end to end. No range is empty.
        range_starts = vote_counts.cumsum() - vote_counts
        is_next_path = np.zeros(vote_counts.sum(), np.intp)
        is_next_path[range_starts[1:]] = 1
        vote_paths = is_next_path.cumsum()
        votes = (first_votes - range_starts).take(vote_paths) + np.arange(len(vote_paths))

        cells = (path_rows * self.class_count).take(vote_paths) + self.vote_classes.take(votes)
        np.add.at(totals.ravel(), cells, self.vote_shares.take(votes))


def _row_blocks(row_count: int) -> list[slice]:
    """Large blocks of equal size, as many for each core."""
    blocks_per_core = row_count // (cores() * MAX_ROWS_PER_BLOCK) + 1
    block_rows = row_count // (cores() * blocks_per_core) + 1
    return blocks(row_count, 1, max(block_rows, MIN_ROWS_PER_BLOCK))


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
    """`X` in the precision in which scikit-learn's trees compare, and row by row in memory."""
    return np.clip(X, -1e30, 1e30).astype(np.float32, order="C")
