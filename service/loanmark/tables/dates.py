"""Dates as lenders' exports write them."""

import re
from datetime import datetime

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"([T ]\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d:?\d\d)?)?"
DATE = re.compile(
    rf"(?P<day>\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{{4}}|\d\d)"
    rf"|(19|20)\d\d[-/]\d\d|\d\d?/(19|20)\d\d|(\d\d?[-/ .]{{0,2}})?{_MONTH}[-/ ]?(\d{{4}}|\d\d)"
    rf"|{_MONTH} \d\d?,? \d{{4}}){_CLOCK}",
    re.IGNORECASE,
)
_ORDERS = (
    "%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%Y %m", "%m %Y",
    "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %Y", "%b %y",
)  # fmt: skip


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


def readings(days: list[str]) -> dict[str, list[datetime | None]]:
    """The ways to read these results of `day_of` that leave the fewest of them unread."""
    found = {order: [read(day, order) for day in days] for order in _ORDERS}
    fewest = min(dates.count(None) for dates in found.values())
    return {order: dates for order, dates in found.items() if dates.count(None) == fewest}
