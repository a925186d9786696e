"""The held-out rows and the folds."""

from datetime import datetime

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import listed, quoted
from loanmark.tables import cells, dates
from loanmark.tables.numerals import BLANKS
from loanmark.tables.table import Block
from loanmark.training.options import Findings, Options, flag


def _shuffled_by_class(classes: Array, seed: int) -> Array:
    order = np.random.default_rng(seed).permutation(len(classes))
    return order[np.argsort(classes[order], kind="stable")]


def stratified(classes: Array, share: float, seed: int) -> Array:
    """True for `share` of each class's rows."""
    held = np.zeros(len(classes), bool)
    quota = np.rint(np.arange(len(classes) + 1) * share)
    held[_shuffled_by_class(classes, seed)] = np.diff(quota) > 0
    return held


def folds(classes: Array, count: int, seed: int) -> Array:
    fold = np.zeros(len(classes), int)
    fold[_shuffled_by_class(classes, seed)] = np.arange(len(classes)) % count
    return fold


def latest(block: Block, name: str, options: Options, findings: Findings) -> Array | None:
    """True for the latest loans. One day's loans are never on both sides."""
    times = _times(block, name, options, findings)
    if times is None:
        return None
    if undated := int(np.isnan(times).sum()):
        findings.notes.append(f"{undated:,} rows have no {name}, and count as earlier loans.")
    days, counts = np.unique(times[~np.isnan(times)], return_counts=True)
    if len(days) < 2:
        findings.questions.append(f"{name} needs two dates or more to split by. Leave out --date.")
        return None
    later = (counts.sum() - counts.cumsum())[:-1] / len(times)
    return times > days[np.abs(later - options.test_size).argmin()]


def _times(block: Block, name: str, options: Options, findings: Findings) -> Array | None:
    column = block.frame[name].cast(pl.String).fill_null("")
    numbers = column.str.strip_chars().cast(pl.Float64, strict=False)
    texts = [text for text in column.unique().sort() if text.strip().casefold() not in BLANKS]
    if not options.date_format and dates.are_in_order(numbers.drop_nans().drop_nulls().to_numpy()):
        times = numbers.to_numpy()
    else:
        found = _dates(texts, name, options, findings)
        if found is None:
            return None
        days = {text: float(date.toordinal()) for text, date in zip(texts, found) if date}
        times = column.replace_strict(days, default=None, return_dtype=pl.Float64).to_numpy()
    if len(unread := np.flatnonzero(np.isnan(times) & column.is_in(texts).to_numpy())):
        faults = cells.faults_at(block, name, unread[:3], "is not a date in a known form")
        findings.questions.append(
            f"{listed(faults)}. Correct it, or give the pattern, as in --date-format %Y-%m-%d"
        )
        return None
    return times


def _dates(
    texts: list[str], name: str, options: Options, findings: Findings
) -> list[datetime | None] | None:
    if options.date_format:
        return [dates.read(text, options.date_format) for text in texts]
    days = [dates.day_of(text) for text in texts]
    distinct = sorted(set(days))
    (order, found), *others = dates.readings(
        distinct, dashes=all("-" in text[:5] for text in texts)
    ).items()
    for rival, differently in others:
        if swapped := [day for day, a, b in zip(distinct, found, differently) if a != b]:
            text = texts[days.index(swapped[0])].strip()
            mark = next((character for character in text if not character.isalnum()), " ")
            choices = (flag("date-format", own.replace(" ", mark)) for own in (order, rival))
            findings.questions.append(
                f"{name} is ambiguous: in {quoted(text)} the day and another part could swap. "
                f"Add {' or '.join(choices)}"
            )
            return None
    return list(map(dict(zip(distinct, found)).get, days))
