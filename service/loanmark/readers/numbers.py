"""The one rule by which a text becomes a number, on every route and in every format.

A text's value depends only on the text, its column and the decimal mark that the caller states.
The rows around it can never change that value. They can only show that the whole file or request
must be refused: because it uses both decimal marks, or leaves its mark in doubt.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from loanmark.arrays import Array
from loanmark.errors import MAX_SHOWN, Fault, InputError, Message, Option, Part, quoted
from loanmark.schema.inputs import Inputs, NumberInput
from loanmark.schema.numerals import BLANKS, Mark, Numeral, is_currency, parse, unit_key
from loanmark.schema.text import canonical

# This many shares that are all 1 or less are fractions, and no percentages.
FRACTIONS_ROWS = 10
_MARK_NAMES = {".": "point", ",": "comma"}
_STATE_THE_MARK = Message(
    "give the decimal mark: ", Option("decimal", "."), " or ", Option("decimal", ",")
)


class Cell(NamedTuple):
    """A text in a column of numbers, with its `row` in JSON or a frame, or its `line` in a file."""

    text: str
    column: NumberInput
    row: int | None = None
    line: int | None = None

    def fault(self, *complaint: Part) -> Fault:
        message = Message(f"{quoted(self.text)} ", *complaint)
        return Fault(message, self.column.name, self.row, self.line)


def blank_spellings(missing_codes: Iterable[str]) -> frozenset[str]:
    """What counts as blank among numbers: the usual spellings, and the user's own codes."""
    return BLANKS | set(map(canonical, missing_codes))


def is_among(text: str, codes: Collection[str]) -> bool:
    """Whether a text is one of these short `codes`, which are in their canonical form."""
    return bool(codes) and len(text) < 200 and canonical(text) in codes


class NumberReader:
    """Reads the written numbers of one file or request. `finish` refuses it if it must be.

    An ambiguous text, such as `1.234`, is read by the `stated_mark`, or else by the mark that its
    column had in training, or else by the point.
    """

    def __init__(
        self, stated_mark: Mark | None = None, *, comma_may_be_decimal: bool = False
    ) -> None:
        self.stated_mark = stated_mark
        self.comma_may_be_decimal = comma_may_be_decimal
        self.faults: list[Fault] = []
        # For each mark, the first cell that only it can read; that was read by it, being
        # ambiguous; and that was read by it although the format suggests the other.
        self.proofs: dict[Mark, Cell] = {}
        self._assumptions: dict[Mark, Cell] = {}
        self._doubts: dict[Mark, Cell] = {}
        # For each column of percentages, its values above 0, and those above 1.
        self._positive: Counter[str] = Counter()
        self._above_one: Counter[str] = Counter()

    def for_block(self) -> "NumberReader":
        """A reader with the same settings, for a thread of its own. `merge` takes it back."""
        return NumberReader(self.stated_mark, comma_may_be_decimal=self.comma_may_be_decimal)

    @property
    def has_doubts(self) -> bool:
        """Whether `finish` will ask for the decimal mark, unless some cell proves it."""
        return bool(self._doubts)

    def mark_for(self, column: NumberInput) -> Mark:
        return self.stated_mark or column.decimal_mark or "."

    def read(self, cell: Cell) -> float:
        """The cell's value. It is NaN for a blank, and for a fault, which is added to `faults`."""
        if is_among(cell.text, cell.column.word_codes):
            return cell.column.word_codes[canonical(cell.text)]
        if is_among(cell.text, cell.column.blanks):
            return math.nan
        numeral = parse(cell.text)
        complaint = _complaint(numeral, cell.column)
        if numeral is None or complaint:
            self.faults.append(cell.fault(complaint))
            return math.nan
        mark = self.mark_for(cell.column)
        if numeral.proven_mark:
            self.proofs.setdefault(numeral.proven_mark, cell)
        elif numeral.is_ambiguous:
            self._assumptions.setdefault(mark, cell)
            if self._is_in_doubt(cell, numeral):
                self._doubts.setdefault(mark, cell)
        return numeral.value(mark)

    def _is_in_doubt(self, cell: Cell, numeral: Numeral) -> bool:
        """Whether an ambiguous cell needs another cell to prove the mark that it is read by."""
        is_as_programs_write = "." in cell.text and not numeral.unit
        suggests_point = is_as_programs_write and not self.comma_may_be_decimal
        if cell.column.decimal_mark is None:
            return not suggests_point
        return suggests_point if cell.column.decimal_mark == "," else self.comma_may_be_decimal

    def count_percentages(self, inputs: Inputs, values: Array) -> None:
        """Notes the sizes of the input `values` in columns that training had in percent."""
        for column, column_values in zip(inputs.columns, values):
            if isinstance(column, NumberInput) and column.unit == "%" and column.typical > 2:
                self._positive[column.name] += int((column_values > 0).sum())
                self._above_one[column.name] += int((column_values > 1).sum())

    def merge(self, later: "NumberReader") -> None:
        """Takes over what a reader of later cells has found."""
        self.faults += later.faults
        self.proofs = later.proofs | self.proofs
        self._assumptions = later._assumptions | self._assumptions
        self._doubts = later._doubts | self._doubts
        self._positive += later._positive
        self._above_one += later._above_one

    def check(self) -> None:
        """Refuses the cells so far, if one is no number or two have different decimal marks."""
        if self.faults:
            in_order = sorted(self.faults, key=lambda fault: fault.line or fault.row or 0)
            raise InputError(*in_order[: MAX_SHOWN + 1])
        if self.stated_mark:
            return
        for mark, proof in self.proofs.items():
            other: Mark = "," if mark == "." else "."
            rival = self._assumptions.get(other) or self.proofs.get(other)
            if rival:
                verb = "is read with" if other in self._assumptions else "has"
                raise InputError(
                    rival.fault(f"{verb} the {_MARK_NAMES[other]} as its decimal mark, but"),
                    proof.fault(
                        f"has the {_MARK_NAMES[mark]}. Write all numbers one way, or ",
                        _STATE_THE_MARK,
                    ),
                )

    def finish(self) -> None:
        """Refuses the whole, as `check` does, and also if its mark or its unit is in doubt."""
        self.check()
        for mark, cell in self._doubts.items():
            if not self.stated_mark and mark not in self.proofs:
                raise InputError(
                    cell.fault(
                        "could have a decimal mark or a thousands separator. "
                        "Write it without separators, or ",
                        _STATE_THE_MARK,
                    )
                )
        for name, count in self._positive.items():
            if count >= FRACTIONS_ROWS and not self._above_one[name]:
                message = "no value is above 1, but training had percentages. Send 25 for 25%."
                raise InputError(Fault(message, name))


def _complaint(numeral: Numeral | None, column: NumberInput) -> str:
    """What is wrong with a numeral in this column, or nothing."""
    if numeral is None:
        return "is not a finite number"
    if numeral.unit in ("", column.unit):
        return ""
    if column.unit and unit_key(numeral.unit) == unit_key(column.unit):
        return ""
    if column.unit:
        return f"has the unit {quoted(numeral.unit)}, but training had {quoted(column.unit)}"
    # A currency does not change a number's size, as a word such as `thousand` could.
    is_currency_code = numeral.unit_is_before and re.fullmatch("[A-Z]{3}", numeral.unit)
    if is_currency(numeral.unit) or is_currency_code:
        return ""
    return f"has the unit {quoted(numeral.unit)}, but training had plain numbers"
