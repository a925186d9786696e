"""What a column's name adds to the evidence. Only whole, general words count."""

import math

import numpy as np

from loanmark.schema.text import words
from loanmark.training.leaks.evidence import Column
from loanmark.training.leaks.statistics import ranks

_RECOVERY = {"recovery", "recoveries", "recovered", "chargeoff", "writeoff"}
_BEFORE_OFF = {"charge", "charged", "write", "written"}
_PAID = {"paid", "repaid", "received", "collected"}
_PAYMENT = {"payment", "payments", "repayment", "repayments"}
_PART_OF_LOAN = {"principal", "interest", "penalty", "penalties"}
# A fee may be paid when the loan is made, unless it is for being behind.
_FEE = {"fee", "fees"}
_BEHIND = {"late", "overdue", "arrears", "collection"}
# A sum over a stated period, such as the last year, may well be from the applicant's history.
_PERIOD = {"year", "years", "yr", "yrs", "ytd", "quarter", "month", "months", "mths", "ago"}
_SUM = {"total", "amount", "last", "cumulative"}
# Words that put a payment before the loan, in its terms, or on another debt.
_BEFOREHAND = {
    "previous",
    "prev",
    "prior",
    "past",
    "history",
    "historical",
    "other",
    "existing",
    "bureau",
    "down",
    "deposit",
    "upfront",
    "application",
    "origination",
    "processing",
    "monthly",
    "annual",
    "scheduled",
    "expected",
    "due",
    "rate",
    "income",
    "salary",
    "rent",
    "tax",
}
# Words that begin the names of all sorts of columns, and so show no kinship.
_EVERYDAY = {
    "total",
    "loan",
    "credit",
    "amount",
    "amt",
    "number",
    "num",
    "no",
    "count",
    "of",
    "is",
    "has",
    "in",
    "at",
    "days",
    "months",
    "mths",
    "years",
    "since",
    "last",
    "customer",
    "account",
    "current",
}
# Values bear a name out if they differ between the outcomes by this many standard errors.
MIN_STANDARD_ERRORS = 3
NAMED_FOR_REPAYMENT = "its name suggests money paid or recovered on the loan"


def leaks_by_name(columns: list[Column]) -> dict[Column, str]:
    """The columns that are named for money paid or recovered on the loan.

    One such name may be an accident, so it needs a second one, or values that bear it out.
    """
    named = [column for column in columns if column.term and _names_repayment(column.name)]
    unvouched = [column for column in named if not column.is_kept]
    leaks = {}
    for column in named:
        if _beats_chance(column):
            leaks[column] = f"{NAMED_FOR_REPAYMENT}; its values predict default, but prove no leak"
        elif len(unvouched) > 1:
            second = next(other for other in unvouched if other is not column)
            leaks[column] = f"{NAMED_FOR_REPAYMENT}, as does {second.name}; its values show no leak"
    return leaks


def _beats_chance(column: Column) -> bool:
    """Whether the column's order, or its being zero, goes with the outcome."""
    is_default = column.outcomes.sample_is_default
    outcome_ranks = ranks(is_default.astype(float))
    zero_ranks = ranks((column.sample == 0).astype(float))
    correlation = float(np.abs(np.array([column.ranks, zero_ranks]) @ outcome_ranks).max())
    return correlation * math.sqrt(len(is_default)) >= MIN_STANDARD_ERRORS


def suggests_repayment(name: str) -> bool:
    """Whether the name may be of payments on this loan, as `total_payment` may."""
    name_words = set(words(name))
    if name_words & _BEFOREHAND:
        return False
    is_sum_paid = bool(name_words & _PAID and name_words & (_SUM | _FEE | _PART_OF_LOAN))
    is_sum_of_payments = bool(name_words & _PAYMENT and name_words & (_SUM - {"amount"}))
    return is_sum_paid or is_sum_of_payments or "repaid" in name_words or _names_repayment(name)


def _names_repayment(name: str) -> bool:
    """Whether the name can hardly be of anything else, as with `paid_interest`."""
    name_words = set(words(name))
    if name_words & (_BEFOREHAND | _PERIOD):
        return False
    return bool(
        name_words & _RECOVERY
        or (name_words & _BEFORE_OFF and "off" in name_words)
        or (name_words & _PAID and name_words & _PART_OF_LOAN)
        or (name_words & _PAID and name_words & _FEE and name_words & _BEHIND)
        or {"amount", "repaid"} <= name_words
    )


def stem(name: str) -> tuple[str, ...] | None:
    """The first two words of a longer name, if they could mark out a family of columns."""
    name_words = words(name)
    if len(name_words) < 3 or _BEFOREHAND & set(name_words) or set(name_words[:2]) <= _EVERYDAY:
        return None
    return tuple(name_words[:2])
