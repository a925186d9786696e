"""Files and frames through a version. This is the only part of scoring that needs polars."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import polars as pl

from loanmark.arrays import Array, blocks
from loanmark.errors import MAX_SHOWN, Fault, InputError, LoanmarkError, Option, os_errors_explained
from loanmark.readers import cells, frames
from loanmark.readers.numbers import NumberReader
from loanmark.readers.source import Source, open_table
from loanmark.readers.table import Block, Table
from loanmark.schema.inputs import NumberInput
from loanmark.schema.numerals import Mark
from loanmark.schema.text import canonical, is_id_name
from loanmark.scoring.blanks import BlankCounts
from loanmark.scoring.evaluator import Evaluation, Evaluator
from loanmark.scoring.policy import DECISIONS, points
from loanmark.scoring.reasons import Reasons
from loanmark.scoring.version import LabelledRows, Scores, Version
from loanmark.threads import parallel, single_threaded_blas

CELLS_AT_ONCE = 1 << 21

Result = TypeVar("Result")


class TableScorer:
    """A table, read as a version's inputs and scored by it, a block of rows at a time.

    Only once all blocks have been taken is the table known to be sound, and are `notes` complete.
    """

    def __init__(self, version: Version, table: Table, decimal: Mark | None = None) -> None:
        self.version = version
        self.table = table
        self._inputs = version.manifest.inputs
        self._numbers = NumberReader(decimal, comma_may_be_decimal=table.comma_may_be_decimal)
        self._empty_rows = _RowNote("Empty rows, which hold no applicant")
        self._total_rows = _RowNote("Rows that look like subtotals, and were scored all the same")
        self._blanks = BlankCounts(version.manifest)

    @property
    def notes(self) -> list[str]:
        """What was passed over, or looks wrong."""
        row_notes = [*self._empty_rows.notes(), *self._total_rows.notes()]
        return [*self.table.notes, *row_notes, *self._blanks.notes()]

    def applicants(self) -> Iterator[tuple[Array, Array]]:
        """The input values of each block, and the line that each applicant is on."""
        return self._map(lambda applicants, values, _: (values, applicants.lines))

    def labelled_rows(self) -> Iterator[LabelledRows]:
        """The rows with their classes, and with their weights if the table has that column."""
        labels, weight = self.version.manifest.labels, self._inputs.weight
        *_, target = self.table.find([*self._inputs.names, labels.target])
        has_weights = weight and canonical(weight.name) in map(canonical, self.table.names)
        weight_names = self.table.find([weight.name]) if weight and has_weights else []

        def label(applicants: Block, values: Array, _: Block) -> LabelledRows:
            weights = None
            if weight and weight_names:
                weights = cells.weights(
                    applicants, weight_names[0], weight, self._numbers.for_block()
                )
            return LabelledRows(values, cells.classes(applicants, target, labels), weights)

        return self._map(label, also_needed=[target, *weight_names])

    def scored(self, model: str, threshold: float | None, reasons: int) -> Iterator[pl.DataFrame]:
        """One row out for each row in, in order, behind the table's ID columns."""
        id_names = self._id_names()

        def score(applicants: Block, values: Array, block: Block) -> pl.DataFrame:
            if not len(applicants):  # any applicant will do, to give the columns their types
                values = self._inputs.encode_rows([self._inputs.example])
            results = _result_columns(
                self.version, self.version.score(values, model, threshold, reasons)
            )
            ids = {
                f"input_{name}" if name in results else name: applicants.column(name)
                for name in id_names
            }
            if block.is_empty is None:
                return pl.DataFrame(ids | results)
            positions = pl.Series(np.cumsum(~block.is_empty) - 1)
            positions = positions.set(pl.Series(block.is_empty), None)
            columns = {name: pl.Series(column) for name, column in (ids | results).items()}
            return pl.DataFrame(
                {name: column.gather(positions) for name, column in columns.items()}
            )

        return self._map(score, also_needed=id_names)

    def _id_names(self) -> list[str]:
        """The table's ID columns: those that training found, and any others named like one."""
        trained = set(map(canonical, self._inputs.ids))
        return [name for name in self.table.names if canonical(name) in trained or is_id_name(name)]

    def _map(
        self, work: Callable[[Block, Array, Block], Result], also_needed: Sequence[str] = ()
    ) -> Iterator[Result]:
        """`work` on each block's applicants, their input values and the whole block, on threads."""
        names = self.table.find(self._inputs.names)
        number_names = {
            name
            for name, column in zip(names, self._inputs.columns)
            if isinstance(column, NumberInput)
        }

        def read(block: Block) -> tuple[Block, NumberReader, Array, Array, Result]:
            applicants, numbers = block.without_empty_rows(), self._numbers.for_block()
            values = cells.input_values(applicants, names, self._inputs, numbers)
            term_values = self.version.terms.evaluate(values)
            # A subtotal has a word such as "Total", and values unlike any in training.
            is_flagged = np.logical_or.reduce(self.version.terms.flags(term_values))
            totals = applicants.lines[cells.total_rows(applicants, number_names, is_flagged)]
            return block, numbers, totals, np.isnan(term_values), work(applicants, values, block)

        rows = 0
        results = parallel(read, self._blocks([*names, *also_needed]))
        for block, numbers, totals, is_blank, result in results:
            self._numbers.merge(numbers)
            self._numbers.check()
            self._total_rows.add(block, totals)
            self._blanks.add(is_blank)
            if block.is_empty is not None:
                self._empty_rows.add(block, block.lines[block.is_empty])
            rows += len(block)
            yield result
        if rows == self._empty_rows.count:
            raise InputError(Fault("The table has a header and no rows."))
        self._numbers.finish()

    def _blocks(self, needed: Sequence[str]) -> Iterator[Block]:
        """Blocks that are small enough for their results to fit in memory with ease."""
        width = len(needed) + len(self.version.manifest.labels.classes)
        for block in self.table.sound_blocks(needed):
            for rows in blocks(len(block), width, CELLS_AT_ONCE):
                yield block.take(rows)


class _RowNote:
    """A count of some kind of row, and where the first of them are."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.count = 0
        self._first_places = ""

    def add(self, block: Block, lines: Array) -> None:
        if len(lines) and not self.count:
            self._first_places = block.describe_rows(block.lines.searchsorted(lines[:MAX_SHOWN]))
        self.count += len(lines)

    def notes(self) -> list[str]:
        return [f"{self.kind}: {self.count:,}. See {self._first_places}."] if self.count else []


@contextmanager
def open_scorer(
    version: Version, source: Source, encoding: str, decimal: Mark | None
) -> Iterator[TableScorer]:
    """A scorer for the table in a file or a frame."""
    names = version.manifest.inputs.names
    with (
        os_errors_explained(),
        single_threaded_blas(),
        open_table(source, names, encoding) as table,
    ):
        yield TableScorer(version, table, decimal)


def predict(
    version: Version,
    source: Source,
    model: str | None,
    reasons: int | None,
    threshold: float | None,
    encoding: str,
    decimal: Mark | None,
) -> Any:
    """The whole of `source`, scored in memory. The reader's notes become Python warnings."""
    model = version.choose(model, threshold)
    reasons = version.default_reasons if reasons is None else reasons
    if reasons < 0:
        raise LoanmarkError(Option("reasons"), " must be 0 or more.")
    with open_scorer(version, source, encoding, decimal) as scorer:
        scored = pl.concat(scorer.scored(model, threshold, reasons))
    for note in scorer.notes:
        warnings.warn(note, stacklevel=3)
    return frames.in_kind_of(source, scored)


def evaluate(
    version: Version,
    source: Source,
    model: str | None,
    threshold: float | None,
    encoding: str,
    decimal: Mark | None,
) -> tuple[Evaluation, list[str]]:
    """One model's evaluation on `source`, and the reader's notes."""
    model = version.choose(model, threshold)
    with open_scorer(version, source, encoding, decimal) as scorer:
        evaluator = Evaluator(version, [model], threshold).add(scorer.labelled_rows())
    return evaluator.evaluation(model), scorer.notes


def _result_columns(version: Version, scores: Scores) -> dict[str, pl.Series | Array]:
    classes = version.manifest.labels.classes
    columns: dict[str, pl.Series | Array] = {"prediction": _enum(classes, scores.predicted)}
    for label, probabilities in zip(classes, scores.probabilities.T):
        columns[f"probability_{label}"] = probabilities
    if scores.decisions is not None:
        columns["decision"] = _enum(DECISIONS, scores.decisions)
        columns["score"] = points(scores.probabilities)
    losses = version.expected_losses(scores)
    if losses is not None:
        columns["expected_loss"] = pl.Series(losses, nan_to_null=True)
    if version.rulebook and scores.caught is not None:
        rules = [check.said for check in version.rulebook.checks]
        columns["rules"] = _joined([rule["text"] for rule in rules], scores.caught)
        columns["rule_codes"] = _joined([rule["code"] for rule in rules], scores.caught)
    if scores.reasons is not None:
        columns |= _reason_columns(scores.reasons)
    columns["warnings"] = _joined(version.terms.names, scores.flags)
    return columns


def _enum(choices: Sequence[str | None], positions: Array) -> pl.Series:
    """The choice at each position. Choices may repeat."""
    return _choices(tuple(choices))[positions]


@lru_cache(maxsize=64)
def _choices(choices: tuple[str | None, ...]) -> pl.Series:
    distinct = [choice for choice in dict.fromkeys(choices) if choice is not None]
    return pl.Series(choices, dtype=pl.Enum(distinct))


def _reason_columns(reasons: Reasons) -> dict[str, pl.Series]:
    """`reason_1`, with its `_value`, `_effect`, `_text` and `_code`; then each later place's."""
    # A place that holds no reason takes one more wording, which is all nulls.
    features, categories, texts, codes = zip(*reasons.wordings, (None, None, None, None))
    columns: dict[str, pl.Series] = {}
    for place in range(reasons.cases.shape[1]):
        is_used = reasons.counts > place
        cases = np.where(is_used, reasons.cases[:, place], len(reasons.wordings))
        numbers = np.where(is_used, reasons.numbers[:, place], np.nan)
        effects = np.where(is_used, reasons.effects[:, place], np.nan)
        number_texts = pl.Series(numbers, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
        category = pl.Series(categories, dtype=pl.String)[cases]
        parts = {
            "": _enum(features, cases),
            "_value": number_texts.fill_null(category),
            "_effect": pl.Series(effects, nan_to_null=True),
            "_text": _enum(texts, cases),
            "_code": _enum(codes, cases),
        }
        columns |= {f"reason_{place + 1}{suffix}": column for suffix, column in parts.items()}
    return columns


def _joined(texts: Sequence[str | None], applies: Array) -> pl.Series:
    """For each row, the texts that apply to it, or null. `applies` is (texts, rows)."""
    column = pl.Series(dtype=pl.String).clear(applies.shape[1])
    used = [index for index in np.flatnonzero(applies.any(axis=1)).tolist() if texts[index]]
    if not used:
        return column
    rows = np.flatnonzero(applies[used].any(axis=0))
    parts = [pl.when(pl.Series(applies[index, rows])).then(pl.lit(texts[index])) for index in used]
    joined = pl.select(pl.concat_str(parts, separator="; ", ignore_nulls=True)).to_series()
    return column.scatter(rows, joined)
