"""Columns that have types, as in Parquet files and frames, turned into a block's cells."""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from uuid import UUID

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Fault, InputError, LoanmarkError

BLOCK_CELLS = 1 << 19
# Only text longer than this counts towards the limits: short categories compress without end.
LONG_TEXT_BYTES = 100

_UTC_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)")


def block_rows(columns: int) -> int:
    """How many rows make a block of a table with this many columns."""
    return max(1000, BLOCK_CELLS // max(1, columns))


def empty_rows(
    frame: pl.DataFrame, other_names: Sequence[str], read: Callable[[str], pl.Series]
) -> Array | None:
    """True for each row that is blank both in `frame` and in the other columns. None if none is.

    Another column is `read` only while some row may still be empty. In a table of one column, a
    blank is a value.
    """
    if frame.width + len(other_names) == 1:
        return None
    is_empty = np.ones(frame.height, bool)
    for name in [*frame.columns, *other_names]:
        try:
            column = (frame.get_column(name) if name in frame else read(name)).alias("cells")
        except LoanmarkError:  # it may be filled, and an applicant must never be dropped
            return None
        if column.dtype == pl.String:
            is_empty &= ~column.str.contains(r"\S").fill_null(False).to_numpy()
        else:
            is_empty &= column.is_null().to_numpy()
        if not is_empty.any():
            return None
    return is_empty


def as_cells(column: pl.Series, name: str) -> pl.Series:
    """A column of any type as whole numbers, decimals, float64 or text."""
    try:
        # polars could take the column's own name for a pattern such as `^a.*$`.
        return _convert(column.alias("cells"))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError, OverflowError):
        message = f"its type, {column.dtype}, cannot be read. Store it as numbers or as text"
        raise InputError(Fault(message, name)) from None


def _convert(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.BaseExtension):
        column = column.ext.storage()
    dtype = column.dtype
    if dtype.is_integer() or dtype.is_decimal():
        return column
    if dtype.is_float():
        # By way of text, so that the float32 0.1 stays 0.1.
        exact = column if dtype == pl.Float64 else column.cast(pl.String).cast(pl.Float64)
        return exact.fill_nan(None)
    if isinstance(dtype, pl.Datetime):
        return iso_text(_local_time(column, dtype))
    if dtype == pl.Binary:
        texts = {value: _binary_text(value) for value in column.drop_nulls().unique()}
        return column.replace_strict(texts, default=None, return_dtype=pl.String)
    if isinstance(dtype, pl.Categorical | pl.Enum):
        # Casting the whole column would copy a category's text into every row that has it.
        categories = column.unique()
        codes, names = categories.to_physical(), categories.cast(pl.String)
        return column.to_physical().replace_strict(codes, names).cast(pl.String)
    if dtype.is_nested() or dtype in (pl.Duration, pl.Object):
        return pl.Series([cell_text(cell) for cell in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def iso_text(times: pl.Series) -> pl.Series:
    """Datetimes as ISO 8601 text. Midnight is left out, since that is how a date is stored."""
    return times.dt.to_string("%Y-%m-%dT%H:%M:%S%.f").str.strip_suffix("T00:00:00")


def _local_time(times: pl.Series, dtype: pl.Datetime) -> pl.Series:
    """Datetimes as a clock in their own zone shows them. polars knows no zone such as `+05:30`."""
    offset = _UTC_OFFSET.fullmatch(dtype.time_zone or "")
    if offset is None:
        return times.dt.replace_time_zone(None)
    sign, hours, minutes = offset.groups()
    in_utc = times.to_physical().cast(pl.Datetime(dtype.time_unit))
    return in_utc + timedelta(hours=int(sign + hours), minutes=int(sign + minutes))


def _binary_text(value: bytes) -> str:
    """Bytes as the text that they spell. Any others are a UUID if they are 16, or else hex."""
    try:
        text = value.decode()
        if re.search(r"[\x00-\x08\x0e-\x1f]", text) is None:
            return text
    except UnicodeDecodeError:
        pass
    return str(UUID(bytes=value)) if len(value) == 16 else value.hex()


def cell_text(cell: object) -> str | None:
    """Any Python value as a cell's text."""
    if cell is None:
        return None
    if isinstance(cell, bytes):
        return _binary_text(cell)
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    return str(cell)


def holds_short_cells(read: Callable[[], pl.Series]) -> bool:
    """Whether `read` gives a column of numbers or of short text, and does not fail."""
    try:
        cells = read()
    except LoanmarkError:
        return False
    return cells.dtype != pl.String or not (cells.str.len_bytes() > LONG_TEXT_BYTES).any()
