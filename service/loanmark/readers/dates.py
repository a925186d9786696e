"""Dates as lenders' exports write them."""

import re
from datetime import datetime

from loanmark.arrays import Array

NOT_A_DATE = "is not a date such as 2020-01-31"
COMPACT = "%Y%m%d"

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"([T ]\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d(:?\d\d)?)?)?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",  # 2020-01-31
    r"\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)",  # 31/01/2020
    r"(19|20)\d\d[-/](0\d|1[0-2])",  # 2020-01
    r"\d\d?/(19|20)\d\d",  # 01/2020
    rf"(\d\d?[-/ .]{{0,2}})?{_MONTH}[-/ ]?(\d{{4}}|\d\d)",  # 31-Jan-20
    rf"{_MONTH} \d\d?,? \d{{4}}",  # Jan 31, 2020
)
DATE = re.compile(rf"(?P<day>{'|'.join(_DAYS)}){_CLOCK}", re.IGNORECASE)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
# The orders in which the parts of `day_of` may stand.
_PATTERNS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m", "%m %Y"),
    *("%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%b %y"),
)


def are_compact(numbers: Array) -> bool:
    """Whether all these numbers are dates such as 20200131."""
    years, months, days = numbers // 10_000, numbers // 100 % 100, numbers % 100
    is_date = (years > 1900) & (years < 2100) & (months <= 12) & (days <= 31) & (days >= 1)
    return bool(is_date.all())


def compact_digits(text: str) -> str | None:
    """The digits of a date such as 20200131, which a column with blanks may give as a float."""
    match = re.fullmatch(r"((?:19|20)\d\d[01]\d[0-3]\d)(?:\.0)?", text.strip())
    return match[1] if match else None


def are_in_order(numbers: Array) -> bool:
    """Whether these dates, written as numbers, rise with time. 31012020 and 1.2020 do not."""
    if not len(numbers):
        return False
    low, high = numbers.min(), numbers.max()
    are_years_or_periods = (numbers % 1 == 0).all() and high < 2100
    are_spreadsheet_days = low > 20_000 and high < 70_000
    are_unix_times = low > 1e8
    are_months = are_compact(numbers * 100 + 1)
    return bool(
        are_years_or_periods
        or are_spreadsheet_days
        or are_unix_times
        or are_months
        or are_compact(numbers)
    )


def day_of(text: str) -> str:
    """The parts of a date, with spaces between and without the time of day."""
    match = DATE.fullmatch(text.strip())
    parts = re.findall(r"\d+|[a-z]+", match["day"].lower()) if match else []
    return " ".join(part if part.isdigit() else part[:3] for part in parts)


def read(text: str, pattern: str) -> datetime | None:
    """The date in a text, by a pattern of `strptime`. A year of two digits is never far ahead."""
    try:
        date = datetime.strptime(text.strip(), pattern).replace(tzinfo=None)
    except (ValueError, re.error):
        return None
    is_far_ahead = "%y" in pattern and date.year > datetime.now().year + 1
    return date.replace(year=date.year - 100) if is_far_ahead else date


def as_iso(text: str, pattern: str) -> str | None:
    """The day in a text, as in 2020-01-31. The text is in ISO 8601 or follows `pattern`."""
    if len(text) > 100:
        return None
    day = day_of(text)
    if _ISO_DAY.match(text.strip()):
        date = read(day, "%Y %m %d")
    elif pattern == COMPACT:
        date = read(compact_digits(text) or "", COMPACT)
    else:
        date = read(text, pattern) or read(day, re.sub(r"[-/.]", " ", pattern))
    return date.date().isoformat() if date else None


def readings(days: list[str], *, dashes: bool) -> dict[str, list[datetime | None]]:
    """The dates under each pattern that leaves the fewest of these results of `day_of` unread.

    With `dashes`, a year of two digits may also come first.
    """
    patterns = [*_PATTERNS, "%y %m %d"] if dashes else _PATTERNS
    dates = {pattern: [read(day, pattern) for day in days] for pattern in patterns}
    fewest = min(reading.count(None) for reading in dates.values())
    return {pattern: reading for pattern, reading in dates.items() if reading.count(None) == fewest}
