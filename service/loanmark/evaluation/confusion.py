"""Figures from a confusion matrix, as R's caret defines them. Rows are predicted classes."""

from statistics import fmean
from typing import Any, cast

import numpy as np

from loanmark.arrays import Array
from loanmark.evaluation.figures import Agreement, Rates


def matrix(actual: Array, predicted: Array, classes: int) -> Array:
    cells = predicted.astype(np.intp) * classes + actual
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def agreement(counts: Array) -> Agreement:
    from scipy import special  # a server that only predicts need not load it

    rows, right = int(counts.sum()), int(counts.trace())
    commonest = float(counts.sum(axis=0).max() / rows)
    chance = float(counts.sum(axis=0) @ counts.sum(axis=1) / rows**2)
    low = special.betaincinv(right, rows - right + 1, 0.025) if right else 0
    high = special.betaincinv(right + 1, rows - right, 0.975) if right < rows else 1

    # McNemar's test with a continuity correction; Bowker's, without, for more classes.
    pairs = np.triu_indices(len(counts), 1)
    gaps, both = np.abs(counts - counts.T)[pairs], (counts + counts.T)[pairs]
    gaps = np.maximum(gaps - (len(counts) == 2), 0)
    symmetry = float(special.chdtrc(len(both), (gaps**2 / both).sum())) if both.all() else None
    return {
        "accuracy": right / rows,
        "accuracy_interval": [float(low), float(high)],
        "no_information_rate": commonest,
        "no_information_p_value": float(special.bdtrc(right - 1, rows, commonest)),
        "kappa": ratio(right / rows - chance, 1 - chance),
        "mcnemar_p_value": symmetry,
    }


def rates(counts: Array, at: int, auc: float | None) -> Rates:
    rows, hits, called, actual = counts.sum(), counts[at, at], counts[at].sum(), counts[:, at].sum()
    cleared = rows - called - actual + hits
    sensitivity, specificity = ratio(hits, actual), ratio(cleared, rows - actual)
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "auc": auc,
        "positive_predictive_value": ratio(hits, called),
        "negative_predictive_value": ratio(cleared, rows - called),
        "f1": ratio(2 * hits, called + actual),
        "prevalence": ratio(actual, rows),
        "detection_rate": ratio(hits, rows),
        "detection_prevalence": ratio(called, rows),
        "balanced_accuracy": (
            None if sensitivity is None or specificity is None else (sensitivity + specificity) / 2
        ),
    }


def mean_rates(each: list[Any]) -> Rates:
    """Each rate's mean over the classes for which it is defined."""
    defined = {name: [own[name] for own in each if own[name] is not None] for name in each[0]}
    return cast(Rates, {name: fmean(found) if found else None for name, found in defined.items()})
