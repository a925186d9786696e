"""A Parquet file, or a folder of Parquet parts, as a table."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from loanmark.errors import Fault, InputError, LoanmarkError, TooLargeError, listed, quoted
from loanmark.readers import limits
from loanmark.readers.columns import (
    LONG_TEXT_BYTES,
    as_cells,
    block_rows,
    empty_rows,
    holds_short_cells,
)
from loanmark.readers.table import Block, Table, check_cell_lengths

SUFFIXES = (".parquet", ".pq")
# Blocks start this small and grow, so that long text is found before much of it is unpacked.
FIRST_BLOCK_ROWS = 1000

_POLARS_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


def parts(path: Path) -> list[Path]:
    """The files of a table, in the order of their names. Those like `_SUCCESS` are no parts."""
    if not path.is_dir():
        return [path]
    files = (
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and file.is_file()
        and not any(name.startswith((".", "_")) for name in file.relative_to(path).parts)
    )
    return sorted(files, key=_natural_order)


def _natural_order(file: Path) -> tuple[list[str], Path]:
    """A key by which `part-2` comes before `part-10`."""
    padded = [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name) for name in file.parts]
    return padded, file


class _Part:
    """One Parquet file. Each folder such as `year=2020` between it and `root` adds a column."""

    def __init__(self, path: Path, root: Path) -> None:
        self.path = path
        with _damage_explained(path):
            self._scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
            self._positions = {name: i for i, name in enumerate(self._scan.collect_schema())}
            self.rows: int = self._scan.select(pl.len()).collect().item()
        self._partition: dict[str, str | None] = {}
        for folder in path.relative_to(root).parts[:-1]:
            name, equals, value = map(unquote, folder.partition("="))
            if equals and name not in self._positions:
                self._partition[name] = None if value == "__HIVE_DEFAULT_PARTITION__" else value
        self.columns = [*self._positions, *self._partition]

    def read(self, names: Sequence[str], rows: slice) -> list[pl.Series]:
        """These rows of these columns. No other column is unpacked."""
        length = rows.stop - rows.start
        # By position, since polars could take a name such as `^a.*$` for a pattern.
        columns = [
            pl.nth(self._positions[name])
            if name in self._positions
            else pl.repeat(self._partition[name], length, dtype=pl.String)
            for name in names
        ]
        numbered = [column.alias(str(position)) for position, column in enumerate(columns)]
        return self._scan.slice(rows.start, length).select(numbered).collect().get_columns()


class ParquetTable(Table):
    """A Parquet table. Its lines are its rows, counted from 1 through all its parts."""

    def __init__(self, path: Path) -> None:
        # Without this, one column in a time zone such as `+05:30` keeps polars from reading any.
        # polars has no argument for it, and looks at it on its own threads.
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
        self._path = path
        self._parts = [_Part(file, path) for file in parts(path)]
        if not self._parts:
            raise LoanmarkError(f"{path} is a folder with no .parquet files. Name a table's file.")
        first = self._parts[0]
        for part in self._parts:
            unshared = sorted(set(part.columns) ^ set(first.columns))
            if unshared:
                raise LoanmarkError(
                    f"{first.path} and {part.path} are not parts of one table: only one of them "
                    f"has {listed([quoted(name) for name in unshared])}."
                )
        super().__init__(first.columns)
        self._stored_names = dict(zip(self.names, first.columns))
        self._rows = sum(part.rows for part in self._parts)
        self._file_bytes = sum(part.path.stat().st_size for part in self._parts)

    def blocks(self, needed: Sequence[str]) -> Iterator[Block]:
        needed = list(dict.fromkeys(needed))
        self._check_cell_count(len(needed))
        other_names = [name for name in self.names if name not in needed]
        dtypes = self._common_dtypes(needed)
        rows_read = long_text_bytes = 0
        for part, rows in self._slices(block_rows(len(needed))):
            columns = self._read(part, rows, needed)
            frame = pl.DataFrame({name: _cast(columns[name], dtypes[name]) for name in needed})
            is_empty = empty_rows(frame, other_names, partial(self._read_column, part, rows))
            stored_numbers = {
                name: np.full(frame.height, columns[name].dtype.is_numeric())
                for name in needed
                if dtypes[name] == pl.String
            }
            block = Block(frame, rows_read + 1 + np.arange(frame.height), is_empty, stored_numbers)
            check_cell_lengths(block)
            long_text_bytes += _long_text_bytes(block)
            limits.check_unpacked_size(
                f"The text in {self._path}", long_text_bytes, self._file_bytes
            )
            rows_read += frame.height
            self.share_read = rows_read / self._rows
            yield block

    def is_readable(self, name: str) -> bool:
        part = self._parts[0]
        first_rows = slice(0, min(part.rows, FIRST_BLOCK_ROWS))
        return holds_short_cells(lambda: self._read_column(part, first_rows, name))

    def _check_cell_count(self, columns: int) -> None:
        limit = limits.max_unpacked_bytes(self._file_bytes)
        if self._rows * columns > limit:
            raise TooLargeError(
                f"{self._path} has {self._rows:,} rows, and a Parquet file of this size may hold "
                f"at most {limit:,} cells. Split it, or save the table as CSV."
            )

    def _slices(self, most_rows: int) -> Iterator[tuple[_Part, slice]]:
        step = FIRST_BLOCK_ROWS
        for part in self._parts:
            start = 0
            while start < part.rows:
                yield part, slice(start, min(start + step, part.rows))
                start += step
                step = min(2 * step, most_rows)

    def _common_dtypes(self, names: Sequence[str]) -> dict[str, pl.DataType]:
        """For each column, a type that holds the cells of every part exactly."""
        samples = [self._read(part, slice(0, 0), names) for part in self._parts]
        dtypes = {}
        for name in names:
            distinct = {sample[name].dtype for sample in samples}
            dtypes[name] = distinct.pop() if len(distinct) == 1 else pl.String()
        return dtypes

    def _read(self, part: _Part, rows: slice, names: Sequence[str]) -> dict[str, pl.Series]:
        try:
            columns = part.read([self._stored_names[name] for name in names], rows)
        except _POLARS_FAILURES:
            if len(names) == 1:
                message = f"{part.path} is damaged, or this column's type cannot be read"
                raise InputError(Fault(message, names[0])) from None
            # One at a time, to name the column that fails.
            return {name: self._read_column(part, rows, name) for name in names}
        return {name: as_cells(column, name) for name, column in zip(names, columns)}

    def _read_column(self, part: _Part, rows: slice, name: str) -> pl.Series:
        return self._read(part, rows, [name])[name]


def _cast(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    """A part's column in the table's type. pandas makes floats of whole numbers beside a blank."""
    if column.dtype == pl.Float64 and dtype == pl.String:
        return column.cast(pl.String).str.strip_suffix(".0")
    return column.cast(dtype)


def _long_text_bytes(block: Block) -> int:
    text_names = [name for name, dtype in block.frame.schema.items() if dtype == pl.String]
    lengths = (block.column(name).str.len_bytes().cast(pl.Int64) for name in text_names)
    return sum(int(length.filter(length > LONG_TEXT_BYTES).sum()) for length in lengths)


@contextmanager
def _damage_explained(path: Path) -> Iterator[None]:
    if not path.stat().st_size:
        raise LoanmarkError(f"{path} is empty.")
    try:
        yield
    except _POLARS_FAILURES as error:
        raise LoanmarkError(
            f"{path} cannot be read as a {path.suffix} file. It is damaged, is in another format, "
            "or uses a type that polars does not know. Export it again, as Parquet or as CSV."
        ) from error
