"""The policy: from a probability of default to approve, refer or decline."""

import math
from collections.abc import Container, Sequence
from typing import Literal

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import LoanmarkError, Message, Option
from loanmark.schema.base import Frozen
from loanmark.schema.config import Formula
from loanmark.schema.policy_config import CUTOFFS, FLAT_SUMS, PRICING, SHARES, PolicyConfig, Rule

Decision = Literal["approve", "refer", "decline"]
DECISIONS: tuple[Decision, ...] = ("approve", "refer", "decline")
APPROVE, REFER, DECLINE = range(3)

_LARGEST_AMOUNT = 1e15
# Interest or the cost of collection can pass the amount itself, but more than this is a percentage.
_LARGEST_SHARE = 3
POINTS_PER_LOG_ODDS = 20 / math.log(2)
POINTS_AT_EVEN_ODDS = 600 - POINTS_PER_LOG_ODDS * math.log(50)
# A score stops at this probability of either class.
_LEAST_PROBABILITY = 1e-12
MAX_SCORED_LOG_ODDS = -math.log(_LEAST_PROBABILITY)


class Derived(Frozen):
    """A derived column that a rule names, which is worked out from its `inputs`."""

    formula: Formula
    inputs: list[str]
    label: str | None = None


class Policy(Frozen):
    """Two cut-offs and any rules. It approves below one cut-off, and declines from the other.

    `loss` and `margin` are flat sums for each loan. `loss_share` and `margin_share` are shares of
    the column `amount`. `refer_share` is null if the cut-offs were set by hand.
    """

    approve_below: float
    decline_from: float
    loss: float | None = None
    margin: float | None = None
    refer_share: float | None = None
    amount: str | None = None
    loss_share: float | None = None
    margin_share: float | None = None
    rules: list[Rule] = []
    derived: dict[str, Derived] = {}

    def decide(self, risk: Array, flagged: Array, by_rules: Array | None = None) -> Array:
        """The one decision function: each row's position in `DECISIONS`.

        `flagged` is true for a row with a warning, which is referred whatever its risk. `by_rules`
        is each row's strictest decision by the rules. They come last, and never soften a decision.
        """
        decisions = np.add(risk >= self.approve_below, risk >= self.decline_from, dtype=np.intp)
        decisions[flagged] = REFER
        return decisions if by_rules is None else np.maximum(decisions, by_rules)

    @property
    def cutoffs(self) -> tuple[float, float]:
        return self.approve_below, self.decline_from

    def cutoff_scores(self) -> list[float]:
        risks = np.array(self.cutoffs)
        return points(np.column_stack([risks, 1 - risks])).tolist()

    @property
    def costs(self) -> tuple[float, float] | None:
        """The loss and the margin: for each loan or, under shares, for each unit that is lent."""
        loss, margin = self.loss or self.loss_share, self.margin or self.margin_share
        return (loss, margin) if loss and margin else None

    def inputs_of(self, name: str) -> list[str]:
        """The inputs that a column of this policy is read from."""
        return self.derived[name].inputs if name in self.derived else [name]

    def at_cutoff(self, cutoff: float) -> "Policy":
        """This policy with a single cut-off in place of its two."""
        return self.model_copy(update={"approve_below": cutoff, "decline_from": cutoff})

    def keeping_cutoffs(self, earlier: "Policy | None") -> "Policy":
        """This policy with the earlier one's cut-offs, if its own come from the same terms."""
        if not (earlier and earlier.costs and self.costs):
            return self
        is_same_point = math.isclose(break_even(*self.costs), break_even(*earlier.costs))
        if is_same_point and self.refer_share and self.refer_share == earlier.refer_share:
            return self.model_copy(update=earlier.model_dump(include=CUTOFFS))
        return self

    def restricted_to(self, names: Container[str]) -> "Policy":
        """This policy without the rules, or the amount, that need an input outside `names`."""
        rules = [
            rule for rule in self.rules if all(n in names for n in self.inputs_of(rule.column))
        ]
        ruled = {rule.column for rule in rules}
        derived = {name: column for name, column in self.derived.items() if name in ruled}
        changes: dict[str, object] = {"rules": rules, "derived": derived}
        if self.amount and self.amount not in names:
            changes |= dict.fromkeys(["amount", *SHARES])
        return self.model_copy(update=changes)

    def as_config(self) -> PolicyConfig:
        """What the lender stated, without the cut-offs if they were worked out from costs."""
        worked_out = set() if self.refer_share is None else CUTOFFS
        return PolicyConfig(**self.model_dump(exclude={"derived", *worked_out}))


def from_config(config: PolicyConfig, risk: Array, weights: Array | None) -> Policy:
    """The policy that the lender states, for a model with these out-of-fold risks."""
    stated = config.model_dump(exclude_none=True)
    _check(config, PRICING & stated.keys())
    if config.approve_below is not None:
        return Policy(**stated)
    refer_share = stated.pop("refer_share", 0)
    loss, margin = ("loss", "margin") if config.loss else ("loss_share", "margin_share")
    cutoff = break_even(stated[loss], stated[margin])
    low, high = _referred_band(cutoff, refer_share, risk, weights)
    return Policy(**stated, approve_below=low, decline_from=high, refer_share=refer_share)


def _check(config: PolicyConfig, keys: set[str]) -> None:
    if keys - {"refer_share"} not in (FLAT_SUMS, SHARES) and keys - SHARES != CUTOFFS:
        raise LoanmarkError(
            Message("A policy needs ", _both("loss", "margin"), ", or "),
            Message(_both("loss_share", "margin_share"), ", with ", Option("refer_share")),
            Message(" if you like; or else ", _both("approve_below", "decline_from"), "."),
        )
    if keys & CUTOFFS and not 0 <= (config.approve_below or 0) <= (config.decline_from or 0) <= 1:
        raise LoanmarkError(
            _both("approve_below", "decline_from"),
            " are probabilities from 0 to 1, and the first cannot be above the second.",
        )
    flat_sums = config.loss or 0, config.margin or 0
    if keys & FLAT_SUMS and not all(0 < cost < _LARGEST_AMOUNT for cost in flat_sums):
        raise LoanmarkError(_both("loss", "margin"), " are amounts above 0.")
    shares = config.loss_share or 0, config.margin_share or 0
    if keys & SHARES and not all(0 < share <= _LARGEST_SHARE for share in shares):
        raise LoanmarkError(
            _both("loss_share", "margin_share"),
            f" are shares of the amount, above 0 and at most {_LARGEST_SHARE}. Write 70% as 0.7.",
        )
    if keys & SHARES and not config.amount:
        raise LoanmarkError("Shares need ", Option("amount"), ", the column with the loan's size.")
    if not 0 <= (config.refer_share or 0) < 1:
        raise LoanmarkError(Option("refer_share"), " is a share, from 0 to 1.")


def _both(first: str, second: str) -> Message:
    return Message(Option(first), " and ", Option(second))


def _referred_band(
    cutoff: float, refer_share: float, risk: Array, weights: Array | None
) -> tuple[float, float]:
    """The cut-offs that refer `refer_share` of `risk`, half on each side of `cutoff`."""
    if not refer_share:
        return cutoff, cutoff
    below_cutoff = np.average(risk < cutoff, weights=weights)
    approved = float(np.clip(below_cutoff - refer_share / 2, 0, 1 - refer_share))
    low, high = risk_quantiles(risk, [approved, min(approved + refer_share, 1)], weights)
    return min(low, cutoff), max(high, cutoff)


def risk_quantiles(risk: Array, shares: Sequence[float], weights: Array | None) -> list[float]:
    if weights is None:
        return np.quantile(risk, shares).tolist()
    return np.quantile(risk, shares, weights=weights, method="inverted_cdf").tolist()


def break_even(loss: float, margin: float) -> float:
    """The probability of default at which a loan's expected profit is zero."""
    return margin / (margin + loss)


def points(probabilities: Array) -> Array:
    """The credit score: 600 at odds of 50 good to 1 bad, and 20 more for each doubling."""
    logs = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    log_odds_of_good = logs[:, 1] - logs[:, 0]
    hundredths = 100 * POINTS_AT_EVEN_ODDS + 100 * POINTS_PER_LOG_ODDS * log_odds_of_good
    return np.rint(hundredths) / 100
