"""The table in a workbook: which sheet holds it, and where on that sheet it is."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

import fastexcel
import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Fault, InputError, LoanmarkError, listed, quoted
from loanmark.readers import layout, ods
from loanmark.readers.layout import FOOTER_LINES, HEAD_LINES, Candidate, Row
from loanmark.readers.sheet import Sheet
from loanmark.readers.table import MAX_COLUMNS, Block, Table, check_cell_lengths
from loanmark.readers.xlsx import XlsxArchive

_DAMAGE = (
    fastexcel.FastExcelError,
    pl.exceptions.PolarsError,
    BadZipFile,
    zlib.error,
    EOFError,
    ParseError,
    ExpatError,
    KeyError,
    ValueError,
)


class _Match(NamedTuple):
    """A sheet with a header, which holds `known_names` of the names that were looked for."""

    sheet: Sheet
    header: Candidate
    known_names: int

    @property
    def rank(self) -> tuple[int, int]:
        return self.known_names, self.sheet.text.height


class WorkbookTable(Table):
    """The table on the visible sheet that has most of the `known` column names.

    Of several such sheets, the longest is read. Lines are the sheet's row numbers.
    """

    def __init__(self, path: Path, known: Collection[str]) -> None:
        self._path = path
        with _damage_explained(path):
            match, sheet_notes = _choose_sheet(path, known)
        self._sheet = match.sheet
        # Every row of a sheet is as wide as its widest, so cut them to the header's width.
        self._width = len(layout.measure(match.header).header)
        header, *below = (
            Row(row.line, row.cells[: self._width])
            for row in [match.header.row, *match.header.below]
        )
        self._layout = layout.measure(Candidate(header, below))
        super().__init__(self._layout.header)
        titles = _text_rows(self._sheet.text.head(header.line - 1))
        self.notes += sheet_notes + self._layout.notes(has_title=any(map(layout.filled, titles)))

    def blocks(self, needed: Sequence[str]) -> Iterator[Block]:
        """The whole table as one block, since the sheet is in memory already."""
        text = self._sheet.text[:, : self._width]
        start = self._layout.second_header_line or self._layout.header_line
        filled_rows = start + np.flatnonzero(_is_filled(text[start:]))
        end = self._end(text, start, filled_rows)
        self._check_formulas(needed, start, footer_rows=filled_rows[filled_rows >= end])
        self._note_cells_beside(start)

        rows = np.arange(start, end)
        columns, stored_numbers = {}, {}
        with _damage_explained(self._path):
            for position, name in enumerate(self.names):
                columns[name], is_number = self._sheet.column(position, rows)
                if is_number is not None:
                    stored_numbers[name] = is_number
        check_cell_lengths(Block(pl.DataFrame({name: columns[name] for name in needed}), rows + 1))
        self.share_read = 1.0
        if len(rows):
            is_empty = self._layout.empty_rows(text[start:end])
            yield Block(pl.DataFrame(columns), rows + 1, is_empty, stored_numbers)

    def _end(self, text: pl.DataFrame, start: int, filled_rows: Array) -> int:
        """The position after the table's last row, which is above any footer."""
        if not len(filled_rows):
            return start
        end = int(filled_rows[-1]) + 1
        footer_length, notes = self._layout.footer(
            _text_rows(text[max(start, end - FOOTER_LINES) : end])
        )
        self.notes += notes
        table_rows = filled_rows[filled_rows < end - footer_length]
        return int(table_rows[-1]) + 1 if len(table_rows) else start

    def _check_formulas(self, needed: Sequence[str], start: int, footer_rows: Array) -> None:
        """Refuses the needed columns that hold formulas without a result."""
        formulas = self._sheet.uncalculated.filter(
            pl.col("row") >= start, ~pl.col("row").is_in(footer_rows.tolist())
        )
        first_rows = dict(formulas.group_by("column").min().iter_rows())
        message = (
            "it holds formulas that were never calculated. Open the workbook in Excel or "
            "LibreOffice, recalculate it and save it, or write values in place of the formulas"
        )
        faults = [
            Fault(message, name, line=first_rows[position] + 1)
            for position, name in enumerate(self.names)
            if position in first_rows and name in needed
        ]
        if faults:
            raise InputError(*faults)

    def _note_cells_beside(self, start: int) -> None:
        if self._sheet.text.width == self._width:
            return
        lines = start + 1 + np.flatnonzero(_is_filled(self._sheet.text[start:, self._width :]))
        if len(lines):
            self.notes.append(
                "Cells to the right of the header's last column were passed over. "
                f"See line{'s' if len(lines) > 1 else ''} {listed(lines.tolist())}."
            )


def _choose_sheet(path: Path, known: Collection[str]) -> tuple[_Match, list[str]]:
    """The sheet to read, and the notes that say what was not read."""
    book, archive = _open(path)
    hidden = [name for name in book.sheet_names if archive and archive.is_hidden.get(name)]
    best: _Match | None = None
    first_rows: list[list[str]] = []
    for name in [name for name in book.sheet_names if name not in hidden]:
        sheet = Sheet(path, book, name, archive)
        if sheet.is_hidden:  # in xls and ods, this is known only once it is loaded
            hidden.append(name)
            continue
        first_rows += _text_rows(sheet.text.head(20))
        match = _find_header(sheet, known)
        if match and (best is None or match.rank > best.rank):
            best = match

    if best is None:
        for name in hidden:
            if _find_header(Sheet(path, book, name, archive), known):
                message = f"Only the hidden sheet {quoted(name)} has the header. Unhide it."
                raise InputError(Fault(f"{message} Hidden sheets are not read."))
        raise InputError(layout.no_header(first_rows, known))

    notes = [f"The sheet read is {quoted(best.sheet.name)}."] if len(book.sheet_names) > 1 else []
    if hidden:
        notes.append(f"Hidden sheets are not read: {listed([quoted(name) for name in hidden])}.")
    if archive is None:
        notes.append(
            f"In a {path.suffix} file, error cells and formulas that were never calculated may "
            "pass for blanks or zeros. Save it as .xlsx to have them found."
        )
    return best, notes


def _open(path: Path) -> tuple[fastexcel.ExcelReader, XlsxArchive | None]:
    if not path.stat().st_size:
        raise LoanmarkError(f"{path} is empty.")
    suffix = path.suffix.lower()
    if suffix == ".ods":
        ods.check_limits(path)
    archive = XlsxArchive(path) if suffix in (".xlsx", ".xlsm") else None
    return fastexcel.read_excel(path), archive


def _find_header(sheet: Sheet, known: Collection[str]) -> _Match | None:
    head = _text_rows(sheet.text[: 2 * HEAD_LINES, : MAX_COLUMNS + 1])
    rows = [Row(line, cells) for line, cells in enumerate(head, 1)]
    candidates = [
        Candidate(row, rows[row.line : row.line + HEAD_LINES])
        for row in rows[:HEAD_LINES]
        if layout.known_names(row.cells, known)
    ]
    if not candidates:
        return None
    header = layout.choose_header(candidates, known)
    return _Match(sheet, header, layout.known_names(header.row.cells, known))


def _text_rows(text: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in text.iter_rows()]


def _is_filled(text: pl.DataFrame) -> Array:
    """True for each row that has a cell with more than spaces in it."""
    is_filled = pl.all().str.contains(r"\S").fill_null(False)
    return text.select(pl.any_horizontal(is_filled)).to_series().to_numpy()


@contextmanager
def _damage_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise LoanmarkError(
            f"{path} cannot be read as a {path.suffix} file. It is damaged, has a password, or is "
            "in another format. Save it again from a spreadsheet, as .xlsx or as CSV."
        ) from error
