"""What the guards are given, what they answer, and the facts about a column that they share."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.schema import vocabulary
from loanmark.schema.roles import Role
from loanmark.schema.text import words

# Enough rows to show a pattern, and few enough to read one by one.
SAMPLE_ROWS = 2000
# Amounts are often multiples of 50. Dates and serial numbers are one time in 50.
ROUND_STEP = 50
MIN_ROUND_SHARE = 0.3


class Verdict(NamedTuple):
    """The role that a guard gives a column, and why.

    `as_category` marks numbers that are codes, and are scored as categories.
    """

    role: Role
    reason: str
    as_category: bool = False
    holds_dates: bool = False


def ignored(reason: str) -> Verdict:
    return Verdict(Role.IGNORED, reason)


@dataclass(frozen=True, eq=False)
class Column:
    """A column's raw cells, in file order. `numbers` has their values, if they are numbers."""

    name: str
    cells: pl.Series
    numbers: Array | None

    @cached_property
    def sample(self) -> "Column":
        """Some rows, in file order. Columns of one length give the same rows."""
        if len(self.cells) <= SAMPLE_ROWS:
            return self
        # A fixed stride would fall in step with a table that repeats itself.
        random = np.random.default_rng(0)
        return self.take(np.sort(random.choice(len(self.cells), SAMPLE_ROWS, replace=False)))

    def take(self, rows: Array) -> "Column":
        numbers = None if self.numbers is None else self.numbers[rows]
        return Column(self.name, self.cells.gather(rows), numbers)

    @cached_property
    def texts(self) -> pl.Series:
        """Each cell as trimmed text in lower case. A blank is null."""
        return self.cells.cast(pl.String).str.strip_chars().str.to_lowercase().replace("", None)

    @cached_property
    def values(self) -> pl.Series:
        """The numbers, or else the texts. A blank is null."""
        return self.texts if self.numbers is None else pl.Series(self.numbers, nan_to_null=True)

    @cached_property
    def known(self) -> Array:
        """The numbers that are not blank. A column of text has none."""
        return np.empty(0) if self.numbers is None else self.numbers[np.isfinite(self.numbers)]

    @cached_property
    def filled_count(self) -> int:
        return len(self.values) - self.values.null_count()

    @cached_property
    def distinct_count(self) -> int:
        return self.values.drop_nulls().n_unique()

    @property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers."""
        known = self.sample.known
        return len(known) > 0 and bool((known % 1 == 0).all())

    @property
    def is_zero_padded(self) -> bool:
        """Whether it holds digits padded to one width, as in 00412. No quantity is written so."""
        texts = self.sample.texts.drop_nulls()
        is_one_width = texts.str.len_chars().n_unique() == 1
        return is_one_width and texts.str.contains(r"^0\d+$").any()

    @property
    def has_meaningless_name(self) -> bool:
        """Whether its name says nothing, as `x3` and `Column 12` do."""
        rest = "".join(words(vocabulary.names("placeholder").remove(self.name)))
        return rest.isascii() and len(rest) <= 2

    def share_matching(self, pattern: str) -> float:
        """The share of the filled cells in which a regular expression is found."""
        texts = self.sample.texts.drop_nulls()
        return int(texts.str.contains(pattern).sum()) / max(1, len(texts))

    def is_named(self, *topics: str) -> bool:
        """Whether its name has a word from one of these topics of the vocabulary."""
        return any(vocabulary.names(topic).found_in(self.name) for topic in topics)


def are_round(numbers: Array) -> bool:
    return bool(np.mean(numbers % ROUND_STEP == 0) >= MIN_ROUND_SHARE)


def shared_width(numbers: Array) -> int:
    """How many digits each of these whole numbers has, or 0 if that varies."""
    shortest, longest = len(str(int(numbers.min()))), len(str(int(numbers.max())))
    return shortest if shortest == longest and numbers.min() >= 0 else 0


def rank_correlation(first: Array, second: Array) -> float:
    """Spearman's correlation over the rows that both have, or 0 if either is constant there."""
    both = np.isfinite(first) & np.isfinite(second)
    ranks = [pl.Series(values[both]).rank().to_numpy() for values in (first, second)]
    if not both.any() or min(map(np.ptp, ranks)) == 0:
        return 0.0
    return float(np.corrcoef(ranks)[0, 1])
