"""The ID column that repeats because borrowers come back."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.schema.roles import Role
from loanmark.schema.text import is_id_name, words
from loanmark.training.column_types import FEW
from loanmark.training.guards import identifiers, places, time
from loanmark.training.guards.age import find_age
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
# The ages on two loans correlate at least this much if they are one borrower's, and less than this
# if they are strangers'.
MIN_SAME_AGE_CORRELATION = 0.9
MAX_STRANGERS_CORRELATION = 0.3
# An e-mail address, or a text with a long number in it. A model or a grade has a short one.
_KEY_FORM = r"^\S+@\S+$|^[\w.+/ -]*\d{4}[\w./-]*$"


def find_borrower(columns: Sequence[Column]) -> str | None:
    """The name of the column that identifies repeat borrowers, if there is one."""
    candidates = [column for column in columns if _may_identify(column) and _repeats(column)]
    # A household or an employer has fewer different values than its borrowers.
    candidates.sort(key=lambda column: -column.distinct_count)
    for column in candidates:
        if _is_named_borrower(column):
            return column.name
    age_name = find_age(columns)
    age = next((column for column in columns if column.name == age_name), None)
    for column in candidates:
        if _groups_one_persons_loans(column, columns, age):
            return column.name
    return None


def _groups_one_persons_loans(
    column: Column, columns: Sequence[Column], age: Column | None
) -> bool:
    """Whether the rows with one value are one person's. The less it is like a key, the more proof.

    A car's model fixes its engine and a score fixes a rate, but neither fixes the borrower's age.
    """
    loans_each = column.filled_count / column.distinct_count
    if column.distinct_count < MIN_BORROWERS or not 1.01 <= loans_each <= MAX_LOANS_EACH:
        return False
    age_correlation = _age_correlation(column, age) if age else None
    if age_correlation is not None and age_correlation < MAX_STRANGERS_CORRELATION:
        return False
    if age_correlation is not None and age_correlation >= MIN_SAME_AGE_CORRELATION:
        return True
    if _looks_like_key(column):
        return loans_each <= FEW_LOANS_EACH or bool(_fixed(column, columns, MIN_EXCESS_AGREEMENT))
    if column.numbers is None:
        births = [other for other in columns if other.is_named("birth")]
        return bool(_fixed(column, births, MIN_EXCESS_AGREEMENT))
    fixed = _fixed(column, columns, MIN_EXCESS_AGREEMENT_FOR_NUMBERS)
    return len(fixed) >= 2 or any(other.is_named("birth") for other in fixed)


def _looks_like_key(column: Column) -> bool:
    if is_id_name(column.name) or _is_named_for_person(column):
        return True
    if column.is_named("code"):
        return False
    if column.numbers is None:
        return column.share_matching(_KEY_FORM) >= MIN_FILLED_SHARE
    return column.is_zero_padded


def _is_named_for_person(column: Column) -> bool:
    """Whether it is named as `Customer`, `Borrower name` and `Phone` are."""
    if len(words(column.name)) == 1:
        return column.is_named("borrower", "contact")
    if column.is_named("contact"):
        return column.is_named("borrower", "serial")
    return column.is_named("borrower") and column.is_named("personal")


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
        return not time.holds_dates(column)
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


def _age_correlation(column: Column, age: Column) -> float | None:
    """How alike the ages are on rows with one value here, or None if that shows nothing."""
    if age.numbers is None or _rises(column, age):
        return None
    earlier, later = (age.numbers[rows] for rows in _repeated_pairs(column))
    has_enough = np.isfinite(earlier + later).sum() >= MIN_AGREEING_PAIRS
    return rank_correlation(earlier, later) if has_enough else None


def _fixed(column: Column, columns: Sequence[Column], min_agreement: float) -> list[Column]:
    """The `columns` on which rows with one value here agree, as one borrower's do on an income."""
    fixed = []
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
            fixed.append(other)
    return fixed


def _rises(column: Column, other: Column) -> bool:
    first = column.sample.numbers
    second = other.sample.numbers if other.numbers is not None else time.read_days(other)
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
