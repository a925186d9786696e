"""Columns of dates: the one that splits the rows, and the sources of a derived column."""

import re

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Option, quoted
from loanmark.readers import cells, dates
from loanmark.readers.numbers import blank_spellings, is_among
from loanmark.readers.table import Block
from loanmark.schema.config import Config
from loanmark.schema.inputs import DateInput
from loanmark.training.diagnostics import Diagnostics

# A spreadsheet's count of days, for any date from 1927 to 2091.
_DAY_COUNT = re.compile(r"[1-6]\d{4}(\.\d+)?")


def times(block: Block, name: str, config: Config, diagnostics: Diagnostics) -> Array | None:
    """For each row, a number that rises with its date, or NaN. None if a question was asked."""
    texts = block.column(name).cast(pl.String).str.strip_chars()
    numbers = texts.cast(pl.Float64, strict=False).fill_nan(None)
    if not config.date_format and dates.are_in_order(numbers.drop_nulls().to_numpy()):
        words = texts.filter(numbers.is_null()).drop_nulls().unique()
        if all(is_among(word, blank_spellings([])) for word in words):
            return numbers.to_numpy()
    read = read_dates(block, name, np.ones(len(block), bool), config, diagnostics)
    return read[1] if read else None


def read_dates(
    block: Block, name: str, is_training: Array, config: Config, diagnostics: Diagnostics
) -> tuple[DateInput, Array] | None:
    """A column as an input, and its values. None if a question was asked."""
    blank_codes = [*config.missing, *config.column(name).missing]
    blanks = blank_spellings(blank_codes)
    distinct = block.column(name).cast(pl.String).drop_nulls().unique().sort()
    texts = [text for text in distinct if not is_among(text, blanks)]
    pattern = _find_pattern(texts, name, config, diagnostics)
    if pattern is None:
        return None
    column = DateInput(
        name=name,
        label=config.column(name).label,
        typical="",
        has_blanks=True,
        blank_codes=blank_codes,
        pattern=pattern,
    )
    values, unread = cells.date_values(block, name, column)
    if len(unread):
        diagnostics.ask(
            f"In {name}, {cells.examples(block, name, unread)}, which is no date in a known form. "
            "Correct it, or give the pattern, as in ",
            Option("date_format", "%Y-%m-%d"),
        )
        return None
    known = values[is_training & ~np.isnan(values)]
    year = int(np.median(known)) // 10_000 if len(known) else 2000
    settled = {"typical": f"{year:04}-07-01", "has_blanks": len(known) < int(is_training.sum())}
    return column.model_copy(update=settled), values


def _find_pattern(
    texts: list[str], name: str, config: Config, diagnostics: Diagnostics
) -> str | None:
    """The pattern that reads these dates. None, with a question, if that is in doubt."""
    given = config.date_format
    if given and (name == config.date or any(dates.read(text, given) for text in texts[:100])):
        return given
    if sum(bool(dates.compact_digits(text)) for text in texts) > len(texts) / 2:
        return dates.COMPACT
    day_counts = [text for text in texts if _DAY_COUNT.fullmatch(text.strip())]
    if len(day_counts) > len(texts) / 2:
        diagnostics.ask(
            f"{name} holds numbers such as {quoted(day_counts[0])}, which look like a "
            "spreadsheet's counts of days. Format the column as dates, and save the file again."
        )
        return None
    days = [dates.day_of(text) for text in texts]
    distinct = sorted(set(days))
    readings = dates.readings(distinct, dashes=all("-" in text[:5] for text in texts))
    pattern, *rival_patterns = readings
    for rival in rival_patterns:
        for day, date, rival_date in zip(distinct, readings[pattern], readings[rival]):
            if date != rival_date:
                text = texts[days.index(day)].strip()
                separator = next((character for character in text if not character.isalnum()), " ")
                diagnostics.ask(
                    f"{name} is ambiguous: in {quoted(text)} the day and another part could swap. "
                    "Add ",
                    Option("date_format", pattern.replace(" ", separator)),
                    " or ",
                    Option("date_format", rival.replace(" ", separator)),
                )
                return None
    return pattern
