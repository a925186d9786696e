"""The terms: what is scored. A term names its inputs, and gives one effect.

Term values are one float64 array, (terms, rows), coded as input values are. Transforms, warnings,
reasons, charts and drift all work on terms, and never look at the inputs. A derived column is a
term with several inputs, and one of the `FORMULAS`.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from loanmark.arrays import Array
from loanmark.schema import bins
from loanmark.schema.base import Frozen
from loanmark.schema.config import BlankRule, Formula, ShapeRule
from loanmark.schema.inputs import UNSEEN, CategoryInput, Input, Inputs, shown_number


def _ratio(numerator: Array, denominator: Array) -> Array:
    """The quotient, or a blank where there is none."""
    with np.errstate(all="ignore"):
        ratio = numerator / denominator
    return np.where(np.isfinite(ratio), ratio, np.nan)


def _years_between(start: Array, end: Array) -> Array:
    """The completed years. Written as 20200131, two dates differ by 10,000 for each."""
    return np.floor((end - start) / 10_000)


PROTECTED_AGE = 62
FORMULAS: dict[Formula, Callable[..., Array]] = {"ratio": _ratio, "years_between": _years_between}


def derive(
    formula: Formula, columns: Sequence[Input], sources: Sequence[int], input_values: Array
) -> Array:
    """A derived column's values, from the inputs at the positions `sources`."""
    return FORMULAS[formula](*(columns[i].without_codes(input_values[i]) for i in sources))


class _Term(Frozen):
    """`label` is the name shown to people. Without a `formula`, a term is its one input.

    `blank` is the rule for a blank's effect. A blank is flagged if training had none, and also
    with `refers_blanks`. `reason` and `code` are the lender's words for this term as a reason.
    """

    name: str
    label: str | None = None
    inputs: list[str]
    formula: Formula | None = None
    has_blanks: bool
    blank: BlankRule = "learned"
    refers_blanks: bool = False
    reason: str | None = None
    code: str | None = None

    @property
    def flags_blanks(self) -> bool:
        return self.refers_blanks or not self.has_blanks


class NumberTerm(_Term):
    """A quantity. A value below `low` or above `high` is out of the range of training. Unless it
    `has_close_limits`, such a value is far out.

    `codes` are its codes for unknown, each with its value. They are no quantities, and each has an
    effect of its own. Its curve takes the `shape`, and from `protect_from` on has its lowest
    effect.
    """

    type: Literal["number"] = "number"
    low: float
    high: float
    has_close_limits: bool = False
    codes: dict[str, float] = {}
    shape: ShapeRule = "free"
    protect_from: float | None = None

    def without_codes(self, values: Array) -> Array:
        """These values, with a blank for each code."""
        if not self.codes:
            return values
        return np.where(np.isin(values, list(self.codes.values())), np.nan, values)

    def show(self, value: float) -> str | float:
        """A value as callers send it: a code that is a word is that word."""
        return shown_number(value, self.codes)

    def bin_count(self, edges: Sequence[float]) -> int:
        return bins.FIRST + len(edges) + 1

    def bin(self, values: Array, edges: Sequence[float]) -> Array:
        """Each value's bin, numbered as in `schema.bins`. Codes count as blanks."""
        values = self.without_codes(values)
        return _with_odd_bins(self, values, np.searchsorted(edges, values))


class CategoryTerm(_Term):
    """A category. The first `common_count` have an effect each, and any others share one."""

    type: Literal["category"] = "category"
    categories: list[str]
    common_count: int

    @property
    def low(self) -> float:
        return 0

    @property
    def high(self) -> float:
        return len(self.categories) - 1

    @property
    def levels(self) -> list[str]:
        """The name of each effect."""
        has_rare = self.common_count < len(self.categories)
        return self.categories[: self.common_count] + (["(rare)"] if has_rare else [])

    def show(self, value: float) -> str | float:
        return self.categories[int(value)]

    def bin_count(self, edges: Sequence[float]) -> int:
        return bins.FIRST + len(self.levels)

    def bin(self, values: Array, edges: Sequence[float]) -> Array:
        """Each value's bin: one for each level, whatever the `edges`."""
        return _with_odd_bins(self, values, np.fmin(values, self.common_count).astype(np.intp))


Term = Annotated[NumberTerm | CategoryTerm, Field(discriminator="type")]


def _with_odd_bins(term: Term, values: Array, positions: Array) -> Array:
    numbered = positions + bins.FIRST
    numbered[(values < term.low) | (values > term.high)] = bins.NEW
    numbered[np.isnan(values)] = bins.BLANK
    return numbered


class Terms:
    """The terms of a version, ready to be worked out from its input values."""

    def __init__(self, terms: Sequence[Term], inputs: Inputs) -> None:
        self._terms = list(terms)
        self.names = [term.name for term in terms]
        position = {name: index for index, name in enumerate(inputs.names)}
        self._sources = [[position[name] for name in term.inputs] for term in terms]
        self._inputs = inputs.columns
        # A policy's rule may have given an input categories that training never saw.
        sizes = {c.name: len(c.categories) for c in inputs.columns if isinstance(c, CategoryInput)}
        self._extended = [
            index
            for index, term in enumerate(terms)
            if isinstance(term, CategoryTerm) and sizes.get(term.name, 0) > len(term.categories)
        ]
        self._derived = [(i, term.formula) for i, term in enumerate(terms) if term.formula]
        self._are_the_inputs = self.names == inputs.names[: len(terms)] and not self._extended
        self._low = np.array([[term.low] for term in terms], float)
        self._high = np.array([[term.high] for term in terms], float)
        self._flags_blanks = np.array([[term.flags_blanks] for term in terms])
        codes = [term.codes.values() if isinstance(term, NumberTerm) else () for term in terms]
        # Each term's first code, (terms, 1); then each one's next.
        self._codes = [np.array(nth)[:, None] for nth in zip_longest(*codes, fillvalue=np.nan)]

    def __len__(self) -> int:
        return len(self._terms)

    def __iter__(self) -> Iterator[Term]:
        return iter(self._terms)

    def __getitem__(self, index: int) -> Term:
        return self._terms[index]

    def evaluate(self, input_values: Array) -> Array:
        """Term values, (terms, rows), from input values, (inputs, rows)."""
        if self._are_the_inputs:
            return input_values[: len(self._terms)]
        values = input_values.take([sources[0] for sources in self._sources], axis=0)
        for index, formula in self._derived:
            values[index] = derive(formula, self._inputs, self._sources[index], input_values)
        for index in self._extended:
            values[index, values[index] > self._terms[index].high] = UNSEEN
        return values

    def flags(self, values: Array) -> Array:
        """True for each term value of a kind that training never or rarely saw, (terms, rows)."""
        out_of_range = (values < self._low) | (values > self._high)
        for codes in self._codes:
            out_of_range &= values != codes
        return out_of_range | (np.isnan(values) & self._flags_blanks)
