"""Figures from a confusion matrix, as R's caret defines them.

Throughout, `counts` is the confusion matrix: (predicted classes, actual classes). Its rows are
counted by weight, so the counts need not be whole numbers.
"""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from loanmark.arrays import Array
from loanmark.evaluation.figures import Agreement, Rates


def confusion_matrix(actual: Array, predicted: Array, weights: Array, class_count: int) -> Array:
    """The rows' weights, summed by predicted and actual class. All three arrays are (rows,)."""
    cells = predicted.astype(np.intp) * class_count + actual
    return np.bincount(cells, weights, class_count**2).reshape(class_count, class_count)


def ratio(part: float, whole: float) -> float | None:
    """`part / whole`, or None where the whole is zero."""
    return float(part / whole) if whole else None


def agreement(counts: Array, count_variances: Array) -> Agreement:
    """The accuracy, and how it compares with what needs no model.

    `count_variances` is the confusion matrix of the squared weights. The interval and the tests
    take from it how many rows the counts are worth, by Kish's formula.
    """
    from scipy import special  # a server that only predicts need not load it

    actual_totals, predicted_totals = counts.sum(axis=0), counts.sum(axis=1)
    total = actual_totals.sum()
    accuracy = float(counts.trace() / total)
    largest_class_share = float(actual_totals.max() / total)
    chance_accuracy = float(actual_totals @ predicted_totals / total**2)

    rows_per_weight = total / count_variances.sum()
    rows, correct = total * rows_per_weight, counts.trace() * rows_per_weight
    # The chance of getting at least this many right at the largest class's rate.
    no_information_p_value = special.bdtrc(round(correct) - 1, round(rows), largest_class_share)
    return {
        "accuracy": accuracy,
        "accuracy_interval": _clopper_pearson_interval(correct, rows),
        "no_information_rate": largest_class_share,
        "no_information_p_value": float(no_information_p_value),
        "kappa": ratio(accuracy - chance_accuracy, 1 - chance_accuracy),
        "mcnemar_p_value": _symmetry_p_value(counts, count_variances),
    }


def _clopper_pearson_interval(correct: float, rows: float) -> list[float]:
    """The exact 95% interval for a proportion."""
    from scipy import special

    low = special.betaincinv(correct, rows - correct + 1, 0.025) if correct > 0 else 0
    high = special.betaincinv(correct + 1, rows - correct, 0.975) if correct < rows else 1
    return [float(low), float(high)]


def _symmetry_p_value(counts: Array, count_variances: Array) -> float | None:
    """McNemar's test with a continuity correction; for more classes, Bowker's test without one."""
    from scipy import special

    class_pairs = np.triu_indices(len(counts), 1)
    mistakes = (counts + counts.T)[class_pairs]
    if not mistakes.all():
        return None
    # Each pair's mistakes are restated as the number of unweighted rows that they are worth.
    rows_per_weight = mistakes / (count_variances + count_variances.T)[class_pairs]
    mistakes = mistakes * rows_per_weight
    imbalances = np.abs(counts - counts.T)[class_pairs] * rows_per_weight
    if len(counts) == 2:
        imbalances = np.maximum(imbalances - 1, 0)
    chi_square = (imbalances**2 / mistakes).sum()
    return float(special.chdtrc(len(mistakes), chi_square))


def rates(counts: Array, positive_class: int, auc: float | None) -> Rates:
    """The rates of one class against the rest."""
    # No count comes from a subtraction, which under weights could leave a trace in place of zero.
    is_negative = np.arange(len(counts)) != positive_class
    true_positives = counts[positive_class, positive_class]
    false_positives = counts[positive_class] @ is_negative
    false_negatives = is_negative @ counts[:, positive_class]
    true_negatives = is_negative @ counts @ is_negative
    predicted_positives = true_positives + false_positives
    actual_positives = true_positives + false_negatives
    rows = actual_positives + false_positives + true_negatives

    sensitivity = ratio(true_positives, actual_positives)
    specificity = ratio(true_negatives, true_negatives + false_positives)
    balanced_accuracy = None
    if sensitivity is not None and specificity is not None:
        balanced_accuracy = (sensitivity + specificity) / 2
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "auc": auc,
        "positive_predictive_value": ratio(true_positives, predicted_positives),
        "negative_predictive_value": ratio(true_negatives, true_negatives + false_negatives),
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
