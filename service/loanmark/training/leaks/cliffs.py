"""Numbers past which all loans default at once, as they do past 90 days overdue.

An honest tail may hold only defaults too, but the risk climbs on the way to it, or else it holds
few of the defaults and carries on from the other values with no gap.
"""

import numpy as np

from loanmark.arrays import Array
from loanmark.training.leaks.evidence import Column
from loanmark.training.leaks.markers import COMMON_SHARE_OF_DEFAULTS, FALSE_ALARM_RATE, Marker
from loanmark.training.leaks.statistics import chance_of_at_least, raise_odds

# A tail begins where there come to be this many defaults for each repaid loan.
DEFAULTS_PER_REPAID = 4
# At most this many rows are compared on each side of that point, and any that tie with them.
NEIGHBOUR_ROWS = 100
# From one side to the other, an honest column may multiply the odds of default by this much.
HONEST_STEP = 5
# A clean gap is wider than the span of this share of the distinct values before it.
GAP_SHARE = 0.25
MIN_GAP_VALUES = 5


def cliff(column: Column, column_count: int) -> Marker | None:
    """The marker of either end of the column, if ordinary loans give way to defaults abruptly."""
    if not column.is_number:
        return None
    outcomes, is_known = column.outcomes, np.isfinite(column.values)
    defaults = np.sort(column.values[is_known & outcomes.is_default])
    repaid = np.sort(column.values[is_known & ~outcomes.is_default])
    if not len(defaults) or not len(repaid):
        return None
    ends = [(1, "more", defaults, repaid), (-1, "less", -defaults[::-1], -repaid[::-1])]
    for sign, direction, defaults, repaid in ends:
        gains = _at_least(defaults, defaults) - DEFAULTS_PER_REPAID * _at_least(repaid, defaults)
        edge = defaults[gains.argmax()]
        counts = int(_at_least(defaults, edge)), int(_at_least(repaid, edge))
        marker = Marker(f"is {sign * edge:g} or {direction}", *counts, outcomes)
        if not marker.belongs_to_defaults():
            continue
        values = np.sort(np.concatenate([defaults, repaid]))
        if marker.default_share < COMMON_SHARE_OF_DEFAULTS and not _follows_gap(values, edge):
            continue
        chance = _chance_of_step(defaults, values, edge)
        if chance < FALSE_ALARM_RATE / (len(ends) * column_count):
            return marker
    return None


def _at_least(ascending: Array, edges: Array | float) -> Array:
    """The number of values at or above each edge."""
    return np.asarray(len(ascending) - ascending.searchsorted(edges))


def _follows_gap(ascending: Array, edge: float) -> bool:
    before = np.unique(ascending[ascending < edge])
    nearest = before[-max(MIN_GAP_VALUES, int(GAP_SHARE * len(before))) :]
    return len(nearest) >= MIN_GAP_VALUES and bool(edge - nearest[-1] > np.ptp(nearest))


def _chance_of_step(defaults: Array, values: Array, edge: float) -> float:
    """The chance of so many defaults just past the edge, given the rate just short of it.

    `values` are those of both classes, in ascending order.
    """
    start = int(values.searchsorted(edge))
    rows = min(NEIGHBOUR_ROWS, start, len(values) - start)
    if not rows:
        return 1.0
    low, high = values[start - rows], values[start + rows - 1]
    defaults_before, rows_before = (
        np.count_nonzero((group >= low) & (group < edge)) for group in (defaults, values)
    )
    defaults_past, rows_past = (
        np.count_nonzero((group >= edge) & (group <= high)) for group in (defaults, values)
    )
    rate_before = (defaults_before + 1) / (rows_before + 2)  # Laplace's rule, so never 0 or 1
    honest_rate = raise_odds(float(rate_before), HONEST_STEP)
    return chance_of_at_least(int(defaults_past), int(rows_past), honest_rate)
