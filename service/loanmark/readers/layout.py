"""Where a table starts and ends, in a text file or a sheet: its header and the lines around it.

A line is passed over only if it cannot be an applicant, and a note then says so.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Fault, listed, quoted
from loanmark.readers.table import MAX_COLUMNS, no_such_columns
from loanmark.schema.numerals import BLANKS, parse
from loanmark.schema.text import canonical

# The header is looked for in this many lines, and judged by as many below it.
HEAD_LINES = 100
FOOTER_LINES = 30
# Rows may end in this many separators more than the header has.
MAX_SPARE_FIELDS = 50
TOTAL_WORDS = (
    r"(grand |sub[ -]?)?(total(s|e|es)?|totaal)|sum|(gesamt|zwischen)?summe|gesamt|jumlah|итого"
)
_WORD = re.compile(r"[^\W\d_]{2}")


class Row(NamedTuple):
    """The cells of one row as text, and the line on which it starts."""

    line: int
    cells: list[str]


class Candidate(NamedTuple):
    """A row that may be the header, with the rows below it. `separator` is empty for a sheet."""

    row: Row
    below: list[Row]
    separator: str = ""


@dataclass(frozen=True)
class Layout:
    """A table's header, and the `sample` of rows just below it.

    Rows have `width` fields. Any after the last of `header` come from a trailing separator.
    `second_header_line` is that of a row of units or descriptions, if there is one.
    """

    header: list[str]
    width: int
    header_line: int
    second_header_line: int | None
    sample: list[list[str]]

    def notes(self, has_title: bool) -> list[str]:
        notes = [f"The header is on line {self.header_line}."] if has_title else []
        if self.second_header_line:
            notes.append(f"Line {self.second_header_line} is a second header, and was passed over.")
        return notes

    def footer(self, last_rows: Sequence[list[str]]) -> tuple[int, list[str]]:
        """How many of a table's `last_rows` are blank or a footer, and the note that says so."""
        is_blank = [not any_filled(cells) for cells in last_rows]
        end = len(last_rows)
        remarks: list[str] = []
        while end:
            cells = last_rows[end - 1]
            if not is_blank[end - 1]:
                after_blank = any(is_blank[max(0, end - 5) : end - 1])
                if not (self._is_remark(cells, after_blank) or self._is_total(cells)):
                    break
                remarks.insert(0, quoted(" ".join(filled(cells))))
            end -= 1
        notes = [f"A footer was passed over: {listed(remarks, 3)}."] if remarks else []
        return len(last_rows) - end, notes

    def _is_remark(self, cells: list[str], after_blank: bool) -> bool:
        """Whether a last row is a line of prose. A row that was cut short, or a bare ID, is not."""
        first = cells[0].strip()
        if not _WORD.search(first) or canonical(first) in BLANKS or self._occurs_above(0, cells):
            return False
        is_labelled, has_space = ": " in first or first.endswith(":"), " " in first
        if len(cells) != self.width:
            is_alone = len(cells) == 1
            is_prose = has_space or (after_blank and first.isalpha())
            return len(filled(cells)) <= 2 and (
                is_labelled or (is_prose and (after_blank or is_alone))
            )
        if len(filled(cells)) > 1 or len(self.header) < 3:
            return False
        return is_labelled or (has_space and (after_blank or _are_numbers(self._column(0))))

    def _is_total(self, cells: list[str]) -> bool:
        """Whether a last row is the word "Total", and then nothing but numbers."""
        label, *others = filled(cells)
        return (
            re.fullmatch(f"({TOTAL_WORDS}):?", canonical(label)) is not None
            and len(self.header) > 1
            and not self._occurs_above(cells.index(label), cells)
            and all(map(parse, others))
        )

    def _column(self, position: int) -> list[str]:
        return [cells[position] for cells in self.sample] if position < self.width else []

    def _occurs_above(self, position: int, cells: list[str]) -> bool:
        """Whether another row has this one's value in that column."""
        values = [canonical(cell) for cell in self._column(position)]
        return values.count(canonical(cells[position])) > (cells in self.sample)

    def empty_rows(self, frame: pl.DataFrame) -> Array | None:
        """True for each row of text cells that is blank, or is the header again. None if none is.

        In a table of one column, a blank is a value.
        """
        if len(self.header) == 1:
            return None
        names = [name.strip() for name in self.header]
        first_cells = frame.to_series().str.strip_chars()
        suspects = ((first_cells == "") | (first_cells == names[0])).ne_missing(False)
        if not suspects.any():
            return None
        cells = [pl.nth(i).fill_null("").str.strip_chars() for i in range(len(names))]
        is_blank = pl.all_horizontal(cell == "" for cell in cells)
        is_header = pl.all_horizontal(cell == name for cell, name in zip(cells, names))
        is_empty = np.zeros(frame.height, bool)
        is_empty[suspects.to_numpy()] = (
            frame.filter(suspects).select(is_blank | is_header).to_series()
        )
        return is_empty if is_empty.any() else None


def filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def any_filled(cells: Sequence[str]) -> bool:
    return any(map(str.strip, cells))


def known_names(cells: Sequence[str], known: Collection[str]) -> int:
    """How many of the `known` column names are among these cells."""
    return len(
        _canonical_names(tuple(known)).intersection(map(canonical, cells[: MAX_COLUMNS + 1]))
    )


@lru_cache(maxsize=16)
def _canonical_names(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(canonical, names))


def choose_header(candidates: Sequence[Candidate], known: Collection[str]) -> Candidate:
    """The candidate that holds most of the `known` names, and is split as the rows below it are.

    Of several, it is the first that is about as full as any: a title has few cells, and a later row
    of data may hold a column's name by chance.
    """
    ranks = [_rank(candidate, known) for candidate in candidates]
    best = [candidate for candidate, rank in zip(candidates, ranks) if rank == max(ranks)]
    fullest = max(len(filled(candidate.row.cells)) for candidate in best)
    return next(
        candidate for candidate in best if len(filled(candidate.row.cells)) >= 0.75 * fullest
    )


def _rank(candidate: Candidate, known: Collection[str]) -> tuple[int, bool, bool, bool]:
    cells = candidate.row.cells
    below = [row.cells for row in candidate.below if any_filled(row.cells)][:5]
    fits_below = any(len(cells) <= len(row) <= len(cells) + 1 for row in below)
    return known_names(cells, known), len(filled(cells)) > 1, candidate.separator != " ", fits_below


def measure(candidate: Candidate) -> Layout:
    """The layout of the table that this header begins."""
    rows = [row for row in candidate.below if any_filled(row.cells)]
    header = list(candidate.row.cells)
    width = len(header)
    # A last column without a name comes from a trailing separator, unless most rows fill it.
    while not header[-1].strip():
        if sum(any_filled(row.cells[len(header) - 1 :]) for row in rows) > len(rows) / 2:
            break
        header.pop()
    # The rows may have trailing separators that the header lacks, or the other way round.
    widths = Counter(
        len(row.cells)
        for row in rows
        if len(header) <= len(row.cells) <= len(header) + MAX_SPARE_FIELDS
        and not any_filled(row.cells[len(header) :])
    )
    if widths and max(widths.values()) > max(widths[width], len(rows) / 2):
        width = widths.most_common(1)[0][0]

    sample = [row.cells for row in rows if len(row.cells) == width]
    has_second_header = bool(rows) and _is_second_header(rows[0].cells, sample[1:])
    second_header_line = rows[0].line if has_second_header else None
    return Layout(header, width, candidate.row.line, second_header_line, sample)


def _is_second_header(first: list[str], rows: list[list[str]]) -> bool:
    """Whether the first row is a ruled line, or holds units or descriptions.

    Those are words above numbers, with no number and no value that the rows below have.
    """
    if set("".join(first)) <= set("-= ") and any(len(cell.strip()) > 2 for cell in first):
        return True
    words_above_numbers = 0
    for cell, *column in zip(first, *rows):
        if canonical(cell) in BLANKS:
            continue
        if _is_number(cell) or canonical(cell) in map(canonical, column):
            return False
        words_above_numbers += _are_numbers(column)
    return words_above_numbers >= 2


def _is_number(cell: str) -> bool:
    numeral = parse(cell)
    return numeral is not None and not numeral.has_word_unit


def _are_numbers(cells: Sequence[str]) -> bool:
    return sum(map(_is_number, cells)) > len(cells) / 2


def no_header(rows: Sequence[list[str]], known: Collection[str]) -> Fault:
    """The fault of a table in which none of these first `rows` holds a `known` name."""
    fullest = max(rows, key=lambda cells: len(filled(cells)), default=[])
    if not any_filled(fullest):
        return Fault("The table is empty.")
    header = fullest if len(fullest) > 1 else fullest[0].split()
    return Fault(no_such_columns(list(known)[:1], header, ()))
