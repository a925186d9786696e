"""Numbers that name a row, as against numbers that count or measure something."""

import numpy as np

from loanmark.arrays import Array
from loanmark.schema.roles import Role
from loanmark.schema.text import is_id_name
from loanmark.training.column_types import FEW
from loanmark.training.guards.columns import Column, Verdict, are_round, shared_width

ID = Verdict(Role.ID, "an ID or a row number")

MIN_ROWS = 10
# An export may repeat a few rows.
MIN_UNIQUE_SHARE = 0.98
# A numbering has gaps where applications were declined or withdrawn.
MAX_NUMBERS_PER_ROW = 3
# A quantity with this many pairs of values one apart would have about half as many ties.
MIN_NEIGHBOURS = 24
# Amounts with this many digits do not all have the same number of them.
LONG_DIGITS = 9
# Numbers that are drawn at random have at least this many digits, and spread evenly over their
# range: no quantile is further from its place than this share of the range.
MIN_RANDOM_DIGITS = 5
MAX_UNEVENNESS = 0.2
# In a count, such as which of a borrower's loans this is, the commonest value has this share.
MIN_COUNT_MODE_SHARE = 0.05


def is_named_id(column: Column) -> bool:
    """Whether it is named like an ID, with values that do not contradict the name."""
    has_many_values = column.distinct_count > min(FEW, column.filled_count - 1)
    if not (is_id_name(column.name) and has_many_values):
        return False
    is_group = column.is_named("group") and column.distinct_count < column.filled_count / 2
    return not is_group and not looks_like_count(column)


def looks_like_count(column: Column) -> bool:
    """Whether small numbers are common, and larger ones rarer."""
    if not column.is_whole:
        return False
    known = column.sample.known
    values, rows = np.unique(known, return_counts=True)
    has_common_value = rows.max() >= max(3, MIN_COUNT_MODE_SHARE * len(known))
    is_small = 0 <= values[0] <= 2 and np.median(known) <= FEW
    return bool(has_common_value and is_small)


def holds_serial_numbers(column: Column, table_rows: int) -> bool:
    """Whether these numbers were handed out, one to a row. Being all different is not enough."""
    if not column.is_whole:
        return False
    if column.distinct_count < max(MIN_UNIQUE_SHARE * column.filled_count, MIN_ROWS):
        return False
    known = column.known
    span, steps = np.ptp(known), np.diff(known)
    is_in_order = max(np.mean(steps > 0), np.mean(steps < 0)) >= MIN_UNIQUE_SHARE
    is_dense = span < MAX_NUMBERS_PER_ROW * table_rows and len(known) > len(column.cells) / 2
    if column.is_zero_padded or (is_dense and (is_in_order or not column.is_named("count"))):
        return True
    if column.is_named("count"):
        return False
    if column.is_named("serial"):
        return True
    if column.is_named("amount") or are_round(known):
        return False
    width = shared_width(known)
    if width >= MIN_RANDOM_DIGITS and _is_named_record(column) and _are_even(known):
        return True
    is_alike = width >= LONG_DIGITS or (width >= 6 and span < known.min() / 10)
    neighbours = np.sum(np.diff(np.sort(known)) == 1)
    ties = column.filled_count - column.distinct_count
    avoids_ties = neighbours >= MIN_NEIGHBOURS * (1 + ties)
    return bool(is_alike or avoids_ties or (is_in_order and width >= 5))


def _is_named_record(column: Column) -> bool:
    return column.is_named("record", "borrower") or "#" in column.name


def _are_even(numbers: Array) -> bool:
    """Whether the numbers spread evenly over their range. Amounts crowd at its low end."""
    places = (np.sort(numbers) - numbers.min()) / np.ptp(numbers)
    return bool(np.abs(places - np.linspace(0, 1, len(places))).max() <= MAX_UNEVENNESS)


def judge_phone(column: Column) -> Verdict | None:
    """The verdict on long numbers that are named as a phone's or a person's."""
    is_long = column.is_whole and np.median(column.sample.known) >= 1e6
    return ID if is_long and column.is_named("personal") and not column.is_named("amount") else None
