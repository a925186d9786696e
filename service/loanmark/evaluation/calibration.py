"""Calibration: how far probabilities can be taken at their word."""

from collections.abc import Sequence

import numpy as np

from loanmark.arrays import Array
from loanmark.evaluation.figures import CalibrationBin

BIN_COUNT = 10


def calibration_table(happened: Array, risk: Array) -> list[CalibrationBin]:
    """The expected and observed rates in up to ten equally full bins of risk.

    `risk` is (rows,), the probability of an event, and `happened` says whether it came about.
    Equal risks stay in one bin.
    """
    edges = np.quantile(risk, np.arange(1, BIN_COUNT) / BIN_COUNT)
    bins = np.searchsorted(edges, risk)
    row_counts = np.bincount(bins).tolist()
    expected_counts = np.bincount(bins, risk).tolist()
    observed_counts = np.bincount(bins, happened).tolist()
    return [
        {"rows": rows, "expected": expected / rows, "observed": observed / rows}
        for rows, expected, observed in zip(row_counts, expected_counts, observed_counts)
        if rows
    ]


def calibration_error(table: Sequence[CalibrationBin]) -> float:
    """The mean gap between the expected and observed rates, weighted by rows."""
    total_gap = sum(row["rows"] * abs(row["expected"] - row["observed"]) for row in table)
    return total_gap / sum(row["rows"] for row in table)
