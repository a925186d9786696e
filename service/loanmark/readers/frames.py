"""pandas and polars frames, in and out."""

import sys
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import LoanmarkError
from loanmark.readers.columns import as_cells, block_rows, cell_text, empty_rows, holds_short_cells
from loanmark.readers.table import Block, Table, check_cell_lengths


class FrameTable(Table):
    """A pandas or polars frame as a table. Its lines are its rows' positions, from 0."""

    def __init__(self, frame: Any) -> None:
        if isinstance(frame, pl.LazyFrame):
            frame = frame.collect()
        if not (isinstance(frame, pl.DataFrame) or _is_pandas(frame)):
            raise LoanmarkError(
                f"Give a path, or a pandas or polars DataFrame, not a {type(frame).__name__}."
            )
        if getattr(frame.columns, "nlevels", 1) > 1:
            raise LoanmarkError(
                "The frame's columns are a MultiIndex. Give each column one name, for example "
                "with `frame.columns = frame.columns.get_level_values(-1)`."
            )
        self._frame = frame
        super().__init__([str(name) for name in frame.columns])

    def blocks(self, needed: Sequence[str]) -> Iterator[Block]:
        columns = {name: self._cells(name) for name in needed}
        frame = pl.DataFrame(columns)
        others = [name for name in self.names if name not in columns]
        is_empty = empty_rows(frame, others, self._cells)
        marks = {name: _stored_numbers(self.original_column(name)) for name in columns}
        stored_numbers = {name: mark for name, mark in marks.items() if mark is not None}
        whole = Block(frame, np.arange(frame.height), is_empty, stored_numbers, counts_rows=True)
        step = block_rows(frame.width)
        for start in range(0, len(whole), step):
            block = whole.take(slice(start, start + step))
            check_cell_lengths(block)
            self.share_read = (start + len(block)) / len(whole)
            yield block

    def is_readable(self, name: str) -> bool:
        return holds_short_cells(lambda: self._cells(name))

    def original_column(self, name: str) -> Any:
        """The frame's own pandas or polars series for one of `names`."""
        position = self.names.index(name)
        if isinstance(self._frame, pl.DataFrame):
            return self._frame.to_series(position)
        return self._frame.iloc[:, position]

    def _cells(self, name: str) -> pl.Series:
        column = self.original_column(name)
        return as_cells(column if isinstance(column, pl.Series) else _from_pandas(column), name)


def in_kind_of(source: Any, results: pl.DataFrame) -> Any:
    """`results` as the kind of frame that `source` is, with its IDs and any index as they came."""
    if isinstance(source, pl.DataFrame):
        ids = _original_ids(source, results)
        return pl.DataFrame(results.to_dict() | ids)
    if not _is_pandas(source):
        return results
    pandas = sys.modules["pandas"]
    ids = _original_ids(source, results)
    arrays = {name: _to_numpy(column) for name, column in results.to_dict().items()}
    # Left to itself, pandas would give a column of text another type when it is all blank.
    columns = {name: pandas.Series(array, dtype=array.dtype) for name, array in arrays.items()}
    columns |= {name: column.reset_index(drop=True) for name, column in ids.items()}
    return pandas.DataFrame(columns).set_axis(source.index)


def _to_numpy(column: pl.Series) -> Array:
    """A column's values. Rows share an enum's texts, where polars would make one for each row."""
    if not isinstance(column.dtype, pl.Enum):
        return column.to_numpy()
    texts = np.array([*column.dtype.categories, None], object)
    return texts.take(column.to_physical().cast(pl.UInt32).fill_null(len(texts) - 1).to_numpy())


def _original_ids(source: Any, results: pl.DataFrame) -> dict[str, Any]:
    """The source's own column for each ID in `results`. Those are the ones before `prediction`."""
    table = FrameTable(source)
    return {
        name: table.original_column(name if name in table.names else name.removeprefix("input_"))
        for name in takewhile(lambda name: name != "prediction", results.columns)
    }


def _is_pandas(value: Any) -> bool:
    """Whoever has a pandas frame has imported pandas, so we never need to."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _from_pandas(column: Any) -> pl.Series:
    """One column. `polars.from_pandas` would need pyarrow, and fails on mixed objects."""
    if column.dtype.name == "object":
        column = column.infer_objects()
    is_blank = column.isna().to_numpy()
    # Nullable and Arrow-backed dtypes name the numpy dtype of their values.
    dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
    if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
        numbers = pl.Series(column.to_numpy(dtype=dtype, na_value=0, copy=True))
        return numbers.scatter(np.flatnonzero(is_blank), None)
    if dtype.kind == "M" and not column.dtype.name.startswith(("date32", "date64")):
        local_times = column.dt.tz_localize(None)
        no_time = np.datetime64("NaT", "us")
        return pl.Series(local_times.to_numpy(dtype=no_time.dtype, na_value=no_time))
    if column.dtype == "string":
        return pl.Series(column.to_numpy(dtype=object, na_value=None).tolist(), dtype=pl.String)
    cells = zip(column.astype(object).tolist(), is_blank.tolist())
    return pl.Series([None if blank else cell_text(cell) for cell, blank in cells], dtype=pl.String)


def _stored_numbers(column: Any) -> Array | None:
    """Which cells are floats or decimals, in a pandas column that may mix them with text."""
    if isinstance(column, pl.Series) or column.dtype.kind != "O" or column.dtype == "string":
        return None
    is_number = np.array([isinstance(cell, float | Decimal) for cell in column.tolist()], bool)
    return is_number if is_number.any() else None
