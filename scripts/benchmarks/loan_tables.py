"""The loan tables that accuracy is measured on, and their folds."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FOLD_COUNT = 5


@dataclass(frozen=True)
class LoanTable:
    """An entry of tables.toml. A `check` table is reported apart from the main ones."""

    path: Path
    target: str
    positive: str
    exclude: Sequence[str] = ()
    check: bool = False

    @property
    def name(self) -> str:
        return self.path.stem


def list_tables(folder: Path, *, check: bool = False) -> list[LoanTable]:
    """The main tables, or the check tables, by the folder's tables.toml or else the public one."""
    listing = folder / "tables.toml"
    if not listing.exists():
        listing = Path(__file__).with_name("tables.toml")
    entries = tomllib.loads(listing.read_text())
    tables = [LoanTable(folder / file_name, **settings) for file_name, settings in entries.items()]
    return [table for table in tables if table.check == check]


def assign_folds(row_count: int) -> np.ndarray:
    """The fold of each row."""
    return np.arange(row_count) % FOLD_COUNT
