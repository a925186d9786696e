"""Where a column's curve has its knots, and which shapes are believed before any data is seen.

A curve is a sum of a few shapes. Each is a covariance over the knots, scaled so that its variance
is in squared log odds across training rows. The fit learns one variance per shape.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.tables import bins

TAILS = np.array([0.002, 0.007, 0.015, 0.03])
COMMON_SHARE = 0.03


class Shape(NamedTuple):
    """`covariance` is over a column's points: its blank, then its knots or levels."""

    covariance: Array
    variance: float


def knots(ordered: Array, steps: int) -> tuple[Array, Array]:
    """Knots for these sorted values, and which of them mark a pile of equal values.

    A pile, such as an income of 0 or a code for "unknown", may behave unlike its neighbours, so
    they get knots too. Other knots are rounded: they are published, and are no borrower's figure.
    """
    distinct, counts = np.unique(ordered, return_counts=True)
    beside = np.minimum(np.append(0, counts[:-1]), np.append(counts[1:], 0))
    piles = np.flatnonzero(
        (counts >= max(COMMON_SHARE * len(ordered), 10)) & (counts >= 3 * beside)
    )
    piles = piles[np.argsort(-counts[piles], kind="stable")[: steps // 2]]
    tails = TAILS if steps >= 8 else TAILS[2:3]
    shares = np.concatenate([tails, np.arange(1, steps) / steps, 1 - tails])
    around = distinct.take(np.concatenate([piles - 1, piles, piles + 1]), mode="clip")
    found = np.union1d(ordered[(shares * len(ordered)).astype(int)], around)
    found = distinct if len(distinct) <= steps else found
    gaps = np.diff(found) if len(found) > 1 else np.maximum(np.abs(found), 1e-300) / 10
    room = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    rounded = [bins.rounded(knot, 2.5 * own) for knot, own in zip(found.tolist(), room.tolist())]
    found = np.unique(np.where(counts[distinct.searchsorted(found)] >= 10, found, rounded))
    return found, np.isin(found, distinct[piles])


def number_shapes(knots: Array, piles: Array, rows: Array) -> list[Shape]:
    """`rows` counts the training rows at the blank and at each knot."""
    shapes = [Shape(np.diag(np.arange(len(rows)) == 0) * 1.0, 1.0)] if rows[0] else []
    if len(knots) < 2:
        return shapes
    share = (rows[1:] + 1e-9) / (rows[1:] + 1e-9).sum()
    centring = np.eye(len(knots)) - share

    def shape(covariance: Array, variance: float, *, scaled: bool = True) -> Shape:
        centred = centring @ covariance @ centring.T
        size = max(share @ centred.diagonal(), 1e-9) if scaled else 1
        return Shape(np.pad(centred / size, (1, 0)), variance)

    line = (knots - knots[0]) / (knots[-1] - knots[0])
    shapes.append(shape(np.outer(line, line), 0.03))
    if len(knots) > 2:
        # Normal scores straighten a skewed column much as a logarithm would.
        ranks = np.clip(share.cumsum() - share / 2, 1e-9, 1 - 1e-9)
        scores = np.array([NormalDist().inv_cdf(rank) for rank in ranks])
        shapes.append(shape(np.outer(scores, scores), 0.03))
        # A random walk: a penalty on the differences of neighbouring knots.
        shapes.append(shape(-np.abs(scores[:, None] - scores), 0.02))
        if piles.any():
            shapes.append(shape(np.diag(piles) * 1.0, 0.03, scaled=False))
    return shapes


def category_shapes(rows: Array) -> list[Shape]:
    """A blank counts as a level, but one that can say much more than the others."""
    levels = np.arange(len(rows)) > 0
    return [Shape(np.diag(levels) * 1.0, 0.1), Shape(np.diag(~levels) * 1.0, 1.0)]
