"""The model that `serving` and `records` put under load: German credit's 20 columns."""

from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.harness.timing import run_loanmark

FILE_NAME = "german_credit.csv"
TARGET = "class"


def train_with_policy(file: Path) -> None:
    """Train on every column into the folder `models`, and promote a version with a policy."""
    features = ",".join(pl.read_csv(file).drop(TARGET).columns)
    run_loanmark("train", file, "--target", TARGET, "--positive", "bad", "--features", features)
    run_loanmark("policy", "--loss", "5", "--margin", "1", "--refer-share", "0.1", "--promote")


def read_applicants(file: Path) -> list[dict[str, Any]]:
    """The rows without their outcomes."""
    return pl.read_csv(file).drop(TARGET).to_dicts()
