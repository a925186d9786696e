"""The population stability index (PSI), with an alarm that allows for the sample's size."""

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.errors import ConflictError
from loanmark.records.monitor.check import FALSE_ALARM_RATE, Check
from loanmark.records.monitor.page import Page
from loanmark.scoring.manifest import RISK
from loanmark.scoring.version import Version

USUAL_PSI_LIMIT = 0.10
# An index above this is commonly read as a large shift.
LARGE_PSI = 0.25
MIN_ROWS_FOR_ALARM = 30


class Drift(TypedDict):
    """How far one column has moved from training, as its population stability index.

    An alarm needs a `psi` above `limit`: 0.10, or what chance could give if that is more.
    """

    feature: str
    psi: float | None
    limit: float | None
    alarm: bool


class DriftTracker:
    """A running count of rows in training's bins, for the score and then for each column."""

    def __init__(self, version: Version) -> None:
        manifest = version.manifest
        if manifest.risk_profile is None:
            raise ConflictError(f"{version.name} has no training scores to measure drift from.")
        self._version = version
        self._terms = [RISK, *version.terms]
        self._profiles = [manifest.risk_profile, *manifest.profiles]
        self._live_counts = [np.zeros(len(profile.counts), int) for profile in self._profiles]

    def add(self, page: Page) -> None:
        term_values = self._version.terms.evaluate(page.input_values)
        for index, column in enumerate([page.risks, *term_values]):
            row_bins = self._terms[index].bin(column, self._profiles[index].edges)
            counts = self._live_counts[index]
            counts += np.bincount(row_bins, minlength=len(counts))

    def measure(self) -> list[Drift]:
        """Return the score's drift, followed by each column's."""
        test_count = len(self._terms)
        return [
            _measure(term.name, np.array(profile.counts), live_counts, test_count)
            for term, profile, live_counts in zip(self._terms, self._profiles, self._live_counts)
        ]


def drift_alarms(drifts: list[Drift]) -> list[str]:
    return [
        f"{drift['feature']} has drifted from training: PSI {drift['psi']:.2f}."
        for drift in drifts
        if drift["alarm"]
    ]


def drift_check(score_drift: Drift, alarms: list[str], decision_count: int) -> Check:
    """Give the verdict. It is not `clear` while chance alone could give the score a large shift."""
    if alarms:
        return {"status": "alarm", "note": " ".join(alarms)}
    limit = score_drift["limit"]
    if decision_count < MIN_ROWS_FOR_ALARM or limit is None or limit > LARGE_PSI:
        note = (
            f"There are too few decisions to judge drift: with {decision_count:,}, a large shift "
            "from the training rows could go unseen."
        )
        return {"status": "too_few", "note": note}
    return {"status": "clear", "note": "No column has drifted from training, nor has the score."}


def _measure(name: str, training_counts: Array, live_counts: Array, test_count: int) -> Drift:
    """Compare a column's rows by bin. `test_count` is how many columns are watched at once."""
    live_rows = int(live_counts.sum())
    if live_rows == 0:
        return {"feature": name, "psi": None, "limit": None, "alarm": False}
    psi = _stability_index(training_counts, live_counts)
    limit = max(USUAL_PSI_LIMIT, _chance_limit(training_counts, live_counts, test_count))
    alarm = live_rows >= MIN_ROWS_FOR_ALARM and psi > limit
    return {"feature": name, "psi": psi, "limit": limit, "alarm": alarm}


def _stability_index(training_counts: Array, live_counts: Array) -> float:
    """Return the sum over bins of (live - training) * log(live / training), in shares of rows."""
    training_rows = int(training_counts.sum())
    live_rows = int(live_counts.sum())
    # Half a row in every bin of the smaller sample, so that an empty bin is not infinite drift.
    smoothing = 0.5 / min(training_rows, live_rows)
    training_shares = training_counts / training_rows + smoothing
    live_shares = live_counts / live_rows + smoothing
    return float((live_shares - training_shares) @ np.log(live_shares / training_shares))


def _chance_limit(training_counts: Array, live_counts: Array, test_count: int) -> float:
    """Return the PSI that an unchanged column passes only rarely.

    For samples of m and n rows, the PSI is then about (1/m + 1/n) times a chi-square variable with
    one degree of freedom fewer than there are bins in use. The false alarm rate is shared equally
    among the tests (Bonferroni's correction).
    """
    from scipy import special  # a server that only predicts need not load it

    bins_in_use = int(np.count_nonzero(training_counts + live_counts))
    degrees_of_freedom = max(bins_in_use - 1, 1)
    critical_value = float(special.chdtri(degrees_of_freedom, FALSE_ALARM_RATE / test_count))
    return (1 / int(training_counts.sum()) + 1 / int(live_counts.sum())) * critical_value
