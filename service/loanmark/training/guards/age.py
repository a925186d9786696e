"""The applicant's age: the column that holds it, or the dates that would give it."""

from collections.abc import Mapping, Sequence

import numpy as np

from loanmark.arrays import Array
from loanmark.schema import vocabulary
from loanmark.training.guards import time
from loanmark.training.guards.columns import Column, Verdict

# The range of nearly all borrowers' ages, and of their median.
YOUNGEST, OLDEST = 15, 100
MEDIAN_AGES = (19, 75)
# The rest may be typing errors, or codes for unknown.
MIN_PLAUSIBLE_SHARE = 0.95
# Borrowers differ in age by more than this. The terms of long loans may not.
MIN_SPREAD_YEARS = 5


def find_age(columns: Sequence[Column]) -> str | None:
    """The name of the number column that is the applicant's age in years, if there is one."""
    for column in columns:
        if not column.is_named("age"):
            continue
        # Any other word may say that it is the age of an account, a vehicle or a business.
        other_words = vocabulary.names("age_qualifier").remove(
            vocabulary.names("age").remove(column.name)
        )
        known = column.sample.known
        if not other_words and _are_ages(known[(known > 0) & (known < 999)]):
            return column.name
    return None


def age_advice(
    columns: Sequence[Column], verdicts: Mapping[str, Verdict]
) -> tuple[str, str] | None:
    """The columns of the birth date and of the application's date, if no column has the age."""
    if find_age(columns):
        return None
    dated = [
        (column, time.read_days(column))
        for column in columns
        if column.name in verdicts and verdicts[column.name].holds_dates
    ]
    timelines = [(column, days) for column, days in dated if days is not None]
    timelines = [(column, days) for column, days in timelines if np.isfinite(days).mean() > 0.5]
    # Birth comes before all else, and the application before the loan's other dates.
    timelines.sort(key=lambda timeline: np.nanmedian(timeline[1]))
    births = sorted(timelines, key=lambda timeline: not timeline[0].is_named("birth"))
    starts = sorted(timelines, key=lambda timeline: not timeline[0].is_named("application"))
    for birth, birth_days in births:
        for start, start_days in starts:
            years = (start_days - birth_days) / time.DAYS_IN_YEAR
            years = years[np.isfinite(years)]
            if _are_ages(years) and np.nanstd(birth_days) > np.nanstd(start_days):
                return birth.name, start.name
    return None


def _are_ages(years: Array) -> bool:
    if not len(years) or np.ptp(years) < MIN_SPREAD_YEARS:
        return False
    plausible_share = np.mean((years >= YOUNGEST) & (years <= OLDEST))
    is_typical = MEDIAN_AGES[0] <= np.median(years) <= MEDIAN_AGES[1]
    return bool(plausible_share >= MIN_PLAUSIBLE_SHARE and is_typical)
