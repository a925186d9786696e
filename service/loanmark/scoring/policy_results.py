"""What a policy does on the training rows, out of fold, and on the held-out rows."""

import math
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.scoring.backtest import Backtest, CutoffResults, cutoff_results
from loanmark.scoring.policy import APPROVE, DECLINE, REFER, Policy

# A gap of fewer standard errors than this may be chance. Three gaps are tested, so it is strict.
STANDARD_ERRORS = 3


class DecisionShares(CutoffResults):
    """The share of the loans that get each decision. The default rate is the approved loans'."""

    referred: float
    declined: float


class RowResults(TypedDict):
    """The default model on some rows. `expected_defaults` is the sum of its probabilities.

    With weights, the defaults are scaled to the number of rows. Profit is per applicant.
    """

    rows: int
    defaults: int
    expected_defaults: int
    decisions: DecisionShares | None


class PolicyResults(TypedDict):
    """Results out of fold and on the held-out rows. `difference` says if they really differ."""

    out_of_fold: RowResults
    held_out: RowResults | None
    difference: str | None


def policy_results(
    out_of_fold: Backtest, held_out: Backtest | None, policy: Policy | None
) -> PolicyResults:
    return {
        "out_of_fold": _row_results(out_of_fold, policy),
        "held_out": _row_results(held_out, policy) if held_out else None,
        "difference": _difference(out_of_fold, held_out, policy) if held_out else None,
    }


def _row_results(backtest: Backtest, policy: Policy | None) -> RowResults:
    rows, total = len(backtest.risk), backtest.total()
    shares: DecisionShares | None = None
    if policy:
        decisions = backtest.decisions(policy)
        shares = {
            **cutoff_results(backtest, policy),
            "referred": backtest.total(decisions == REFER) / total,
            "declined": backtest.total(decisions == DECLINE) / total,
        }
    return {
        "rows": rows,
        "defaults": round(rows * backtest.total(backtest.defaulted) / total),
        "expected_defaults": round(rows * np.average(backtest.risk, weights=backtest.weights)),
        "decisions": shares,
    }


class _Mean(NamedTuple):
    """A mean over some rows, and the number of equally weighted rows that it is worth."""

    value: float
    rows: float


def _mean(backtest: Backtest, values: Array, rows: Array | slice = np.s_[:]) -> _Mean:
    weights = (np.ones(len(values)) if backtest.weights is None else backtest.weights)[rows]
    if not len(weights):
        return _Mean(0, 0)
    weights = weights / weights.max()
    return _Mean(
        np.average(values[rows], weights=weights), weights.sum() ** 2 / (weights @ weights)
    )


def _differ(first: _Mean, second: _Mean) -> bool:
    """The test of two proportions, with a continuity correction."""
    if not (first.rows and second.rows):
        return False
    pooled = (first.value * first.rows + second.value * second.rows) / (first.rows + second.rows)
    inverse_rows = 1 / first.rows + 1 / second.rows
    standard_error = math.sqrt(max(pooled * (1 - pooled), 0) * inverse_rows)
    return abs(first.value - second.value) - inverse_rows / 2 > STANDARD_ERRORS * standard_error


def _difference(out_of_fold: Backtest, held_out: Backtest, policy: Policy | None) -> str | None:
    findings = []
    # The expected rate is as sure as the training rows that it was learned from.
    expected = _Mean(
        _mean(held_out, held_out.risk).value, _mean(out_of_fold, out_of_fold.risk).rows
    )
    if _differ(_mean(held_out, held_out.defaulted), expected):
        results = _row_results(held_out, None)
        findings.append(
            f"{results['defaults']:,} loans defaulted where {results['expected_defaults']:,} "
            "were expected"
        )
    if policy:
        shares, rates = [], []
        for backtest in (held_out, out_of_fold):
            is_approved = backtest.decisions(policy) == APPROVE
            shares.append(_mean(backtest, is_approved))
            rates.append(_mean(backtest, backtest.defaulted, is_approved))
        if _differ(*shares):
            findings.append(f"{shares[0].value:.1%} were approved against {shares[1].value:.1%}")
        if _differ(*rates):
            findings.append(
                f"{rates[0].value:.1%} of the approved loans defaulted against {rates[1].value:.1%}"
            )
    if not findings:
        return None
    return (
        f"The held-out loans really differ from the out-of-fold results: {'; '.join(findings)}. "
        "Plan on the held-out figures."
    )
