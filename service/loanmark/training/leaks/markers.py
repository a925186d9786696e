"""Markers: states of a column, such as being filled in, that belong to one outcome."""

from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import quoted
from loanmark.training.leaks.evidence import Outcomes
from loanmark.training.leaks.statistics import chance_of_at_least, raise_odds

# A common marker covers this share of the defaults. An honest tail covers fewer, even in a small
# table: hmeq's blank VALUE, which is nearly all defaults, covers 9%.
COMMON_SHARE_OF_DEFAULTS = 0.25
# An honest column can mark out a safe group, so a marker of repaid loans must cover most of them.
COMMON_SHARE_OF_REPAID = 0.7
# A marker belongs to a class if it is this many times as frequent there, and if the other class
# has few rows for each of its own. Some strays are allowed, since records are never perfect.
MIN_RATE_RATIO = 50
MAX_STRAYS_PER_ROW = 0.1
MAX_CHANCE_OF_COMMON_MARKER = 1e-5

# A rare marker is tested against an honest warning sign, which doubles the odds of default.
HONEST_ODDS_RATIO = 2
# The chance that any of a table's tests of rare markers raises a false alarm.
FALSE_ALARM_RATE = 0.01
MIN_RARE_ROWS = 5

# Beside a known leak, a marker need only be mostly for defaults: late fees are paid by some who
# go on to repay.
SUSPECT_RATE_RATIO = 10
SUSPECT_STRAYS_PER_ROW = 0.25
MAX_CHANCE_OF_SUSPECT_MARKER = 0.002


class Marker(NamedTuple):
    """A `state`, such as "is blank", and the number of rows of each class that are in it."""

    state: str
    defaults: int
    repaid: int
    outcomes: Outcomes

    @classmethod
    def tally(cls, state: str, is_marked: Array, outcomes: Outcomes) -> "Marker":
        defaults = int(np.count_nonzero(is_marked & outcomes.is_default))
        return cls(state, defaults, int(np.count_nonzero(is_marked)) - defaults, outcomes)

    @property
    def default_share(self) -> float:
        return self.defaults / self.outcomes.class_rows[0]

    @property
    def repaid_share(self) -> float:
        return self.repaid / self.outcomes.class_rows[1]

    @property
    def base_rate(self) -> float:
        """The share of all rows that defaulted."""
        return self.outcomes.class_rows[0] / len(self.outcomes.is_default)

    def is_common_giveaway(self) -> bool:
        """Whether one class is often in this state, and the other all but never."""
        if self.default_share >= COMMON_SHARE_OF_DEFAULTS:
            by_chance = self.base_rate**self.defaults
            # A small table may by luck hold only one or two of an honest marker's strays.
            cautious = self._replace(repaid=self.repaid + 1) if self.repaid else self
            if cautious.belongs_to_defaults() and by_chance < MAX_CHANCE_OF_COMMON_MARKER:
                return True
        return (
            self.repaid_share >= max(COMMON_SHARE_OF_REPAID, MIN_RATE_RATIO * self.default_share)
            and self.defaults <= MAX_STRAYS_PER_ROW * self.repaid
            and (1 - self.base_rate) ** self.repaid < MAX_CHANCE_OF_COMMON_MARKER
            and (1 - self.repaid_share) ** self.outcomes.class_rows[0] < MAX_CHANCE_OF_COMMON_MARKER
        )

    def is_only_for_defaults(self, test_count: int, usual_rate: float | None = None) -> bool:
        """Whether only defaults are in this state, and too many for luck in `test_count` tries.

        `usual_rate` is the default rate of comparable loans, if that is not the table's own.
        """
        if self.defaults < MIN_RARE_ROWS or not self.belongs_to_defaults():
            return False
        if self.repaid and self.default_share >= COMMON_SHARE_OF_DEFAULTS:
            return False  # not rare, so its strays are for `is_common_giveaway` to judge
        return self.beats_warning_sign(test_count, usual_rate or self.base_rate)

    def beats_warning_sign(self, test_count: int, usual_rate: float) -> bool:
        """Whether there are more defaults in this state than an honest warning sign would give."""
        honest_rate = raise_odds(usual_rate, HONEST_ODDS_RATIO)
        return self._chance(honest_rate) < FALSE_ALARM_RATE / test_count

    def is_mostly_for_defaults(self) -> bool:
        return (
            self.defaults >= MIN_RARE_ROWS
            and self.belongs_to_defaults(SUSPECT_RATE_RATIO, SUSPECT_STRAYS_PER_ROW)
            and self._chance(self.base_rate) < MAX_CHANCE_OF_SUSPECT_MARKER
        )

    def describe(self) -> str:
        default_name, repaid_name = map(quoted, self.outcomes.class_names)
        default_rows, repaid_rows = self.outcomes.class_rows
        return (
            f"it {self.state} for {self.defaults:,} of {default_rows:,} {default_name} rows "
            f"and {self.repaid:,} of {repaid_rows:,} {repaid_name} rows"
        )

    def belongs_to_defaults(
        self, rate_ratio: float = MIN_RATE_RATIO, strays_per_row: float = MAX_STRAYS_PER_ROW
    ) -> bool:
        return (
            self.default_share >= rate_ratio * self.repaid_share
            and self.repaid <= strays_per_row * self.defaults
        )

    def _chance(self, default_rate: float) -> float:
        """The chance of so many defaults among the marked rows, if they default at this rate."""
        return chance_of_at_least(self.defaults, self.defaults + self.repaid, default_rate)
