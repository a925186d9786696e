"""What a policy does on loans whose outcome is known: by decision, by cut-off and by group."""

from dataclasses import dataclass
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.evaluation.confusion import ratio
from loanmark.scoring.policy import APPROVE, DECLINE, Policy, break_even, risk_quantiles

STRATEGY_QUANTILES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# A smaller group's outcomes could be traced to its members.
MIN_GROUP_ROWS = 10
OTHER_GROUPS = "(others)"
# Declines exactly where the default is the more probable class.
_JUST_ABOVE_HALF = float(np.nextafter(0.5, 1))
MOST_PROBABLE = Policy(approve_below=_JUST_ABOVE_HALF, decline_from=_JUST_ABOVE_HALF)


@dataclass(frozen=True)
class Backtest:
    """Loans as the default model scored them: the training rows out of fold, or the held-out rows.

    `risk`, `flagged` and `defaulted` are (rows,). `groups` has, for each protected column, the
    names of its groups and each row's position among them. Every rate respects the `weights`.
    `by_rules` and `amounts` belong to one policy, and are not saved. An unknown amount is 0.
    """

    risk: Array
    flagged: Array
    defaulted: Array
    groups: dict[str, tuple[list[str], Array]]
    weights: Array | None = None
    by_rules: Array | None = None
    amounts: Array | None = None

    def total(self, rows: Array | slice = np.s_[:]) -> float:
        """The number of these rows or, if there are weights, their weight."""
        return float(len(self.risk[rows]) if self.weights is None else self.weights[rows].sum())

    def lent(self, rows: Array | slice = np.s_[:]) -> float:
        """The sum of these rows' amounts, each times its weight."""
        if self.amounts is None:
            return 0.0
        weights = 1 if self.weights is None else self.weights[rows]
        return float((self.amounts[rows] * weights).sum())

    def decisions(self, policy: Policy) -> Array:
        return policy.decide(self.risk, self.flagged, self.by_rules)


class Band(TypedDict):
    """The loans that got one decision, with their amounts if the policy names that column."""

    rows: int
    defaults: int
    default_rate: float | None
    amount: NotRequired[float]
    amount_defaulted: NotRequired[float]


class DecisionOutcomes(TypedDict):
    """Outcomes by decision.

    `cost` is approved defaults times the loss, plus declined good loans times the margin. Where the
    policy has shares, those are the loans' amounts and not their number.
    """

    approve: Band
    refer: Band
    decline: Band
    cost: float | None
    profit: float | None


def decision_outcomes(policy: Policy, counts: Array, amounts: Array) -> DecisionOutcomes:
    """The outcomes for the loans' `counts` and summed `amounts`, both (decisions, classes)."""
    approve, refer, decline = bands = [_band(bad, good) for bad, good in counts.tolist()]
    for band, (bad, good) in zip(bands, amounts.tolist()) if policy.amount else ():
        band["amount"], band["amount_defaulted"] = bad + good, bad
    cost = profit = None
    if policy.costs:
        loss, margin = policy.costs
        exposure = amounts if policy.loss_share else counts
        lost = float(exposure[APPROVE, 0] * loss)
        cost = lost + float(exposure[DECLINE, 1] * margin)
        profit = float(exposure[APPROVE, 1] * margin) - lost
    return {"approve": approve, "refer": refer, "decline": decline, "cost": cost, "profit": profit}


def _band(bad: float, good: float) -> Band:
    return {
        "rows": round(bad + good),
        "defaults": round(bad),
        "default_rate": ratio(bad, bad + good),
    }


class CutoffResults(TypedDict):
    """What approving below one cut-off would have done. Profit is per applicant.

    Where the policy names the amount, `amount_approved` is the share of the money asked for that
    was lent, and `amount_default_rate` is the share of that which went to loans that defaulted.
    """

    approved: float
    default_rate: float | None
    defaults_caught: float | None
    profit: float | None
    amount_approved: NotRequired[float | None]
    amount_default_rate: NotRequired[float | None]


class Strategy(CutoffResults):
    """A row of the strategy table: one cut-off, out of fold and on any held-out rows."""

    cutoff: float
    held_out: CutoffResults | None


def strategy(
    backtest: Backtest, held_out: Backtest | None, policy: Policy | None
) -> list[Strategy]:
    """The strategy table: at each tenth of the rows, and at the policy's own cut-offs."""
    quantiles = risk_quantiles(backtest.risk, STRATEGY_QUANTILES, backtest.weights)
    cutoffs = {float(f"{cutoff:.3g}") for cutoff in quantiles} | {1.0}
    if policy:
        cutoffs |= {policy.approve_below, policy.decline_from}
        if policy.costs:
            cutoffs.add(break_even(*policy.costs))
    table: list[Strategy] = []
    for cutoff in sorted(cutoffs):
        at_cutoff = (policy or MOST_PROBABLE).at_cutoff(cutoff)
        tested = cutoff_results(held_out, at_cutoff) if held_out else None
        table.append({"cutoff": cutoff, **cutoff_results(backtest, at_cutoff), "held_out": tested})
    return table


def cutoff_results(backtest: Backtest, policy: Policy) -> CutoffResults:
    is_approved = backtest.decisions(policy) == APPROVE
    rows, approved = backtest.total(), backtest.total(is_approved)
    defaults = backtest.total(backtest.defaulted)
    is_lost = is_approved & backtest.defaulted
    approved_defaults = backtest.total(is_lost)
    results: CutoffResults = {
        "approved": approved / rows,
        "default_rate": ratio(approved_defaults, approved),
        "defaults_caught": 1 - approved_defaults / defaults if defaults else None,
        "profit": None,
    }
    if backtest.amounts is not None:
        results["amount_approved"] = ratio(backtest.lent(is_approved), backtest.lent())
        results["amount_default_rate"] = ratio(backtest.lent(is_lost), backtest.lent(is_approved))
    if policy.costs and (policy.loss or backtest.amounts is not None):
        loss, margin = policy.costs
        exposure = backtest.lent if policy.loss_share else backtest.total
        earned = exposure(is_approved & ~is_lost) * margin
        results["profit"] = (earned - exposure(is_lost) * loss) / rows
    return results


class GroupOutcomes(TypedDict):
    """Outcomes for one protected group.

    Without a policy nobody is approved, and the errors are those of the most probable class. `rows`
    and `defaults` count rows, whatever their weights.
    """

    column: str
    group: str
    rows: int
    defaults: int
    approval_rate: float | None
    false_positive_rate: float | None
    false_negative_rate: float | None


def publishable_groups(names: list[str], positions: Array) -> dict[str, Array]:
    """Each group's rows. Small groups are pooled, with the next smallest until they are enough.

    Merely leaving them out would not do: the totals would still give their outcomes away.
    """
    sizes = np.bincount(positions, minlength=len(names))
    is_pooled = (sizes < MIN_GROUP_ROWS) | (np.array(names) == OTHER_GROUPS)
    for position in np.argsort(sizes, kind="stable"):
        if 0 < sizes[is_pooled].sum() < MIN_GROUP_ROWS:
            is_pooled[position] = True
    groups = {names[position]: positions == position for position in np.flatnonzero(~is_pooled)}
    if sizes[is_pooled].any():
        groups[OTHER_GROUPS] = is_pooled[positions]
    return groups


def outcomes_by_group(backtest: Backtest, policy: Policy | None) -> list[GroupOutcomes]:
    decisions = backtest.decisions(policy or MOST_PROBABLE)
    approved, declined, total = decisions == APPROVE, decisions == DECLINE, backtest.total
    table: list[GroupOutcomes] = []
    for column, (names, positions) in backtest.groups.items():
        for name, members in publishable_groups(names, positions).items():
            bad, good = members & backtest.defaulted, members & ~backtest.defaulted
            approval_rate = ratio(total(members & approved), total(members))
            table.append(
                {
                    "column": column,
                    "group": name,
                    "rows": int(members.sum()),
                    "defaults": int(bad.sum()),
                    "approval_rate": approval_rate if policy else None,
                    "false_positive_rate": ratio(total(good & declined), total(good)),
                    "false_negative_rate": ratio(total(bad & approved), total(bad)),
                }
            )
    return table
