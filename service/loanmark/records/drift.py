"""The population stability index, with an alarm that allows for the sample's size."""

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array

USUAL_LIMIT = 0.10
# The chance that a reply raises any alarm when nothing has changed.
FALSE_ALARMS = 0.01
FEWEST_ROWS = 30


class Drift(TypedDict):
    """An alarm needs a `psi` above `limit`: 0.10, or what chance could give if that is more."""

    feature: str
    psi: float | None
    limit: float | None
    alarm: bool


def drift(name: str, trained: Array, live: Array, tests: int) -> Drift:
    """From rows by bin. `tests` is how many columns are watched at once."""
    from scipy import special  # a server that only predicts need not load it

    m, n = int(trained.sum()), int(live.sum())
    if not n:
        return {"feature": name, "psi": None, "limit": None, "alarm": False}
    # Half a row in every bin of the smaller sample, so that an empty bin is not infinite drift.
    before, after = (counts / counts.sum() + 0.5 / min(m, n) for counts in (trained, live))
    psi = float((after - before) @ np.log(after / before))
    freedom = max(int(np.count_nonzero(trained + live)) - 1, 1)
    limit = max(USUAL_LIMIT, (1 / m + 1 / n) * float(special.chdtri(freedom, FALSE_ALARMS / tests)))
    return {"feature": name, "psi": psi, "limit": limit, "alarm": n >= FEWEST_ROWS and psi > limit}
