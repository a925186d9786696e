"""Reasons: which terms raise a row's risk the most, and what is said about each.

This is the one rendering of reasons. It works on whole arrays; `answer_writer` lays the result out
as JSON, and `tables` as columns.
"""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.features.standard import Standard
from loanmark.features.terms import CategoryTerm, Terms
from loanmark.scoring import wording
from loanmark.scoring.model import Model
from loanmark.scoring.policy import APPROVE
from loanmark.scoring.wording import Direction, Wording

DEFAULT_REASONS = 4
# An effect of exactly the average, as a blank's often is, may come out this far above it.
ROUNDING_NOISE = 1e-9
# A term's cases are numbered as its categories are. A number is -1 below its pivot, and else 0.
BLANK_CASE = -2


class ReasonGroup(TypedDict):
    """Columns that make one reason, by their summed effect: near-copies, or those of one code.

    The reason names the member with the largest effect or, if none adds risk, the one that is
    furthest above its own entry in `lowest_effects`. One that is `opposed` runs against its
    near-copies, so its direction would mislead, and it is named only for a blank.
    """

    features: list[str]
    opposed: list[str]
    lowest_effects: list[float]


class Reasons(NamedTuple):
    """The reasons for some rows. The arrays are (rows, places), strongest first.

    Only a row's first `counts[row]` places are reasons. `cases` are positions in `wordings`. A
    reason's value is its wording's category if it has one, or else its number, which is NaN for a
    blank. `shortfalls` has an entry for each row whose reasons are its shortfalls.
    """

    counts: Array
    wordings: Sequence[Wording]
    cases: Array
    numbers: Array
    effects: Array
    shortfalls: dict[int, list[float]]


class Explainer:
    """Turns the effects of one model's terms into reasons. `learned` is what it published."""

    def __init__(self, terms: Terms, model: Model, learned: Mapping[str, Any]) -> None:
        self._lowest_effects = model.lowest_effects
        groups: list[ReasonGroup] = learned.get("reason_groups", [])
        self._groups = [
            _Group(
                members=np.array([terms.names.index(name) for name in group["features"]]),
                is_opposed=np.isin(group["features"], group["opposed"]),
                lowest_effects=np.array(group["lowest_effects"]),
            )
            for group in groups
        ]
        self._cases = _Cases(terms, directions(model, learned))
        self.wordings = self._cases.wordings

    def reasons(
        self, values: Array, effects: Array, decisions: Array | None, limit: int
    ) -> Reasons:
        """Up to `limit` reasons for each row: its largest positive effects.

        `values` is (terms, rows). `effects` is (rows, terms), and is changed. A refer or decline
        always needs a reason, so where no effect is positive, its reasons are its largest
        shortfalls: how far each effect is above the lowest that it was in training.
        """
        rows = np.arange(len(effects))[:, None]
        for group in self._groups:
            group.give_sum_to_largest(effects, values)
        ranked = _largest(effects, limit)
        ranked_effects = effects[rows, ranked]
        counts = np.add.reduce(ranked_effects > ROUNDING_NOISE, axis=1)

        shortfalls = {}
        if decisions is not None and np.count_nonzero(counts) < len(counts):
            unexplained = np.flatnonzero((counts == 0) & (decisions != APPROVE))
            if len(unexplained):
                gaps = effects[unexplained] - self._lowest_effects
                ranked[unexplained] = _largest(gaps, limit)
                ranked_gaps = np.take_along_axis(gaps, ranked[unexplained], axis=1)
                counts[unexplained] = np.maximum((ranked_gaps > ROUNDING_NOISE).sum(axis=1), 1)
                ranked_effects = effects[rows, ranked]
                shortfalls = dict(zip(unexplained.tolist(), ranked_gaps.tolist()))

        cases, numbers = self._cases.find(ranked, values[ranked, rows])
        return Reasons(counts, self._cases.wordings, cases, numbers, ranked_effects, shortfalls)


class _Group(NamedTuple):
    """A `ReasonGroup` as arrays. `members` are the positions of its terms."""

    members: Array
    is_opposed: Array
    lowest_effects: Array

    def give_sum_to_largest(self, effects: Array, values: Array) -> None:
        """In each row, the member that is named takes the sum, and the others minus infinity."""
        sizes = effects.take(self.members, axis=1)
        total = np.add.reduce(sizes, axis=1)
        sizes[self.is_opposed & ~np.isnan(values[self.members].T)] = -np.inf
        sizes[sizes.max(axis=1) <= ROUNDING_NOISE] -= self.lowest_effects
        effects[:, self.members] = -np.inf
        effects[np.arange(len(effects)), self.members.take(sizes.argmax(axis=1))] = total


def _largest(sizes: Array, limit: int) -> Array:
    """The positions of each row's `limit` largest sizes. Of equal ones, the earlier comes first."""
    return (-sizes).argsort(axis=1, kind="stable")[:, :limit]


def directions(model: Model, learned: Mapping[str, Any]) -> list[Direction]:
    """Which way each term is at fault. That of a category means nothing."""
    log_odds = model.classifier.log_odds_sum()
    if log_odds and isinstance(model.transform, Standard):
        slopes = model.transform.slopes(log_odds.weights)
        return [Direction(-np.inf if slope >= 0 else np.inf) for slope in slopes]
    return [
        Direction(
            wording.pivot(curve["values"], curve["effects"]),
            [value for value in curve["special_values"] if not isinstance(value, str)],
        )
        for curve in learned["curves"]
    ]


class _Cases:
    """The wordings of all terms in one list, and the lookup from a term's value to its wording."""

    def __init__(self, terms: Terms, term_directions: list[Direction]) -> None:
        self.wordings: list[Wording] = []
        self._is_category = np.array([isinstance(term, CategoryTerm) for term in terms])
        self._pivots = np.full(len(terms), np.nan)
        self._case_zero = np.zeros(len(terms), np.intp)
        special_values = []
        for index, (term, direction) in enumerate(zip(terms, term_directions)):
            self._case_zero[index] = len(self.wordings) - BLANK_CASE
            self.wordings.append(wording.blank_wording(term))
            special = {}
            if isinstance(term, CategoryTerm):
                self.wordings += wording.category_wordings(term)
            else:
                self._pivots[index] = direction.pivot
                special = wording.special_wordings(term, direction)
                self.wordings += [*wording.number_wordings(term), *special.values()]
            special_values.append(list(special))
        # Each term's first special value, which is its case 1; then each one's next.
        self._special_values = list(map(np.array, zip_longest(*special_values, fillvalue=np.nan)))
        self._has_number = np.array([each.category is None for each in self.wordings])
        self._has_number[self._case_zero[self._is_category] - 1] = False

    def find(self, terms: Array, values: Array) -> tuple[Array, Array]:
        """For these terms' values: the positions in `wordings`, and the values that are numbers."""
        sides = (values >= self._pivots.take(terms)) - 1
        cases = np.where(self._is_category.take(terms), values, sides)
        for case, special_values in enumerate(self._special_values, 1):
            cases[values == special_values.take(terms)] = case
        cases[np.isnan(values)] = BLANK_CASE
        positions = cases.astype(np.intp) + self._case_zero.take(terms)
        return positions, np.where(self._has_number.take(positions), values, np.nan)
