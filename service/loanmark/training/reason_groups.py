"""Which terms make one reason: near-copies of each other, and those that share a code.

The fit may split one fact, such as an interest rate that three columns hold, into large effects
with opposite signs. Only their sum means anything.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from loanmark.arrays import Array
from loanmark.features.terms import CategoryTerm, Term, Terms
from loanmark.scoring.reasons import ReasonGroup

# Near-copies have a rank correlation at least this far from zero.
NEAR_COPY = 0.9
SAMPLE_ROWS = 5000


class GroupedEffects(NamedTuple):
    """The groups, and for each term the lowest effect that its reason had in training."""

    groups: list[ReasonGroup]
    lowest_effects: Array


def near_copies(terms: Terms, values: Array, positive: Array) -> Array:
    """True for each pair of near-copies, (terms, terms). `values` is (terms, rows)."""
    sample = np.random.default_rng(0).permutation(len(positive))[:SAMPLE_ROWS]
    ranks = np.array(
        [_unit_ranks(term, row[sample], positive[sample]) for term, row in zip(terms, values)]
    )
    return np.abs(ranks @ ranks.T) >= NEAR_COPY


def _unit_ranks(term: Term, values: Array, positive: Array) -> Array:
    """The values' ranks, centred and scaled to length one. An unknown value is in the middle.

    Categories are ranked by their default rates, so that a grade is a near-copy of the rate it
    sets.
    """
    if isinstance(term, CategoryTerm):
        levels = term.bin(values, [])
        rates = np.bincount(levels, positive)[levels] / np.bincount(levels)[levels]
        values = np.where(np.isnan(values), np.nan, rates)
    else:
        values = term.without_codes(values)
    known = np.sort(values[~np.isnan(values)])
    ranks = known.searchsorted(values, "left") + known.searchsorted(values, "right") - len(known)
    ranks[np.isnan(values)] = 0
    return ranks / max(np.linalg.norm(ranks), 1)


def group_effects(terms: Terms, is_near_copy: Array, effects: Array) -> GroupedEffects:
    """The groups for a model with these `effects` on the training rows, (rows, terms)."""
    codes = np.array([term.code or "" for term in terms])
    shares_code = (codes == codes[:, None]) & (codes != "") & ~np.eye(len(terms), dtype=bool)
    is_opposed = np.zeros(len(terms), bool)
    for copies in _linked(is_near_copy):
        covariances = effects[:, copies].sum(axis=1) @ effects[:, copies]
        is_opposed[copies] = covariances < min(covariances.max(), 0)
    is_opposed &= ~shares_code.any(axis=1)

    groups: list[ReasonGroup] = []
    lowest_effects = effects.min(axis=0)
    for members in _linked(is_near_copy | shares_code):
        groups.append(
            {
                "features": [terms.names[member] for member in members],
                "opposed": [terms.names[member] for member in members if is_opposed[member]],
                "lowest_effects": lowest_effects[members].tolist(),
            }
        )
        lowest_effects[members] = effects[:, members].sum(axis=1).min()
    return GroupedEffects(groups, lowest_effects)


def _linked(links: Array) -> Iterator[Array]:
    """Each set of two or more terms that a chain of `links` joins."""
    _, component = connected_components(links, directed=False)
    for label in np.flatnonzero(np.bincount(component) > 1):
        yield np.flatnonzero(component == label)
