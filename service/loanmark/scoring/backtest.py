"""What a policy would have done on the training rows: by cut-off, and by protected group."""

from dataclasses import dataclass

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.evaluation.confusion import ratio
from loanmark.scoring.policy import Policy, break_even


@dataclass(frozen=True)
class Backtest:
    """Each training row's out-of-fold risk under the default model, and what really happened.

    `groups` has, for each protected column, its group names and each row's place among them.
    """

    risk: Array
    defaulted: Array
    groups: dict[str, tuple[list[str], Array]]


class Strategy(TypedDict):
    """What approving everyone below the cut-off would have done. Profit is per applicant."""

    cutoff: float
    approved: float
    default_rate: float | None
    defaults_caught: float
    profit: float | None


def strategy(backtest: Backtest, policy: Policy | None) -> list[Strategy]:
    risk, defaulted = backtest.risk, backtest.defaulted
    usual = np.quantile(risk, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95]).tolist()
    cutoffs = {float(f"{cutoff:.3g}") for cutoff in usual} | {1.0}
    loss, margin = (policy.loss, policy.margin) if policy else (None, None)
    if policy:
        cutoffs |= {policy.approve_below, policy.decline_from}
    if loss and margin:
        cutoffs.add(break_even(loss, margin))
    table: list[Strategy] = []
    for cutoff in sorted(cutoffs):
        approved, missed = int((risk < cutoff).sum()), int(defaulted[risk < cutoff].sum())
        earned = (approved - missed) * margin - missed * loss if loss and margin else None
        table.append({
            "cutoff": cutoff,
            "approved": approved / len(risk),
            "default_rate": ratio(missed, approved),
            "defaults_caught": 1 - missed / int(defaulted.sum()),
            "profit": None if earned is None else earned / len(risk),
        })  # fmt: skip
    return table


class GroupOutcomes(TypedDict):
    """Without a policy nobody is approved, and the errors are the most probable class's."""

    column: str
    group: str
    rows: int
    defaults: int
    approval_rate: float | None
    false_positive_rate: float | None
    false_negative_rate: float | None


def outcomes_by_group(backtest: Backtest, policy: Policy | None) -> list[GroupOutcomes]:
    risk, bad = backtest.risk, backtest.defaulted
    passed = risk < policy.approve_below if policy else risk <= 0.5
    failed = risk >= policy.decline_from if policy else ~passed
    table: list[GroupOutcomes] = []
    for column, (names, places) in backtest.groups.items():
        kinds = (None, bad, passed, failed & ~bad, passed & bad)
        sums = (np.bincount(places, kind, len(names)).astype(int).tolist() for kind in kinds)
        for group, rows, defaults, approved, refused, missed in zip(names, *sums):
            table.append({
                "column": column,
                "group": group,
                "rows": rows,
                "defaults": defaults,
                "approval_rate": ratio(approved, rows) if policy else None,
                "false_positive_rate": ratio(refused, rows - defaults),
                "false_negative_rate": ratio(missed, defaults),
            })  # fmt: skip
    return table
