"""Tables through a version. The only part of scoring that needs polars."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from loanmark.arrays import Array, blocks, parallel
from loanmark.errors import Fault, InputError
from loanmark.scoring.assessment import Labelled
from loanmark.scoring.policy import DECISIONS, points
from loanmark.scoring.version import Reasons, Scores, Version
from loanmark.tables import cells
from loanmark.tables.columns import Category
from loanmark.tables.numerals import Mark
from loanmark.tables.table import Block, Table
from loanmark.tables.text import fold, is_id_name


@dataclass(frozen=True)
class Reading:
    """A table, read by what a version settled about its columns."""

    version: Version
    table: Table
    decimal: Mark | None = None

    def _blocks(self) -> Iterator[Block]:
        rows = 0
        for block in self.table.whole_blocks():
            rows += len(block.lines)
            if len(block.lines):
                yield block
        if not rows:
            raise InputError(Fault("The table has a header and no rows."))

    def _typed(self, block: Block, names: list[str]) -> Array:
        return cells.typed(block, names, self.version.manifest.columns, self.decimal)

    def values(self) -> Iterator[Array]:
        names = self.table.find(self.version.manifest.columns.names)
        return (self._typed(block, names) for block in self._blocks())

    def labelled(self) -> Iterator[Labelled]:
        manifest = self.version.manifest
        *names, target = self.table.find([*manifest.columns.names, manifest.labels.target])
        for block in self._blocks():
            yield self._typed(block, names), cells.labelled(block, target, manifest.labels)

    def scored(self, model: str, threshold: float | None, reasons: int) -> Iterator[pl.DataFrame]:
        """One row out for each row in, in order, behind the input's ID columns."""
        columns = self.version.manifest.columns
        names, trained_ids = self.table.find(columns.names), set(map(fold, columns.ids))
        ids = [name for name in self.table.names if fold(name) in trained_ids or is_id_name(name)]
        width = len(names) + len(self.version.tie_order)

        def score(block: Block) -> pl.DataFrame:
            scores = self.version.score(self._typed(block, names), model, threshold, reasons)
            frame = _frame(self.version, scores)
            kept = {f"input_{name}" if name in frame else name: block.frame[name] for name in ids}
            return pl.DataFrame(kept | frame)

        parts = (
            Block(block.frame[rows], block.lines[rows], block.free_commas)
            for block in self._blocks()
            for rows in blocks(len(block.lines), width, 1 << 21)
        )
        return parallel(score, parts)


def _named(names: list[str] | tuple[str, ...], places: Array) -> pl.Series:
    return pl.Series(names, dtype=pl.Enum(names)).gather(places)


def _frame(version: Version, scores: Scores) -> dict[str, pl.Series | Array]:
    classes, names = version.manifest.labels.classes, version.manifest.columns.names
    frame: dict[str, pl.Series | Array] = {"prediction": _named(classes, scores.predicted)}
    frame |= {f"probability_{label}": own for label, own in zip(classes, scores.probabilities.T)}
    if scores.decisions is not None:
        frame["decision"] = _named(DECISIONS, scores.decisions)
        frame["score"] = points(scores.probabilities)
    if scores.reasons is not None:
        frame |= _reasons(version, scores.values, scores.reasons)
    flagged = np.flatnonzero(scores.flagged)
    named = ["; ".join(names[at] for at in own.nonzero()[0]) for own in scores.flags.T[flagged]]
    blank = pl.repeat(None, len(scores.flagged), dtype=pl.String, eager=True)
    frame["warnings"] = blank.scatter(flagged, named) if named else blank
    return frame


def _reasons(version: Version, values: Array, reasons: Reasons) -> dict[str, pl.Series]:
    features = version.manifest.columns.features
    lists = [feature.categories if isinstance(feature, Category) else [] for feature in features]
    categories = pl.Series([None, *(name for own in lists for name in own)], dtype=pl.String)
    firsts = np.cumsum([1, *map(len, lists)])[:-1]
    is_category = np.array([isinstance(feature, Category) for feature in features])
    frame = {}
    for place, (columns, effects) in enumerate(zip(reasons.columns.T, reasons.effects.T), 1):
        value, coded = values[columns, np.arange(len(columns))], is_category[columns]
        number = pl.Series(np.where(coded, np.nan, value), nan_to_null=True).cast(pl.String)
        codes = np.where(coded & (value >= 0), value + firsts[columns], 0).astype(np.intp)
        shown = number.str.strip_suffix(".0").fill_null(categories.gather(codes))
        unused = np.flatnonzero(reasons.counts < place)
        parts = _named(version.manifest.columns.names, columns), shown, pl.Series(effects)
        for suffix, part in zip(("", "_value", "_effect"), parts):
            frame[f"reason_{place}{suffix}"] = part.scatter(unused, None)
    return frame
