"""Columns that are suspect once a leak shows that the table was taken after the loans were made."""

from collections import Counter

import numpy as np

from loanmark.arrays import Array
from loanmark.training.leaks import names
from loanmark.training.leaks.evidence import Column
from loanmark.training.leaks.single import event_markers
from loanmark.training.leaks.statistics import MIN_CLASS_ROWS, unit_length

# Rank correlations with a leak. A copy is the leak in other units. A near-copy must also be strong
# alone, since where few loans default, the sum lent is a near-copy of the sum repaid.
COPY_CORRELATION = 0.99999
NEAR_COPY_CORRELATION = 0.85
NEAR_COPY_STRENGTH = 0.8
# A leak's base, such as the sum lent, has this correlation with it among the repaid loans, and
# less among the defaults.
BASE_CORRELATION = 0.9
# Among defaults of the same base, a relative has this correlation with the leak, and it is this
# many standard errors from none.
SHORTFALL_CORRELATION = 0.7
SHORTFALL_STANDARD_ERRORS = 4
# A stem that begins more than this share of the names is the table's habit, and not a family.
MAX_FAMILY_SHARE = 0.5


def find_relatives(leaks: list[Column], others: list[Column]) -> dict[Column, str]:
    """The `others` that move with a leak, are named like one, or are mostly for defaults."""
    relatives: dict[Column, str] = {}
    bases = set()
    numbers = [column for column in others if column.is_number]
    for leak in leaks:
        if not leak.is_number:
            continue
        base = _base_of(leak, numbers)
        if base:
            bases.add(base)
        for column in others:
            if _is_near_copy(column, leak) or (base and _shares_shortfall(column, leak, base)):
                relatives.setdefault(column, f"it moves with {leak.name}")

    scorable = [column for column in others if column.term is not None]
    families = _families([*leaks, *relatives], [*leaks, *others])
    for column in scorable:
        if column in relatives or column in bases:
            continue
        suspect = [marker for marker in event_markers(column) if marker.is_mostly_for_defaults()]
        stem = names.stem(column.name)
        if suspect:
            relatives[column] = suspect[0].describe()
        elif stem in families:
            relatives[column] = (
                f"it is named like {families[stem].name}, which is the only evidence"
            )
        elif names.suggests_repayment(column.name):
            relatives[column] = f"{names.NAMED_FOR_REPAYMENT}, in a table that seems to hold a leak"
    return relatives


def _is_near_copy(column: Column, leak: Column) -> bool:
    correlation = abs(column.ranks @ leak.ranks)
    if column.term is None:  # left out as a copy, it would be scored once the leak is excluded
        return bool(correlation >= COPY_CORRELATION)
    are_strong = min(column.strength, leak.strength) >= NEAR_COPY_STRENGTH
    return bool(correlation >= NEAR_COPY_CORRELATION and are_strong)


def _base_of(leak: Column, numbers: list[Column]) -> Column | None:
    """The column that the leak follows closely when loans are repaid, and loosely when not."""
    base = max(numbers, key=lambda column: column.repaid_ranks @ leak.repaid_ranks, default=None)
    if base is None:
        return None
    in_repaid = base.repaid_ranks @ leak.repaid_ranks
    in_defaults = base.default_ranks @ leak.default_ranks
    return base if in_defaults < BASE_CORRELATION <= in_repaid else None


def _shares_shortfall(column: Column, leak: Column, base: Column) -> bool:
    """Whether the column follows how much each defaulter paid, and not just how much was lent.

    This is its partial rank correlation with the leak, given the base, among the defaults.
    """
    default_rows = len(leak.default_ranks)
    if not column.is_number or default_rows < MIN_CLASS_ROWS:
        return False
    if column.default_ranks @ base.default_ranks >= BASE_CORRELATION:
        return False  # default did not part it from the base, so it was agreed, as an instalment is
    correlation = abs(_apart_from(base, column) @ _apart_from(base, leak))
    by_luck = np.tanh(SHORTFALL_STANDARD_ERRORS / np.sqrt(default_rows - 4))  # Fisher's z
    return bool(correlation >= max(SHORTFALL_CORRELATION, by_luck))


def _apart_from(base: Column, column: Column) -> Array:
    """What the base does not explain of the column's ranks among the defaults."""
    explained = (column.default_ranks @ base.default_ranks) * base.default_ranks
    return unit_length(column.default_ranks - explained)


def _families(leaks: list[Column], columns: list[Column]) -> dict[tuple[str, ...] | None, Column]:
    """A leak for each stem that begins the name of one."""
    stem_counts = Counter(names.stem(column.name) for column in columns)
    families: dict[tuple[str, ...] | None, Column] = {}
    for leak in leaks:
        stem = names.stem(leak.name)
        if stem and stem_counts[stem] <= MAX_FAMILY_SHARE * len(columns):
            families.setdefault(stem, leak)
    return families
