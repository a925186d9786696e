"""Columns that should not be scored, and why."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.readers import dates
from loanmark.schema.roles import Role
from loanmark.schema.text import is_id_name, words
from loanmark.training.column_types import FEW, SAMPLE_ROWS


class Verdict(NamedTuple):
    """The role that a guard gives a column in place of scoring it, and why."""

    role: Role
    reason: str


def ignored(reason: str) -> Verdict:
    return Verdict(Role.IGNORED, reason)


ID = Verdict(Role.ID, "an ID or a row number")
PROTECTED = Verdict(Role.PROTECTED, "protected: used only to report outcomes by group")
MOST_CATEGORIES = 1000

_PROTECTED = re.compile(
    r"\b(sex(cd|code)?|sexo|sexe|geschlecht|(fe)?male|gender\w*|marital\w*|marriage|(un)?married|divorced"
    r"|widowed|civil status|estado civil|familienstand|personal status|race|racial|ethnic\w*"
    r"|hispanic|caste|religio\w*|nationalit\w*|national ?origin"
    r"|(?<!senior )citizen\w*|foreign worker"
    r"|(country|place) of (birth|origin)|(birth|origin|native) ?(country|place))\b"
)
_POSTCODE = re.compile(r"\b(zip|zipcode|post ?code|postal|plz)\b")
_PERSONAL = re.compile(r"\b(\w*name|address|e ?mail|phone|url|ssn|iban)\b")
_SERIAL = re.compile(r"\b(nr|no|num|number|ref|reference|key|code|row|phone|ssn|unnamed)\b|^index$")
_AMOUNT = re.compile(r"\b(amount|amnt|amt|income|salary|balance|bal|price|value|debt|limit|age)\b")


def by_name(name: str) -> Verdict | None:
    spaced = " ".join(words(name))
    if _PROTECTED.search(spaced):
        return PROTECTED
    if _POSTCODE.search(spaced):
        return ignored("a postcode, which names a place and can stand in for a protected trait")
    return None


def by_numbers(name: str, values: Array, table_rows: int) -> Verdict | None:
    known = values[~np.isnan(values)]
    distinct, spaced = np.unique(known), " ".join(words(name))
    if reason := _constant(len(distinct), len(known) < len(values)):
        return reason
    if len(distinct) > min(FEW, len(known) - 1) and is_id_name(name):
        return ID
    if _AMOUNT.search(spaced):
        return None
    whole = bool((distinct % 1 == 0).all())
    named_date = re.search(r"(?<!to )\b(date|timestamp)\b", spaced) and distinct[0] > 10_000
    if named_date or (whole and len(distinct) > 5 and dates.are_compact(distinct)):
        return ignored("a raw date")
    if whole and len(distinct) >= max(0.98 * len(known), 10):
        span = distinct[-1] - distinct[0]
        consecutive = span < 1.1 * table_rows and len(known) > len(values) / 2
        long_and_alike = distinct[0] >= 1e8 and span < distinct[0] / 10
        if consecutive or long_and_alike or _SERIAL.search(spaced):
            return ID
    return None


def by_text(name: str, column: pl.Series) -> Verdict | None:
    texts = column.cast(pl.String).str.strip_chars().str.to_lowercase()
    filled = texts.filter(texts != "")
    distinct, some = (
        filled.n_unique(),
        filled.gather_every(max(1, len(filled) // SAMPLE_ROWS)).to_list(),
    )
    if reason := _constant(distinct, len(filled) < len(column)):
        return reason
    if sum(bool(dates.DATE.fullmatch(text)) for text in some) >= 0.8 * len(some):
        return ignored("a raw date")
    if distinct > max(FEW, len(filled) / 10) and _PERSONAL.search(" ".join(words(name))):
        return ignored("a name or an address")
    if distinct > FEW and is_id_name(name):
        return ID
    if distinct > max(len(filled) / 2, 9) or distinct > MOST_CATEGORIES:
        if distinct >= 0.9 * len(filled) and sum(" " in text for text in some) < len(some) / 10:
            return ID
        return ignored(f"names or free text: {distinct:,} different values")
    if distinct > FEW and np.mean([len(text) for text in some]) > 60:
        return ignored("free text")
    return None


def _constant(distinct: int, has_blanks: bool) -> Verdict | None:
    if distinct == 0:
        return ignored("constant: always blank")
    return ignored("constant") if distinct == 1 and not has_blanks else None


def copies(columns: dict[str, Array]) -> dict[str, str]:
    """Each number column that is an earlier one in other units, with that column's name."""
    if len(columns) < 2:
        return {}
    names, values = list(columns), np.array(list(columns.values()))
    blank = np.isnan(values)
    rows = np.maximum((~blank).sum(axis=1, keepdims=True), 1)
    values -= np.nansum(values, axis=1, keepdims=True) / rows
    values[blank] = 0
    values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-300)
    found: dict[str, str] = {}
    for later, earlier in np.argwhere(np.tril(np.abs(values @ values.T), -1) > 1 - 1e-7):
        # One huge value in both would make any two columns look alike, so the order must match too.
        a, b = values[earlier], values[later] * np.sign(values[earlier] @ values[later])
        if (blank[earlier] == blank[later]).all() and (np.diff(b[np.lexsort((b, a))]) >= 0).all():
            found.setdefault(names[later], names[earlier])
    return found
