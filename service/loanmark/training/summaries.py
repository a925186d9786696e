"""Aggregates of the training rows, kept for charts, drift and outcomes by group."""

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.features.terms import CategoryTerm, NumberTerm, Term
from loanmark.readers import cells
from loanmark.schema import bins
from loanmark.schema.text import Codes
from loanmark.scoring.backtest import OTHER_GROUPS
from loanmark.scoring.manifest import Histogram, Profile

DRIFT_BINS = 10
HISTOGRAM_BINS = 30
MAX_GROUPS = 20


def profile(term: Term, values: Array, weights: Array | None) -> Profile:
    """The term's rows in about equally full bins. Weights must be scaled as for a fit."""
    edges = (
        bins.quantile_edges(term.without_codes(values), DRIFT_BINS)
        if isinstance(term, NumberTerm)
        else []
    )
    counts = np.bincount(term.bin(values, edges), weights, term.bin_count(edges))
    return Profile(edges=edges, counts=np.ceil(counts).astype(int).tolist())


def histogram(term: Term, values: Array, classes: Array, class_names: list[str]) -> Histogram:
    """Each class's rows over the term's levels, or in equally wide bins."""
    edges = None
    if isinstance(term, NumberTerm):
        values = term.without_codes(values)
        edges = _even_edges(values[~np.isnan(values)])
        values = np.where((values < edges[0]) | (values > edges[-1]), np.nan, values)
    inner_edges = edges[1:-1] if edges else []
    counts = bins.crosstab(
        term.bin(values, inner_edges), term.bin_count(inner_edges), classes, len(class_names)
    )
    return Histogram(
        name=term.name,
        edges=edges,
        levels=term.levels if isinstance(term, CategoryTerm) else None,
        counts=dict(zip(class_names, counts[bins.FIRST :].T.tolist())),
    )


def _even_edges(values: Array) -> list[float]:
    """Round, evenly spaced edges over all but the outermost hundredths of the values."""
    low, high = np.quantile(values if len(values) else [0], [0.01, 0.99]).tolist()
    width = float(f"{(high - low) / HISTOGRAM_BINS:.1g}") or max(abs(low), 1)
    if (values % 1 == 0).all():
        width = max(width, 1)
    steps = np.arange(np.floor(low / width), np.floor(high / width) + 2)
    if width == 1:  # each whole number sits in the middle of its bin
        steps -= 0.5
    return [float(f"{edge:.12g}") for edge in steps * width]


def groups(column: pl.Series) -> tuple[list[str], Array]:
    """A protected column's largest groups, and each row's position among them."""
    counts = cells.value_counts(column)
    largest = sorted(counts, key=counts.__getitem__)[-MAX_GROUPS:]
    names = [name for name in counts if name in largest]
    codes = Codes({name: position for position, name in enumerate(names)}, unknown=len(names))
    shown = [name or "(blank)" for name in names]
    if len(names) < len(counts):
        shown.append(OTHER_GROUPS)
    return shown, cells.coded(column, codes).astype(np.uint8)
