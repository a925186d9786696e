"""Files that appear whole or not at all, and whose text stays text in a spreadsheet."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import polars as pl

from loanmark.errors import LoanmarkError
from loanmark.readers import parquet
from loanmark.schema.text import FORMULA

_RUNS_AS_FORMULA = f"^({FORMULA})"
_SIGNED_NUMBER = r"^\s*[-+][0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?%?\s*$"


def check_target(path: Path, source: Path | None = None) -> None:
    """Refuses a `path` that cannot be written, or whose writing would change the `source`."""
    if not path.resolve().parent.is_dir() or (path.exists() and not path.is_file()):
        raise LoanmarkError(f"{path} cannot be written. Name a file in a folder that exists.")
    if source is None or not source.exists():
        return
    inputs = parquet.parts(source)
    if path.exists() and any(path.samefile(file) for file in inputs):
        raise LoanmarkError(f"{path} is the input, and would be lost. Name another file.")
    if path.suffix.lower() in parquet.SUFFIXES and source.resolve() in path.resolve().parents:
        raise LoanmarkError(f"{path} would become a part of the input. Name a file outside it.")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read. It takes the name `path` once it is complete."""
    check_target(path)
    path = path.resolve()
    # The name comes before the file, so that a signal can never leave the file behind.
    partial = path.with_name(f".loanmark-{secrets.token_hex(8)}.partial")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, frames: Iterable[pl.DataFrame]) -> None:
    """Writes one frame or more as a Parquet or a CSV file, by the ending of its name."""
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        raise LoanmarkError(f"{path}: name a .csv or .parquet file. A spreadsheet opens the first.")
    with replacing(path) as file:
        if suffix in parquet.SUFFIXES:
            _write_parquet(file, iter(frames))
        else:
            _write_csv(file, frames)


def _write_csv(file: IO[bytes], frames: Iterable[pl.DataFrame]) -> None:
    for position, frame in enumerate(frames):
        if position == 0:
            _write_csv_rows(file, pl.DataFrame([frame.columns], orient="row"))
        _write_csv_rows(file, frame)


def _write_csv_rows(file: IO[bytes], frame: pl.DataFrame) -> None:
    # The columns are numbered, since polars could take a name such as `^a.*$` for a pattern.
    columns = [column.alias(str(position)) for position, column in enumerate(frame)]
    escaped = pl.DataFrame([_escape_formulas(column) for column in columns])
    escaped.write_csv(file, include_header=False)


def _escape_formulas(column: pl.Series) -> pl.Series:
    """The column with an apostrophe before each text that a spreadsheet would run."""
    dtype = column.dtype
    if isinstance(dtype, pl.Enum) and dtype.categories.str.contains(_RUNS_AS_FORMULA).any():
        column = column.cast(pl.String)
    if column.dtype != pl.String:
        return column
    is_formula = column.str.contains(_RUNS_AS_FORMULA)
    if not is_formula.any():
        return column
    is_formula &= ~column.str.contains(_SIGNED_NUMBER)
    return ("'" + column).zip_with(is_formula.fill_null(False), column).alias(column.name)


def _write_parquet(file: IO[bytes], frames: Iterator[pl.DataFrame]) -> None:
    """Streams the frames to a file. polars would wrap an error of theirs, so it is kept aside."""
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
