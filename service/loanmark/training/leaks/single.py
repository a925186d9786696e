"""Columns that give the outcome away on their own."""

from collections.abc import Iterator

import numpy as np

from loanmark.errors import quoted
from loanmark.features.terms import CategoryTerm
from loanmark.training.leaks.categories import default_categories
from loanmark.training.leaks.cliffs import cliff
from loanmark.training.leaks.evidence import Column
from loanmark.training.leaks.markers import Marker
from loanmark.training.leaks.statistics import too_good_auc

# The range of the repaid loans leaves out this share at each end, and needs this many to be known.
RANGE_TAIL = 0.001
MIN_RANGE_ROWS = 100
# Any honest risk factor has a tail of defaults, so most of them must lie beyond that range.
MIN_SHARE_BEYOND_RANGE = 0.7
MIN_ROWS_BEYOND_RANGE = 12


def leak_alone(column: Column, column_count: int) -> str | None:
    """How the column gives the outcome away with no other's help, if it does."""
    events = list(event_markers(column))
    for marker in events:
        if marker.is_only_for_defaults(column_count):
            return marker.describe()
    for marker in [*events, *_state_markers(column), *_range_markers(column)]:
        if marker.is_common_giveaway():
            return marker.describe()
    if column.strength >= too_good_auc(column.outcomes.fewest_sample_rows):
        return f"alone it separates the classes, with an AUC of {column.strength:.3f}"
    region = default_categories(column, column_count) or cliff(column, column_count)
    return region.describe() if region else None


def event_markers(column: Column) -> Iterator[Marker]:
    """The states that say that something happened: filled in, or not at the usual value."""
    values, outcomes = column.values, column.outcomes
    is_filled = ~np.isnan(values)
    yield Marker.tally("is filled in", is_filled, outcomes)
    if not isinstance(column.term, CategoryTerm):
        yield Marker.tally("is not zero", is_filled & (values != 0), outcomes)

    usual = _usual_value(column)
    if usual is None:
        return
    if isinstance(column.term, CategoryTerm):
        state = f"is not {quoted(column.term.categories[int(usual)])}"
        yield Marker.tally(state, is_filled & (values != usual), outcomes)
    elif column.is_number and usual != 0:
        yield Marker.tally(f"is not {usual:g}", is_filled & (values != usual), outcomes)


def _usual_value(column: Column) -> float | None:
    """The value that most repaid loans have, such as a -1 that stands for "never"."""
    repaid = column.sample[~column.outcomes.sample_is_default]
    distinct, counts = np.unique(repaid[~np.isnan(repaid)], return_counts=True)
    if not len(counts) or counts.max() <= len(repaid) / 2:
        return None
    return float(distinct[counts.argmax()])


def _state_markers(column: Column) -> Iterator[Marker]:
    """Being blank, being zero, and being in each category."""
    values, outcomes = column.values, column.outcomes
    yield Marker.tally("is blank", np.isnan(values), outcomes)
    if isinstance(column.term, CategoryTerm):
        for code, category in enumerate(column.term.categories[: column.term.common_count]):
            yield Marker.tally(f"is {quoted(category)}", values == code, outcomes)
    else:
        yield Marker.tally("is zero", values == 0, outcomes)


def _range_markers(column: Column) -> Iterator[Marker]:
    """Lying past either end of the repaid loans' range, as days overdue do for most defaults."""
    if not column.is_number:
        return
    values, outcomes = column.values, column.outcomes
    repaid = values[~outcomes.is_default & ~np.isnan(values)]
    if len(repaid) < MIN_RANGE_ROWS:
        return
    low, high = np.quantile(repaid, [RANGE_TAIL, 1 - RANGE_TAIL], method="nearest")
    above = Marker.tally(f"is above {high:g}", values > high, outcomes)
    below = Marker.tally(f"is below {low:g}", values < low, outcomes)
    for marker in (above, below):
        covers_most = marker.default_share >= MIN_SHARE_BEYOND_RANGE
        if covers_most and marker.defaults >= MIN_ROWS_BEYOND_RANGE:
            yield marker
