"""Dates in any form, and numbers that only track time.

Days are counted from 1 January 1970, and are given for the rows of a column's sample.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from loanmark.arrays import Array
from loanmark.readers import dates
from loanmark.schema import vocabulary
from loanmark.schema.roles import Role
from loanmark.training.guards.columns import Column, Verdict, are_round, rank_correlation

DATE = Verdict(Role.IGNORED, "a raw date", holds_dates=True)
YEAR = Verdict(Role.IGNORED, "a year, which only tracks time")

DAYS_IN_YEAR = 365.25
SECONDS_IN_DAY = 86_400
# From the oldest borrower's birth to the longest loan's end.
FIRST_YEAR, LAST_YEAR = 1900, 2070
# When the loans of an export can have been made.
LENDING_YEARS = (1995, 2040)
# Day 0 of spreadsheets, of SAS and Stata, and of Unix.
SPREADSHEET_EPOCH = -25_569
EPOCHS = (SPREADSHEET_EPOCH, -3653, 0)

MIN_TEXT_DATE_SHARE = 0.8
_YEAR = r"(19|20)\d\d"
_PERIOD_FORMS = (
    rf"{_YEAR}[-/ ]?([qt][1-4]|[hs][12]|[mw]\d\d?)",  # 2019Q1, 2020m03, 2020-W05
    rf"([qt][1-4]|[1-4][qt]|[hs][12]|w\d\d?)[-/ ]?{_YEAR}",  # Q1 2019
    r"(q[1-4][-/ ']|[1-4]q)\d\d",  # Q1-19, 1Q19
    rf"(q[1-4][- ]?)?fy[- ']?({_YEAR}|\d\d)([-/]({_YEAR}|\d\d))?([- ]?q[1-4])?",  # FY19
)
_PERIOD = re.compile("|".join(_PERIOD_FORMS))
_TWO_YEARS = re.compile(r"(?:19|20)(\d\d)[-/](?:19|20)?(\d\d)")
_WORD_AND_YEAR = re.compile(
    rf"(\d\d?\W*(de )?)?(?P<word>[^\W\d]+)\W*(del? )?({_YEAR}|\d\d)"  # 3 de enero de 2021
)
MIN_VALID_SHARE = 0.98
# Each way to write a date in digits, and how many different values rule out chance.
DIGIT_LAYOUTS = {
    "YYYYMMDD": 2,
    "DDMMYYYY": 3,
    "MMDDYYYY": 3,
    "YYYYMM": 3,
    "MMYYYY": 3,
    "YYYYQ": 6,
    "YYMMDD": 12,
    "DDMMYY": 12,
    "MMDDYY": 12,
    "YYYYMMDDhhmm": 3,
    "YYYYMMDDhhmmss": 3,
}
# Fewer different values than this show no pattern in a count of days or seconds.
MIN_DISTINCT_COUNTS = 20
# No amount stays within about 5% of its level, as six years of spreadsheet days do.
MAX_BARE_SPAN_DAYS = 6 * DAYS_IN_YEAR
MAX_UNIX_SPAN_DAYS = 20 * DAYS_IN_YEAR
MIN_TRACKING_CORRELATION = 0.95
# Two or three different years cannot follow the days as closely.
MIN_YEAR_CORRELATION = 0.8
# So many rows cannot all fall on one side of a date, or miss a weekday, by chance.
MIN_EXPECTED_ROWS = 15


def years_of(days: Array) -> Array:
    return 1970 + days / DAYS_IN_YEAR


def holds_dates(column: Column) -> bool:
    if column.numbers is not None:
        return read_days(column) is not None
    texts = column.sample.texts.drop_nulls()
    matches = sum(bool(dates.DATE.fullmatch(text)) or _is_period(text) for text in texts)
    return matches >= max(1, MIN_TEXT_DATE_SHARE * len(texts))


def _is_period(text: str) -> bool:
    """Whether a text is a quarter, a week, a financial year, or a date with its month in words."""
    two_years = _TWO_YEARS.fullmatch(text)
    if two_years:
        return (int(two_years[1]) + 1) % 100 == int(two_years[2])
    if _PERIOD.fullmatch(text):
        return True
    dated = _WORD_AND_YEAR.fullmatch(text)
    return dated is not None and vocabulary.names("month").found_in(dated["word"])


def read_days(column: Column) -> Array | None:
    """The day of each sampled row, NaN where there is none, or None if these are not dates."""
    sample = column.sample
    if sample.numbers is None:
        return _read_text(sample) if holds_dates(sample) else None
    numbers = _without_placeholders(sample.numbers)
    if np.isnan(numbers).all():
        return None
    for reader in (_read_digits, _read_unix_time, _read_day_count):
        days = reader(sample, numbers)
        if days is not None:
            return days
    return None


def read_years(column: Column) -> Array | None:
    """The first day of each sampled row's year, or None if these cannot be years."""
    if column.sample.numbers is None or not column.is_whole:
        return None
    numbers = _without_placeholders(column.sample.numbers)
    years = np.unique(numbers[~np.isnan(numbers)])
    if len(years) < 2 or years[0] < FIRST_YEAR or years[-1] > LAST_YEAR or not (years % 5).any():
        return None
    return np.floor((numbers - 1970) * DAYS_IN_YEAR)


def holds_loan_years(
    column: Column, columns: Sequence[Column], timelines: Iterable[tuple[str, Array]]
) -> bool:
    """Whether these are the years of the loans, and not of a vehicle, a birth or no years at all.

    `timelines` has the name and the days of each column of the loans' dates.
    """
    years = read_years(column)
    if years is None:
        return False
    is_of_other_thing = column.is_named("asset", "birth")
    if _is_named_for_time(column) and not is_of_other_thing:
        return True
    if any(rank_correlation(years, days) >= MIN_YEAR_CORRELATION for _, days in timelines):
        return True
    if _is_quantity(column):
        return False
    file_order = np.arange(len(years), dtype=float)
    if abs(rank_correlation(years, file_order)) >= MIN_YEAR_CORRELATION:
        return True
    others = (other for other in columns if other is not column and not _is_quantity(other))
    return not is_of_other_thing and any(_counts_days_beside(other, years) for other in others)


def judge_beside(column: Column, timelines: Iterable[tuple[str, Array]]) -> Verdict | None:
    """The verdict on numbers that only other columns, given with their days, show to be time."""
    numbers = column.sample.numbers
    if numbers is None or column.sample.distinct_count < 5:
        return None
    for name, days in timelines:
        if np.sum(np.isfinite(numbers + days)) < 2 * MIN_EXPECTED_ROWS:
            continue
        # Only a rise counts. An age or a tenure falls as its starting date rises, and is honest.
        if rank_correlation(numbers, days) >= MIN_TRACKING_CORRELATION:
            return Verdict(Role.IGNORED, f"only tracks time: it rises with {name}")
        if _counts_days_beside(column, days):
            return Verdict(Role.IGNORED, f"only tracks time: a count of days that follows {name}")
    return None


def _counts_days_beside(column: Column, days: Array) -> bool:
    """Whether these numbers, as days since some epoch, keep to one side of the given days."""
    numbers = column.sample.numbers
    if numbers is None or not column.is_whole or are_round(column.sample.known):
        return False
    if np.sum(np.isfinite(numbers + days)) < 2 * MIN_EXPECTED_ROWS:
        return False
    return any(_keeps_to_one_side(numbers + epoch, days) for epoch in EPOCHS)


def _keeps_to_one_side(days: Array, other_days: Array) -> bool:
    """Whether these days are never before the others, or never after, though their ranges overlap.

    A loan's end and its start are so. An amount that is read as days is not.
    """
    both = np.isfinite(days + other_days)
    days, other_days = days[both], other_days[both]
    if years_of(days).min() < 1975 or years_of(days).max() > LAST_YEAR:
        return False
    for sign in (1, -1):
        earlier_by_chance = np.searchsorted(np.sort(sign * days), sign * other_days).mean()
        earlier = np.sum(sign * days < sign * other_days)
        if earlier_by_chance >= MIN_EXPECTED_ROWS * (1 + earlier):
            return True
    return False


def _without_placeholders(numbers: Array) -> Array:
    """The numbers, with NaN for those that stand for no date: 0, -1, 9999, 99991231 and so on."""
    nines = [9999, 999_999, 99_999_999, 99_991_231]
    return np.where(np.isin(numbers, [0, -1, *nines]) | np.isinf(numbers), np.nan, numbers)


def _read_text(sample: Column) -> Array:
    parts = [dates.day_of(text or "") for text in sample.texts]
    distinct = sorted(set(parts) - {""})
    # A few dates settle the order of day, month and year, which is slow to try on all.
    orders = dates.readings(distinct[:: max(1, len(distinct) // 50)], dashes=False)
    order = next(iter(orders))
    day_by_parts = {part: dates.read(part, order) for part in distinct}
    days = np.array([day_by_parts.get(part) for part in parts], dtype="datetime64[D]")
    return np.where(np.isnat(days), np.nan, days.astype(float))


def _read_digits(sample: Column, numbers: Array) -> Array | None:
    """Dates such as 20210315. They skip every 13th month and 32nd day, and amounts do not."""
    known = numbers[~np.isnan(numbers)]
    if not sample.is_whole or known.min() < 100 or np.median(known) < 10_000:
        return None
    distinct = np.unique(known)
    for layout, min_distinct in DIGIT_LAYOUTS.items():
        is_round = "h" not in layout and are_round(distinct)
        if len(distinct) < min_distinct or is_round:
            continue
        if np.isfinite(_decode(distinct, layout)).mean() >= MIN_VALID_SHARE:
            return _decode(numbers, layout)
    return None


def _decode(numbers: Array, layout: str) -> Array:
    """The day that each number stands for in this layout, or NaN."""

    def field(letter: str) -> Array:
        if letter not in layout:
            return np.ones_like(numbers)
        digits_after = len(layout) - 1 - layout.rindex(letter)
        return numbers // 10**digits_after % 10 ** layout.count(letter)

    year, day = field("Y"), field("D")
    month = 3 * field("Q") - 2 if "Q" in layout else field("M")
    if "YYYY" not in layout:
        year = year + np.where(year <= LENDING_YEARS[1] % 100, 2000, 1900)
    is_valid = (numbers < 10 ** len(layout)) & (year >= FIRST_YEAR) & (year <= LAST_YEAR)
    is_valid &= (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(is_valid, (year - 1970) * 12 + month - 1, 0).astype(int)
    first_days = months.astype("datetime64[M]").astype("datetime64[D]").astype(float)
    return np.where(is_valid, first_days + day - 1, np.nan)


def _read_unix_time(sample: Column, numbers: Array) -> Array | None:
    """Seconds since 1970, or thousandths, millionths or billionths of them."""
    for ticks_in_second in (1, 1e3, 1e6, 1e9):
        seconds = numbers / ticks_in_second
        known = np.unique(seconds[~np.isnan(seconds)])
        days = known / SECONDS_IN_DAY
        if not _are_within(days, *LENDING_YEARS):
            continue
        has_enough = len(known) >= MIN_DISTINCT_COUNTS
        are_whole_hours = has_enough and not (np.diff(known) % 3600).any()
        is_bare = has_enough and 7 <= np.ptp(days) <= MAX_UNIX_SPAN_DAYS and not are_round(known)
        has_sign = _range_may_decide(sample) or _skip_a_weekday(days) or _are_in_order(seconds)
        is_likely = is_bare and has_sign and not _is_quantity(sample)
        if sample.is_named("date") or are_whole_hours or is_likely:
            return seconds / SECONDS_IN_DAY
    return None


def _read_day_count(sample: Column, numbers: Array) -> Array | None:
    """Days since an epoch. Amounts can look just the same, so some other sign is needed."""
    known = numbers[~np.isnan(numbers)]
    distinct = np.unique(known)
    if are_round(distinct):
        return None
    is_named_date = sample.is_named("date") and (
        not _is_quantity(sample) or "date" in sample.name.lower()
    )
    for epoch in EPOCHS:
        if is_named_date and _are_within(distinct + epoch, 1985, LAST_YEAR):
            return numbers + epoch
    is_named_event = sample.is_named("event") and not _is_quantity(sample)
    if is_named_event and _are_within(distinct + SPREADSHEET_EPOCH, *LENDING_YEARS):
        return numbers + SPREADSHEET_EPOCH
    if sample.is_named("birth") and _are_within(distinct + SPREADSHEET_EPOCH, 1910, 2025):
        return numbers + SPREADSHEET_EPOCH
    if len(distinct) < MIN_DISTINCT_COUNTS or _is_quantity(sample):
        return None
    for epoch in EPOCHS:
        if _are_within(distinct + epoch, *LENDING_YEARS) and _skip_a_weekday(distinct):
            return numbers + epoch
    is_in_order = _are_in_order(numbers)
    is_narrow = np.ptp(distinct) <= MAX_BARE_SPAN_DAYS and _range_may_decide(sample)
    if _are_within(distinct + SPREADSHEET_EPOCH, *LENDING_YEARS) and (is_narrow or is_in_order):
        return numbers + SPREADSHEET_EPOCH
    return None


def _range_may_decide(column: Column) -> bool:
    """Whether the name allows a date. One that we do not know more likely names an amount."""
    return column.has_meaningless_name or _is_named_for_time(column)


def _is_named_for_time(column: Column) -> bool:
    is_named = column.is_named("date", "event", "application", "loan_time")
    return is_named and not _is_quantity(column)


def _are_in_order(numbers: Array) -> bool:
    return bool((np.diff(numbers[~np.isnan(numbers)]) >= 0).all())


def _is_quantity(column: Column) -> bool:
    return column.is_named("amount", "count")


def _are_within(days: Array, first_year: int, last_year: int) -> bool:
    years = years_of(days)
    return bool(years.min() >= first_year and years.max() <= last_year)


def _skip_a_weekday(distinct_days: Array) -> bool:
    """Whether one day of the week is all but missing, as when the lender closes on Sundays."""
    by_weekday = np.bincount((distinct_days % 7).astype(int), minlength=7)
    return bool(np.median(by_weekday) >= MIN_EXPECTED_ROWS * (1 + by_weekday.min()))
