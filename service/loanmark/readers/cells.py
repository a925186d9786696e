"""A block of cells to input values and classes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import MAX_SHOWN, InputError, quoted
from loanmark.readers import dates
from loanmark.readers.layout import TOTAL_WORDS
from loanmark.readers.numbers import Cell, NumberReader, is_among
from loanmark.readers.table import Block
from loanmark.schema.inputs import DateInput, Inputs, NumberInput
from loanmark.schema.labels import UNKNOWN, Labels
from loanmark.schema.text import Codes, merge_spellings

# A plain number, unless the point groups thousands.
_AMBIGUOUS = r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$"
_TOTAL = rf"(?i)^\s*({TOTAL_WORDS})\b|\b({TOTAL_WORDS}):?\s*$"


class NumberCells:
    """One column's cells, sorted into plain numbers, which polars reads, and written ones.

    `plain` has the value of each plain number. `is_written` marks the other filled cells, which are
    left to the `NumberReader`, once for each different text.
    """

    def __init__(self, block: Block, name: str) -> None:
        self._block = block
        self.cells = block.column(name)
        whole = _whole_numbers(self.cells)
        self.plain, self.is_written = self._cast(self.cells if whole is None else whole)
        if self.is_written.any():
            self.cells = self.cells.cast(pl.String).str.strip_chars()
            self.plain, self.is_written = self._cast(self.cells)
        self._proves_point = self._is_ambiguous = np.zeros(len(block), bool)
        if whole is None and self.cells.dtype == pl.String:
            self._find_points(block.stored_numbers.get(name))

    @staticmethod
    def _cast(cells: pl.Series) -> tuple[Array, Array]:
        if cells.dtype.is_decimal():  # by way of text, which rounds as it would from a CSV file
            cells = cells.cast(pl.String)
        values = cells.cast(pl.Float64, strict=False).to_numpy()
        is_written = ~np.isfinite(values)
        if np.count_nonzero(is_written) == cells.null_count():
            return values, np.zeros(len(cells), bool)
        return values, is_written & cells.is_not_null().to_numpy()

    @cached_property
    def written(self) -> dict[str, int]:
        """Each different written text, with the first row that holds it."""
        return self._first_rows(self.is_written)

    def _first_rows(self, is_chosen: Array) -> dict[str, int]:
        if not is_chosen.any():
            return {}
        texts = self.cells.filter(is_chosen)
        firsts = texts.arg_unique()
        rows = np.flatnonzero(is_chosen)[firsts.to_numpy()]
        return dict(zip(texts.gather(firsts).to_list(), rows.tolist()))

    def _find_points(self, is_stored: Array | None) -> None:
        """Marks the plain texts that prove the point to be the decimal mark, and the ambiguous."""
        is_evidence = np.isfinite(self.plain)
        if is_stored is not None:
            is_evidence &= ~is_stored
        if is_evidence.any():
            is_evidence &= _is_true(self.cells.str.contains(".", literal=True))
        # Only a text in this range can be ambiguous, so many columns are spared the search.
        sizes = np.abs(self.plain)
        self._is_ambiguous = is_evidence & (sizes >= 1) & (sizes < 1000)
        if self._is_ambiguous.any():
            self._is_ambiguous &= _is_true(self.cells.str.contains(_AMBIGUOUS))
        self._proves_point = is_evidence & ~self._is_ambiguous

    @property
    def proves_point(self) -> bool:
        return bool(self._proves_point.any())

    @property
    def ambiguous_rows(self) -> Array:
        """The rows with a plain text such as `5.342`, whose point may group thousands."""
        return np.flatnonzero(self._is_ambiguous)

    def rows_holding(self, texts: Sequence[str]) -> Array:
        if not texts:
            return np.zeros(0, int)
        return np.flatnonzero(_is_true(self.cells.is_in(texts)))

    def read(self, column: NumberInput, reader: NumberReader) -> Array:
        """Each row's value. What is wrong, and what shows the decimal mark, is left in `reader`."""
        for_reader = self.is_written.copy()
        if reader.mark_for(column) == ",":
            for_reader |= self._is_ambiguous
        # The reader needs one plain cell of each kind, to know which marks the file uses.
        kinds = self._proves_point, self._is_ambiguous
        for row in [int(kind.argmax()) for kind in kinds if kind.any()]:
            reader.read(self._cell(self.cells[row], column, row))
        if not for_reader.any():
            return self.plain

        first_rows = self._first_rows(for_reader)
        numbers = [reader.read(self._cell(text, column, row)) for text, row in first_rows.items()]
        values = self.plain.copy()
        values[for_reader] = np.take(numbers, _positions(self.cells.filter(for_reader), first_rows))
        return values

    def _cell(self, text: str, column: NumberInput, row: int) -> Cell:
        place = int(self._block.lines[row])
        if self._block.counts_rows:
            return Cell(text, column, row=place)
        return Cell(text, column, line=place)


def _is_true(mask: pl.Series) -> Array:
    """A mask as an array, in which a null is false."""
    return (mask.eq_missing(True) if mask.has_nulls() else mask).to_numpy()


def _positions(texts: pl.Series, distinct: Iterable[str]) -> Array:
    """The position of each text among the `distinct` ones, which must include them all."""
    return texts.cast(pl.Enum(list(distinct))).to_physical().to_numpy().astype(np.intp)


def _whole_numbers(cells: pl.Series) -> pl.Series | None:
    """The texts as integers, if they all are. That is much quicker than a search for points."""
    if cells.dtype != pl.String or len(cells) == 0 or "." in (cells[0] or ""):
        return None
    whole = cells.cast(pl.Int64, strict=False)
    return whole if whole.null_count() == cells.null_count() else None


def input_values(block: Block, names: Sequence[str], inputs: Inputs, reader: NumberReader) -> Array:
    """The values, (inputs, rows), of the columns that this block calls `names`."""
    values = unchecked_values(block, names, inputs, reader)
    reader.check()
    reader.count_percentages(inputs, values)
    return values


def unchecked_values(
    block: Block, names: Sequence[str], inputs: Inputs, reader: NumberReader
) -> Array:
    """The same values, with a blank for each cell at fault. The faults are left in `reader`."""
    values = np.empty((len(names), len(block)))
    categories: dict[int, tuple[pl.Series, Codes]] = {}
    for position, (name, column) in enumerate(zip(names, inputs.columns)):
        if isinstance(column, NumberInput):
            values[position] = NumberCells(block, name).read(column, reader)
        elif isinstance(column, DateInput):
            values[position], unread = date_values(block, name, column)
            for row in unread[: MAX_SHOWN + 1].tolist():
                complaint = f"{quoted(block.column(name)[row])} {dates.NOT_A_DATE}"
                reader.faults.append(block.fault(complaint, name, row))
        else:
            categories[position] = block.column(name), column.codes
    for position, codes in zip(categories, _coded_together(list(categories.values()))):
        values[position] = codes
    return inputs.blank_missing(values)


def date_values(block: Block, name: str, column: DateInput) -> tuple[Array, Array]:
    """A column's input values as dates, and the rows whose text is no date."""
    texts = block.column(name).cast(pl.String).fill_null("")
    filled = [text for text in texts.unique() if not is_among(text, column.blanks)]
    days = {text: dates.as_iso(text, column.pattern) for text in filled}
    value_of = {text: column.encode(day) for text, day in days.items()}
    values = texts.replace_strict(value_of, default=None, return_dtype=pl.Float64).to_numpy()
    unread = texts.is_in([text for text, day in days.items() if day is None])
    return values, np.flatnonzero(unread)


def weights(block: Block, name: str, column: NumberInput, reader: NumberReader) -> Array:
    """Each row's weight, or NaN where it is blank."""
    values = NumberCells(block, name).read(column, reader)
    reader.check()
    return values


def coded(column: pl.Series, codes: Codes) -> Array:
    """Each cell's code."""
    return next(_coded_together([(column, codes)]))


def _coded_together(columns: Sequence[tuple[pl.Series, Codes]]) -> Iterator[Array]:
    """The codes of each column's cells. Each different text of a column is looked up once.

    The columns go to polars as one, since a call costs it as much as a few thousand cells.
    """
    if not columns:
        return
    texts = pl.concat([cells.cast(pl.String) for cells, _ in columns]).fill_null("")
    distinct = texts.unique().to_list()
    by_column = _positions(texts, distinct).reshape(len(columns), len(columns[0][0]))
    for positions, (_, codes) in zip(by_column, columns):
        used = np.bincount(positions).nonzero()[0]
        code_at = np.empty(len(distinct))
        code_at[used] = [codes[distinct[position]] for position in used.tolist()]
        yield code_at.take(positions)


def classes(block: Block, name: str, labels: Labels) -> Array:
    """Each row's class by the column `name`, or `UNLABELLED`. An unknown label is an error."""
    cells = block.column(name)
    codes = coded(cells, labels.codes).astype(np.intp)
    unknown = np.flatnonzero(codes == UNKNOWN)[: MAX_SHOWN + 1].tolist()
    if unknown:
        raise InputError(*(block.fault(labels.refusal(cells[row]), name, row) for row in unknown))
    return codes


def value_counts(column: pl.Series) -> dict[str, int]:
    """The rows that hold each value, in sorted order, with its spellings merged."""
    return merge_spellings(column.cast(pl.String).value_counts().iter_rows())


def examples(block: Block, name: str, rows: Array) -> str:
    """The first few of these rows' cells, as in "line 9 has '4O', and 2 more"."""
    cells = block.column(name)
    shown = [
        f"{block.describe_rows(rows[[i]])} has {quoted(cells[int(rows[i])])}"
        for i in range(min(len(rows), 3))
    ]
    return ", ".join(shown) + (f", and {len(rows) - 3:,} more" if len(rows) > 3 else "")


def total_rows(block: Block, numbers: Collection[str] = (), among: Array | None = None) -> Array:
    """The rows with a cell that begins or ends with a word such as "Total".

    The columns in `numbers` are known to hold none, and are not searched. Nor is a row that is
    false in `among`.
    """
    among = np.ones(len(block), bool) if among is None else among
    rows = np.flatnonzero(among)
    if not len(rows):
        return rows
    is_searched = pl.Series(among)
    columns = [
        column.filter(is_searched)
        for column in block.frame
        if column.dtype == pl.String and column.name not in numbers
    ]
    if not columns:
        return rows[:0]
    texts = pl.concat(columns).alias("cells")
    distinct = texts.unique()
    totals = distinct.filter(distinct.str.contains(_TOTAL))
    if totals.is_empty():
        return rows[:0]
    is_total = _is_true(texts.is_in(totals.implode()))
    return rows[is_total.reshape(len(columns), -1).any(axis=0)]
