"""The one way to open a table: text, Parquet, a workbook or a frame."""

import hashlib
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from loanmark.readers import parquet
from loanmark.readers.delimited import TextTable
from loanmark.readers.frames import FrameTable
from loanmark.readers.table import Table

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

# A path, or a pandas or polars frame. pandas is no dependency, so its type cannot be named.
Source = str | os.PathLike[str] | pl.DataFrame | Any


@contextmanager
def open_table(source: Source, known: Collection[str], encoding: str = "utf-8") -> Iterator[Table]:
    """The table in a file, a folder or a frame. `known` names columns that its header holds."""
    if not isinstance(source, str | os.PathLike):
        yield FrameTable(source)
        return
    path = Path(source)
    if path.is_dir():
        yield parquet.ParquetTable(path)
        return
    # Opened whatever its format, so that a missing or forbidden file always gets the same message.
    with path.open("rb") as file:
        if path.suffix.lower() in parquet.SUFFIXES:
            yield parquet.ParquetTable(path)
        elif path.suffix.lower() in WORKBOOK_SUFFIXES:
            from loanmark.readers.workbook import WorkbookTable  # fastexcel is slow to import

            yield WorkbookTable(path, known)
        else:
            yield TextTable(file, known, encoding)


def identify(source: Source) -> tuple[str, str]:
    """The name and the SHA-256 by which a version records its training table."""
    if not isinstance(source, str | os.PathLike):
        return "(a frame)", _frame_digest(FrameTable(source))
    path = Path(source)
    if not path.is_dir():
        return path.name, _file_digest(path)
    listing = "".join(
        f"{_file_digest(part)}  {part.relative_to(path).as_posix()}\n"
        for part in parquet.parts(path)
    )
    return path.resolve().name, hashlib.sha256(listing.encode()).hexdigest()


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _frame_digest(table: FrameTable) -> str:
    """The SHA-256 of the table as a CSV file."""
    digest = hashlib.sha256()
    for position, block in enumerate(table.blocks(table.names)):
        digest.update(block.frame.write_csv(include_header=position == 0).encode())
    return digest.hexdigest()
