"""The one way to open a file: text, Parquet or a workbook."""

import hashlib
import io
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from loanmark.errors import Fault, InputError, LoanmarkError, quoted
from loanmark.readers import frames
from loanmark.readers.delimited import TextTable
from loanmark.readers.table import Block, Table

PARQUET_CELLS = 1 << 19

# A path, or a pandas or polars frame. pandas is no dependency, so its type cannot be named.
Source = str | os.PathLike[str] | pl.DataFrame | Any


@contextmanager
def open_table(source: Source, known: Collection[str], encoding: str = "utf-8") -> Iterator[Table]:
    """The table in a file or a frame. `known` names columns that its header should hold."""
    if not isinstance(source, str | os.PathLike):
        yield frames.FrameTable(source)
        return
    path = Path(source)
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        if suffix in (".parquet", ".pq"):
            yield ParquetTable(path)
        elif suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
            yield _workbook(path, known)
        else:
            yield TextTable(file, known, encoding)


def identify(source: Source) -> tuple[str, str]:
    """The name and the SHA-256 by which a version records its training table."""
    if not isinstance(source, str | os.PathLike):
        as_csv = frames.FrameTable(source).cells().write_csv()
        return "(a frame)", hashlib.sha256(as_csv.encode()).hexdigest()
    with Path(source).open("rb") as file:
        return Path(source).name, hashlib.file_digest(file, "sha256").hexdigest()


class ParquetTable(Table):
    """Its lines are its rows, counted from 1."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with _readable(path, pl.exceptions.PolarsError):
            self._scan = pl.scan_parquet(path.absolute(), glob=False)
            self._schema = self._scan.collect_schema()
            self._rows = self._scan.select(pl.len()).collect().item()
        super().__init__(self._schema.names())

    def blocks(self, needed: Sequence[str]) -> Iterator[Block]:
        step = max(1000, PARQUET_CELLS // max(1, len(self.names)))
        for start in range(0, self._rows, step):
            with _readable(self._path, pl.exceptions.PolarsError):
                frame = self._scan.slice(start, step).collect()
            self.share_read = (start + frame.height) / self._rows
            columns = {name: frames.as_cells(column) for name, column in zip(self.names, frame)}
            yield Block(pl.DataFrame(columns), np.arange(frame.height) + start + 1)


def _workbook(path: Path, known: Collection[str]) -> Table:
    """The longest sheet that has the header, read as the text table that it shows."""
    import fastexcel

    faults: list[Fault] = []
    with _readable(path, fastexcel.FastExcelError):
        book = fastexcel.read_excel(path)
        for name in sorted(book.sheet_names, key=lambda name: -book.load_sheet(name).height):
            texts, numbers = (
                book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind).to_polars()
                for kind in ("string", "float")
            )
            # As text, a number cell is cut to nine decimals.
            sheet = pl.DataFrame([
                number.cast(pl.String).zip_with(
                    (text.cast(pl.Float64, strict=False) != number).fill_null(False)
                    & text.cast(pl.Float64, strict=False).is_not_null(), text,
                )
                for text, number in zip(texts, numbers)
            ])  # fmt: skip
            try:
                table = TextTable(io.BytesIO(sheet.write_csv(include_header=False).encode()), known)
                table.notes += [f"The sheet read is {quoted(name)}."] * (len(book.sheet_names) > 1)
                return table
            except InputError as error:
                faults += error.faults
    raise InputError(*faults)


@contextmanager
def _readable(path: Path, failure: type[Exception]) -> Iterator[None]:
    try:
        yield
    except failure as error:
        cause = str(error).partition("\n")[0]
        raise LoanmarkError(f"{path} cannot be read as a {path.suffix} file: {cause}") from None
