"""How two versions decide the same applicants."""

from dataclasses import dataclass
from typing import Self

from loanmark.arrays import Array
from loanmark.schema.bins import crosstab
from loanmark.scoring.policy import APPROVE, DECISIONS, DECLINE

# Two versions decide very differently if this share of all rows moves between approve and decline,
MAX_SWAPPED_SHARE = 0.10
# or if the smaller of their two counts of approvals, or of declines, is under this share of the
# larger. Such a gap must also be of some size, as a share of the rows and as a number.
MIN_KEPT_SHARE = 2 / 3
MIN_GAP_SHARE = 0.02
MIN_GAP_ROWS = 20
# A version that saw no outcome of a declined applicant may approve only this share of them.
MAX_UNFOUNDED_SHARE = 0.02
_VERY_DIFFERENTLY = "decides very differently from the live one"


@dataclass(frozen=True)
class DecisionChanges:
    """The rows by the live version's decision and by the new one's, (decisions, decisions)."""

    counts: Array

    @classmethod
    def between(cls, live: Array, new: Array) -> Self:
        return cls(crosstab(live, len(DECISIONS), new, len(DECISIONS)).astype(int))

    def large_change(self) -> str | None:
        """In words, how the new version decides very differently, if it does."""
        rows = self.counts.sum()
        for decision in (DECLINE, APPROVE):
            live, new = self.counts[decision].sum(), self.counts[:, decision].sum()
            is_large = abs(live - new) >= max(MIN_GAP_SHARE * rows, MIN_GAP_ROWS)
            if is_large and min(live, new) < MIN_KEPT_SHARE * max(live, new):
                counts = f"{new:,} of the {rows:,} rows, against {live:,}"
                return f"{_VERY_DIFFERENTLY}: it would {DECISIONS[decision]} {counts}"
        swapped = self.counts[APPROVE, DECLINE] + self.counts[DECLINE, APPROVE]
        if swapped >= max(MAX_SWAPPED_SHARE * rows, MIN_GAP_ROWS):
            moves = f"{swapped:,} of the {rows:,} rows would move between approve and decline"
            return f"{_VERY_DIFFERENTLY}: {moves}"
        return None

    def unfounded_change(self) -> str | None:
        """The same for a version that learned from approved loans alone, which has less room."""
        declined, approved = self.counts[DECLINE].sum(), self.counts[DECLINE, APPROVE]
        if declined < MIN_GAP_ROWS:
            return "may decide very differently: the table has too few declined applicants to tell"
        if approved > MAX_UNFOUNDED_SHARE * declined:
            return (
                f"{_VERY_DIFFERENTLY}: it would approve {approved:,} of the {declined:,} rows that "
                "are now declined, and it has seen no outcomes to support that"
            )
        return None

    def lines(self, live_name: str) -> list[str]:
        """Each version's totals, and the rows that change, in words."""
        lines = [
            f"{name}: " + ", ".join(f"{kind} {count:,}" for kind, count in zip(DECISIONS, totals))
            for name, totals in (
                ("new", self.counts.sum(axis=0)),
                (live_name, self.counts.sum(axis=1)),
            )
        ]
        changes = [
            f"{self.counts[before, after]:,} from {DECISIONS[before]} to {DECISIONS[after]}"
            for before, after in zip(*self.counts.nonzero())
            if before != after
        ]
        return [*lines, f"Changed: {', '.join(changes) or 'none'}."]
