"""Whether a column holds numbers or categories, and what training then settles about it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Message, Option, Part, listed, quoted
from loanmark.features.terms import CategoryTerm, NumberTerm
from loanmark.readers import cells
from loanmark.readers.table import Block
from loanmark.schema.bins import rounded
from loanmark.schema.config import Config
from loanmark.schema.inputs import CategoryInput, NumberInput
from loanmark.schema.numerals import LARGEST, Mark, numbers_among
from loanmark.schema.text import canonical
from loanmark.training.diagnostics import Diagnostics

FEW = 20
MAX_LEVELS = 100


class Amounts(NamedTuple):
    """A number column as read. `doubts` are asked only if the column is to be scored."""

    values: Array
    mark: Mark | None
    unit: str
    doubts: list[Part]


def sample(column: pl.Series, size: int = 2000) -> pl.Series:
    filled = column.drop_nulls()
    return filled.gather_every(max(1, len(filled) // size))


def shifted_rows(block: Block, missing: Sequence[str]) -> Array:
    """Rows with different words in several number columns: their cells are out of place."""
    blanks, words = cells.blank_spellings(missing), dict[int, set[str]]()
    for column in block.frame:
        tried = cells.Numbers(sample(column), blanks)
        if len(tried.holding(tried.text)) < 0.05 * len(tried.column):
            numbers = cells.Numbers(column, blanks)
            for row in numbers.holding(numbers.text).tolist():
                words.setdefault(row, set()).add(column[row])
    return np.array(sorted(row for row, found in words.items() if len(found) > 2), int)


def read_numbers(
    block: Block, names: Sequence[str], config: Config, diagnostics: Diagnostics
) -> dict[str, Amounts]:
    """Those of `names` that hold numbers."""
    blanks = cells.blank_spellings(config.missing)
    columns = {
        name: numbers
        for name in names
        if (numbers := _as_numbers(block.frame[name], blanks, diagnostics)) is not None
    }
    found = {}
    for name, proven in cells.settle_marks(columns).items():
        column, mark = columns[name], config.decimal or proven
        values, unclear = column.read(mark, block.free_commas)
        values = np.where(np.isin(values, numbers_among(config.missing)), np.nan, values)
        doubts = _doubts(block, name, column, values, unclear)
        found[name] = Amounts(values, mark, min(column.units, default=""), doubts)
    return found


def _as_numbers(
    column: pl.Series, blanks: Collection[str], diagnostics: Diagnostics
) -> cells.Numbers | None:
    tried = cells.Numbers(sample(column), blanks)
    if len(tried.text) > FEW and len(tried.holding(tried.text)) > len(tried.column) / 2:
        return None
    numbers = cells.Numbers(column, blanks)
    if not numbers.text:
        return numbers
    values = numbers.read(".", free_commas=False)[0]
    values, words = values[~np.isnan(values)], len(numbers.holding(numbers.text))
    # 0, 1, 2, "3+" are categories. Words among many different numbers, or rare ones, are faults.
    if len(np.unique(values)) > FEW or words < min(max(3, 0.02 * len(values)), len(values)):
        return numbers
    if len(values) > words:
        shown = listed([quoted(text) for text in sorted(numbers.text)], 3)
        diagnostics.note(f"{column.name} is read as categories: {words:,} rows hold {shown}.")
    return None


def _doubts(
    block: Block, name: str, column: cells.Numbers, values: Array, unclear: Array
) -> list[Part]:
    def examples(rows: Array) -> str:
        shown = [
            f"line {block.lines[row]} has {quoted(block.frame[name][row])}"
            for row in rows[:3].tolist()
        ]
        return ", ".join(shown) + (f", and {len(rows) - 3:,} more" if len(rows) > 3 else "")

    doubts: list[Part] = []
    if column.text:
        codes = [text for text in sorted(column.text) if "," not in text]
        unknown = (
            Message(" If it means unknown, add ", Option("missing", codes[:FEW])) if codes else ""
        )
        doubts.append(
            Message(
                f"{name} holds numbers, but {examples(column.holding(column.text))}. Correct the "
                "file, or name the column in ",
                Option("categorical"),
                " or ",
                Option("exclude"),
                ".",
                unknown,
            )
        )
    if len(unclear):
        doubts.append(
            Message(
                f"In {name}, {examples(unclear)}, which {cells.UNCLEAR}. "
                "Give the file's decimal mark: ",
                Option("decimal", "."),
                " or ",
                Option("decimal", ","),
            )
        )
    if len(huge := np.flatnonzero(np.abs(values) > LARGEST)):
        doubts.append(f"In {name}, {examples(huge)}, which is too large. Correct the file.")
    if len(column.units) > 1:
        doubts.append(f"{name} mixes {listed(sorted(column.units))}. Convert it to one unit.")
    if column.units == {"%"}:
        bare = np.flatnonzero(~column.odd & (values > 0) & (values <= 1))
        if len(bare) > np.sum(~column.odd & (values > 1)) and np.nanmedian(values[column.odd]) > 1:
            doubts.append(f"{name} is in percent, but {examples(bare)}. Write them all one way.")
    return doubts


def number_input(name: str, amounts: Amounts, is_training: Array) -> NumberInput:
    values = amounts.values[is_training]
    low, lower_quartile, median, upper_quartile, high = _quantiles(values, [0, 0.25, 0.5, 0.75, 1])
    typical = rounded(median, (upper_quartile - lower_quartile) or high - low)
    return NumberInput(
        name=name,
        typical=min(max(typical, low), high),
        has_blanks=bool(np.isnan(values).any()),
        decimal_mark=amounts.mark,
        unit=amounts.unit,
    )


def number_term(name: str, inputs: list[str], values: Array) -> NumberTerm:
    """The term for these training values. Its range reaches their own width past each end."""
    low, high = _quantiles(values, [0, 1])
    width = high - low
    return NumberTerm(
        name=name,
        inputs=inputs,
        # A column that is never negative in training has little room below zero.
        low=max(low - width, -width / 20) if low >= 0 else low - width,
        high=high + width,
        has_blanks=bool(np.isnan(values).any()),
    )


def _quantiles(values: Array, shares: list[float]) -> list[float]:
    known = values[~np.isnan(values)]
    return np.quantile(known if len(known) else [0.0], shares, method="nearest").tolist()


def category_input(column: pl.Series, missing: Collection[str]) -> CategoryInput:
    """The input for a column's training rows. Its commonest categories are listed first."""
    counts, blanks = cells.value_counts(column), {"", *map(canonical, missing)}
    known = {name: rows for name, rows in counts.items() if canonical(name) not in blanks}
    by_size = sorted(known, key=known.__getitem__, reverse=True) or ["(none)"]
    common = set(by_size[:MAX_LEVELS])
    return CategoryInput(
        name=column.name,
        typical=by_size[0],
        categories=sorted(known, key=lambda name: name not in common) or by_size,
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
