"""Reasons: which terms raise a row's risk the most, and how each is shown.

This is the one rendering of reasons. It works on whole arrays; `answers` lays the result out as
JSON objects, and `tables` as columns.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.features.terms import CategoryTerm, NumberTerm, Terms
from loanmark.schema.inputs import WORD_CODE
from loanmark.scoring.policy import APPROVE

DEFAULT_REASONS = 4


class Texts(NamedTuple):
    """An array of texts, as positions in a short list of `choices`."""

    choices: Sequence[str]
    positions: Array


class Reasons(NamedTuple):
    """The reasons for some rows. The arrays are (rows, places), strongest first.

    Only a row's first `counts[row]` places are reasons. A reason's value is its category if it has
    one, or else its number, which is NaN for a blank. `shortfalls` has an entry for each row whose
    reasons are its shortfalls.
    """

    counts: Array
    features: Texts
    categories: Texts
    numbers: Array
    effects: Array
    shortfalls: dict[int, list[float]]


class Explainer:
    """Turns the effects of a version's terms into reasons."""

    def __init__(self, terms: Terms) -> None:
        self._names = terms.names
        self._is_category = np.array([isinstance(term, CategoryTerm) for term in terms])
        # Every term's categories in one list. The empty text stands for no category.
        self._categories = [""]
        first_categories = []
        for term in terms:
            first_categories.append(len(self._categories))
            if isinstance(term, CategoryTerm):
                self._categories += term.categories
        self._first_category = np.array(first_categories)
        # A code that is a word is shown as a category is: each one's term, value and position.
        self._word_codes = []
        for index, term in enumerate(terms):
            for code, value in term.codes.items() if isinstance(term, NumberTerm) else ():
                if value <= WORD_CODE:
                    self._word_codes.append((index, value, len(self._categories)))
                    self._categories.append(code)

    def reasons(
        self,
        values: Array,
        effects: Array,
        lowest_effects: Array | None,
        decisions: Array | None,
        limit: int,
    ) -> Reasons:
        """Up to `limit` reasons for each row: its largest positive effects.

        `values` is (terms, rows) and `effects` is (rows, terms). A refer or decline always needs a
        reason, so where no effect is positive, its reasons are its largest shortfalls: how far each
        effect is above the lowest that the term had in training.
        """
        rows = np.arange(len(effects))[:, None]
        ranked = _largest(effects, limit)
        ranked_effects = effects[rows, ranked]
        counts = np.add.reduce(ranked_effects > 0, axis=1)

        shortfalls = {}
        if decisions is not None and not counts.all():
            unexplained = np.flatnonzero((counts == 0) & (decisions != APPROVE))
            if len(unexplained):
                gaps = effects[unexplained] - lowest_effects
                ranked[unexplained] = _largest(gaps, limit)
                ranked_gaps = np.take_along_axis(gaps, ranked[unexplained], axis=1)
                counts[unexplained] = np.maximum((ranked_gaps > 0).sum(axis=1), 1)
                ranked_effects = effects[rows, ranked]
                shortfalls = dict(zip(unexplained.tolist(), ranked_gaps.tolist()))

        numbers = values[ranked, rows]
        is_category = self._is_category.take(ranked)
        categories = np.where(
            is_category & (numbers >= 0), numbers + self._first_category.take(ranked), 0
        )
        for term, value, position in self._word_codes:
            is_code = (ranked == term) & (numbers == value)
            categories[is_code], numbers[is_code] = position, np.nan
        numbers[is_category] = np.nan
        return Reasons(
            counts=counts,
            features=Texts(self._names, ranked),
            categories=Texts(self._categories, categories.astype(np.intp)),
            numbers=numbers,
            effects=ranked_effects,
            shortfalls=shortfalls,
        )


def _largest(sizes: Array, limit: int) -> Array:
    """The positions of each row's `limit` largest sizes. Of equal ones, the earlier comes first."""
    return (-sizes).argsort(axis=1, kind="stable")[:, :limit]
