"""What a version has decided, how its applicants have drifted, and how its loans turned out."""

import math
from collections import Counter
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
import orjson
from typing_extensions import TypedDict

from loanmark.records.drift import Drift, drift
from loanmark.scoring.assessment import Assessment, Evaluation
from loanmark.scoring.policy import DECISIONS, RISK
from loanmark.scoring.version import Version
from loanmark.tables import bins

if TYPE_CHECKING:
    from loanmark.records.ledger import Ledger

FIELDS = ("decided_at", "decision", "risk", "outcome", "applicant")


class Counts(TypedDict):
    total: int
    approve: int
    refer: int
    decline: int


class Month(Counts):
    month: str


class Outcomes(TypedDict):
    """`p_value` is the chance of so large a gap between the defaults, were the model right."""

    known: int
    unknown: int
    declined_without_outcome: int
    expected_defaults: float
    observed_defaults: int
    p_value: float | None
    note: str
    evaluation: Evaluation | None


class Monitor(TypedDict):
    version: str
    decisions: Counts
    months: list[Month]
    alarms: list[str]
    score_drift: Drift
    drift: list[Drift]
    outcomes: Outcomes


def monitor(
    ledger: "Ledger", version: Version, since: datetime | None, until: datetime | None
) -> Monitor:
    version.require_backtest()
    manifest = version.manifest
    assert manifest.risk_profile is not None
    watched = list(
        zip([RISK, *manifest.columns.features], [manifest.risk_profile, *manifest.profiles])
    )
    live = [np.zeros(len(profile.counts), int) for _, profile in watched]
    by_month: Counter[tuple[str, str]] = Counter()
    assessment, declined = Assessment(version, [manifest.default_model]), 0
    for page in ledger.pages(FIELDS, version.name, since, until):
        times, decided, risks, outcomes, applicants = zip(*page)
        by_month.update(zip((time[:7] for time in times), decided))
        values = manifest.columns.encode_rows(orjson.loads(f"[{','.join(applicants)}]"))
        for (feature, profile), counts, column in zip(watched, live, [np.array(risks), *values]):
            counts += np.bincount(bins.place(feature, profile.edges, column), minlength=len(counts))
        actual = np.array([manifest.labels.codes[outcome or ""] for outcome in outcomes], int)
        declined += int(((np.array(decided) == "decline") & (actual < 0)).sum())
        assessment.add([(values, actual)])

    score, *drifts = (
        drift(feature.name, np.array(profile.counts), counts, len(watched))
        for (feature, profile), counts in zip(watched, live)
    )
    months: list[Month] = [
        {"month": month, **_counts([by_month[month, kind] for kind in DECISIONS])}
        for month in sorted({month for month, _ in by_month})
    ]
    totals = _counts(
        [sum(n for (_, own), n in by_month.items() if own == kind) for kind in DECISIONS]
    )
    return {
        "version": version.name,
        "decisions": totals,
        "months": months,
        "alarms": [
            f"{own['feature']} has drifted from training: PSI {own['psi']:.2f}."
            for own in [*drifts, score]
            if own["alarm"]
        ],
        "score_drift": score,
        "drift": drifts,
        "outcomes": _outcomes(assessment, totals["total"], declined),
    }


def _counts(by_kind: list[int]) -> Counts:
    approve, refer, decline = by_kind
    return {"total": sum(by_kind), "approve": approve, "refer": refer, "decline": decline}


def _outcomes(assessment: Assessment, total: int, declined: int) -> Outcomes:
    ((name, tally),) = assessment.tallies.items()
    expected, observed, p_value = 0.0, 0, None
    if tally.rows:
        actual, _, risk = tally.arrays()
        expected, observed = float(risk.sum()), int((actual == 0).sum())
        gap = max(abs(observed - expected) - 0.5, 0)
        p_value = math.erfc(gap / math.sqrt(2 * max(risk @ (1 - risk), 1e-12)))
    return {
        "known": tally.rows,
        "unknown": total - tally.rows,
        "declined_without_outcome": declined,
        "expected_defaults": expected,
        "observed_defaults": observed,
        "p_value": p_value,
        "note": (
            f"{tally.rows:,} of {total:,} decisions have an outcome, and only those are measured. "
            f"Declined applicants get no loan, so they have none: {declined:,} here."
        ),
        "evaluation": assessment.evaluation(name) if tally.rows else None,
    }
