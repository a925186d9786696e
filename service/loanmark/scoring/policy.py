"""The policy: from a probability of default to approve, refer or decline."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import LoanmarkError, Message, Option
from loanmark.schema.base import Frozen
from loanmark.schema.config import PolicyConfig

Decision = Literal["approve", "refer", "decline"]
DECISIONS: tuple[Decision, ...] = ("approve", "refer", "decline")
APPROVE, REFER, DECLINE = range(3)

_LARGEST_AMOUNT = 1e15
_POINTS_PER_LOG_ODDS = 20 / math.log(2)
_POINTS_AT_EVEN_ODDS = 600 - _POINTS_PER_LOG_ODDS * math.log(50)


class Policy(Frozen):
    """Two cut-offs: approve below one probability, decline from another, and refer between.

    `loss`, `margin` and `refer_share` are what the cut-offs were worked out from, if they were.
    """

    approve_below: float
    decline_from: float
    loss: float | None = None
    margin: float | None = None
    refer_share: float | None = None

    def decide(self, risk: Array, flagged: Array) -> Array:
        """The one decision rule: each row's position in `DECISIONS`.

        `flagged` is true for a row with a warning, which is referred whatever its risk.
        """
        decisions = (risk >= self.approve_below).astype(np.intp) + (risk >= self.decline_from)
        decisions[flagged] = REFER
        return decisions

    def at_cutoff(self, cutoff: float) -> "Policy":
        """This policy with a single cut-off in place of its two."""
        return self.model_copy(update={"approve_below": cutoff, "decline_from": cutoff})

    def as_config(self) -> PolicyConfig:
        """What the lender stated: the costs if there were any, or else the cut-offs."""
        if self.loss is None:
            return PolicyConfig(approve_below=self.approve_below, decline_from=self.decline_from)
        return PolicyConfig(loss=self.loss, margin=self.margin, refer_share=self.refer_share)


def from_config(config: PolicyConfig, risk: Array, weights: Array | None) -> Policy:
    """The policy that the lender states, for a model with these out-of-fold risks."""
    has_costs = (config.loss, config.margin, config.refer_share) != (None, None, None)
    has_cutoffs = (config.approve_below, config.decline_from) != (None, None)
    if config.loss is not None and config.margin is not None and not has_cutoffs:
        return from_costs(config.loss, config.margin, config.refer_share or 0, risk, weights)
    if config.approve_below is not None and config.decline_from is not None and not has_costs:
        return from_cutoffs(config.approve_below, config.decline_from)
    raise LoanmarkError(
        Message("A policy needs either ", Option("loss"), " and ", Option("margin")),
        Message(", with ", Option("refer_share"), " if you like, or "),
        Message(Option("approve_below"), " and ", Option("decline_from"), "."),
    )


def from_cutoffs(approve_below: float, decline_from: float) -> Policy:
    if not 0 <= approve_below <= decline_from <= 1:
        raise LoanmarkError(
            Option("approve_below"),
            " and ",
            Option("decline_from"),
            " are probabilities from 0 to 1, and the first cannot be above the second.",
        )
    return Policy(approve_below=approve_below, decline_from=decline_from)


def from_costs(
    loss: float, margin: float, refer_share: float, risk: Array, weights: Array | None = None
) -> Policy:
    """The policy that refers `refer_share` of `risk`, half on each side of the break-even point."""
    if not (0 < loss < _LARGEST_AMOUNT and 0 < margin < _LARGEST_AMOUNT):
        raise LoanmarkError(Option("loss"), " and ", Option("margin"), " are amounts above 0.")
    if not 0 <= refer_share < 1:
        raise LoanmarkError(Option("refer_share"), " is a share, from 0 to 1.")
    low = high = cutoff = break_even(loss, margin)
    if refer_share:
        below_cutoff = np.average(risk < cutoff, weights=weights)
        approved = float(np.clip(below_cutoff - refer_share / 2, 0, 1 - refer_share))
        low, high = risk_quantiles(risk, [approved, min(approved + refer_share, 1)], weights)
    return Policy(
        approve_below=min(low, cutoff),
        decline_from=max(high, cutoff),
        loss=loss,
        margin=margin,
        refer_share=refer_share,
    )


def risk_quantiles(risk: Array, shares: Sequence[float], weights: Array | None) -> list[float]:
    if weights is None:
        return np.quantile(risk, shares).tolist()
    return np.quantile(risk, shares, weights=weights, method="inverted_cdf").tolist()


def break_even(loss: float, margin: float) -> float:
    """The probability of default at which a loan's expected profit is zero."""
    return margin / (margin + loss)


def points(probabilities: Array) -> Array:
    """The credit score: 600 at odds of 50 good to 1 bad, and 20 more for each doubling."""
    logs = np.log(np.maximum(probabilities, 1e-12))
    log_odds_of_good = logs[:, 1] - logs[:, 0]
    return np.rint(100 * (_POINTS_AT_EVEN_ODDS + _POINTS_PER_LOG_ODDS * log_odds_of_good)) / 100
