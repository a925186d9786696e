"""The held-out rows and the folds. One borrower's rows stay on one side of each.

`borrowers`, where it is given, numbers each row's borrower.
"""

import numpy as np
import polars as pl

from loanmark.arrays import Array


def stratified(classes: Array, share: float, seed: int, borrowers: Array | None = None) -> Array:
    """True for a random `share` of each class's borrowers."""
    classes, borrowers = _by_borrower(classes, borrowers)
    held_out = np.zeros(len(classes), bool)
    running_quota = np.rint(np.arange(len(classes) + 1) * share)
    held_out[_shuffled_by_class(classes, seed)] = np.diff(running_quota) > 0
    return held_out[borrowers]


def folds(classes: Array, fold_count: int, seed: int, borrowers: Array | None = None) -> Array:
    """Each row's fold. Each class's borrowers are dealt evenly over the folds."""
    classes, borrowers = _by_borrower(classes, borrowers)
    fold = np.zeros(len(classes), int)
    fold[_shuffled_by_class(classes, seed)] = np.arange(len(classes)) % fold_count
    return fold[borrowers]


def latest(times: Array, share: float) -> Array | None:
    """True for about the latest `share` of the rows. One day's rows are never on both sides.

    A row without a time counts as early. The result is None if there are not two different times.
    """
    days, counts = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(days) < 2:
        return None
    share_after = (counts.sum() - counts.cumsum())[:-1] / len(times)
    return times > days[np.abs(share_after - share).argmin()]


def number_borrowers(ids: pl.Series) -> Array:
    """A number for each row's borrower. A row without an ID is a borrower of its own."""
    texts = ids.cast(pl.String).str.strip_chars().str.to_lowercase().replace("", None)
    numbers = texts.rank("dense").fill_null(0).to_numpy().astype(np.intp)
    return np.where(numbers > 0, numbers, len(ids) + 1 + np.arange(len(ids)))


def _by_borrower(classes: Array, borrowers: Array | None) -> tuple[Array, Array]:
    """Each borrower's class, which is the rarest among their loans, and each row's borrower."""
    if borrowers is None:
        return classes, np.arange(len(classes))
    rarest_first = np.argsort(np.bincount(classes)[classes], kind="stable")
    _, first_rows = np.unique(borrowers[rarest_first], return_index=True)
    return classes[rarest_first[first_rows]], np.unique(borrowers, return_inverse=True)[1]


def _shuffled_by_class(classes: Array, seed: int) -> Array:
    """The positions class by class, in random order within each."""
    order = np.random.default_rng(seed).permutation(len(classes))
    return order[np.argsort(classes[order], kind="stable")]
