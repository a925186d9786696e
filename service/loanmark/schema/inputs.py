"""The inputs: the columns that callers send, and how training settled that each is read.

Every route and file turns its rows into input values: one float64 array, (inputs, rows). A blank
is NaN. A category is its position in the input's list, or `UNSEEN`. What is scored is worked out
from these, in `features.terms`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from loanmark.arrays import Array
from loanmark.schema.base import Frozen
from loanmark.schema.numerals import BLANKS, MISSING_MARKS, Mark, numbers_among
from loanmark.schema.text import Codes, Value, canonical

UNSEEN = -1
# The input values of codes that are words, in a column of numbers, lie at this and below.
WORD_CODE = -1e200


class _Input(Frozen):
    """`label` is the name shown to people. `blank_codes` are values that stand for a blank."""

    name: str
    label: str | None = None
    has_blanks: bool
    blank_codes: list[str] = []

    @cached_property
    def blanks(self) -> frozenset[str]:
        """The texts that are blank among numbers or dates, in their canonical form."""
        return BLANKS | set(map(canonical, self.blank_codes))

    def without_codes(self, values: Array) -> Array:
        """These input values, with a blank for each that is a code and no quantity."""
        return values

    @property
    def unknown_values(self) -> tuple[float, ...]:
        """The input values of the codes for unknown that have an effect of their own."""
        return ()


class NumberInput(_Input):
    """A column of numbers, with the decimal mark and the unit that it had in training.

    `codes` are the codes for unknown that have an effect of their own, each with its input value.
    """

    type: Literal["number"] = "number"
    typical: float
    codes: dict[str, float] = {}
    decimal_mark: Mark | None = None
    unit: str = ""

    @cached_property
    def word_codes(self) -> dict[str, float]:
        """The `codes` that are no numbers, by their canonical form."""
        return {canonical(code): value for code, value in self.codes.items() if value <= WORD_CODE}

    def without_codes(self, values: Array) -> Array:
        if not self.codes:
            return values
        return np.where(np.isin(values, self.unknown_values), np.nan, values)

    @property
    def unknown_values(self) -> tuple[float, ...]:
        return tuple(self.codes.values())

    def encode(self, cell: float | str | None) -> float | None:
        """The input value of a validated JSON value. None stands for a blank."""
        return self.word_codes[canonical(cell)] if isinstance(cell, str) else cell


class CategoryInput(_Input):
    """A column of categories. Its `unknown_categories` are codes for unknown.

    Format 1 took `1.1` and `1.10` for one category, so its columns `ignore_trailing_zeros`.
    """

    type: Literal["category"] = "category"
    typical: str
    categories: list[str]
    unknown_categories: list[str] = []
    ignore_trailing_zeros: bool = False

    @property
    def unknown_values(self) -> tuple[float, ...]:
        return tuple(self.codes[category] for category in self.unknown_categories)

    @cached_property
    def codes(self) -> Codes:
        """Each category's input value. A mark such as `NA` is a blank, unless it is a category."""
        blanks = dict.fromkeys([*MISSING_MARKS, *self.blank_codes], np.nan)
        positions = {name: position for position, name in enumerate(self.categories)}
        return Codes(blanks | positions, UNSEEN, ignore_trailing_zeros=self.ignore_trailing_zeros)

    def encode(self, cell: Value) -> float:
        return self.codes[cell]


class DateInput(_Input):
    """A column of dates, as a source of a derived column.

    It takes ISO 8601, or the `pattern` that it had in training. The input value of 31 January 2020
    is 20200131.
    """

    type: Literal["date"] = "date"
    typical: str
    pattern: str

    def encode(self, cell: str | None) -> float:
        """The input value of a date that validation has put into ISO 8601."""
        return float(cell.replace("-", "")) if cell else np.nan


Input = Annotated[NumberInput | CategoryInput | DateInput, Field(discriminator="type")]


class Inputs(Frozen):
    """All the inputs of a version.

    `ignored` names the training table's other columns, which callers may send too, and `ids` those
    of them that `score` copies out. Labelled rows that have the column `weight` are weighted by it.
    """

    columns: list[Input]
    ignored: list[str] = []
    ids: list[str] = []
    weight: NumberInput | None = None

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def numbers(self) -> list[NumberInput]:
        return [column for column in self.columns if isinstance(column, NumberInput)]

    @property
    def decimal_mark(self) -> Mark | None:
        """The decimal mark of the training table, if any of its numbers showed one."""
        return next(filter(None, (column.decimal_mark for column in self.numbers)), None)

    @cached_property
    def example(self) -> dict[str, Value]:
        """An applicant with every input at its typical value."""
        return {column.name: column.typical for column in self.columns}

    def with_columns(self, columns: Iterable[Input], also_ignored: Iterable[str] = ()) -> "Inputs":
        """These inputs with other columns. Callers may go on sending any that are dropped."""
        columns = list(columns)
        names = {column.name for column in columns}
        dropped = [name for name in [*self.names, *also_ignored] if name not in names]
        ignored = list(dict.fromkeys([*self.ignored, *dropped]))
        return Inputs(columns=columns, ignored=ignored, ids=self.ids, weight=self.weight)

    def encode_rows(self, rows: Sequence[Mapping[str, Any]]) -> Array:
        """Input values from validated JSON values."""
        cells = [
            encode(row[name]) if encode else row[name]
            for name, encode in self._encoders
            for row in rows
        ]
        values = np.fromiter(cells, float, len(cells))
        return self.blank_missing(values.reshape(len(self.columns), len(rows)))

    def blank_missing(self, values: Array) -> Array:
        """Makes each number that stands for a blank a blank, in place."""
        for numbers in self._blank_numbers:
            values[values == numbers] = np.nan
        return values

    @cached_property
    def _encoders(self) -> list[tuple[str, Callable[[Any], float | None] | None]]:
        """Each input's name and its quickest encoder. Plain numbers need none."""
        encoders: dict[str, Callable[[Any], float | None] | None] = {}
        for column in self.columns:
            if isinstance(column, CategoryInput):
                encoders[column.name] = column.codes.__getitem__
            elif isinstance(column, DateInput) or column.word_codes:
                encoders[column.name] = column.encode
        return [(name, encoders.get(name)) for name in self.names]

    @cached_property
    def _blank_numbers(self) -> list[Array]:
        """Each input's first number that stands for a blank, (inputs, 1); then each one's next."""
        by_input = [
            numbers_among(column.blank_codes) if isinstance(column, NumberInput) else []
            for column in self.columns
        ]
        return [np.array(numbers)[:, None] for numbers in zip_longest(*by_input, fillvalue=np.nan)]


def shown_number(value: float, codes: Mapping[str, float]) -> str | float:
    """An input value as callers send it, which for a code that is a word is that word."""
    words = (code for code, code_value in codes.items() if code_value == value <= WORD_CODE)
    return next(words, value)
