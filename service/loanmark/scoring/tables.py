"""Files and frames through a version. This is the only part of scoring that needs polars."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from loanmark.arrays import Array, blocks
from loanmark.errors import Fault, InputError, LoanmarkError, Option, os_errors_explained
from loanmark.readers import cells, frames
from loanmark.readers.source import Source, open_table
from loanmark.readers.table import Block, Table
from loanmark.schema.numerals import Mark
from loanmark.schema.text import canonical, is_id_name
from loanmark.scoring.evaluator import Evaluation, Evaluator, LabelledRows
from loanmark.scoring.policy import DECISIONS, points
from loanmark.scoring.reasons import Reasons, Texts
from loanmark.scoring.version import Scores, Version
from loanmark.threads import parallel, single_threaded_blas

CELLS_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class TableScorer:
    """A table, read as a version's inputs and scored by it, a block of rows at a time."""

    version: Version
    table: Table
    decimal: Mark | None = None

    def input_values(self) -> Iterator[Array]:
        names = self.table.find(self.version.manifest.inputs.names)
        return (self._read(block, names) for block in self._blocks())

    def labelled_rows(self) -> Iterator[LabelledRows]:
        manifest = self.version.manifest
        *names, target = self.table.find([*manifest.inputs.names, manifest.labels.target])
        for block in self._blocks():
            input_values = self._read(block, names)
            yield LabelledRows(input_values, cells.labelled(block, target, manifest.labels))

    def scored(self, model: str, threshold: float | None, reasons: int) -> Iterator[pl.DataFrame]:
        """One row out for each row in, in order, behind the table's ID columns."""
        manifest = self.version.manifest
        names = self.table.find(manifest.inputs.names)
        id_names = self.id_names()

        def score(block: Block) -> pl.DataFrame:
            scores = self.version.score(self._read(block, names), model, threshold, reasons)
            results = _result_columns(self.version, scores)
            ids = {
                f"input_{name}" if name in results else name: block.frame[name] for name in id_names
            }
            return pl.DataFrame(ids | results)

        width = len(names) + len(manifest.labels.classes)
        pieces = (
            Block(block.frame[rows], block.lines[rows], block.free_commas)
            for block in self._blocks()
            for rows in blocks(len(block.lines), width, CELLS_AT_ONCE)
        )
        return parallel(score, pieces)

    def id_names(self) -> list[str]:
        """The table's ID columns: those that training found, and any others named like one."""
        trained = set(map(canonical, self.version.manifest.inputs.ids))
        return [name for name in self.table.names if canonical(name) in trained or is_id_name(name)]

    def _blocks(self) -> Iterator[Block]:
        has_rows = False
        for block in self.table.whole_blocks():
            if len(block.lines):
                has_rows = True
                yield block
        if not has_rows:
            raise InputError(Fault("The table has a header and no rows."))

    def _read(self, block: Block, names: list[str]) -> Array:
        return cells.typed(block, names, self.version.manifest.inputs, self.decimal)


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
    for note in scorer.table.notes:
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
    return evaluator.evaluation(model), scorer.table.notes


def _result_columns(version: Version, scores: Scores) -> dict[str, pl.Series | Array]:
    classes = version.manifest.labels.classes
    columns: dict[str, pl.Series | Array] = {"prediction": _enum(Texts(classes, scores.predicted))}
    for label, probabilities in zip(classes, scores.probabilities.T):
        columns[f"probability_{label}"] = probabilities
    if scores.decisions is not None:
        columns["decision"] = _enum(Texts(DECISIONS, scores.decisions))
        columns["score"] = points(scores.probabilities)
    if scores.reasons is not None:
        columns |= _reason_columns(scores.reasons)
    columns["warnings"] = _warnings_column(version.terms.names, scores)
    return columns


def _enum(texts: Texts) -> pl.Series:
    return pl.Series(texts.choices, dtype=pl.Enum(texts.choices)).gather(texts.positions)


def _reason_columns(reasons: Reasons) -> dict[str, pl.Series]:
    """`reason_1`, `reason_1_value` and `reason_1_effect`, and the same for each later place."""
    categories = pl.Series([name or None for name in reasons.categories.choices], dtype=pl.String)
    columns = {}
    for place in range(reasons.effects.shape[1]):
        numbers = pl.Series(reasons.numbers[:, place], nan_to_null=True).cast(pl.String)
        category = categories.gather(reasons.categories.positions[:, place])
        parts = {
            "": _enum(Texts(reasons.features.choices, reasons.features.positions[:, place])),
            "_value": numbers.str.strip_suffix(".0").fill_null(category),
            "_effect": pl.Series(reasons.effects[:, place]),
        }
        unused = np.flatnonzero(reasons.counts <= place)
        for suffix, column in parts.items():
            columns[f"reason_{place + 1}{suffix}"] = column.scatter(unused, None)
    return columns


def _warnings_column(names: list[str], scores: Scores) -> pl.Series:
    """For each row, the names of its flagged terms."""
    column = pl.repeat(None, len(scores.flagged), dtype=pl.String, eager=True)
    rows = np.flatnonzero(scores.flagged)
    if not len(rows):
        return column
    flagged_terms = (flags.nonzero()[0] for flags in scores.flags.T[rows])
    return column.scatter(rows, ["; ".join(names[i] for i in terms) for terms in flagged_terms])
