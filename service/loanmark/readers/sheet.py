"""The cells of one sheet, each as what the workbook stores: text, a number, a date or an error."""

from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Literal

import fastexcel
import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.readers.columns import iso_text
from loanmark.readers.xlsx import MERGED_SCHEMA, XlsxArchive
from loanmark.threads import parallel

_DType = Literal["string", "float", "boolean", "datetime"]

# From here on, a float64 no longer holds every whole number.
_EXACT_WHOLE_NUMBERS = 2**53
# How fastexcel gives a date as text, and the day that it gives to a bare time.
_DATE_TEXT = r"^\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"
_DAY_OF_BARE_TIMES = "1899-12-31T"


class Sheet:
    """A sheet from its row 1 on, and from its first filled column on. Positions count from 0.

    `text` has every cell as text, with numbers rounded; `column` gives them exactly.
    `uncalculated` has the `row` and `column` of each formula without a result.
    """

    def __init__(
        self, path: Path, book: fastexcel.ExcelReader, name: str, archive: XlsxArchive | None
    ) -> None:
        self.name = name
        self._path = path
        self._book = book
        no_cells = pl.DataFrame(schema={"row": pl.Int64, "column": pl.Int64, "value": pl.String})
        nothing = no_cells, no_cells, pl.DataFrame(schema=MERGED_SCHEMA)
        errors, uncalculated, merged = archive.inspect(name) if archive else nothing

        loaded = self._load(book, "string")
        self.is_hidden = loaded.visible != "visible"
        self.text = loaded.to_polars() if loaded.width else pl.DataFrame()
        first_column = loaded.selected_columns[0].absolute_index if loaded.width else 0
        positions = pl.col("row") - 1, pl.col("column") - 1 - first_column
        self.uncalculated = uncalculated.select(positions)
        self._merged = merged.with_columns(positions).sort("row")
        self._write_errors(errors.drop_nulls("value").with_columns(positions))

    def column(self, position: int, rows: Array) -> tuple[pl.Series, Array | None]:
        """A column's cells in these rows: numbers if they all are, and otherwise text.

        Where text and numbers are mixed, the array marks the numbers.
        """
        rows = self._rows_with_values(position, rows)
        text = self.text.to_series(position).gather(rows)
        numbers = self._numbers.to_series(position).gather(rows)
        # A boolean has a number too, but its text is a word.
        is_number = numbers.is_not_null() & text.cast(pl.Float64, strict=False).is_not_null()
        if is_number.any():
            numbers = numbers.set(~is_number, None)
            is_all_numbers = numbers.null_count() == text.null_count()
            if is_all_numbers and (numbers.abs() < _EXACT_WHOLE_NUMBERS).all():
                is_whole = (numbers == numbers.floor()).all()
                return numbers.cast(pl.Int64) if is_whole else numbers, None
            text = _plain_text(numbers).fill_null(text)
        if text.str.contains(_DATE_TEXT).any():
            dates = self._dates.to_series(position).gather(rows).set(is_number, None)
            text = iso_text(dates).str.strip_prefix(_DAY_OF_BARE_TIMES).fill_null(text)
        return text, is_number.to_numpy() if is_number.any() else None

    def _rows_with_values(self, position: int, rows: Array) -> Array:
        """The row that holds each row's value, which in a merged cell is the top one."""
        # A header that is merged downwards gives no value to the rows below it.
        first_row = int(rows[0]) if len(rows) else 0
        merged = self._merged.filter(pl.col("column") == position, pl.col("row") >= first_row)
        if merged.is_empty():
            return rows
        tops, heights = merged["row"].to_numpy(), merged["height"].to_numpy()
        above = np.searchsorted(tops, rows, side="right") - 1
        is_merged = (above >= 0) & (rows < tops[above] + heights[above])
        return np.where(is_merged, tops[above], rows)

    @cached_property
    def _numbers(self) -> pl.DataFrame:
        """The cells that are stored as numbers or booleans, with null for the others.

        fastexcel turns the text `007` into a float too, but never into a boolean.
        """
        # A reader serves one thread at a time.
        loads: list[tuple[fastexcel.ExcelReader, _DType]] = [
            (self._book, "float"),
            (fastexcel.read_excel(self._path), "boolean"),
        ]
        floats, booleans = parallel(lambda load: self._load(*load).to_polars(), loads)
        return pl.DataFrame(
            [column.set(flags.is_null(), None) for column, flags in zip(floats, booleans)]
        )

    @cached_property
    def _dates(self) -> pl.DataFrame:
        return self._load(self._book, "datetime").to_polars()

    def _load(self, book: fastexcel.ExcelReader, dtype: _DType) -> fastexcel.ExcelSheet:
        return book.load_sheet(self.name, header_row=None, skip_rows=0, dtypes=dtype)

    def _write_errors(self, errors: pl.DataFrame) -> None:
        """Puts the text of each error, such as `#REF!`, in its cell."""
        for (position,), cells in errors.group_by("column"):
            column = self.text.to_series(position).scatter(cells["row"], cells["value"])
            self.text.replace_column(position, column)


def _plain_text(numbers: pl.Series) -> pl.Series:
    """Numbers in full, without an exponent or a final `.0`."""
    text = numbers.cast(pl.String).str.strip_suffix(".0")
    with_exponent = text.filter(text.str.contains("e", literal=True)).unique()
    return text.replace({number: format(Decimal(number), "f") for number in with_exponent})
