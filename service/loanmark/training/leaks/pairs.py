"""Columns that give the outcome away beside another, as the sum repaid does beside the sum lent."""

from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.training.leaks import names
from loanmark.training.leaks.evidence import Column
from loanmark.training.leaks.markers import Marker
from loanmark.training.leaks.statistics import auc, separation

# Two columns are compared if they have this rank correlation within a class. Unrelated columns
# that separate the classes together are left to the check of the whole model.
MIN_CORRELATION = 0.6
# The most pairs that are compared, which bounds the time on a wide table.
MAX_PAIRS = 500
# Amounts that differ by less than this share are equal but for rounding.
EQUAL_WITHIN = 1e-4
# A comparison must put right this share of what the better column gets wrong alone. Otherwise it
# only repeats that column.
MIN_ERROR_REMOVED = 0.25
# Gaps that settle which of a pair is the leak: in AUC alone, and in the share of distinct values.
CLEAR_STRENGTH_GAP = 0.2
CLEAR_VARIETY_GAP = 0.15


class Comparison(NamedTuple):
    """What two columns say together.

    `form`, their ratio or difference, has the given `auc`. `giveaway` is set if being equal, or
    not being so, belongs to one outcome.
    """

    first: Column
    second: Column
    form: str
    auc: float
    giveaway: Marker | None


def compare_pairs(columns: list[Column]) -> list[Comparison]:
    """The comparisons of related number columns, the most telling first."""
    pairs = _related_pairs([column for column in columns if column.is_number])
    comparisons = [_compare(first, second, len(pairs)) for first, second in pairs]
    return sorted(comparisons, key=lambda pair: (pair.giveaway is None, -pair.auc))


def leaks_in_pairs(
    comparisons: list[Comparison], min_auc: float, known: set[Column]
) -> dict[Column, str]:
    """The leak of each pair that separates the classes, unless a `known` leak explains it."""
    leaks: dict[Column, str] = {}
    for comparison in comparisons:
        if comparison.giveaway is None and comparison.auc < min_auc:
            continue
        pair = (comparison.first, comparison.second)
        if any(column in known or column in leaks for column in pair):
            continue
        leak = likelier_leak(*pair)
        partner = comparison.second if leak is comparison.first else comparison.first
        if comparison.giveaway:
            state = f"{comparison.giveaway.state} {partner.name}"
            leaks[leak] = comparison.giveaway._replace(state=state).describe()
        else:
            leaks[leak] = (
                f"its {comparison.form} {partner.name} separates the classes, "
                f"with an AUC of {comparison.auc:.3f}"
            )
    return leaks


def _related_pairs(columns: list[Column]) -> list[tuple[Column, Column]]:
    """The correlated pairs. Those that are much closer in one class than the other come first."""
    if len(columns) < 2:
        return []
    in_defaults = _correlations([column.default_ranks for column in columns])
    in_repaid = _correlations([column.repaid_ranks for column in columns])
    closer, looser = np.maximum(in_defaults, in_repaid), np.minimum(in_defaults, in_repaid)
    firsts, seconds = np.nonzero(np.triu(closer >= MIN_CORRELATION, 1))
    # The 0.001 keeps the ratio finite for columns that are equal within a class.
    contrast = (1.001 - looser[firsts, seconds]) / (1.001 - closer[firsts, seconds])
    chosen = np.argsort(-contrast, kind="stable")[:MAX_PAIRS]
    return [(columns[firsts[index]], columns[seconds[index]]) for index in chosen]


def _correlations(ranks: list[Array]) -> Array:
    matrix = np.array(ranks, np.float32)
    return matrix @ matrix.T


def _compare(first: Column, second: Column, pair_count: int) -> Comparison:
    is_default = first.outcomes.sample_is_default
    with np.errstate(all="ignore"):
        forms = {
            "ratio to": first.sample / second.sample,
            "difference from": first.sample - second.sample,
        }
    aucs = {form: separation(scores, is_default) for form, scores in forms.items()}
    best_form = max(aucs, key=lambda form: aucs[form])
    error_alone = 1 - max(separation(column.sample, is_default) for column in (first, second))
    adds_enough = 1 - aucs[best_form] <= (1 - MIN_ERROR_REMOVED) * error_alone
    best_auc = aucs[best_form] if adds_enough else 0.5
    return Comparison(first, second, best_form, best_auc, equality(first, second, pair_count))


def equality(first: Column, second: Column, pair_count: int) -> Marker | None:
    """The marker of the two being equal, or of their differing, if it belongs to one outcome."""
    if not are_equal(first.sample, second.sample).any():
        return None  # which spares most pairs a pass over all the rows
    is_equal = are_equal(first.values, second.values)
    is_known = ~np.isnan(first.values) & ~np.isnan(second.values)
    equal = Marker.tally("equals", is_equal, first.outcomes)
    unequal = Marker.tally("differs from", is_known & ~is_equal, first.outcomes)
    if equal.is_common_giveaway():
        return equal
    if unequal.is_common_giveaway() or unequal.is_only_for_defaults(pair_count):
        return unequal
    return None


def are_equal(first: Array, second: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.abs(first - second) <= EQUAL_WITHIN * np.abs(second)


def likelier_leak(first: Column, second: Column) -> Column:
    """The one of a telling pair that the outcome changed, by the first sign that is clear."""
    if names.suggests_repayment(first.name) != names.suggests_repayment(second.name):
        return first if names.suggests_repayment(first.name) else second

    strength_gap = first.strength - second.strength
    if abs(strength_gap) >= CLEAR_STRENGTH_GAP:
        return first if strength_gap > 0 else second

    # What was agreed comes in round figures, and what a defaulter happened to pay does not.
    variety_gap = _variety_in_defaults(first) - _variety_in_defaults(second)
    if abs(variety_gap) >= CLEAR_VARIETY_GAP:
        return first if variety_gap > 0 else second

    if first.is_excluded != second.is_excluded:
        return first if first.is_excluded else second
    if first.is_kept != second.is_kept:
        return first if first.is_kept else second

    # Defaulters pay less than was agreed, so the leak is most often the one that falls short.
    is_default = first.outcomes.sample_is_default
    return first if auc(first.ranks - second.ranks, is_default) < 0.5 else second


def _variety_in_defaults(column: Column) -> float:
    """The number of distinct values for each default that has an amount."""
    values = column.sample[column.outcomes.sample_is_default]
    amounts = values[np.abs(values) > 0]
    return len(np.unique(amounts)) / max(len(amounts), 1)
