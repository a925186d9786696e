"""The sentences of reasons, which can go in a letter.

A term has a few cases, such as blank, too low, too high, or one of its categories. Each case has
one `Wording`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from loanmark.features.terms import CategoryTerm, NumberTerm, Term
from loanmark.schema.inputs import WORD_CODE


class Wording(NamedTuple):
    """What is said about one case. `category` is the value to show, unless that is a number."""

    feature: str
    category: str | None
    text: str
    code: str | None


class Direction(NamedTuple):
    """Which way a number is at fault: it is too low below the `pivot`, and too high from there on.

    `special_values` stand apart from both.
    """

    pivot: float
    special_values: Sequence[float] = ()


def pivot(values: Sequence[float], effects: Sequence[float]) -> float:
    """Where a curve is lowest. If that is at an end, every value is on one side of it."""
    lowest = min(effects)
    if effects[0] == lowest:
        return -np.inf
    return np.inf if effects[-1] == lowest else values[effects.index(lowest)]


def blank_wording(term: Term) -> Wording:
    return _wording(term, None, "is missing")


def category_wordings(term: CategoryTerm) -> list[Wording]:
    """The wording for a category that training never saw, then for each of the term's."""
    unseen = _wording(term, None, "has a value that past loans did not have")
    return [unseen] + [
        _wording(term, category, f'is "{category}", which carries a higher risk', term.reason)
        for category in term.categories
    ]


def number_wordings(term: NumberTerm) -> list[Wording]:
    """The wording for a number below the pivot, then for one from there on."""
    return [_wording(term, None, f"is too {side}", term.reason) for side in ("low", "high")]


def special_wordings(term: NumberTerm, direction: Direction) -> dict[float, Wording]:
    """The wording for each value that is no point on the curve, so that no direction is named."""
    wordings = {
        value: _wording(term, None, "is zero, which carries a higher risk")
        if value == 0
        else _code_wording(term, None)
        for value in direction.special_values
    }
    for code, value in term.codes.items():
        wordings[value] = _code_wording(term, code if value <= WORD_CODE else None)
    return wordings


def _code_wording(term: NumberTerm, word: str | None) -> Wording:
    return _wording(term, word, "has a special code on record, not a value")


def _wording(term: Term, category: str | None, fault: str, stated: str | None = None) -> Wording:
    """The lender's `stated` sentence if there is one, or else the term's label and its `fault`."""
    return Wording(term.name, category, stated or f"{term.label or term.name} {fault}", term.code)
