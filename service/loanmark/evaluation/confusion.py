"""Figures from a confusion matrix, as R's caret defines them.

Throughout, `counts` is the confusion matrix: (predicted classes, actual classes).
"""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from loanmark.arrays import Array
from loanmark.evaluation.figures import Agreement, Rates


def confusion_matrix(actual: Array, predicted: Array, class_count: int) -> Array:
    """The rows counted by predicted and actual class. Both inputs are (rows,) class numbers."""
    cells = predicted.astype(np.intp) * class_count + actual
    return np.bincount(cells, minlength=class_count**2).reshape(class_count, class_count)


def ratio(part: float, whole: float) -> float | None:
    """`part / whole`, or None where the whole is zero."""
    return float(part / whole) if whole else None


def agreement(counts: Array) -> Agreement:
    """The accuracy, and how it compares with what needs no model."""
    from scipy import special  # a server that only predicts need not load it

    rows = int(counts.sum())
    correct = int(counts.trace())
    accuracy = correct / rows
    actual_totals, predicted_totals = counts.sum(axis=0), counts.sum(axis=1)
    largest_class_share = float(actual_totals.max() / rows)
    chance_accuracy = float(actual_totals @ predicted_totals / rows**2)
    return {
        "accuracy": accuracy,
        "accuracy_interval": _clopper_pearson_interval(correct, rows),
        "no_information_rate": largest_class_share,
        # The chance of getting at least this many right at that rate.
        "no_information_p_value": float(special.bdtrc(correct - 1, rows, largest_class_share)),
        "kappa": ratio(accuracy - chance_accuracy, 1 - chance_accuracy),
        "mcnemar_p_value": _symmetry_p_value(counts),
    }


def _clopper_pearson_interval(correct: int, rows: int) -> list[float]:
    """The exact 95% interval for a proportion."""
    from scipy import special

    low = special.betaincinv(correct, rows - correct + 1, 0.025) if correct > 0 else 0
    high = special.betaincinv(correct + 1, rows - correct, 0.975) if correct < rows else 1
    return [float(low), float(high)]


def _symmetry_p_value(counts: Array) -> float | None:
    """McNemar's test with a continuity correction; for more classes, Bowker's test without one."""
    from scipy import special

    class_pairs = np.triu_indices(len(counts), 1)
    mistakes = (counts + counts.T)[class_pairs]
    if not mistakes.all():
        return None
    imbalances = np.abs(counts - counts.T)[class_pairs]
    if len(counts) == 2:
        imbalances = np.maximum(imbalances - 1, 0)
    chi_square = (imbalances**2 / mistakes).sum()
    return float(special.chdtrc(len(mistakes), chi_square))


def rates(counts: Array, positive_class: int, auc: float | None) -> Rates:
    """The rates of one class against the rest."""
    rows = counts.sum()
    true_positives = counts[positive_class, positive_class]
    predicted_positives = counts[positive_class].sum()
    actual_positives = counts[:, positive_class].sum()
    true_negatives = rows - predicted_positives - actual_positives + true_positives

    sensitivity = ratio(true_positives, actual_positives)
    specificity = ratio(true_negatives, rows - actual_positives)
    balanced_accuracy = None
    if sensitivity is not None and specificity is not None:
        balanced_accuracy = (sensitivity + specificity) / 2
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "auc": auc,
        "positive_predictive_value": ratio(true_positives, predicted_positives),
        "negative_predictive_value": ratio(true_negatives, rows - predicted_positives),
        "f1": ratio(2 * true_positives, predicted_positives + actual_positives),
        "prevalence": ratio(actual_positives, rows),
        "detection_rate": ratio(true_positives, rows),
        "detection_prevalence": ratio(predicted_positives, rows),
        "balanced_accuracy": balanced_accuracy,
    }


def mean_rates(per_class: Sequence[Rates]) -> Rates:
    """Each rate's mean over the classes for which it is defined."""
    return {
        "sensitivity": _mean(row["sensitivity"] for row in per_class),
        "specificity": _mean(row["specificity"] for row in per_class),
        "auc": _mean(row["auc"] for row in per_class),
        "positive_predictive_value": _mean(row["positive_predictive_value"] for row in per_class),
        "negative_predictive_value": _mean(row["negative_predictive_value"] for row in per_class),
        "f1": _mean(row["f1"] for row in per_class),
        "prevalence": _mean(row["prevalence"] for row in per_class),
        "detection_rate": _mean(row["detection_rate"] for row in per_class),
        "detection_prevalence": _mean(row["detection_prevalence"] for row in per_class),
        "balanced_accuracy": _mean(row["balanced_accuracy"] for row in per_class),
    }


def _mean(values: Iterable[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None
