"""Sampling weights, under which each row stands for a number of loans in the population."""

import numpy as np

from loanmark.arrays import Array


def relative_weights(weights: Array) -> Array:
    """The weights, (rows,), as multiples of the smallest, so that their scale no longer shows."""
    # Without the rounding, an error in the last bit could settle a tie differently on each scale.
    return np.round(weights / weights.min(), 9)


def effective_rows(weights: Array) -> float:
    """Kish's effective sample size: how many unweighted rows would give as precise a mean."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def whole_counts(weighted_counts: Array, rows: int) -> Array:
    """Whole numbers, in the shape and proportions of `weighted_counts`, that add up to `rows`.

    Those with the largest remainders are rounded up, and the others down.
    """
    exact = weighted_counts.ravel() * (rows / weighted_counts.sum())
    counts = exact.astype(np.int64)
    largest_remainder_first = np.argsort(counts - exact, kind="stable")
    counts[largest_remainder_first[: rows - counts.sum()]] += 1
    return counts.reshape(weighted_counts.shape)
