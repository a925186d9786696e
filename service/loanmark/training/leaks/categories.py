"""Categories that only defaults are in, such as "Legal" and "Sold" among ordinary grades."""

import math

import numpy as np

from loanmark.errors import quoted
from loanmark.features.terms import CategoryTerm
from loanmark.training.leaks.evidence import Column
from loanmark.training.leaks.markers import MAX_STRAYS_PER_ROW, Marker

# The most categories that are taken together, and the most that a message lists.
MAX_JOINED = 30
MAX_LISTED = 5
# A category's default rate is drawn toward the table's, as if it had this many more rows.
PRIOR_ROWS = 5
# A rare category with more repaid loans than this for each default is only a very risky segment.
RARE_STRAYS_PER_ROW = 0.02


def default_categories(column: Column, column_count: int) -> Marker | None:
    """The widest set of categories that holds only defaults, and too many of them for luck.

    Honest grades rise by steps, so the set is measured against the riskiest category outside it.
    """
    if not isinstance(column.term, CategoryTerm):
        return None
    categories, outcomes = column.term.categories, column.outcomes
    is_known = (column.values >= 0) & (column.values < len(categories))
    defaults, repaid = (
        np.bincount(column.values[is_known & in_class].astype(int), minlength=len(categories))
        for in_class in (outcomes.is_default, ~outcomes.is_default)
    )
    is_suspect = (defaults > 0) & (repaid <= MAX_STRAYS_PER_ROW * defaults)
    base_rate = outcomes.is_default.mean()
    rates = (defaults + PRIOR_ROWS * base_rate) / (defaults + repaid + PRIOR_ROWS)
    riskiest_rate = float(rates[~is_suspect].max(initial=base_rate))

    suspects = sorted(np.flatnonzero(is_suspect), key=lambda code: -defaults[code])
    for size in range(min(len(suspects), MAX_JOINED), 0, -1):
        codes = suspects[:size]
        state = f"is {_listed([categories[code] for code in codes])}"
        marker = Marker(state, int(defaults[codes].sum()), int(repaid[codes].sum()), outcomes)
        # The outcomes chose this set, so every other set of its size counts as a test.
        test_count = column_count * math.comb(len(categories), size)
        is_pure = marker.repaid <= RARE_STRAYS_PER_ROW * marker.defaults
        if is_pure and marker.is_only_for_defaults(test_count, riskiest_rate):
            return marker
        if marker.is_common_giveaway() and marker.beats_warning_sign(test_count, marker.base_rate):
            return marker
    return None


def _listed(categories: list[str]) -> str:
    if len(categories) > MAX_LISTED:
        return f"one of {len(categories)} categories, such as {quoted(categories[0])},"
    return " or ".join(map(quoted, categories))
