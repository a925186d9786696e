"""The monitor's reply, made in one pass over the records."""

from collections.abc import Sequence
from datetime import datetime
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from loanmark.records.monitor.book import BookTracker, Counts, Month, Overrides, Vintage
from loanmark.records.monitor.challenger import Challenger, Replay, ReplayTracker
from loanmark.records.monitor.check import Check
from loanmark.records.monitor.defaults import DefaultsTracker
from loanmark.records.monitor.drift import Drift, DriftTracker, drift_alarms, drift_check
from loanmark.records.monitor.groups import Group, GroupTracker
from loanmark.records.monitor.outcomes import EvaluationTracker, Outcomes, summarize_outcomes
from loanmark.schema.inputs import Inputs
from loanmark.scoring.version import Version

if TYPE_CHECKING:
    from loanmark.records.ledger import Ledger
    from loanmark.records.monitor.reading import RecordedVersion


class VersionCount(TypedDict):
    """How many decisions a version made in the period. A name may have had several identities."""

    version: str
    identity: str
    decisions: int


class Checks(TypedDict):
    """Whether each test raised an alarm, found nothing, or had too little to go on."""

    drift: Check
    defaults: Check


class Monitor(TypedDict):
    """The decisions of a model, their drift from training, and their outcomes.

    The figures cover the `versions`. The period's other decisions were made by `other_versions`.
    """

    version: str
    versions: list[VersionCount]
    other_versions: list[VersionCount]
    decisions: Counts
    months: list[Month]
    alarms: list[str]
    checks: Checks
    score_drift: Drift
    drift: list[Drift]
    outcomes: Outcomes
    vintages: list[Vintage]
    overrides: Overrides
    groups: list[Group]
    challenger: Replay | None


def monitor_version(
    ledger: "Ledger",
    version: Version,
    since: datetime | None,
    until: datetime | None,
    *,
    whole_model: bool = False,
    challenger: Challenger | None = None,
) -> Monitor:
    """Report on a version's records in a period, or on those of all versions with its model."""
    from loanmark.records.monitor.reading import PeriodReader  # it loads SQLAlchemy

    version.require_backtest()
    # The p-values need it at the end, and loading it takes as long as reading many pages does.
    Thread(target=import_module, args=["scipy.special"]).start()
    reader = PeriodReader(ledger.database, since, until)
    covered, others = _split_versions(reader.versions(), version, whole_model)
    recorded_inputs = [each.origin.inputs for each in covered if each.origin.inputs]
    common = _with_common_inputs(version, recorded_inputs)

    book, defaults = BookTracker(), DefaultsTracker()
    drift, evaluation = DriftTracker(common), EvaluationTracker(common)
    recorded_columns = sorted({name for inputs in recorded_inputs for name in inputs.names})
    groups = GroupTracker(common, recorded_columns)
    replay = ReplayTracker(challenger, common) if challenger else None

    origins = [each.origin for each in covered]
    with_applicants = groups.needs_applicants or bool(replay and replay.needs_applicants)
    for page in reader.pages(origins, common.manifest, with_applicants=with_applicants):
        defaults.add(page.numbers, page.months, page.states, page.risks)
        for tracker in (book, drift, evaluation, groups, replay):
            if tracker is not None:
                tracker.add(page)

    totals = book.totals()
    score_drift, *column_drifts = drift.measure()
    alarms = drift_alarms([*column_drifts, score_drift])
    drift_verdict = drift_check(score_drift, alarms, totals["total"])
    defaults_verdict, excess_p_value = defaults.test()
    if defaults_verdict["status"] == "alarm":
        alarms.append(defaults_verdict["note"])
    outcomes = summarize_outcomes(book.counts, book.risks, excess_p_value, evaluation.evaluation())
    return {
        "version": version.name,
        "versions": _covered_counts(covered, version),
        "other_versions": list(map(_version_count, others)),
        "decisions": totals,
        "months": book.months(),
        "alarms": alarms,
        "checks": {"drift": drift_verdict, "defaults": defaults_verdict},
        "score_drift": score_drift,
        "drift": column_drifts,
        "outcomes": outcomes,
        "vintages": book.vintages(),
        "overrides": book.overrides(),
        "groups": groups.groups(),
        "challenger": replay.replay() if replay else None,
    }


def _split_versions(
    recorded: Sequence["RecordedVersion"], version: Version, whole_model: bool
) -> tuple[list["RecordedVersion"], list["RecordedVersion"]]:
    """Return the versions that the monitor covers, and the others."""
    covered, others = [], []
    for each in recorded:
        if each.origin.identity == version.manifest.identity:
            covered.append(each._replace(name=version.name))
        elif whole_model and each.origin.model_identity == version.manifest.model_identity:
            covered.append(each)
        else:
            others.append(each)
    return covered, others


def _with_common_inputs(version: Version, recorded_inputs: Sequence[Inputs]) -> Version:
    """Return the version without the parts of its policy that need a column some records lack."""
    manifest = version.manifest
    common_names = [
        column.name
        for column in manifest.inputs.columns
        if column.name in manifest.model_inputs.names
        or all(column in inputs.columns for inputs in recorded_inputs)
    ]
    return version if common_names == manifest.inputs.names else version.restricted_to(common_names)


def _covered_counts(covered: Sequence["RecordedVersion"], version: Version) -> list[VersionCount]:
    """Return the covered versions' counts. The monitored one is listed even without decisions."""
    counts = list(map(_version_count, covered))
    identity = version.manifest.identity
    if all(count["identity"] != identity for count in counts):
        counts.append({"version": version.name, "identity": identity, "decisions": 0})
    return counts


def _version_count(recorded: "RecordedVersion") -> VersionCount:
    return {
        "version": recorded.name,
        "identity": recorded.origin.identity,
        "decisions": recorded.decision_count,
    }
