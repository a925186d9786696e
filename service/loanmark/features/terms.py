"""The terms: what is scored. A term names its inputs, and gives one effect.

Term values are one float64 array, (terms, rows), coded as input values are. Transforms, warnings,
reasons, charts and drift all work on terms, and never look at the inputs. So a derived column is a
term with several inputs, and its own `evaluate`.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from loanmark.arrays import Array
from loanmark.schema import bins
from loanmark.schema.base import Frozen
from loanmark.schema.inputs import Inputs


class _Term(Frozen):
    name: str
    inputs: list[str]
    has_blanks: bool

    def evaluate(self, inputs: Sequence[Array]) -> Array:
        """This term's values, from the values of each of its inputs."""
        return inputs[0]


class NumberTerm(_Term):
    """A quantity. A value below `low` or above `high` is out of the range of training."""

    type: Literal["number"] = "number"
    low: float
    high: float

    def bin_count(self, edges: Sequence[float]) -> int:
        return bins.FIRST + len(edges) + 1

    def bin(self, values: Array, edges: Sequence[float]) -> Array:
        """Each value's bin, numbered as in `schema.bins`."""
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
        self._are_the_inputs = self._sources == [[index] for index in position.values()]
        self._low = np.array([[term.low] for term in terms], float)
        self._high = np.array([[term.high] for term in terms], float)
        self._never_blank = np.array([[not term.has_blanks] for term in terms])

    def __len__(self) -> int:
        return len(self._terms)

    def __iter__(self) -> Iterator[Term]:
        return iter(self._terms)

    def __getitem__(self, index: int) -> Term:
        return self._terms[index]

    def evaluate(self, input_values: Array) -> Array:
        """Term values, (terms, rows), from input values, (inputs, rows)."""
        if self._are_the_inputs:
            return input_values
        return np.array(
            [
                term.evaluate([input_values[index] for index in sources])
                for term, sources in zip(self._terms, self._sources)
            ]
        )

    def flags(self, values: Array) -> Array:
        """True for each term value of a kind that training never saw, (terms, rows)."""
        out_of_range = (values < self._low) | (values > self._high)
        return out_of_range | (np.isnan(values) & self._never_blank)
