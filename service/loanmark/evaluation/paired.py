"""Paired tests of whether two models really differ, judged on the same rows."""

import math
from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.evaluation.figures import Difference
from loanmark.evaluation.ranking import Ranks, delong_standard_error
from loanmark.evaluation.tally import Predictions, Tally
from loanmark.evaluation.weights import effective_rows

SIGNIFICANCE_LEVEL = 0.05


class PairedTest(NamedTuple):
    """One model's figure less its rival's, and the two-sided p-value of that gap."""

    gap: float
    p_value: float


def difference(tally: Tally, rival_tally: Tally, rival_name: str) -> Difference:
    """How a model differs from a rival. The AUC decides where it can be tested, else accuracy."""
    model, rival = tally.predictions(), rival_tally.predictions()
    weights = tally.relative_weights()
    accuracy = _mcnemar_test(model, rival, weights)
    auc_gap = auc_p_value = None
    if len(tally.classes) == 2:
        auc_gap, auc_p_value = _delong_test(model, rival, weights)

    evidence = f"{len(model.actual):,} rows"
    if auc_gap is None or auc_p_value is None:
        measure, deciding_test = "accuracy", accuracy
    else:
        measure, deciding_test = "AUC", PairedTest(auc_gap, auc_p_value)
        evidence += f", {(model.actual == 0).sum():,} of them {tally.classes[0]}"
    return {
        "model": rival_name,
        "accuracy_difference": accuracy.gap,
        "accuracy_p_value": accuracy.p_value,
        "auc_difference": auc_gap,
        "auc_p_value": auc_p_value,
        "differs": deciding_test.p_value < SIGNIFICANCE_LEVEL,
        "verdict": _verdict(measure, deciding_test, rival_name, evidence),
    }


def _mcnemar_test(model: Predictions, rival: Predictions, weights: Array) -> PairedTest:
    """McNemar's exact test of the accuracies, on the rows that only one of the two gets right.

    Those rows count as their effective number, which is shared out between the two by weight.
    """
    from scipy import special  # a server that only predicts need not load it

    model_is_right = model.predicted == model.actual
    rival_is_right = rival.predicted == model.actual
    wins = weights[model_is_right & ~rival_is_right].sum()
    losses = weights[rival_is_right & ~model_is_right].sum()
    if wins == losses:
        return PairedTest(gap=0.0, p_value=1.0)
    disputed_rows = effective_rows(weights[model_is_right != rival_is_right])
    fewer_rows = disputed_rows * min(wins, losses) / (wins + losses)
    one_sided_p_value = float(special.bdtr(round(fewer_rows), round(disputed_rows), 0.5))
    return PairedTest(float((wins - losses) / weights.sum()), min(1.0, 2 * one_sided_p_value))


def _delong_test(
    model: Predictions, rival: Predictions, weights: Array
) -> tuple[float | None, float | None]:
    """The gap between the AUCs, and its p-value by DeLong's test.

    The gap needs one row of each class, and the p-value needs two.
    """
    positive = model.actual == 0
    if positive.all() or not positive.any():
        return None, None
    placements = Ranks(positive, model.risk, weights).placements()
    gaps = placements - Ranks(positive, rival.risk, weights).placements()
    auc_gap = float(np.average(gaps[positive], weights=weights[positive]))
    error = delong_standard_error(positive, gaps, weights)
    if error is None:
        return auc_gap, None
    return auc_gap, math.erfc(abs(auc_gap) / max(error, 1e-12) / math.sqrt(2))


def _verdict(measure: str, test: PairedTest, rival_name: str, evidence: str) -> str:
    p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.2g}"
    result = f"{measure} {test.gap:+.4f}, {p_value}"
    if test.p_value < SIGNIFICANCE_LEVEL:
        comparison = "Better" if test.gap > 0 else "Worse"
        return f"{comparison} than {rival_name} ({result})."
    return f"No real difference from {rival_name} shows in {evidence} ({result})."
