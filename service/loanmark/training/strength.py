"""How much one term says about the outcome on its own."""

import numpy as np

from loanmark.arrays import Array
from loanmark.features.terms import Term
from loanmark.schema import bins


def strength(term: Term, values: Array, classes: Array, class_count: int) -> float:
    """The AUC of the column's bins, ranked on half of the rows and measured on the others."""
    edges = bins.quantile_edges(values, int(np.clip(len(values) ** 0.5 / 2, 4, 64)))
    places, count = term.bin(values, edges), term.bin_count(edges)
    order = np.argsort(classes, kind="stable")
    one, other = (
        bins.crosstab(places[rows], count, classes[rows], class_count)
        for rows in (order[::2], order[1::2])
    )
    return (_auc(one, other) + _auc(other, one)) / 2


def _auc(ranking: Array, measuring: Array) -> float:
    """The AUC of each class against the rest, weighted by its pairs, from two crosstabs."""
    rates = (ranking + ranking.sum(axis=0) / ranking.sum()) / (ranking.sum(axis=1)[:, None] + 1)
    order = np.argsort(rates, axis=0, kind="stable")
    members = np.take_along_axis(measuring, order, axis=0)
    rest = measuring.sum(axis=1)[order] - members
    pairs = members.sum(axis=0) @ rest.sum(axis=0)
    return float((members * (rest.cumsum(axis=0) - rest / 2)).sum() / pairs) if pairs else 0.5
