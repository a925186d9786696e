"""What every cut-off would do, at steps that are fine enough to join with straight lines."""

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.scoring.backtest import MOST_PROBABLE, Backtest, cutoff_results
from loanmark.scoring.policy import DECISIONS, Policy, risk_quantiles

# There is a cut-off at each hundredth of the probability, and at each hundredth of the loans.
STEPS = 100
DECIMALS = 5


class CutoffSeries(TypedDict):
    """The strategy table's shares for one set of loans, with an entry for each cut-off."""

    approved: list[float | None]
    default_rate: list[float | None]
    defaults_caught: list[float | None]


class CutoffCurve(TypedDict):
    """What approving below each of the `cutoffs` would have done, with warnings and rules."""

    cutoffs: list[float]
    out_of_fold: CutoffSeries
    held_out: CutoffSeries | None


def cutoff_curve(
    out_of_fold: Backtest, held_out: Backtest | None, policy: Policy | None
) -> CutoffCurve:
    """The curve from a cut-off of 0 to one of 1. It passes through the policy's own cut-offs."""
    steps = [step / STEPS for step in range(STEPS + 1)]
    cutoffs = {*steps, *(policy.cutoffs if policy else ())}
    for backtest in filter(None, [out_of_fold, held_out]):
        quantiles = risk_quantiles(backtest.risk, steps[1:-1], backtest.weights)
        cutoffs |= {float(f"{quantile:.3g}") for quantile in quantiles}
        cutoffs |= _around_ties(backtest.risk)
    ordered = sorted(cutoffs)
    return {
        "cutoffs": ordered,
        "out_of_fold": _series(out_of_fold, ordered, policy or MOST_PROBABLE),
        "held_out": _series(held_out, ordered, policy or MOST_PROBABLE) if held_out else None,
    }


def _around_ties(risk: Array) -> set[float]:
    """Cut-offs on both sides of each risk that many loans share, since the curve jumps there."""
    risks, counts = np.unique(risk, return_counts=True)
    shared = risks[counts > max(1, len(risk) / STEPS)]
    return {*shared.tolist(), *np.nextafter(shared, 1).tolist()}


def _series(backtest: Backtest, cutoffs: list[float], policy: Policy) -> CutoffSeries:
    pooled = _pooled(backtest, np.array(cutoffs))
    results = [cutoff_results(pooled, policy.at_cutoff(cutoff)) for cutoff in cutoffs]
    return {
        "approved": [_rounded(result["approved"]) for result in results],
        "default_rate": [_rounded(result["default_rate"]) for result in results],
        "defaults_caught": [_rounded(result["defaults_caught"]) for result in results],
    }


def _pooled(backtest: Backtest, cutoffs: Array) -> Backtest:
    """The backtest with one weighted row for all the loans that no cut-off can tell apart.

    It gives the same shares at these cut-offs, and spares deciding a large table hundreds of times.
    """
    step = cutoffs.searchsorted(backtest.risk, side="right") - 1
    by_rules = np.zeros_like(step) if backtest.by_rules is None else backtest.by_rules
    shape = (len(cutoffs), 2, 2, len(DECISIONS))
    pools = np.ravel_multi_index((step, backtest.flagged, backtest.defaulted, by_rules), shape)
    weights = np.bincount(pools, backtest.weights)
    filled = np.flatnonzero(weights)
    step, flagged, defaulted, by_rules = np.unravel_index(filled, shape)
    return Backtest(cutoffs[step], flagged == 1, defaulted == 1, {}, weights[filled], by_rules)


def _rounded(share: float | None) -> float | None:
    return None if share is None else round(share, DECIMALS)
