"""pandas and polars frames, in and out."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from loanmark.errors import LoanmarkError
from loanmark.readers.table import Block, Table


class FrameTable(Table):
    """A frame as a table. Its lines are its rows, counted from 1."""

    def __init__(self, frame: Any) -> None:
        if isinstance(frame, pl.LazyFrame):
            frame = frame.collect()
        if not (isinstance(frame, pl.DataFrame) or _is_pandas(frame)):
            raise LoanmarkError(
                f"Give a path, or a pandas or polars DataFrame, not a {type(frame).__name__}."
            )
        self._frame = frame
        super().__init__([str(name) for name in frame.columns])

    def cells(self) -> pl.DataFrame:
        if isinstance(self._frame, pl.DataFrame):
            columns = self._frame.get_columns()
        else:
            columns = [_from_pandas(column) for _, column in self._frame.items()]
        return pl.DataFrame({name: as_cells(column) for name, column in zip(self.names, columns)})

    def blocks(self, needed: Sequence[str]) -> Iterator[Block]:
        cells = self.cells()
        yield Block(cells, np.arange(cells.height), counts_rows=True)


def as_cells(column: pl.Series) -> pl.Series:
    """A column of any type as whole numbers, float64 or text."""
    if column.dtype.is_integer():
        return column
    if column.dtype.is_numeric():
        # By way of text, so that the float32 0.1 stays 0.1.
        exact = column if column.dtype == pl.Float64 else column.cast(pl.String).cast(pl.Float64)
        return exact.fill_nan(None)
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()])
    return column.cast(pl.String)


def in_kind_of(source: Any, results: pl.DataFrame) -> Any:
    """`results` as a pandas frame with the index of `source`, if that is one."""
    if not _is_pandas(source):
        return results
    columns = {column.name: column.to_numpy() for column in results}
    return sys.modules["pandas"].DataFrame(columns, index=source.index)


def _is_pandas(value: Any) -> bool:
    """Whoever has a pandas frame has imported pandas, so we never need to."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _from_pandas(column: Any) -> pl.Series:
    """One column. `polars.from_pandas` would need pyarrow, and fails on mixed objects."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return pl.Series(column.to_numpy())
    cells = zip(column.astype(object).tolist(), column.isna().tolist())
    return pl.Series([None if is_blank else str(cell) for cell, is_blank in cells], dtype=pl.String)
