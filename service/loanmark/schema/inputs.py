"""The inputs: the columns that callers send, and how training settled that each is read.

Every route and file turns its rows into input values: one float64 array, (inputs, rows). A blank
is NaN. A category is its position in the input's list, or `UNSEEN`. What is scored is worked out
from these, in `features.terms`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from loanmark.arrays import Array
from loanmark.schema.base import Frozen
from loanmark.schema.numerals import MISSING_MARKS, Mark, numbers_among
from loanmark.schema.text import Codes, Value

UNSEEN = -1


class NumberInput(Frozen):
    """A column of numbers, with the decimal mark and the unit that it had in training."""

    type: Literal["number"] = "number"
    name: str
    typical: float
    has_blanks: bool
    decimal_mark: Mark | None = None
    unit: str = ""


class CategoryInput(Frozen):
    """A column of categories.

    Format 1 took `1.1` and `1.10` for one category, so its columns `ignore_trailing_zeros`.
    """

    type: Literal["category"] = "category"
    name: str
    typical: str
    has_blanks: bool
    categories: list[str]
    ignore_trailing_zeros: bool = False


Input = Annotated[NumberInput | CategoryInput, Field(discriminator="type")]


class Inputs(Frozen):
    """All the inputs of a version.

    `missing_codes` are the values that mean unknown. `ignored` names the training table's other
    columns, which callers may send too, and `ids` those of them that `score` copies out.
    """

    columns: list[Input]
    missing_codes: list[str] = []
    ignored: list[str] = []
    ids: list[str] = []

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def numbers(self) -> list[NumberInput]:
        return [column for column in self.columns if isinstance(column, NumberInput)]

    @cached_property
    def example(self) -> dict[str, Value]:
        """An applicant with every input at its typical value."""
        return {column.name: column.typical for column in self.columns}

    @cached_property
    def codes(self) -> dict[str, Codes]:
        """For each column of categories, the input value of each category.

        A mark such as `NA` is a blank, unless training had it as a category.
        """
        blanks = dict.fromkeys([*MISSING_MARKS, *self.missing_codes], np.nan)
        codes = {}
        for column in self.columns:
            if isinstance(column, CategoryInput):
                positions = {name: position for position, name in enumerate(column.categories)}
                codes[column.name] = Codes(
                    blanks | positions, UNSEEN, ignore_trailing_zeros=column.ignore_trailing_zeros
                )
        return codes

    @cached_property
    def missing_numbers(self) -> list[float]:
        return numbers_among(self.missing_codes)

    def encode(self, cells: Mapping[str, Sequence[Any]]) -> Array:
        """Input values from validated JSON values, given column by column."""
        codes = self.codes
        columns: list[Iterable[float]] = [
            map(codes[name].__getitem__, cells[name]) if name in codes else cells[name]
            for name in self.names
        ]
        rows = len(cells[self.names[0]])
        values = np.fromiter(chain.from_iterable(columns), float, len(columns) * rows)
        return self.blank_missing(values.reshape(len(columns), rows))

    def encode_rows(self, rows: Sequence[Mapping[str, Any]]) -> Array:
        """Input values from validated JSON values, given row by row."""
        return self.encode(by_column(rows, self.names))

    def blank_missing(self, values: Array) -> Array:
        """Makes each number that stands for unknown a blank, in place."""
        if self.missing_numbers:
            is_number = np.array([[name not in self.codes] for name in self.names])
            values[np.isin(values, self.missing_numbers) & is_number] = np.nan
        return values


def by_column(rows: Sequence[Mapping[str, Any]], names: Sequence[str]) -> dict[str, Sequence[Any]]:
    """The named fields of `rows`, as a list for each."""
    # Parsed rows share their key objects, and a dict finds the very same object fastest.
    shared_keys = {key: key for key in rows[0]}
    return {key: [row[key] for row in rows] for key in map(shared_keys.__getitem__, names)}
