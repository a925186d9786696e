"""Large tables, made from a seed."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import SAMPLE


def loans(rows: int) -> Path:
    """The bundled loans, drawn again with their amounts moved by about a tenth, behind an ID."""
    random, sample = np.random.default_rng(rows), pl.read_csv(SAMPLE)
    drawn = sample[random.integers(sample.height, size=rows)].with_row_index("id", 1)
    amounts = ("Seniority", "Age", "Expenses", "Income", "Assets", "Debt", "Amount", "Price")
    moved = [
        (drawn[name] * pl.Series(random.lognormal(0, 0.1, rows))).round().cast(pl.Int64)
        for name in amounts
    ]
    drawn.with_columns(moved).write_csv(path := Path(f"loans-{rows}.csv"))
    return path


def classes(rows: int, count: int = 300) -> Path:
    """Four columns, with a cloud of rows around each class's own centre."""
    random = np.random.default_rng(count)
    centres, labels = random.normal(0, 4, (count, 4)), random.integers(count, size=rows)
    frame = pl.DataFrame(centres[labels] + random.normal(size=(rows, 4)), list("abcd"))
    frame.with_columns(kind=labels).write_csv(
        path := Path(f"classes-{rows}.csv"), float_precision=5
    )
    return path
