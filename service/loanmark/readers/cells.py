"""A block of cells to typed values."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import MAX_SHOWN, Fault, InputError, Message, Option, Part, quoted
from loanmark.readers.table import Block
from loanmark.schema.inputs import Inputs, NumberInput
from loanmark.schema.labels import UNKNOWN, Labels
from loanmark.schema.numerals import BLANKS, Mark, Numeral, parse
from loanmark.schema.text import Codes, canonical, merge_spellings

# A plain number, unless the point groups thousands.
DOTTED = r"^\s*[-+]?[1-9][0-9]{0,2}\.[0-9]{3}\s*$"
UNCLEAR = "could have a decimal mark or a thousands separator"


def blank_spellings(missing: Iterable[str]) -> frozenset[str]:
    """What counts as blank among numbers: the usual spellings, and the user's own codes."""
    return BLANKS | set(map(canonical, missing))


class Numbers:
    """One column's cells as numbers. polars reads the plain ones, and `parse` the others."""

    def __init__(self, column: pl.Series, blanks: Collection[str]) -> None:
        self.column = column
        self.plain, self.odd = self._cast(column)
        self.spelled: dict[str, Numeral | None] = {}
        if self.odd.any():
            self.column = column.cast(pl.String).str.strip_chars()
            self.plain, self.odd = self._cast(self.column)
            texts = self.column.filter(self.odd).unique().to_list()
            self.spelled = {text: parse(text) for text in texts if text.casefold() not in blanks}
        numerals = list(filter(None, self.spelled.values()))
        self.units = {numeral.unit for numeral in numerals} - {""}
        self.text = [text for text, numeral in self.spelled.items() if numeral is None]
        self._marks = {mark for n in numerals if len(n.readings) == 1 for mark in n.readings}

    @staticmethod
    def _cast(column: pl.Series) -> tuple[Array, Array]:
        values = column.cast(pl.Float64, strict=False).to_numpy()
        return values, ~np.isfinite(values) & column.is_not_null().to_numpy()

    @cached_property
    def dotted(self) -> Array:
        if self.column.dtype != pl.String:
            return np.zeros(len(self.column), bool)
        return self.column.str.contains(DOTTED).fill_null(False).to_numpy()

    @cached_property
    def marks(self) -> set[Mark]:
        """The decimal marks that some cell proves."""
        if self.column.dtype != pl.String:
            return set()
        points = self.column.str.contains(".", literal=True).fill_null(False).to_numpy()
        proven = (points & ~self.odd).any() and (points & ~self.odd & ~self.dotted).any()
        return self._marks | {"."} if proven else self._marks

    def holding(self, texts: Collection[str]) -> Array:
        """The rows that hold one of these texts."""
        if not texts:
            return np.zeros(0, int)
        return np.flatnonzero(self.column.is_in(list(texts)).fill_null(False).to_numpy())

    def read(self, mark: Mark | None, free_commas: bool) -> tuple[Array, Array]:
        """The values, with NaN for blanks and text, and the rows that need a mark to be read."""
        rows, numerals = self.odd, self.spelled
        if mark == "," or (mark is None and (free_commas or self._marks)):
            rows = rows | self.dotted
            dotted = self.column.filter(self.dotted).unique().to_list()
            numerals = numerals | {text: parse(text) for text in dotted}
        if not rows.any():
            return self.plain, np.zeros(0, int)
        known = {text: numeral.value(mark) for text, numeral in numerals.items() if numeral}
        values = self.plain.copy()
        values[rows] = np.nan
        if known:
            cells = self.column.filter(rows)
            values[rows] = cells.replace_strict(known, default=None, return_dtype=pl.Float64)
        return values, self.holding([text for text, value in known.items() if value is None])


def settle_marks(columns: Mapping[str, Numbers]) -> dict[str, Mark | None]:
    """Each column's decimal mark: the one that its own cells prove, or else the table's."""
    everywhere: set[Mark] = set().union(*(column.marks for column in columns.values()))
    proven = {name: column.marks or everywhere for name, column in columns.items()}
    return {name: min(marks) if len(marks) == 1 else None for name, marks in proven.items()}


def coded(column: pl.Series, codes: Codes) -> Array:
    texts = column.cast(pl.String).fill_null("")
    known = {text: float(codes[text]) for text in texts.unique().to_list()}
    return texts.replace_strict(known, return_dtype=pl.Float64).to_numpy() if known else np.zeros(0)


def faults_at(block: Block, name: str, rows: Array, complaint: Part) -> list[Fault]:
    return [
        Fault(
            Message(f"{quoted(block.frame[name][row])} ", complaint),
            name,
            line=int(block.lines[row]),
        )
        for row in rows[: MAX_SHOWN + 1].tolist()
    ]


def typed(block: Block, names: Iterable[str], columns: Inputs, decimal: Mark | None) -> Array:
    """The values of `columns`, which this block calls `names`."""
    features = dict(zip(names, columns.columns))
    blanks = blank_spellings(columns.missing_codes)
    numbers = {
        # NaN is how some tools write a blank, but where training had none it is a fault.
        name: Numbers(block.frame[name], blanks if feature.has_blanks else blanks - {"nan"})
        for name, feature in features.items()
        if isinstance(feature, NumberInput)
    }
    in_doubt = block.free_commas or any(column.spelled for column in numbers.values())
    in_doubt |= any(isinstance(f, NumberInput) and f.decimal_mark == "," for f in columns.columns)
    marks = settle_marks(numbers) if in_doubt else {}
    values, faults = np.empty((len(features), len(block.lines))), []
    for at, (name, feature) in enumerate(features.items()):
        if not isinstance(feature, NumberInput):
            values[at] = coded(block.frame[name], columns.codes[feature.name])
            continue
        column, proven = numbers[name], decimal or marks.get(name)
        values[at], unclear = column.read(proven or feature.decimal_mark, block.free_commas)
        if in_doubt and feature.decimal_mark and not proven:
            unclear = _implausible(column, values[at], feature, block.free_commas)
        faults += faults_at(block, name, column.holding(column.text), "is not a finite number")
        advice = Message(
            f"{UNCLEAR}. Write it without separators, or give the decimal mark: ",
            Option("decimal", "."),
            " or ",
            Option("decimal", ","),
        )
        faults += faults_at(block, name, unclear, advice)
        unit = f"is not in training's unit, {feature.unit or 'plain fractions'}"
        faults += faults_at(block, name, _foreign(column, values[at], feature), unit)
    if faults:
        raise InputError(*sorted(faults, key=lambda fault: fault.line or 0))
    return columns.blank_missing(values)


def _implausible(column: Numbers, values: Array, feature: NumberInput, free_commas: bool) -> Array:
    """Rows that training's mark settles, but where the other would give a more typical value."""
    rows = column.read(None, free_commas)[1]
    other = column.read("," if feature.decimal_mark == "." else ".", free_commas)[0]
    ours, theirs = (
        np.log(np.abs(own[rows]) / (abs(feature.typical) or 1)) for own in (values, other)
    )
    return rows[np.abs(theirs) < np.abs(ours) / 4]


def _foreign(column: Numbers, values: Array, feature: NumberInput) -> Array:
    """Rows in euros where training had dollars, or in percent where it had fractions, or back."""
    if feature.unit == "%" and feature.typical > 2 and len(values) > 1:
        bare = np.where(column.odd, 0, values)
        if not (bare > 1).any():
            return np.flatnonzero(bare > 0)
    units = (
        column.units - {feature.unit} if feature.unit else {"%"} if feature.typical <= 1 else set()
    )
    return column.holding(
        [text for text, own in column.spelled.items() if own and own.unit in units]
    )


def labelled(block: Block, name: str, labels: Labels) -> Array:
    """Each row's class, or `UNLABELLED`."""
    classes = coded(block.frame[name], labels.codes).astype(np.intp)
    if unknown := np.flatnonzero(classes == UNKNOWN)[: MAX_SHOWN + 1].tolist():
        raise InputError(*(
            Fault(labels.refusal(block.frame[name][row]), name, line=int(block.lines[row]))
            for row in unknown
        ))  # fmt: skip
    return classes


def value_counts(column: pl.Series) -> dict[str, int]:
    """The rows that hold each value, in sorted order, with its spellings merged."""
    return merge_spellings(column.cast(pl.String).rename("value").value_counts().iter_rows())
