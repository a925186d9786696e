"""Files that appear whole or not at all, and whose text stays text in a spreadsheet."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from loanmark.errors import LoanmarkError
from loanmark.schema.text import FORMULA


def check_target(path: Path, source: Path | None = None) -> None:
    if not path.resolve().parent.is_dir() or (path.exists() and not path.is_file()):
        raise LoanmarkError(f"{path} cannot be written. Name a file in a folder that exists.")
    if source and path.exists() and path.samefile(source):
        raise LoanmarkError(f"{path} is the input, and would be lost. Name another file.")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read. It takes the name `path` once it is complete."""
    check_target(path)
    path = path.resolve()
    handle, aside = tempfile.mkstemp(dir=path.parent, prefix=".loanmark-", suffix=".partial")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
        Path(aside).replace(path)
    finally:
        Path(aside).unlink(missing_ok=True)


def write(path: Path, frames: Iterable[pl.DataFrame]) -> None:
    """Parquet or CSV, by the name's ending. There must be at least one frame."""
    if path.suffix.lower() in (".xlsx", ".xls"):
        raise LoanmarkError(f"{path}: name a .csv or .parquet file. A spreadsheet opens the first.")
    with replacing(path) as file:
        if path.suffix.lower() in (".parquet", ".pq"):
            _write_parquet(file, iter(frames))
            return
        for at, frame in enumerate(frames):
            if at == 0:
                header = pl.DataFrame([frame.columns], orient="row", schema=frame.columns)
                _inert(header).write_csv(file, include_header=False)
            _inert(frame).write_csv(file, include_header=False)


def _inert(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with its text kept from running. Its columns lose their names."""
    return pl.DataFrame([_inert_column(column.alias(str(i))) for i, column in enumerate(frame)])


def _inert_column(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Enum):
        if not column.dtype.categories.str.contains(f"^({FORMULA})").any():
            return column
        column = column.cast(pl.String)
    if column.dtype != pl.String or not (runs := column.str.contains(f"^({FORMULA})")).any():
        return column
    runs &= ~column.str.contains(r"^\s*[-+][0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?%?\s*$")
    return ("'" + column).zip_with(runs.fill_null(False), column).alias(column.name)


def _write_parquet(file: IO[bytes], frames: Iterator[pl.DataFrame]) -> None:
    """polars pulls the frames on its own thread, and would wrap an error that they raise."""
    first = next(frames)
    failures: list[Exception] = []

    def source(*_: object) -> Iterator[pl.DataFrame]:
        try:
            yield from chain([first], frames)
        except Exception as failure:
            failures.append(failure)

    pl.io.plugins.register_io_source(source, schema=first.schema).sink_parquet(file)
    if failures:
        raise failures[0]
