"""Synthetic tables of any size, generated from a seed and written to the current folder."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness.environments import SAMPLE_LOANS

JITTERED_COLUMNS = ("Seniority", "Age", "Expenses", "Income", "Assets", "Debt", "Amount", "Price")


def write_loans(row_count: int) -> Path:
    """Write a resample of the bundled loans, with an ID and with amounts moved by about a tenth."""
    generator = np.random.default_rng(row_count)
    sample = pl.read_csv(SAMPLE_LOANS)
    drawn_rows = generator.integers(sample.height, size=row_count)
    loans = sample[drawn_rows].with_row_index("id", offset=1)
    for name in JITTERED_COLUMNS:
        factors = pl.Series(generator.lognormal(0, 0.1, row_count))
        loans = loans.with_columns((loans[name] * factors).round().cast(pl.Int64))

    path = Path(f"loans-{row_count}.csv")
    loans.write_csv(path)
    return path


def write_blobs(row_count: int, class_count: int = 300) -> Path:
    """Write four columns and a class, `kind`. Each class is a Gaussian blob around its centre."""
    generator = np.random.default_rng(class_count)
    centres = generator.normal(0, 4, (class_count, 4))
    labels = generator.integers(class_count, size=row_count)
    points = centres[labels] + generator.normal(size=(row_count, 4))
    blobs = pl.DataFrame(points, ["a", "b", "c", "d"]).with_columns(kind=labels)

    path = Path(f"classes-{row_count}.csv")
    blobs.write_csv(path, float_precision=5)
    return path
