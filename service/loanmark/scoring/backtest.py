"""What a policy does on loans whose outcome is known: by decision, by cut-off and by group."""

from dataclasses import dataclass

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.evaluation.confusion import ratio
from loanmark.scoring.policy import APPROVE, DECLINE, Policy, break_even

STRATEGY_QUANTILES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# Declines exactly where the default is the more probable class.
_JUST_ABOVE_HALF = float(np.nextafter(0.5, 1))
_MOST_PROBABLE = Policy(approve_below=_JUST_ABOVE_HALF, decline_from=_JUST_ABOVE_HALF)


@dataclass(frozen=True)
class Backtest:
    """The training rows, as the default model scored them out of their folds.

    `risk`, `flagged` and `defaulted` are (rows,). `groups` has, for each protected column, the
    names of its groups and each row's position among them.
    """

    risk: Array
    flagged: Array
    defaulted: Array
    groups: dict[str, tuple[list[str], Array]]

    def decisions(self, policy: Policy) -> Array:
        return policy.decide(self.risk, self.flagged)


class Band(TypedDict):
    """The loans that got one decision."""

    rows: int
    defaults: int
    default_rate: float | None


class DecisionOutcomes(TypedDict):
    """Outcomes by decision.

    `cost` is approved defaults times the loss, plus declined good loans times the margin.
    """

    approve: Band
    refer: Band
    decline: Band
    cost: float | None
    profit: float | None


def decision_outcomes(policy: Policy, counts: Array) -> DecisionOutcomes:
    """The outcomes for `counts`, which is (decisions, classes)."""
    approve, refer, decline = (_band(bad, good) for bad, good in counts.tolist())
    cost = profit = None
    if policy.loss and policy.margin:
        lost = float(counts[APPROVE, 0] * policy.loss)
        cost = lost + float(counts[DECLINE, 1] * policy.margin)
        profit = float(counts[APPROVE, 1] * policy.margin) - lost
    return {"approve": approve, "refer": refer, "decline": decline, "cost": cost, "profit": profit}


def _band(bad: int, good: int) -> Band:
    return {"rows": bad + good, "defaults": bad, "default_rate": ratio(bad, bad + good)}


class Strategy(TypedDict):
    """A row of the strategy table: what one cut-off would have done. Profit is per applicant."""

    cutoff: float
    approved: float
    default_rate: float | None
    defaults_caught: float
    profit: float | None


def strategy(backtest: Backtest, policy: Policy | None) -> list[Strategy]:
    """The strategy table: at each tenth of the rows, and at the policy's own cut-offs."""
    quantiles = np.quantile(backtest.risk, STRATEGY_QUANTILES).tolist()
    cutoffs = {float(f"{cutoff:.3g}") for cutoff in quantiles} | {1.0}
    if policy:
        cutoffs |= {policy.approve_below, policy.decline_from}
        if policy.loss and policy.margin:
            cutoffs.add(break_even(policy.loss, policy.margin))
    base = policy or _MOST_PROBABLE
    return [_strategy_row(backtest, base.at_cutoff(cutoff)) for cutoff in sorted(cutoffs)]


def _strategy_row(backtest: Backtest, policy: Policy) -> Strategy:
    is_approved = backtest.decisions(policy) == APPROVE
    rows, approved = len(is_approved), int(is_approved.sum())
    approved_defaults = int(backtest.defaulted[is_approved].sum())
    profit = None
    if policy.loss and policy.margin:
        earned = (approved - approved_defaults) * policy.margin
        profit = (earned - approved_defaults * policy.loss) / rows
    return {
        "cutoff": policy.approve_below,
        "approved": approved / rows,
        "default_rate": ratio(approved_defaults, approved),
        "defaults_caught": 1 - approved_defaults / int(backtest.defaulted.sum()),
        "profit": profit,
    }


class GroupOutcomes(TypedDict):
    """Outcomes for one protected group.

    Without a policy nobody is approved, and the errors are those of the most probable class.
    """

    column: str
    group: str
    rows: int
    defaults: int
    approval_rate: float | None
    false_positive_rate: float | None
    false_negative_rate: float | None


def outcomes_by_group(backtest: Backtest, policy: Policy | None) -> list[GroupOutcomes]:
    decisions = backtest.decisions(policy or _MOST_PROBABLE)
    table: list[GroupOutcomes] = []
    for column, (names, positions) in backtest.groups.items():
        for position, name in enumerate(names):
            members = positions == position
            defaulted = backtest.defaulted[members]
            approved, declined = decisions[members] == APPROVE, decisions[members] == DECLINE
            rows, defaults = len(defaulted), int(defaulted.sum())
            table.append(
                {
                    "column": column,
                    "group": name,
                    "rows": rows,
                    "defaults": defaults,
                    "approval_rate": ratio(approved.sum(), rows) if policy else None,
                    "false_positive_rate": ratio(declined[~defaulted].sum(), rows - defaults),
                    "false_negative_rate": ratio(approved[defaulted].sum(), defaults),
                }
            )
    return table
