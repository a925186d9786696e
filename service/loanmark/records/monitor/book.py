"""The loan book in counts: decisions by month, vintages, overrides and referrals."""

from collections import defaultdict

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.evaluation.confusion import ratio
from loanmark.records.monitor.page import (
    DECISION,
    HAS_DEFAULTED,
    HAS_OUTCOME,
    IS_LOAN,
    REVIEW,
    STATE_COUNT,
    UNREVIEWED,
    Page,
    month_name,
)
from loanmark.scoring.policy import APPROVE, DECLINE, REFER


class Counts(TypedDict):
    """How many decisions there were of each kind."""

    total: int
    approve: int
    refer: int
    decline: int


class Month(Counts):
    """The decisions of one month in UTC, which is written as YYYY-MM."""

    month: str


class LoanResults(TypedDict):
    """How some loans have turned out so far.

    The rates are shares of all the `loans`, open ones included, so `default_rate` rises as they
    mature. `expected_defaults` is what the model expects once they have all ended.
    """

    loans: int
    outcomes_known: int
    known_share: float | None
    defaults: int
    default_rate: float | None
    expected_defaults: float
    expected_rate: float | None


class Vintage(LoanResults):
    """The loans that were decided in one month."""

    month: str


class Referrals(TypedDict):
    """How the referrals were settled. Those that are `waiting` have no review.

    `waiting_with_outcome` counts the ones among them that were lent on all the same.
    """

    total: int
    approved: int
    declined: int
    waiting: int
    waiting_with_outcome: int
    approved_loans: LoanResults


class Overrides(TypedDict):
    """The approvals and declines whose latest review went against the model.

    `rate` is their share of the model's approvals and declines, and `overridden_loans` has the
    declines that were approved.
    """

    decisions: int
    reviewed: int
    overridden: int
    rate: float | None
    approvals_declined: int
    declines_approved: int
    overridden_loans: LoanResults
    referrals: Referrals


class BookTracker:
    """A running count of records, and sum of their risks, by month and state."""

    def __init__(self) -> None:
        self._counts: defaultdict[int, Array] = defaultdict(lambda: np.zeros(STATE_COUNT, int))
        self._risks: defaultdict[int, Array] = defaultdict(lambda: np.zeros(STATE_COUNT))

    def add(self, page: Page) -> None:
        for month in np.unique(page.months).tolist():
            in_month = page.months == month
            states = page.states[in_month]
            self._counts[month] += np.bincount(states, minlength=STATE_COUNT)
            self._risks[month] += np.bincount(states, page.risks[in_month], STATE_COUNT)

    @property
    def counts(self) -> Array:
        """The number of records in each state, (states,)."""
        return sum(self._counts.values(), np.zeros(STATE_COUNT, int))

    @property
    def risks(self) -> Array:
        """The sum of the risks in each state, (states,)."""
        return sum(self._risks.values(), np.zeros(STATE_COUNT))

    def totals(self) -> Counts:
        return _by_decision(self.counts)

    def months(self) -> list[Month]:
        return [
            {"month": month_name(month), **_by_decision(self._counts[month])}
            for month in sorted(self._counts)
        ]

    def vintages(self) -> list[Vintage]:
        """Return every month from the first decision's to the last one's."""
        if not self._counts:
            return []
        nothing = np.zeros(STATE_COUNT)
        vintages: list[Vintage] = []
        for month in range(min(self._counts), max(self._counts) + 1):
            counts, risks = self._counts.get(month, nothing), self._risks.get(month, nothing)
            vintages.append({"month": month_name(month), **_loans(counts, risks, IS_LOAN)})
        return vintages

    def overrides(self) -> Overrides:
        counts = self.counts
        is_decided = DECISION != REFER
        is_approved_decline = (DECISION == DECLINE) & (REVIEW == APPROVE)
        decided = int(counts[is_decided].sum())
        declines_approved = int(counts[is_approved_decline].sum())
        approvals_declined = int(counts[(DECISION == APPROVE) & (REVIEW == DECLINE)].sum())
        return {
            "decisions": decided,
            "reviewed": int(counts[is_decided & (REVIEW != UNREVIEWED)].sum()),
            "overridden": approvals_declined + declines_approved,
            "rate": ratio(approvals_declined + declines_approved, decided),
            "approvals_declined": approvals_declined,
            "declines_approved": declines_approved,
            "overridden_loans": _loans(counts, self.risks, is_approved_decline),
            "referrals": self._referrals(),
        }

    def _referrals(self) -> Referrals:
        counts = self.counts * (DECISION == REFER)
        return {
            "total": int(counts.sum()),
            "approved": int(counts[REVIEW == APPROVE].sum()),
            "declined": int(counts[REVIEW == DECLINE].sum()),
            "waiting": int(counts[REVIEW == UNREVIEWED].sum()),
            "waiting_with_outcome": int(counts[(REVIEW == UNREVIEWED) & HAS_OUTCOME].sum()),
            "approved_loans": _loans(counts, self.risks, (DECISION == REFER) & (REVIEW == APPROVE)),
        }


def _by_decision(counts: Array) -> Counts:
    return {
        "total": int(counts.sum()),
        "approve": int(counts[DECISION == APPROVE].sum()),
        "refer": int(counts[DECISION == REFER].sum()),
        "decline": int(counts[DECISION == DECLINE].sum()),
    }


def _loans(counts: Array, risks: Array, is_included: Array) -> LoanResults:
    """Sum up the loans in some states. All three arguments are (states,)."""
    loans = int(counts[is_included].sum())
    known = int(counts[is_included & HAS_OUTCOME].sum())
    defaults = int(counts[is_included & HAS_DEFAULTED].sum())
    expected = float(risks[is_included].sum())
    return {
        "loans": loans,
        "outcomes_known": known,
        "known_share": ratio(known, loans),
        "defaults": defaults,
        "default_rate": ratio(defaults, loans),
        "expected_defaults": expected,
        "expected_rate": ratio(expected, loans),
    }
