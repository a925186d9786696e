"""The population stability index (PSI), with an alarm that allows for the sample's size."""

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array

USUAL_PSI_LIMIT = 0.10
# The chance that a reply raises any alarm when nothing has changed.
FALSE_ALARM_RATE = 0.01
MIN_ROWS_FOR_ALARM = 30


class Drift(TypedDict):
    """How far one column has moved from training, as its population stability index.

    An alarm needs a `psi` above `limit`: 0.10, or what chance could give if that is more.
    """

    feature: str
    psi: float | None
    limit: float | None
    alarm: bool


def measure_drift(name: str, training_counts: Array, live_counts: Array, test_count: int) -> Drift:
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
