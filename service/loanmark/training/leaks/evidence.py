"""What the leak guard is given, and the form in which its rules look at it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.features.terms import CategoryTerm, NumberTerm, Term, Terms
from loanmark.readers.numbers import blank_spellings
from loanmark.training.leaks.statistics import ranks
from loanmark.training.strength import strength

# Rules that sort or fit look at this many rows of each class. A high AUC is then known to 0.005.
SAMPLE_ROWS_PER_CLASS = 1000
# Excluded text with more values than this is a date, an ID or free text, and not a category.
MAX_CATEGORIES = 30
_ZERO_AMOUNT = r"^[^\w]*0[0.,]*[^\w]*$"


@dataclass(frozen=True)
class Evidence:
    """The training rows of a two-class table.

    `values`, (terms, rows), is what would be scored. `classes`, (rows,), is 0 for a default.
    `unscored` has the cells of the columns that other guards left out. `excluded` has the columns
    that the user left out, as numbers where they are numbers. `kept` names the terms that the user
    vouches for. `groups`, (rows,), is each row's borrower.
    """

    terms: Terms
    values: Array
    classes: Array
    class_names: list[str]
    unscored: dict[str, pl.Series] = field(default_factory=dict)
    excluded: dict[str, Array | pl.Series] = field(default_factory=dict)
    kept: set[str] = field(default_factory=set)
    groups: Array | None = None


@dataclass(frozen=True)
class Outcomes:
    """Which rows defaulted, (rows,), and the positions of the rows that make up the sample."""

    is_default: Array
    sample_rows: Array
    class_names: list[str]

    @cached_property
    def sample_is_default(self) -> Array:
        return self.is_default[self.sample_rows]

    @cached_property
    def class_rows(self) -> tuple[int, int]:
        """The number of rows that defaulted, and the number that were repaid."""
        return int(self.is_default.sum()), int((~self.is_default).sum())

    @property
    def fewest_sample_rows(self) -> int:
        """The number of sampled rows of the rarer class, which sets how exact an AUC is."""
        return min(*self.class_rows, SAMPLE_ROWS_PER_CLASS)


@dataclass(frozen=True, eq=False)
class Column:
    """One column's `values`, (rows,), with NaN for a blank.

    A column without a `term` cannot be scored, so only its blanks and zeros are held against it.
    """

    name: str
    values: Array
    term: Term | None
    outcomes: Outcomes
    is_excluded: bool = False
    is_kept: bool = False

    @property
    def is_number(self) -> bool:
        return isinstance(self.term, NumberTerm)

    @cached_property
    def sample(self) -> Array:
        return self.values[self.outcomes.sample_rows]

    @cached_property
    def strength(self) -> float:
        """The column's AUC alone, on the sample."""
        if self.term is None:
            return 0.5
        return strength(self.term, self.sample, ~self.outcomes.sample_is_default, 2)

    @cached_property
    def ranks(self) -> Array:
        """Standard ranks in the sample: the dot product of two is their rank correlation."""
        return ranks(self.sample)

    @cached_property
    def default_ranks(self) -> Array:
        return ranks(self.sample[self.outcomes.sample_is_default])

    @cached_property
    def repaid_ranks(self) -> Array:
        return ranks(self.sample[~self.outcomes.sample_is_default])


def gather(evidence: Evidence) -> tuple[list[Column], Outcomes]:
    """Every column of the evidence, whether scored, excluded or unscored, and the outcomes."""
    rows = _independent_rows(evidence)
    is_default = evidence.classes[rows] == 0
    outcomes = Outcomes(is_default, _sample_rows(is_default), evidence.class_names)

    columns = [
        Column(term.name, values[rows], term, outcomes, is_kept=term.name in evidence.kept)
        for term, values in zip(evidence.terms, evidence.values)
    ]
    for name, cells in evidence.excluded.items():
        values, term = _read_excluded(name, cells)
        columns.append(Column(name, values[rows], term, outcomes, is_excluded=True))
    for name, cells in evidence.unscored.items():
        columns.append(Column(name, _rough_numbers(cells)[rows], None, outcomes))
    return columns, outcomes


def _independent_rows(evidence: Evidence) -> Array | slice:
    """One row for each borrower and outcome, so that no borrower is counted or learned twice."""
    if evidence.groups is None:
        return slice(None)
    borrowers = np.unique(evidence.groups, return_inverse=True)[1]
    # In the table's own order, every borrower would be seen only at their first loan.
    shuffled = np.random.default_rng(0).permutation(len(borrowers))
    chosen = np.unique((2 * borrowers + evidence.classes)[shuffled], return_index=True)[1]
    return np.sort(shuffled[chosen])


def _sample_rows(is_default: Array) -> Array:
    """Random rows of each class: first the defaults, and then the others."""
    random = np.random.default_rng(0)
    by_class = [np.flatnonzero(is_default), np.flatnonzero(~is_default)]
    return np.concatenate([random.permutation(rows)[:SAMPLE_ROWS_PER_CLASS] for rows in by_class])


def _read_excluded(name: str, cells: Array | pl.Series) -> tuple[Array, Term | None]:
    """An excluded column's values, with the term that it would have had."""
    if not isinstance(cells, pl.Series):
        values = np.asarray(cells, float)
        largest = float(np.abs(values[np.isfinite(values)]).max(initial=0))
        return values, NumberTerm(name=name, inputs=[], has_blanks=True, low=-largest, high=largest)
    texts = _texts(cells)
    if not 2 <= texts.drop_nulls().n_unique() <= MAX_CATEGORIES:
        return _rough_numbers(cells), None
    categories = texts.drop_nulls().unique().sort().to_list()
    term = CategoryTerm(
        name=name, inputs=[], has_blanks=True, categories=categories, common_count=len(categories)
    )
    return (texts.rank("dense").cast(pl.Float64) - 1).to_numpy(), term


def _rough_numbers(cells: pl.Series) -> Array:
    """NaN for a blank, the value of a plain number or a zero amount, and 1 for anything else."""
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).to_numpy()
    texts = _texts(cells)
    is_nonzero = (~texts.str.contains(_ZERO_AMOUNT)).cast(pl.Float64)
    return texts.cast(pl.Float64, strict=False).fill_null(is_nonzero).to_numpy()


def _texts(cells: pl.Series) -> pl.Series:
    """The cells in lower case, with null for each spelling of a blank."""
    texts = cells.cast(pl.String).str.strip_chars().str.to_lowercase()
    is_blank = texts.is_in(["", *blank_spellings([])])
    return pl.select(pl.when(~is_blank).then(texts)).to_series()
