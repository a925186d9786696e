"""The day on which a loan had its outcome, as a caller writes it."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from loanmark.errors import quoted
from loanmark.readers import dates
from loanmark.schema.labels import BLANK_LABELS

EARLIEST_YEAR = 1900
# No time zone is further ahead of UTC, so a lender's own today is never in the future.
MAX_ZONE_OFFSET = timedelta(hours=14)
MAX_LENGTH = 100

# The orders of `dates.day_of` in which a day cannot be taken for a month.
_UNAMBIGUOUS_PATTERNS = ("%Y %m %d", "%d %b %Y", "%b %d %Y")
_YEAR_LAST = re.compile(r"\d\d? \d\d? \d+")


def parse_outcome_date(value: object) -> str | None:
    """Return the day in ISO 8601, or None for a blank. A `ValueError` says what is wrong."""
    if value is None:
        return None
    if not isinstance(value, str) or len(value) > MAX_LENGTH:
        raise ValueError("must be a date as text, such as 2020-01-31")
    if value.strip().casefold() in BLANK_LABELS:
        return None
    day = _read_day(value)
    if day > (datetime.now(UTC) + MAX_ZONE_OFFSET).date():
        raise ValueError(f"{quoted(value)} is in the future. Give the day of the outcome.")
    return day.isoformat()


@lru_cache(maxsize=4096)
def _read_day(text: str) -> date:
    parts = dates.day_of(text)
    if _YEAR_LAST.fullmatch(parts):
        raise ValueError(
            f"{quoted(text)} is in a form where the day and the month can be confused. "
            "Write the year first, as in 2020-01-31."
        )
    readings = [dates.read(parts, pattern) for pattern in _UNAMBIGUOUS_PATTERNS]
    readings.append(dates.read(dates.compact_digits(text) or "", dates.COMPACT))
    for reading in readings:
        if reading and reading.year >= EARLIEST_YEAR:
            return reading.date()
    raise ValueError(f"{quoted(text)} {dates.NOT_A_DATE}")
