"""What a version has decided, how its applicants have drifted, and how its loans turned out."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.errors import ConflictError
from loanmark.records.drift import Drift, measure_drift
from loanmark.records.record import Selection, parse_applicants
from loanmark.scoring.evaluator import Evaluation, Evaluator
from loanmark.scoring.manifest import RISK
from loanmark.scoring.version import LabelledRows, Version

if TYPE_CHECKING:
    from loanmark.records.ledger import Ledger

FIELDS = ("decided_at", "decision", "risk", "outcome", "applicant")


class Counts(TypedDict):
    """How many decisions there were of each kind."""

    total: int
    approve: int
    refer: int
    decline: int


class Month(Counts):
    """The decisions of one month in UTC, which is written as YYYY-MM."""

    month: str


class Outcomes(TypedDict):
    """How the loans with a known outcome turned out, against what the model expected.

    `p_value` is the chance of so large a gap between the defaults, were the model right.
    """

    known: int
    unknown: int
    declined_without_outcome: int
    expected_defaults: float
    observed_defaults: int
    p_value: float | None
    note: str
    evaluation: Evaluation | None


class Monitor(TypedDict):
    """One version's decisions, their drift from training, and their outcomes."""

    version: str
    decisions: Counts
    months: list[Month]
    alarms: list[str]
    score_drift: Drift
    drift: list[Drift]
    outcomes: Outcomes


def monitor_version(
    ledger: "Ledger", version: Version, since: datetime | None, until: datetime | None
) -> Monitor:
    """Report on a version's records in a period, in one pass over them."""
    version.require_backtest()
    decision_tracker = DecisionTracker()
    drift_tracker = DriftTracker(version)
    outcome_tracker = OutcomeTracker(version)
    selection = Selection(version.manifest.identity, since=since, until=until)
    for page in ledger.pages(FIELDS, selection):
        times, decisions, risks, outcomes, applicant_texts = zip(*page)
        values = version.manifest.inputs.encode_rows(parse_applicants(applicant_texts))
        decision_tracker.add(times, decisions)
        drift_tracker.add(np.array(list(map(float, risks))), version.terms.evaluate(values))
        outcome_tracker.add(values, decisions, outcomes)

    score_drift, *column_drifts = drift_tracker.measure()
    alarms = [
        f"{drift['feature']} has drifted from training: PSI {drift['psi']:.2f}."
        for drift in [*column_drifts, score_drift]
        if drift["alarm"]
    ]
    return {
        "version": version.name,
        "decisions": decision_tracker.totals(),
        "months": decision_tracker.months(),
        "alarms": alarms,
        "score_drift": score_drift,
        "drift": column_drifts,
        "outcomes": outcome_tracker.summary(),
    }


class DecisionTracker:
    """A running count of decisions by month."""

    def __init__(self) -> None:
        self._by_month: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, times: Sequence[str], decisions: Sequence[str]) -> None:
        months = [time[: len("YYYY-MM")] for time in times]
        for (month, decision), count in Counter(zip(months, decisions)).items():
            self._by_month[month][decision] += count

    def totals(self) -> Counts:
        return _to_counts(sum(self._by_month.values(), Counter()))

    def months(self) -> list[Month]:
        return [
            {"month": month, **_to_counts(self._by_month[month])}
            for month in sorted(self._by_month)
        ]


class DriftTracker:
    """A running count of rows in training's bins, for the score and then for each column."""

    def __init__(self, version: Version) -> None:
        manifest = version.manifest
        if manifest.risk_profile is None:
            raise ConflictError(f"{version.name} has no training scores to measure drift from.")
        self._terms = [RISK, *version.terms]
        self._profiles = [manifest.risk_profile, *manifest.profiles]
        self._live_counts = [np.zeros(len(profile.counts), int) for profile in self._profiles]

    def add(self, risks: Array, values: Array) -> None:
        """Count `risks`, of shape (rows,), and `values`, of shape (terms, rows)."""
        for index, column in enumerate([risks, *values]):
            row_bins = self._terms[index].bin(column, self._profiles[index].edges)
            counts = self._live_counts[index]
            counts += np.bincount(row_bins, minlength=len(counts))

    def measure(self) -> list[Drift]:
        """Return the score's drift, followed by each column's."""
        test_count = len(self._terms)
        return [
            measure_drift(term.name, np.array(profile.counts), live_counts, test_count)
            for term, profile, live_counts in zip(self._terms, self._profiles, self._live_counts)
        ]


class OutcomeTracker:
    """A running evaluation of the default model, on the decisions whose outcome is known."""

    def __init__(self, version: Version) -> None:
        self._labels = version.manifest.labels
        self._model = version.manifest.default_model
        self._evaluator = Evaluator(version, [self._model])
        self._decision_count = 0
        self._declined_without_outcome = 0

    def add(self, values: Array, decisions: Sequence[str], outcomes: Sequence[str | None]) -> None:
        classes = np.array([self._labels.codes[outcome or ""] for outcome in outcomes], int)
        is_declined = np.array(decisions) == "decline"
        has_no_outcome = classes < 0
        self._decision_count += len(decisions)
        self._declined_without_outcome += int((is_declined & has_no_outcome).sum())
        self._evaluator.add([LabelledRows(values, classes)])

    def summary(self) -> Outcomes:
        """Set the defaults that happened against those that the model expected."""
        tally = self._evaluator.tallies[self._model]
        summary: Outcomes = {
            "known": tally.rows,
            "unknown": self._decision_count - tally.rows,
            "declined_without_outcome": self._declined_without_outcome,
            "expected_defaults": 0.0,
            "observed_defaults": 0,
            "p_value": None,
            "note": (
                f"{tally.rows:,} of {self._decision_count:,} decisions have an outcome, and only "
                "those are measured. Declined applicants get no loan, so they have none: "
                f"{self._declined_without_outcome:,} here."
            ),
            "evaluation": None,
        }
        if tally.rows:
            classes, _, risks = tally.predictions()
            observed_defaults = int((classes == 0).sum())  # the positive class comes first
            summary["expected_defaults"] = float(risks.sum())
            summary["observed_defaults"] = observed_defaults
            summary["p_value"] = _defaults_p_value(observed_defaults, risks)
            summary["evaluation"] = self._evaluator.evaluation(self._model)
        return summary


def _to_counts(by_decision: Counter[str]) -> Counts:
    return {
        "total": by_decision.total(),
        "approve": by_decision["approve"],
        "refer": by_decision["refer"],
        "decline": by_decision["decline"],
    }


def _defaults_p_value(observed_defaults: int, risks: Array) -> float:
    """Return the two-sided p-value of a count of defaults, if each loan has its own risk p.

    The count is taken as normal, with mean sum(p) and variance sum(p * (1 - p)), and with a
    continuity correction of one half.
    """
    gap = max(abs(observed_defaults - float(risks.sum())) - 0.5, 0)
    variance = max(risks @ (1 - risks), 1e-12)
    return math.erfc(gap / math.sqrt(2 * variance))
