"""Dates as lenders' exports write them."""

import re
from datetime import datetime

from loanmark.arrays import Array

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"([T ]\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d(:?\d\d)?)?)?"
DATE = re.compile(
    rf"(?P<day>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{{4}}|\d\d)"
    rf"|(19|20)\d\d[-/](0\d|1[0-2])|\d\d?/(19|20)\d\d"
    rf"|(\d\d?[-/ .]{{0,2}})?{_MONTH}[-/ ]?(\d{{4}}|\d\d)"
    rf"|{_MONTH} \d\d?,? \d{{4}}){_CLOCK}",
    re.IGNORECASE,
)
_ORDERS = (
    "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m", "%m %Y",
    "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%b %y",
)  # fmt: skip


def are_compact(numbers: Array) -> bool:
    """As in 20200131."""
    years, months, days = numbers // 10_000, numbers // 100 % 100, numbers % 100
    return bool(
        ((years > 1900) & (years < 2100) & (months <= 12) & (days <= 31) & (days >= 1)).all()
    )


def are_in_order(numbers: Array) -> bool:
    """Whether these dates, written as numbers, rise with time. 31012020 and 1.2020 do not."""
    if not len(numbers):
        return False
    low, high, whole = numbers.min(), numbers.max(), bool((numbers % 1 == 0).all())
    periods, spreadsheet_days = whole and high < 2100, low > 20_000 and high < 70_000
    return bool(periods or spreadsheet_days or low > 1e8 or are_compact(numbers)) or are_compact(
        numbers * 100 + 1
    )


def day_of(text: str) -> str:
    """The parts of the date, with spaces between and without the time of day."""
    match = DATE.fullmatch(text.strip())
    parts = re.findall(r"\d+|[a-z]+", match["day"].lower()) if match else []
    return " ".join(part if part.isdigit() else part[:3] for part in parts)


def read(text: str, pattern: str) -> datetime | None:
    try:
        date = datetime.strptime(text.strip(), pattern).replace(tzinfo=None)
    except ValueError:
        return None
    future = "%y" in pattern and date.year > datetime.now().year + 1
    return date.replace(year=date.year - 100) if future else date


def readings(days: list[str], *, dashes: bool) -> dict[str, list[datetime | None]]:
    """The ways to read these results of `day_of` that leave the fewest of them unread."""
    orders = [*_ORDERS, "%y %m %d"] if dashes else _ORDERS
    found = {order: [read(day, order) for day in days] for order in orders}
    fewest = min(dates.count(None) for dates in found.values())
    return {order: dates for order, dates in found.items() if dates.count(None) == fewest}
