"""What training settled about each column. It holds for every later file and request."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from loanmark.arrays import Array
from loanmark.tables.numerals import Mark, parse
from loanmark.tables.text import Codes, Value

UNSEEN = -1


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Number(Frozen):
    """`low` and `high` bound the values that count as within reach of training."""

    type: Literal["number"] = "number"
    name: str
    typical: float
    low: float
    high: float
    has_blanks: bool
    mark: Mark | None = None
    unit: str = ""

    def read(self, text: str) -> float | None:
        """A number sent as text: plain, or with the unit that the training file had."""
        numeral = parse(text)
        if numeral and numeral.unit and numeral.unit == self.unit:
            return numeral.value(self.mark)
        if numeral and set(text.strip()) <= set("0123456789+-.eE") and text.strip()[-1] != "-":
            return numeral.readings.get(".")
        return None


class Category(Frozen):
    """The first `common` categories have a term each. Any others share one."""

    type: Literal["category"] = "category"
    name: str
    typical: str
    categories: list[str]
    common: int
    has_blanks: bool

    @property
    def low(self) -> float:
        return 0

    @property
    def high(self) -> float:
        return len(self.categories) - 1

    @property
    def levels(self) -> list[str]:
        return self.categories[: self.common] + ["(rare)"] * (self.common < len(self.categories))

    def show(self, value: float) -> Value:
        return self.categories[int(value)] if value >= 0 else None


Feature = Annotated[Number | Category, Field(discriminator="type")]


class Columns(Frozen):
    """`missing` lists the codes that mean unknown; `unscored` the table's other columns."""

    features: list[Feature]
    missing: list[str] = []
    unscored: list[str] = []
    ids: list[str] = []

    @cached_property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @cached_property
    def example(self) -> dict[str, Value]:
        return {feature.name: feature.typical for feature in self.features}

    @cached_property
    def codes(self) -> dict[str, Codes]:
        blanks = dict.fromkeys(["", *self.missing], np.nan)
        return {
            f.name: Codes({name: at for at, name in enumerate(f.categories)} | blanks, UNSEEN)
            for f in self.features
            if isinstance(f, Category)
        }

    @cached_property
    def shown(self) -> list[dict[float, str | None]]:
        """For each column, the category that a typed value stands for. A number is itself."""
        return [
            dict(enumerate([None, *f.categories], UNSEEN)) if isinstance(f, Category) else {}
            for f in self.features
        ]

    @cached_property
    def missing_numbers(self) -> list[float]:
        return numbers_among(self.missing)

    @cached_property
    def _readers(self) -> list[tuple[str, Callable[[Value], float] | None]]:
        return [(n, self.codes[n].__getitem__ if n in self.codes else None) for n in self.names]

    def encode(self, cells: Mapping[str, Sequence[Any]]) -> Array:
        """Typed values from validated JSON values, column by column."""
        parts = [map(code, cells[name]) if code else cells[name] for name, code in self._readers]
        shape = len(parts), len(cells[self.names[0]])
        values = np.fromiter(chain.from_iterable(parts), float, math.prod(shape)).reshape(shape)
        return self.blank_missing(values)

    def encode_rows(self, rows: Sequence[Mapping[str, Any]]) -> Array:
        return self.encode(by_column(rows, self.names))

    def blank_missing(self, values: Array) -> Array:
        """Makes each number that stands for "unknown" a blank, in place."""
        if self.missing_numbers:
            is_number = np.array([[name not in self.codes] for name in self.names])
            values[np.isin(values, self.missing_numbers) & is_number] = np.nan
        return values

    @cached_property
    def _bounds(self) -> tuple[Array, Array, Array]:
        low, high, blanks = zip(*((f.low, f.high, f.has_blanks) for f in self.features))
        return np.array([low], float).T, np.array([high], float).T, ~np.array([blanks]).T

    def flags(self, values: Array) -> Array:
        """True for each value of a kind that training never saw."""
        low, high, never_blank = self._bounds
        return (values < low) | (values > high) | (np.isnan(values) & never_blank)


def by_column(rows: Sequence[Mapping[str, Any]], names: Sequence[str]) -> dict[str, Sequence[Any]]:
    # Parsed rows share their key objects, and a dict finds the very same object fastest.
    keys = {key: key for key in rows[0]}
    return {key: [row[key] for row in rows] for key in map(keys.__getitem__, names)}


def numbers_among(codes: Sequence[str]) -> list[float]:
    numerals = filter(None, map(parse, codes))
    return [value for numeral in numerals if (value := numeral.value(".")) is not None]
