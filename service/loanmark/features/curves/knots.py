"""Where a number's curve has its knots, the values at which it may bend."""

from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.features.terms import NumberTerm
from loanmark.schema import bins

MAX_INTERVALS = 16
# The fit's time grows with the cube of all knots together, so a wide table gets fewer each.
KNOT_BUDGET = 1200
# The shares of the rows that lie beyond the extra knots in each tail.
TAIL_SHARES = np.array([0.002, 0.007, 0.015, 0.03])
NARROW_TAIL_SHARES = np.array([0.015])
# A pile holds at least this share of the rows, and this many times those of a neighbouring value.
PILE_SHARE = 0.03
PILE_RATIO = 3
# A value that this many rows share is no one borrower's figure.
SHARED_ROWS = 10
# A curve's slope between knots any closer than this could overflow.
MIN_GAP = 1e-250


class Knots(NamedTuple):
    """A number's knots in rising order, and whether each marks a pile. Both are (knots,).

    A pile is a value that many rows share, such as an income of 0 or a code for "unknown".
    `special_values`, in rising order too, stand apart from the curve.
    """

    positions: Array
    is_pile: Array
    special_values: Array


def intervals_per_term(term_count: int) -> int:
    """How many equally full intervals each number is cut into, besides those in its tails."""
    tail_knots = 2 * len(TAIL_SHARES)
    return int(np.clip(KNOT_BUDGET // term_count - tail_knots, 2, MAX_INTERVALS))


def place_knots(term: NumberTerm, values: Array, intervals: int) -> Knots:
    """Knots for one number's training `values`, (rows,): at quantiles, and around each pile.

    A pile may behave unlike its neighbours, so they get knots too.
    """
    values = term.without_codes(values)
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) == 0:
        ordered = np.zeros(1)
    distinct, counts = np.unique(ordered, return_counts=True)
    piles = _find_piles(counts, limit=intervals // 2)

    if len(distinct) <= intervals:
        positions = distinct
    else:
        around_piles = distinct.take(np.concatenate([piles - 1, piles, piles + 1]), mode="clip")
        positions = np.union1d(_quantiles(ordered, intervals), around_piles)

    # Knots are published, so one that could be a borrower's own figure is rounded.
    is_shared = counts[distinct.searchsorted(positions)] >= SHARED_ROWS
    positions = np.unique(np.where(is_shared, positions, _rounded(positions)))
    positions = positions[np.diff(positions, prepend=-np.inf) > MIN_GAP]
    return Knots(positions, np.isin(positions, distinct[piles]), np.sort([*term.codes.values()]))


def _find_piles(counts: Array, limit: int) -> Array:
    """The indices of the largest piles. `counts` holds the rows at each distinct value."""
    count_below = np.append(0, counts[:-1])
    count_above = np.append(counts[1:], 0)
    is_common = counts >= max(PILE_SHARE * counts.sum(), SHARED_ROWS)
    stands_out = counts >= PILE_RATIO * np.minimum(count_below, count_above)
    piles = np.flatnonzero(is_common & stands_out)
    largest_first = np.argsort(-counts[piles], kind="stable")
    return piles[largest_first[:limit]]


def _quantiles(ordered: Array, intervals: int) -> Array:
    """The values that cut the sorted rows into equal intervals, and more in each tail."""
    tails = TAIL_SHARES if intervals >= 8 else NARROW_TAIL_SHARES
    shares = np.concatenate([tails, np.arange(1, intervals) / intervals, 1 - tails])
    return ordered[(shares * len(ordered)).astype(int)]


def _rounded(positions: Array) -> list[float]:
    """Each knot, rounded by far less than the gap to its nearest neighbour."""
    gaps = np.diff(positions)
    if len(gaps) == 0:
        # A lone knot has no neighbour, so its own size sets the precision.
        gaps = np.maximum(np.abs(positions), 1e-300) / 10
    nearest_gaps = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
    return [
        bins.rounded(position, 2.5 * gap)
        for position, gap in zip(positions.tolist(), nearest_gaps.tolist())
    ]
