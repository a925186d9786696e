"""Aggregates of the training rows, kept for charts, drift and outcomes by group."""

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.scoring.manifest import Profile, Spread
from loanmark.tables import bins, cells
from loanmark.tables.columns import Category, Number
from loanmark.tables.text import Codes
from loanmark.training.target import value_counts

DRIFT_BINS = 10
SPREAD_BINS = 30
MOST_GROUPS = 20


def profile(feature: Number | Category, values: Array) -> Profile:
    edges = bins.quantile_edges(values, DRIFT_BINS) if isinstance(feature, Number) else []
    counts = np.bincount(
        bins.place(feature, edges, values), minlength=bins.count_of(feature, edges)
    )
    return Profile(edges=edges, counts=counts.tolist())


def spread(feature: Number | Category, values: Array, classes: Array, names: list[str]) -> Spread:
    """Numbers get equally wide bins over all but the outermost hundredths of the rows."""
    edges = None
    if isinstance(feature, Number):
        known = values[~np.isnan(values)]
        low, high = np.quantile(known if len(known) else [0], [0.01, 0.99]).tolist()
        width = float(f"{(high - low) / SPREAD_BINS:.1g}") or max(abs(low), 1)
        if (known % 1 == 0).all():
            width = max(width, 1)
        steps = np.arange(np.floor(low / width), np.floor(high / width) + 2) - 0.5 * (width == 1)
        edges = [float(f"{edge:.12g}") for edge in steps * width]
        values = np.where((values < edges[0]) | (values > edges[-1]), np.nan, values)
    inner = edges[1:-1] if edges else []
    places, count = bins.place(feature, inner, values), bins.count_of(feature, inner)
    counts = bins.crosstab(places, count, classes, len(names))[bins.FIRST :]
    levels = feature.levels if isinstance(feature, Category) else None
    return Spread(
        name=feature.name, edges=edges, levels=levels, counts=dict(zip(names, counts.T.tolist()))
    )


def groups(column: pl.Series) -> tuple[list[str], Array]:
    """A protected column's groups, and each row's place among them."""
    counts = value_counts(column)
    largest = sorted(counts, key=counts.__getitem__)[-MOST_GROUPS:]
    names = [name for name in counts if name in largest]
    places = cells.coded(column, Codes({name: at for at, name in enumerate(names)}, len(names)))
    shown = [name or "(blank)" for name in names] + ["(others)"] * (len(names) < len(counts))
    return shown, places.astype(np.uint8)
