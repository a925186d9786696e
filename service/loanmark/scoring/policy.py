"""From a probability of default to approve, refer or decline."""

import math

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.errors import LoanmarkError
from loanmark.evaluation.confusion import ratio
from loanmark.tables.columns import Frozen, Number

DECISIONS = ("approve", "refer", "decline")
APPROVE, REFER, DECLINE = range(3)
# The probability of default as a column, so that its drift is measured like any other's.
RISK = Number(name="The score", typical=0.5, low=0, high=1, has_blanks=False)
_PER_LOG_ODDS = 20 / math.log(2)
_AT_EVEN_ODDS = 600 - _PER_LOG_ODDS * math.log(50)


class Policy(Frozen):
    """Approve below one probability, decline from another, and refer what lies between."""

    approve_below: float
    decline_from: float
    loss: float | None = None
    margin: float | None = None
    refer_share: float | None = None

    def decide(self, risk: Array, flagged: Array) -> Array:
        bands = (risk >= self.approve_below).astype(np.intp) + (risk >= self.decline_from)
        bands[flagged] = REFER
        return bands

    def renewed(self, risk: Array) -> "Policy":
        """The same intent, for a model with these out-of-fold risks."""
        if self.loss is None or self.margin is None:
            return self
        return from_costs(self.loss, self.margin, self.refer_share or 0, risk)


def from_cutoffs(approve_below: float, decline_from: float) -> Policy:
    if not 0 <= approve_below <= decline_from <= 1:
        raise LoanmarkError(
            "--approve-below and --decline-from are probabilities from 0 to 1, "
            "and the first cannot be above the second."
        )
    return Policy(approve_below=approve_below, decline_from=decline_from)


def break_even(loss: float, margin: float) -> float:
    return margin / (margin + loss)


def from_costs(loss: float, margin: float, refer_share: float, risk: Array) -> Policy:
    """Half of `refer_share` lies on each side of the risk at which a loan breaks even."""
    if not (0 < loss < 1e15 and 0 < margin < 1e15 and 0 <= refer_share < 1):
        raise LoanmarkError(
            "--loss and --margin are amounts above 0; --refer-share is from 0 to 1."
        )
    low = high = cutoff = break_even(loss, margin)
    if refer_share:
        start = float(np.clip((risk < cutoff).mean() - refer_share / 2, 0, 1 - refer_share))
        low, high = np.quantile(risk, [start, min(start + refer_share, 1)]).tolist()
    return Policy(
        approve_below=min(low, cutoff),
        decline_from=max(high, cutoff),
        loss=loss,
        margin=margin,
        refer_share=refer_share,
    )


def points(probabilities: Array) -> Array:
    """600 at odds of 50 good to 1 bad, and 20 more for each doubling."""
    logs = np.log(np.maximum(probabilities, 1e-12))
    return np.rint(100 * (_AT_EVEN_ODDS + _PER_LOG_ODDS * (logs[:, 1] - logs[:, 0]))) / 100


class Band(TypedDict):
    rows: int
    defaults: int
    default_rate: float | None


class DecisionOutcomes(TypedDict):
    """`cost` is approved defaults times the loss, plus declined good loans times the margin."""

    approve: Band
    refer: Band
    decline: Band
    cost: float | None
    profit: float | None


def decision_outcomes(policy: Policy, counts: Array) -> DecisionOutcomes:
    """`counts` is (decisions, classes)."""
    approve, refer, decline = (
        Band(rows=bad + good, defaults=bad, default_rate=ratio(bad, bad + good))
        for bad, good in counts.tolist()
    )
    cost = profit = None
    if policy.loss and policy.margin:
        lost = float(counts[APPROVE, 0] * policy.loss)
        cost = lost + float(counts[DECLINE, 1] * policy.margin)
        profit = float(counts[APPROVE, 1] * policy.margin) - lost
    return {"approve": approve, "refer": refer, "decline": decline, "cost": cost, "profit": profit}
