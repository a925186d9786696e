"""Whether a column holds numbers or categories, and what training then settles about it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import InputError, Message, Option, listed, quoted
from loanmark.features.terms import CategoryTerm, NumberTerm
from loanmark.readers import cells
from loanmark.readers.cells import NumberCells
from loanmark.readers.numbers import NumberReader, blank_spellings, is_blank
from loanmark.readers.table import Block
from loanmark.schema.bins import rounded
from loanmark.schema.config import Config
from loanmark.schema.inputs import CategoryInput, NumberInput
from loanmark.schema.numerals import LARGEST, Mark, Numeral, numbers_among, parse, unit_key
from loanmark.schema.text import canonical
from loanmark.training.diagnostics import Diagnostics

# Up to this many different values may be a set of codes.
FEW = 20
MAX_LEVELS = 100
SAMPLE_ROWS = 2000
_BAND = re.compile(r"[<>]=? ?\d|\d ?(\+|(-|\N{EN DASH}|to) ?\d)|\d ?[^\W\d]+ ?\d")


@dataclass(frozen=True)
class NumberColumn:
    """A column that was read as numbers. Its `questions` are asked only if it is to be used.

    `reader` holds what its cells show about the decimal mark.
    """

    name: str
    values: Array
    decimal_mark: Mark | None
    unit: str
    reader: NumberReader
    questions: list[Message]


class _Candidate:
    """A column's cells, and which of its written texts are numbers."""

    def __init__(self, block: Block, name: str, blanks: frozenset[str]) -> None:
        self.name = name
        self.cells = NumberCells(block, name)
        self.plain = self.cells.plain[np.isfinite(self.cells.plain)]
        parsed = {text: parse(text) for text in self.cells.written if not is_blank(text, blanks)}
        self.numerals = {text: numeral for text, numeral in parsed.items() if numeral}
        if not self._shares_word_unit(list(parsed)):
            self.numerals = {t: n for t, n in self.numerals.items() if not n.has_word_unit}
        self.words = [text for text in parsed if text not in self.numerals]
        self.word_rows = self.cells.rows_holding(self.words)

    def _shares_word_unit(self, texts: list[str]) -> bool:
        """Whether the column is of quantities with one word as their unit, as in `36 months`."""
        worded = {text: numeral for text, numeral in self.numerals.items() if numeral.has_word_unit}
        if len({unit_key(numeral.unit) for numeral in worded.values()}) != 1:
            return False
        others = len(self.cells.rows_holding([text for text in texts if text not in worded]))
        if self.plain.any() or others > 0.05 * len(self.cells.rows_holding(list(worded))):
            return False
        return not _are_codes(worded)

    def holds_numbers(self) -> bool:
        """Words among many different numbers, or rare ones, are faults. 0, 1, 2, `3+` are codes."""
        if not self.words:
            return True
        distinct = len(np.unique(self.plain)) + len(self.numerals)
        is_rare = len(self.word_rows) < min(max(3, 0.02 * self.number_rows), self.number_rows)
        return distinct > FEW or is_rare

    @property
    def number_rows(self) -> int:
        return len(self.plain) + len(self.cells.rows_holding(list(self.numerals)))

    @property
    def proven_marks(self) -> set[Mark]:
        marks = {numeral.proven_mark for numeral in self.numerals.values() if numeral.proven_mark}
        return marks | {"."} if self.cells.proves_point else marks

    @property
    def units(self) -> list[str]:
        """Each different unit, in its commonest spelling."""
        spellings = Counter(numeral.unit for numeral in self.numerals.values() if numeral.unit)
        rarest_first = reversed(spellings.most_common())
        return sorted({unit_key(unit): unit for unit, _ in rarest_first}.values())


def _are_codes(numerals: dict[str, Numeral]) -> bool:
    """Whether numbers with a word beside them name things, as `Branch 12` and `021xx` do."""
    if any(re.search(r"(?<![\d.,' ])0\d|(?<!\d) 0\d", text) for text in numerals):
        return True
    if not any(numeral.unit_is_before for numeral in numerals.values()):
        return False
    if any(re.search(r"\d[.,' ]\d{3}|\d[.,]\d\d$", text) for text in numerals):
        return False  # only an amount has thousands or cents
    values = np.unique([numeral.value(".") for numeral in numerals.values()])
    is_numbering = np.ptp(values) < 2 * len(values)
    is_set_apart = all(re.search(r"[ .]\d", text) for text in numerals)
    are_round = bool((values % 50 == 0).all())
    return bool(is_numbering or not (are_round or (is_set_apart and len(values) > FEW)))


def read_numbers(
    block: Block, names: Sequence[str], config: Config, reader: NumberReader, notes: list[str]
) -> dict[str, NumberColumn]:
    """Those of the named columns that hold numbers."""
    blanks = blank_spellings(config.missing)
    sample = block.take(np.s_[:: max(1, len(block) // SAMPLE_ROWS)])
    candidates = []
    for name in names:
        if _is_mostly_words(sample, name, blanks):
            continue
        candidate = _Candidate(block, name, blanks)
        if candidate.holds_numbers():
            candidates.append(candidate)
        elif candidate.number_rows > len(candidate.word_rows):
            shown = listed([quoted(text) for text in sorted(candidate.words)], 3)
            count = len(candidate.word_rows)
            notes.append(f"{name} is read as categories: {count:,} rows hold {shown}.")

    marks_in_file: set[Mark] = set().union(*(candidate.proven_marks for candidate in candidates))
    columns = {}
    for candidate in candidates:
        marks = candidate.proven_marks or marks_in_file
        mark = config.decimal or (min(marks) if len(marks) == 1 else None)
        columns[candidate.name] = _read(candidate, block, mark, config, reader.for_block())
    return columns


def _is_mostly_words(sample: Block, name: str, blanks: frozenset[str]) -> bool:
    """A quick look, which spares us parsing every one of a million names."""
    candidate = _Candidate(sample, name, blanks)
    return len(candidate.words) > FEW and len(candidate.word_rows) > candidate.number_rows


def _read(
    candidate: _Candidate, block: Block, mark: Mark | None, config: Config, reader: NumberReader
) -> NumberColumn:
    """A column's values, by the rule that will read it from now on."""
    name, units = candidate.name, candidate.units
    unit = units[0] if len(units) == 1 else ""
    column = NumberInput(name=name, typical=0, has_blanks=True, decimal_mark=mark, unit=unit)
    values = candidate.cells.read(column, blank_spellings(config.missing), reader)
    values = np.where(np.isin(values, numbers_among(config.missing)), np.nan, values)
    reader.faults.clear()  # the questions below say more about them

    questions = []
    if candidate.words:
        questions.append(_words_question(candidate, block))
    too_large = np.flatnonzero(np.abs(values) > LARGEST)
    if len(too_large):
        shown = cells.examples(block, name, too_large)
        questions.append(Message(f"In {name}, {shown}, which is too large. Correct the file."))
    if len(units) > 1:
        questions.append(Message(f"{name} mixes {listed(units)}. Convert it to one unit."))
    if unit == "%":
        is_bare = ~candidate.cells.is_written
        fractions = np.flatnonzero(is_bare & (values > 0) & (values <= 1))
        if len(fractions) > np.sum(is_bare & (values > 1)) and np.nanmedian(values[~is_bare]) > 1:
            shown = cells.examples(block, name, fractions)
            questions.append(Message(f"{name} is in percent, but {shown}. Write them all one way."))
    return NumberColumn(name, values, mark, unit, reader, questions)


def _words_question(candidate: _Candidate, block: Block) -> Message:
    codes = [text for text in sorted(candidate.words) if "," not in text][:FEW]
    shown = cells.examples(block, candidate.name, candidate.word_rows)
    return Message(
        f"{candidate.name} holds numbers, but {shown}. Correct the file, or name the column in ",
        Message(Option("categorical"), " or ", Option("exclude"), "."),
        Message(" If it means unknown, add ", Option("missing", codes)) if codes else "",
    )


def check_numbers(
    used: Sequence[NumberColumn], reader: NumberReader, diagnostics: Diagnostics
) -> None:
    """Asks each used column's questions, and about the decimal mark that they share."""
    for column in used:
        diagnostics.questions += column.questions
        reader.merge(column.reader)
        numeral = parse(f"1 {column.unit}")
        if numeral and numeral.has_word_unit:
            diagnostics.note(f"{column.name} is read as a number, in {quoted(column.unit)}.")
    try:
        reader.finish()
    except InputError as error:
        diagnostics.ask(error.message)


def number_input(column: NumberColumn, is_training: Array) -> NumberInput:
    values = column.values[is_training]
    low, lower_quartile, median, upper_quartile, high = _quantiles(values, [0, 0.25, 0.5, 0.75, 1])
    typical = rounded(median, (upper_quartile - lower_quartile) or high - low)
    return NumberInput(
        name=column.name,
        typical=min(max(typical, low), high),
        has_blanks=bool(np.isnan(values).any()),
        decimal_mark=column.decimal_mark,
        unit=column.unit,
    )


def number_term(name: str, inputs: list[str], values: Array, unit: str = "") -> NumberTerm:
    """The term for these training values. Its range reaches their own width past each end."""
    lowest, highest = _quantiles(values, [0, 1])
    width = highest - lowest
    # A column that is never negative in training has little room below zero.
    low = max(lowest - width, -width / 20) if lowest >= 0 else lowest - width
    if unit == "%" and lowest > 1:  # anything smaller may well be a fraction
        low = max(low, 1.0)
    has_blanks = bool(np.isnan(values).any())
    return NumberTerm(
        name=name, inputs=inputs, low=low, high=highest + width, has_blanks=has_blanks
    )


def _quantiles(values: Array, shares: list[float]) -> list[float]:
    known = values[~np.isnan(values)]
    return np.quantile(known if len(known) else [0.0], shares, method="nearest").tolist()


def category_input(name: str, column: pl.Series, missing: Sequence[str]) -> CategoryInput:
    """The input for a column's training rows. Its commonest categories are listed first."""
    counts, blanks = cells.value_counts(column), {"", *map(canonical, missing)}
    known = {
        category: rows for category, rows in counts.items() if canonical(category) not in blanks
    }
    by_size = sorted(known, key=known.__getitem__, reverse=True) or ["(none)"]
    common = set(by_size[:MAX_LEVELS])
    return CategoryInput(
        name=name,
        typical=by_size[0],
        categories=sorted(known, key=lambda category: category not in common) or by_size,
        has_blanks=len(known) < len(counts),
    )


def category_term(column: CategoryInput) -> CategoryTerm:
    return CategoryTerm(
        name=column.name,
        inputs=[column.name],
        categories=column.categories,
        common_count=min(len(column.categories), MAX_LEVELS),
        has_blanks=column.has_blanks,
    )


def look_like_bands(categories: Sequence[str]) -> bool:
    """Whether these categories seem to be ranges of a quantity, as `1-3 years` is."""
    with_digits = [category for category in categories if re.search(r"\d", category)]
    is_mostly_digits = len(with_digits) >= max(3, len(categories) / 2)
    return is_mostly_digits and any(map(_BAND.search, with_digits))
