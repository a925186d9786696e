"""Calibration: how far probabilities can be taken at their word."""

from collections.abc import Sequence

import numpy as np

from loanmark.arrays import Array
from loanmark.evaluation.figures import CalibrationBin
from loanmark.evaluation.weights import whole_counts

BIN_COUNT = 10


def calibration_table(
    happened: Array, risk: Array, weights: Array | None = None
) -> list[CalibrationBin]:
    """The expected and observed rates in up to ten bins of risk, equally full by weight.

    `risk` is (rows,), the probability of an event, and `happened` says whether it came about.
    Equal risks stay in one bin. The bins' rows are counted by weight, and add up to all the rows.
    """
    if weights is None:
        weights = np.ones(len(risk))
    bins = np.searchsorted(_bin_edges(risk, weights), risk)
    bin_weights = np.bincount(bins, weights)
    is_filled = bin_weights > 0
    bin_weights = bin_weights[is_filled]
    row_counts = whole_counts(bin_weights, len(risk)).tolist()
    expected_rates = (np.bincount(bins, weights * risk)[is_filled] / bin_weights).tolist()
    observed_rates = (np.bincount(bins, weights * happened)[is_filled] / bin_weights).tolist()
    return [
        {"rows": rows, "expected": expected, "observed": observed}
        for rows, expected, observed in zip(row_counts, expected_rates, observed_rates)
    ]


def _bin_edges(risk: Array, weights: Array) -> Array:
    shares = np.arange(1, BIN_COUNT) / BIN_COUNT
    if weights.min() == weights.max():
        return np.quantile(risk, shares)
    # numpy's usual method, which interpolates, takes no weights.
    return np.quantile(risk, shares, weights=weights, method="inverted_cdf")


def calibration_error(table: Sequence[CalibrationBin]) -> float:
    """The mean gap between the expected and observed rates, weighted by rows."""
    total_gap = sum(row["rows"] * abs(row["expected"] - row["observed"]) for row in table)
    return total_gap / sum(row["rows"] for row in table)
