"""The ID column that repeats because borrowers come back."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.schema.roles import Role
from loanmark.schema.text import is_id_name
from loanmark.training.column_types import FEW
from loanmark.training.guards import identifiers, places, time
from loanmark.training.guards.columns import (
    SAMPLE_ROWS,
    Column,
    Verdict,
    are_round,
    rank_correlation,
    shared_width,
)

BORROWER = Verdict(Role.ID, "an ID that repeats, as borrowers do")

# Branches and products are fewer than this, or have more loans each.
MIN_BORROWERS = 40
MAX_LOANS_EACH = 30
# No branch or product has as few loans as this, so no more evidence is needed.
FEW_LOANS_EACH = 3
MIN_FILLED_SHARE = 0.9
# How much more often than by chance two loans of one borrower agree on an age or an income.
MIN_EXCESS_AGREEMENT = 0.4
# Bare numbers may be a score, which a borrower keeps but shares with others, so they need more.
MIN_EXCESS_AGREEMENT_FOR_NUMBERS = 0.8
MIN_AGREEING_PAIRS = 10
# Customer numbers use at least half of their range.
MAX_NUMBERS_PER_BORROWER = 2
# A fee agrees wherever the amount does, but also rises with it. An age does not rise with an ID.
MAX_CORRELATION = 0.5


def find_borrower(columns: Sequence[Column]) -> str | None:
    """The name of the column that identifies repeat borrowers, if there is one."""
    candidates = [column for column in columns if _may_identify(column) and _repeats(column)]
    # A household or an employer has fewer different values than its borrowers.
    candidates.sort(key=lambda column: -column.distinct_count)
    for column in candidates:
        if _is_named_borrower(column):
            return column.name
    for column in candidates:
        loans_each = column.filled_count / column.distinct_count
        if column.distinct_count < MIN_BORROWERS or not 1.01 <= loans_each <= MAX_LOANS_EACH:
            continue
        is_surely_id = column.numbers is None or is_id_name(column.name) or column.is_zero_padded
        if is_surely_id and loans_each <= FEW_LOANS_EACH:
            return column.name
        min_agreement = MIN_EXCESS_AGREEMENT if is_surely_id else MIN_EXCESS_AGREEMENT_FOR_NUMBERS
        if _fixes_an_attribute(column, columns, min_agreement):
            return column.name
    return None


def _repeats(column: Column) -> bool:
    return FEW < column.distinct_count < column.filled_count


def _is_named_borrower(column: Column) -> bool:
    if not column.is_named("borrower"):
        return False
    return is_id_name(column.name) or column.is_named("serial")


def _may_identify(column: Column) -> bool:
    """Whether the name and a sample of the values allow it to be an ID."""
    sample = column.sample
    if sample.distinct_count <= FEW or column.is_named("group") or places.judge(sample):
        return False
    if _is_named_borrower(column):
        return not identifiers.looks_like_count(column) and not column.is_named("count")
    if sample.filled_count < MIN_FILLED_SHARE * len(sample.cells):
        return False
    if column.numbers is None:
        is_token = column.share_matching(r"^[\w.@+/-]*\d[\w.@+/-]*$") >= MIN_FILLED_SHARE
        return (is_token or is_id_name(column.name)) and not time.holds_dates(column)
    if not column.is_whole or column.is_named("amount", "count") or time.holds_dates(column):
        return False
    return identifiers.is_named_id(column) or column.is_zero_padded or _is_numbering(column)


def _is_numbering(column: Column) -> bool:
    """Whether the numbers are long and alike, or fill their range."""
    known = column.sample.known
    if are_round(known) or known.min() < 0 or time.read_years(column) is not None:
        return False
    span, width = np.ptp(known), shared_width(known)
    if width >= 7 or (width >= 5 and span < known.min() / 4):
        return True
    return bool(span < MAX_NUMBERS_PER_BORROWER * column.distinct_count)


def _fixes_an_attribute(column: Column, columns: Sequence[Column], min_agreement: float) -> bool:
    """Whether rows with one value here also share something personal, such as an age."""
    earlier_rows, later_rows = _repeated_pairs(column)
    for other in columns:
        # A branch fixes its region and its name too, so only varied numbers and dates count.
        if other is column or other.sample.distinct_count <= FEW / 2:
            continue
        if other.numbers is None and not time.holds_dates(other):
            continue
        earlier, later = other.take(earlier_rows).values, other.take(later_rows).values
        excess = int((earlier == later).sum()) - int((earlier == later.shuffle(seed=0)).sum())
        needed = max(min_agreement * len(earlier), MIN_AGREEING_PAIRS)
        if excess >= needed and not _rises(column, other):
            return True
    return False


def _rises(column: Column, other: Column) -> bool:
    first, second = column.sample.numbers, other.sample.numbers
    if first is None or second is None:
        return False
    return abs(rank_correlation(first, second)) > MAX_CORRELATION


def _repeated_pairs(column: Column) -> tuple[Array, Array]:
    """A sample of the rows whose value came before, with the first row that had it."""
    rows = pl.DataFrame({"value": column.values}).with_row_index("later").drop_nulls()
    pairs = rows.with_columns(earlier=pl.col("later").first().over("value"))
    pairs = pairs.filter(pl.col("earlier") != pl.col("later"))
    pairs = pairs.sample(min(SAMPLE_ROWS, len(pairs)), seed=0)
    return pairs["earlier"].to_numpy(), pairs["later"].to_numpy()
