"""A column in bins: for its strength in training, and for its drift afterwards."""

import math

import numpy as np

from loanmark.arrays import Array
from loanmark.tables.columns import Category, Number

BLANK, NEW, FIRST = 0, 1, 2


def rounded(value: float, span: float) -> float:
    """To about a hundredth of `span`, so that it reads well and is no borrower's own figure."""
    return round(float(value), 2 - math.ceil(math.log10(span))) if span > 0 else float(value)


def quantile_edges(values: Array, count: int) -> list[float]:
    """Edges between about `count` equally full bins. A pile of equal values gets its own."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return []
    cuts = ordered[np.arange(1, count) * len(ordered) // count]
    piles = cuts[1:][cuts[1:] == cuts[:-1]]
    places = np.union1d(ordered.searchsorted(cuts, "right"), ordered.searchsorted(piles))
    places = places[(places > 0) & (places < len(ordered))]
    low, high = ordered[places - 1], ordered[places]
    return [rounded((a + b) / 2, b - a) for a, b in zip(low.tolist(), high.tolist())]


def count_of(feature: Number | Category, edges: list[float]) -> int:
    return FIRST + (len(feature.levels) if isinstance(feature, Category) else len(edges) + 1)


def place(feature: Number | Category, edges: list[float], values: Array) -> Array:
    """Each value's bin: `BLANK`, `NEW` for what training never saw, or one from `FIRST` on."""
    if isinstance(feature, Category):
        bins = np.fmin(values, feature.common).astype(np.intp) + FIRST
    else:
        bins = np.searchsorted(edges, values) + FIRST
    bins[(values < feature.low) | (values > feature.high)] = NEW
    bins[np.isnan(values)] = BLANK
    return bins


def crosstab(bins: Array, count: int, classes: Array, class_count: int) -> Array:
    """(bins, classes)."""
    cells = bins.astype(np.intp) * class_count + classes
    return np.bincount(cells, minlength=count * class_count).reshape(count, class_count)
