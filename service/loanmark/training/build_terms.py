"""The inputs and the terms of a new version, from the columns that are to be scored."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Option, listed, quoted
from loanmark.features.terms import FORMULAS, CategoryTerm, NumberTerm, Term, Terms
from loanmark.readers import cells
from loanmark.readers.numbers import NumberReader
from loanmark.readers.table import Block
from loanmark.schema.bins import rounded
from loanmark.schema.config import ColumnConfig, Config
from loanmark.schema.inputs import CategoryInput, DateInput, Input, Inputs, NumberInput
from loanmark.schema.roles import Role
from loanmark.schema.text import canonical
from loanmark.training import guards
from loanmark.training.column_types import NumberColumn, check_numbers
from loanmark.training.date_columns import read_dates
from loanmark.training.diagnostics import Diagnostics
from loanmark.training.selection import Selection
from loanmark.training.term_rules import TermRules

MAX_LEVELS = 100
_BAND = re.compile(r"[<>]=? ?\d|\d ?(\+|(-|\N{EN DASH}|to) ?\d)|\d ?[^\W\d]+ ?\d")


@dataclass(frozen=True)
class Features:
    """What callers send and what is scored. `input_values` has every row, held out or not."""

    inputs: Inputs
    terms: Terms
    input_values: Array


class FeatureBuilder:
    """Settles each input and each term. All that it learns comes from the training rows."""

    def __init__(
        self,
        block: Block,
        numbers: dict[str, NumberColumn],
        is_training: Array,
        config: Config,
        diagnostics: Diagnostics,
    ) -> None:
        self._block = block
        self._numbers = numbers
        self._is_training = is_training
        self._config = config
        self._diagnostics = diagnostics
        self._inputs: dict[str, Input] = {}
        self._values: dict[str, Array] = {}
        self._terms: list[Term] = []
        self._matched_codes: set[str] = set()

    def build(self, selection: Selection, reader: NumberReader, *, under_curves: bool) -> Features:
        for name in selection.scored:
            if name in self._numbers and name not in selection.coded:
                self._add_number(name)
            else:
                self._add_category(name, is_coded=name in selection.coded)
        for name, column in self._config.columns.items():
            if column.formula and column.role is not Role.IGNORED:
                self._add_derived(name, column)

        weight = next(iter(self._config.with_role(Role.WEIGHT)), None)
        number_names = [n for n, column in self._inputs.items() if isinstance(column, NumberInput)]
        # A column that is declared a number is checked even if a guard has left it out.
        declared = [
            name
            for name, column in self._config.columns.items()
            if column.type == "number" and column.role is None and name in self._numbers
        ]
        used_names = dict.fromkeys([*number_names, *declared, *filter(None, [weight])])
        used = [self._numbers[name] for name in used_names]
        check_numbers(used, reader, self._diagnostics)
        self._check_missing_codes_match()

        left_out = selection.left_out
        inputs = Inputs(
            columns=list(self._inputs.values()),
            ignored=[
                self._config.target,
                *(c.name for c in left_out if c.name not in self._inputs),
            ],
            ids=[column.name for column in left_out if column.role in (Role.ID, Role.BORROWER)],
            weight=self._numbers[weight].column if weight else None,
        )
        input_values = np.array(list(self._values.values())).reshape(-1, len(self._block))
        terms = self._with_rules(Terms(self._terms, inputs), input_values, under_curves)
        return Features(inputs, Terms(terms, inputs), input_values)

    def _with_rules(self, terms: Terms, input_values: Array, under_curves: bool) -> list[Term]:
        values = terms.evaluate(input_values[:, self._is_training])
        age = _find_age(terms, values, self._config)
        rules = TermRules(self._config, under_curves, age, self._diagnostics)
        units = {name: read.column.unit for name, read in self._numbers.items()}
        return [
            rules.apply(term, term_values, units.get(term.name, ""))
            for term, term_values in zip(terms, values)
        ]

    def _add_number(self, name: str) -> None:
        column = self._number_input(name)
        values = self._values[name][self._is_training]
        term = number_term(name, values, self._config.column(name))
        self._terms.append(term.model_copy(update={"codes": column.codes}))

    def _number_input(self, name: str) -> NumberInput:
        """The column as an input. A code that no training row has becomes a plain blank."""
        read = self._numbers[name]
        self._note_codes(name, read.code_rows)
        training_values = read.values[self._is_training]
        codes = {t: value for t, value in read.column.codes.items() if value in training_values}
        unseen = {text: value for text, value in read.column.codes.items() if text not in codes}
        values = np.where(np.isin(read.values, list(unseen.values())), np.nan, read.values)

        column = NumberInput(
            name=name,
            label=self._config.column(name).label,
            typical=typical_number(read.known_values[self._is_training]),
            has_blanks=bool(np.isnan(training_values).any()),
            blank_codes=[*read.column.blank_codes, *unseen],
            codes=codes,
            decimal_mark=read.column.decimal_mark,
            unit=read.column.unit,
        )
        self._inputs[name], self._values[name] = column, values
        return column

    def _add_category(self, name: str, *, is_coded: bool) -> None:
        settings, all_cells = self._config.column(name), self._block.column(name)
        all_counts = {canonical(text): n for text, n in cells.value_counts(all_cells).items()}
        missing = [*self._config.missing, *settings.missing]
        self._note_codes(name, {code: all_counts.get(canonical(code), 0) for code in missing})

        counts = cells.value_counts(all_cells.filter(self._is_training))
        present = {canonical(text) for text in counts}
        kept = {canonical(code) for code in settings.missing}
        matched = {canonical(code) for code in self._config.missing} & present
        kept |= matched if len(matched) > 1 else set()
        blank_codes = [code for code in missing if canonical(code) not in kept & present]
        blanks = {"", *map(canonical, blank_codes)}
        known = {text: rows for text, rows in counts.items() if canonical(text) not in blanks}
        by_size = sorted(known, key=known.__getitem__, reverse=True) or ["(none)"]
        common = set(by_size[:MAX_LEVELS])
        column = CategoryInput(
            name=name,
            label=settings.label,
            typical=by_size[0],
            has_blanks=len(known) < len(counts),
            blank_codes=blank_codes,
            categories=sorted(known, key=lambda text: text not in common) or by_size,
            unknown_categories=[text for text in known if canonical(text) in kept],
        )
        self._inputs[name], self._values[name] = column, cells.coded(all_cells, column.codes)
        self._terms.append(
            CategoryTerm(
                name=name,
                inputs=[name],
                has_blanks=column.has_blanks,
                categories=column.categories,
                common_count=len(common),
            )
        )
        if is_coded:
            self._diagnostics.note(f"{name} holds codes, and is read as categories.")
        elif settings.type is None:
            self._note_lost_order(column, counts)

    def _note_lost_order(self, column: CategoryInput, counts: dict[str, int]) -> None:
        """Says so where categories look like quantities."""
        with_digits = [text for text in column.categories if re.search(r"\d", text)]
        words = [text for text in column.categories if not re.fullmatch(r"-?[\d.]+", text)]
        word_rows = sum(counts.get(text, 0) for text in words)
        if words and word_rows < sum(counts.get(text, 0) for text in column.categories) / 2:
            shown = listed([quoted(text) for text in words], 3)
            note = f"is read as categories: {word_rows:,} training rows hold {shown}"
        elif len(with_digits) >= max(3, len(counts) / 2) and any(map(_BAND.search, with_digits)):
            note = "looks like ordered bands, but is read as unordered categories"
        else:
            return
        self._diagnostics.note(f"{column.name} {note}.")

    def _add_derived(self, name: str, settings: ColumnConfig) -> None:
        if settings.formula is None or not all(
            self._add_source(s, settings) for s in settings.sources
        ):
            return
        sources = [self._inputs[s].without_codes(self._values[s]) for s in settings.sources]
        values = FORMULAS[settings.formula](*sources)[self._is_training]
        self._terms.append(number_term(name, values, settings))

    def _add_source(self, name: str, derived: ColumnConfig) -> bool:
        """Makes a source of a derived column an input. False if a question was asked."""
        wanted = NumberInput if derived.ratio else DateInput
        if name in self._inputs:
            if not isinstance(self._inputs[name], wanted):
                kind = "numbers" if derived.ratio else "dates"
                self._diagnostics.ask(
                    f"{name} is not scored as {kind}, so {derived.formula} cannot use it."
                )
            return isinstance(self._inputs[name], wanted)
        if derived.ratio:
            if name not in self._numbers:
                self._diagnostics.ask(f"{name} is declared a category, but a ratio needs numbers.")
                return False
            self._number_input(name)
            return True
        read = read_dates(self._block, name, self._is_training, self._config, self._diagnostics)
        if read:
            self._inputs[name], self._values[name] = read
        return read is not None

    def _note_codes(self, name: str, rows_by_code: dict[str, int]) -> None:
        """Says how many cells of a column each missing code matched."""
        matched = {code: rows for code, rows in rows_by_code.items() if rows}
        self._matched_codes |= set(matched)
        if matched:
            shown = [f"{code} in {rows:,} cells" for code, rows in matched.items()]
            self._diagnostics.note(f"Missing codes in {name}: {listed(shown)}.")
        unmatched = [code for code in self._config.column(name).missing if code not in matched]
        if unmatched:
            self._diagnostics.note(f"No cell of {name} holds the missing code {listed(unmatched)}.")

    def _check_missing_codes_match(self) -> None:
        if self._config.missing and not self._matched_codes.intersection(self._config.missing):
            codes = listed([quoted(code) for code in self._config.missing])
            self._diagnostics.ask(f"No scored column holds {codes}. Check ", Option("missing"), ".")


def _find_age(terms: Terms, values: Array, config: Config) -> str | None:
    """The term that is the applicant's age, by its name or its label.

    Years since a date need only have the values of ages.
    """
    for term, term_values in zip(terms, values):
        if isinstance(term, NumberTerm):
            known = term.without_codes(term_values)
            names = [term.name, config.column(term.name).label or term.name]
            names += ["age"] if term.formula == "years_between" else []
            if guards.find_age([guards.Column(name, pl.Series(known), known) for name in names]):
                return term.name
    return None


def number_term(name: str, values: Array, settings: ColumnConfig) -> NumberTerm:
    """The term for these training values, as yet without limits or other rules."""
    return NumberTerm(
        name=name,
        inputs=settings.sources or [name],
        formula=settings.formula,
        has_blanks=bool(np.isnan(values).any()),
        low=-np.inf,
        high=np.inf,
    )


def typical_number(values: Array) -> float:
    """The median of the known values, rounded to suit their spread."""
    known = values[~np.isnan(values)]
    low, lower_quartile, median, upper_quartile, high = np.quantile(
        known if len(known) else [0.0], [0, 0.25, 0.5, 0.75, 1], method="nearest"
    ).tolist()
    typical = rounded(median, (upper_quartile - lower_quartile) or high - low)
    return min(max(typical, low), high)
