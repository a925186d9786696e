"""Whether a column holds numbers or categories, and what training then settles about it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import InputError, Message, Option, listed, quoted
from loanmark.readers import cells
from loanmark.readers.cells import NumberCells
from loanmark.readers.numbers import NumberReader, blank_spellings, is_among
from loanmark.readers.table import Block
from loanmark.schema.config import Config
from loanmark.schema.inputs import WORD_CODE, NumberInput
from loanmark.schema.numerals import (
    LARGEST,
    Mark,
    Numeral,
    is_money,
    is_multiple,
    numbers_among,
    parse,
    unit_key,
)
from loanmark.schema.roles import Role
from loanmark.schema.text import canonical
from loanmark.training.diagnostics import Diagnostics

# Up to this many different values may be a set of codes.
FEW = 20
SAMPLE_ROWS = 2000
# The currencies that are one letter, such as the rand and the naira. Labels begin so too.
CURRENCY_LETTERS = frozenset("RNKPQL")


@dataclass(frozen=True)
class NumberColumn:
    """A column that was read as numbers. Its `questions` are asked only if it is to be used.

    `column` says how it was read, and `reader` holds what its cells show about the decimal mark.
    `code_rows` counts the cells that hold each missing code.
    """

    column: NumberInput
    values: Array
    code_rows: dict[str, int]
    reader: NumberReader
    questions: list[Message]

    @cached_property
    def known_values(self) -> Array:
        """The values, with a blank for each missing code."""
        return self.column.without_codes(self.values)


class _Candidate:
    """A column's cells, and which of its written texts are numbers."""

    def __init__(self, block: Block, name: str, config: Config) -> None:
        self.name = name
        blanks = blank_spellings([*config.missing, *config.column(name).missing])
        self.cells = NumberCells(block, name)
        self.plain = self.cells.plain[np.isfinite(self.cells.plain)]
        parsed = {text: parse(text) for text in self.cells.written if not is_among(text, blanks)}
        self.numerals = {text: numeral for text, numeral in parsed.items() if numeral}
        is_declared = config.column(name).type == "number"
        if not (self._shares_word_unit(list(parsed), is_declared) or self._mixes_amounts()):
            self.numerals = {t: n for t, n in self.numerals.items() if not n.has_word_unit}
        self.words = [text for text in parsed if text not in self.numerals]
        self.word_rows = self.cells.rows_holding(self.words)

    def _shares_word_unit(self, texts: list[str], is_declared: bool) -> bool:
        """Whether the column is of quantities with one word as their unit, as in `36 months`."""
        worded = {text: numeral for text, numeral in self.numerals.items() if numeral.has_word_unit}
        if len({unit_key(numeral.unit) for numeral in worded.values()}) != 1:
            return False
        others = len(self.cells.rows_holding([text for text in texts if text not in worded]))
        if self.plain.any() or others > 0.05 * len(self.cells.rows_holding(list(worded))):
            return False
        return is_declared or not _are_codes(worded)

    def _mixes_amounts(self) -> bool:
        """Whether the column is of amounts in several units, as `688k` and `1.2M` are."""
        worded = [text for text, numeral in self.numerals.items() if numeral.has_word_unit]
        if len(worded) <= FEW or len(self.units) < 2:
            return False
        return all(
            is_money(numeral.unit) or (is_multiple(numeral.unit) and not numeral.unit_is_before)
            for numeral in map(self.numerals.__getitem__, worded)
        )

    def holds_numbers(self) -> bool:
        """Words among many different numbers, or rare ones, are faults. 0, 1, 2, `3+` are codes."""
        if not self.words:
            return True
        is_rare = len(self.word_rows) < min(max(3, 0.02 * self.number_rows), self.number_rows)
        return self.distinct_numbers > FEW or is_rare

    @property
    def distinct_numbers(self) -> int:
        return len(np.unique(self.plain)) + len(self.numerals)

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
    unit = next(iter(numerals.values())).unit
    if is_money(unit):
        return bool(len(values) <= FEW and np.median(values) < 100)
    if np.ptp(values) < 2 * len(values):
        return True  # they are numbered one after another
    # Amounts differ in length, and references do not.
    is_spread = np.median(values) >= 1000 and len(str(int(values[0]))) < len(str(int(values[-1])))
    return not ((values % 50 == 0).all() or (unit in CURRENCY_LETTERS and is_spread))


def read_numbers(block: Block, config: Config, reader: NumberReader) -> dict[str, NumberColumn]:
    """The columns that hold numbers, or that the config says do."""
    needed = set(config.with_role(Role.WEIGHT))
    needed.update(source for column in config.columns.values() for source in column.ratio or ())
    sample = block.take(np.s_[:: max(1, len(block) // SAMPLE_ROWS)])
    candidates = []
    for name in block.frame.columns:
        declared = config.column(name).type
        if name in config.with_role(Role.WEIGHT) or declared == "number":
            candidates.append(_Candidate(block, name, config))
        elif declared == "category" or name == config.target:
            continue
        elif name in needed or not _is_mostly_words(sample, name, config):
            candidate = _Candidate(block, name, config)
            if name in needed or candidate.holds_numbers():
                candidates.append(candidate)

    wanted = [c for c in candidates if config.column(c.name).role is not Role.IGNORED]
    marks_in_file: set[Mark] = set().union(*(candidate.proven_marks for candidate in wanted))
    columns = {}
    for candidate in candidates:
        marks = candidate.proven_marks or marks_in_file
        mark = config.decimal or (min(marks) if len(marks) == 1 else None)
        columns[candidate.name] = _read(candidate, block, mark, config, reader.for_block())
    return columns


def _is_mostly_words(sample: Block, name: str, config: Config) -> bool:
    """A quick look, which spares us parsing every one of a million names."""
    candidate = _Candidate(sample, name, config)
    return len(candidate.words) > FEW and len(candidate.word_rows) > candidate.number_rows


def _read(
    candidate: _Candidate, block: Block, mark: Mark | None, config: Config, reader: NumberReader
) -> NumberColumn:
    """A column's values, by the rule that will read it from now on."""
    name, units = candidate.name, candidate.units
    unit = units[0] if len(units) == 1 else ""
    declared = config.column(name).missing
    codes = _code_values([*declared, *config.missing])
    column = NumberInput(
        name=name, typical=0, has_blanks=True, codes=codes, decimal_mark=mark, unit=unit
    )
    values = candidate.cells.read(column, reader)
    reader.faults.clear()  # the questions below say more about them
    if len(units) > 1:
        # Left blank, the column would be passed over as empty, and its question never asked.
        sizes = {text: numeral.value(".") for text, numeral in candidate.numerals.items()}
        written = candidate.cells.cells.replace_strict(sizes, default=None).to_numpy()
        values = np.where(np.isnan(values), written, values)

    # A code for any column is a plain blank, unless this one holds several that must stay apart.
    code_rows = {code: int((values == value).sum()) for code, value in codes.items()}
    matched = [code for code in codes if code not in declared and code_rows[code]]
    kept = [*declared, *matched] if len(matched) > 1 else declared
    blank_codes = {code: value for code, value in codes.items() if code not in kept}
    values = np.where(np.isin(values, list(blank_codes.values())), np.nan, values)
    column = NumberInput(
        **column.model_dump(exclude={"codes", "blank_codes"}),
        codes={code: value for code, value in codes.items() if code in kept},
        blank_codes=list(blank_codes),
    )
    questions = _questions(candidate, block, column.without_codes(values))
    will_be_asked = mark is None and reader.has_doubts
    if not config.decimal and mark != "," and not will_be_asked:
        questions += _thousands_questions(candidate, block, column.without_codes(values))
    return NumberColumn(column, values, code_rows, reader, questions)


def _code_values(codes: Sequence[str]) -> dict[str, float]:
    """The input value of each different missing code: its own, if it is a number."""
    code_of: dict[float, str] = {}
    for position, code in enumerate(
        {canonical(code): code for code in reversed(codes)}.values(), 1
    ):
        (value,) = numbers_among([code]) or [WORD_CODE * position]
        code_of[value] = code
    return {code: value for value, code in reversed(code_of.items())}


def _questions(candidate: _Candidate, block: Block, values: Array) -> list[Message]:
    name, units = candidate.name, candidate.units
    questions = []
    if candidate.words:
        questions.append(_words_question(candidate, block))
    too_large = np.flatnonzero(np.abs(values) > LARGEST)
    if len(too_large):
        shown = cells.examples(block, name, too_large)
        questions.append(Message(f"In {name}, {shown}, which is too large. Correct the file."))
    if len(units) > 1:
        questions.append(Message(f"{name} mixes {listed(units)}. Convert it to one unit."))
    if units == ["%"]:
        is_bare = ~candidate.cells.is_written
        fractions = np.flatnonzero(is_bare & (values > 0) & (values <= 1))
        if len(fractions) > np.sum(is_bare & (values > 1)) and np.nanmedian(values[~is_bare]) > 1:
            shown = cells.examples(block, name, fractions)
            questions.append(Message(f"{name} is in percent, but {shown}. Write them all one way."))
    return questions


def _thousands_questions(candidate: _Candidate, block: Block, values: Array) -> list[Message]:
    """Asks about points that may all group thousands, as in `Rp 68.855`, or `5.342` beside 950."""
    if candidate.proven_marks:
        return []
    pointed = [t for t, n in candidate.numerals.items() if n.is_ambiguous and "," not in t]
    rows = np.union1d(candidate.cells.ambiguous_rows, candidate.cells.rows_holding(pointed))
    if not len(rows):
        return []
    whole = np.abs(np.delete(values, rows))
    has_hundreds = ((whole >= 100) & (whole < 999)).any()  # 999 often stands for unknown
    if not (has_hundreds or any(map(is_money, candidate.units))):
        return []
    return [
        Message(
            f"In {candidate.name}, {cells.examples(block, candidate.name, rows)}. The point could "
            "be a decimal mark or a thousands separator. Write them without separators, or give ",
            Message("the decimal mark: ", Option("decimal", "."), " or ", Option("decimal", ",")),
        )
    ]


def _words_question(candidate: _Candidate, block: Block) -> Message:
    shown = cells.examples(block, candidate.name, candidate.word_rows)
    if not candidate.number_rows:
        return Message(
            f"{candidate.name} must hold numbers, but holds only words: {shown}. "
            "Correct the file or the config."
        )
    are_few = len(candidate.words) <= min(FEW, candidate.distinct_numbers)
    codes = [text for text in sorted(candidate.words) if "," not in text] if are_few else []
    return Message(
        f"{candidate.name} holds numbers, but {shown}. Correct the file, or name the column in ",
        Message(Option("categorical"), " or ", Option("exclude"), "."),
        Message(" If it means unknown, add ", Option("missing", codes)) if codes else "",
    )


def check_numbers(
    used: Sequence[NumberColumn], reader: NumberReader, diagnostics: Diagnostics
) -> None:
    """Asks each used column's questions, and about the decimal mark that they share."""
    for read in used:
        for question in read.questions:
            diagnostics.ask(question)
        reader.merge(read.reader)
        name, unit = read.column.name, read.column.unit
        if Numeral({}, unit).has_word_unit:
            diagnostics.note(f"{name} is read as a number, in {quoted(unit)}.")
    try:
        reader.finish()
    except InputError as error:
        diagnostics.ask(error.message)
