"""Bins of values: for a column's strength in training, and for its drift afterwards."""

import math

import numpy as np

from loanmark.arrays import Array

# Every set of bins starts with one for blanks and one for what training never saw.
BLANK, NEW, FIRST = 0, 1, 2


def rounded(value: float, span: float) -> float:
    """`value` to about a hundredth of `span`, so that it reads well and is no borrower's figure."""
    if span <= 0:
        return float(value)
    return round(float(value), 2 - math.ceil(math.log10(span)))


def quantile_edges(values: Array, bin_count: int) -> list[float]:
    """The edges between about `bin_count` equally full bins. A pile of equal values gets a bin."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return []
    quantiles = ordered[np.arange(1, bin_count) * len(ordered) // bin_count]
    piles = quantiles[1:][quantiles[1:] == quantiles[:-1]]
    cuts = np.union1d(ordered.searchsorted(quantiles, "right"), ordered.searchsorted(piles))
    cuts = cuts[(cuts > 0) & (cuts < len(ordered))]
    gaps = zip(ordered[cuts - 1].tolist(), ordered[cuts].tolist())
    return [rounded((below + above) / 2, above - below) for below, above in gaps]


def crosstab(
    bins: Array, bin_count: int, classes: Array, class_count: int, weights: Array | None = None
) -> Array:
    """The number of rows, or their weight, in each bin and class, (bins, classes)."""
    cells = bins.astype(np.intp) * class_count + classes
    return np.bincount(cells, weights, bin_count * class_count).reshape(bin_count, class_count)
