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
MAX_SPECIAL_VALUES = 3
# Two values this close, relative to their size, differ only by rounding.
RELATIVE_NOISE = 2e-6
# So does a value from zero, if it is this small beside the column's usual size.
ZERO_NOISE = 1e-9
# A curve's slope between knots any closer than this could overflow.
MIN_GAP = 1e-250


class Knots(NamedTuple):
    """A number's knots in rising order, and what stands apart from its curve.

    `is_pile` marks the knots at values that many rows share, which may behave unlike their
    neighbours. `codes` are the values of the codes for unknown, in rising order. Values from
    `protect_from` on, which is infinite if none are protected, share one effect. A value within
    `zero_noise` of zero counts as zero.
    """

    positions: Array
    is_pile: Array
    codes: Array
    protect_from: float
    zero_noise: float

    @property
    def extra_count(self) -> int:
        """The coefficients that follow those of the knots: the codes', and the protected one."""
        return len(self.codes) + bool(self.protect_from < np.inf)


def intervals_per_term(term_count: int) -> int:
    """How many equally full intervals each number is cut into, besides those in its tails."""
    tail_knots = 2 * len(TAIL_SHARES)
    return int(np.clip(KNOT_BUDGET // term_count - tail_knots, 2, MAX_INTERVALS))


def place_knots(term: NumberTerm, values: Array, intervals: int) -> Knots:
    """Knots for one number's training `values`, (rows,): at quantiles, and around each pile."""
    protect_from = np.inf if term.protect_from is None else term.protect_from
    values = term.without_codes(values)
    ordered = np.sort(values[values < protect_from])
    if len(ordered) == 0:
        ordered = np.zeros(1)
    zero_noise = ZERO_NOISE * _usual_size(ordered)
    ordered[np.abs(ordered) <= zero_noise] = 0
    distinct, counts = np.unique(ordered, return_counts=True)
    piles = _find_piles(term, distinct, counts, intervals)

    beside_piles = distinct.take(np.concatenate([piles - 1, piles + 1]), mode="clip")
    if len(distinct) <= intervals:
        positions = distinct
    else:
        positions = np.unique([*_quantiles(ordered, intervals), *distinct[piles], *beside_piles])
    positions = positions[_are_distinct(positions)]

    # Knots are published, so one that could be a borrower's own figure is rounded.
    is_shared = counts[distinct.searchsorted(positions)] >= SHARED_ROWS
    published = np.where(is_shared, positions, _rounded(positions, distinct[piles]))
    positions = np.unique(published)
    codes = np.sort([*term.codes.values()])
    return Knots(positions, np.isin(positions, distinct[piles]), codes, protect_from, zero_noise)


def _usual_size(ordered: Array) -> float:
    """How far the sorted values reach from zero, without their outliers.

    In a column that is nearly all zero, the outliers are all there is. So they count, up to 1.
    """
    tail = len(ordered) // 20
    without_outliers = np.abs(ordered[[tail, -1 - tail]]).max()
    return float(max(without_outliers, min(np.abs(ordered[[0, -1]]).max(), 1)))


def _find_piles(term: NumberTerm, distinct: Array, counts: Array, intervals: int) -> Array:
    """The indices of the largest piles. `counts` holds the rows at each of the `distinct` values.

    Unless the shape is free, only zero and what may be a code can be a pile: many people earn a
    round sum, but it says nothing that a sum just below it does not.
    """
    count_below = np.append(0, counts[:-1])
    count_above = np.append(counts[1:], 0)
    is_common = counts >= max(PILE_SHARE * counts.sum(), SHARED_ROWS)
    is_pile = is_common & (counts >= PILE_RATIO * np.minimum(count_below, count_above))
    limit = intervals // 2
    if term.shape != "free":
        is_negative_code = (distinct < 0) & (np.count_nonzero(distinct < 0) <= MAX_SPECIAL_VALUES)
        is_pile = (is_pile & (distinct == 0)) | (is_common & is_negative_code)
        limit = max(MAX_SPECIAL_VALUES - len(term.codes), 0)
    piles = np.flatnonzero(is_pile)
    largest_first = np.argsort(-counts[piles], kind="stable")
    return piles[largest_first[:limit]]


def _quantiles(ordered: Array, intervals: int) -> Array:
    """The values that cut the sorted rows into equal intervals, and more in each tail."""
    tails = TAIL_SHARES if intervals >= 8 else NARROW_TAIL_SHARES
    shares = np.concatenate([tails, np.arange(1, intervals) / intervals, 1 - tails])
    return ordered[(shares * len(ordered)).astype(int)]


def _are_distinct(positions: Array) -> Array:
    """True for each knot that is more than rounding noise above the one before it."""
    noise = np.maximum(RELATIVE_NOISE * np.abs(positions), MIN_GAP)
    return np.diff(positions, prepend=-np.inf) > noise


def _rounded(positions: Array, piles: Array) -> list[float]:
    """Each knot, rounded by far less than the gap to its nearest neighbour.

    One beside a pile first moves a little towards it, so that no row ever lies between the two.
    """
    gaps = np.diff(positions)
    if len(gaps) == 0:
        # A lone knot has no neighbour, so its own size sets the precision.
        gaps = np.maximum(np.abs(positions), MIN_GAP) / 10
    nearest_gaps = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))[: len(positions)]
    is_pile = np.isin(positions, piles)
    towards_pile = np.append(is_pile[1:], 0) - np.append(0, is_pile[:-1])
    moved = positions + towards_pile * nearest_gaps / 4
    return [
        bins.rounded(position, 2.5 * gap)
        for position, gap in zip(moved.tolist(), nearest_gaps.tolist())
    ]
