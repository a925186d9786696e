"""The held-out rows and the folds."""

from datetime import datetime

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Option, quoted
from loanmark.readers import cells, dates
from loanmark.readers.table import Block
from loanmark.schema.config import Config
from loanmark.schema.numerals import BLANKS
from loanmark.training.diagnostics import Diagnostics


def stratified(classes: Array, share: float, seed: int) -> Array:
    """True for a random `share` of each class's rows."""
    held_out = np.zeros(len(classes), bool)
    running_quota = np.rint(np.arange(len(classes) + 1) * share)
    held_out[_shuffled_by_class(classes, seed)] = np.diff(running_quota) > 0
    return held_out


def folds(classes: Array, fold_count: int, seed: int) -> Array:
    """Each row's fold. Each class is dealt evenly over the folds."""
    fold = np.zeros(len(classes), int)
    fold[_shuffled_by_class(classes, seed)] = np.arange(len(classes)) % fold_count
    return fold


def _shuffled_by_class(classes: Array, seed: int) -> Array:
    """The rows class by class, in random order within each."""
    order = np.random.default_rng(seed).permutation(len(classes))
    return order[np.argsort(classes[order], kind="stable")]


def latest(block: Block, name: str, config: Config, diagnostics: Diagnostics) -> Array | None:
    """True for the latest loans by the column `name`. One day's loans are never on both sides."""
    times = _times(block, name, config, diagnostics)
    if times is None:
        return None
    is_dated = ~np.isnan(times)
    if not is_dated.all():
        diagnostics.note(f"{(~is_dated).sum():,} rows have no {name}, and count as earlier loans.")
    days, counts = np.unique(times[is_dated], return_counts=True)
    if len(days) < 2:
        diagnostics.ask(
            f"{name} needs two dates or more to split by. Leave out ", Option("date"), "."
        )
        return None
    share_after = (counts.sum() - counts.cumsum())[:-1] / len(times)
    return times > days[np.abs(share_after - config.test_size).argmin()]


def _times(block: Block, name: str, config: Config, diagnostics: Diagnostics) -> Array | None:
    """For each row, a number that rises with its date, or NaN if it has none."""
    column = block.column(name).cast(pl.String).fill_null("")
    numbers = column.str.strip_chars().cast(pl.Float64, strict=False)
    texts = [text for text in column.unique().sort() if text.strip().casefold() not in BLANKS]
    if not config.date_format and dates.are_in_order(numbers.drop_nans().drop_nulls().to_numpy()):
        times = numbers.to_numpy()
    else:
        parsed = _parse_dates(texts, name, config, diagnostics)
        if parsed is None:
            return None
        days = {text: float(date.toordinal()) for text, date in zip(texts, parsed) if date}
        times = column.replace_strict(days, default=None, return_dtype=pl.Float64).to_numpy()
    unread = np.flatnonzero(np.isnan(times) & column.is_in(texts).to_numpy())
    if len(unread):
        diagnostics.ask(
            f"In {name}, {cells.examples(block, name, unread)}, which is no date in a known form. "
            "Correct it, or give the pattern, as in ",
            Option("date_format", "%Y-%m-%d"),
        )
        return None
    return times


def _parse_dates(
    texts: list[str], name: str, config: Config, diagnostics: Diagnostics
) -> list[datetime | None] | None:
    """The date of each text. None, with a question, if they can be read in two ways."""
    if config.date_format:
        return [dates.read(text, config.date_format) for text in texts]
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
    date_of = dict(zip(distinct, readings[pattern]))
    return [date_of[day] for day in days]
