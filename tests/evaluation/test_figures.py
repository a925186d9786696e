"""The figures agree with scikit-learn and scipy, and the paired test keeps its level."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from loanmark.evaluation import sample
from loanmark.evaluation.paired import difference
from loanmark.evaluation.tally import Tally


def random_rows(seed, classes=2, rows=300):
    """Actual classes, and probabilities that favour them and often tie."""
    random = np.random.default_rng(seed)
    actual = random.permutation(np.arange(rows) % classes)
    votes = random.integers(1, 9, (rows, classes)) + 3 * np.eye(classes)[actual]
    return actual, votes / votes.sum(axis=1, keepdims=True)


def tallied(actual, probabilities, weights=None):
    """A tally of these rows, added in three blocks."""
    tally = Tally([str(label) for label in range(probabilities.shape[1])])
    for rows in np.array_split(np.arange(len(actual)), 3):
        predicted = probabilities[rows].argmax(axis=1)
        block_weights = None if weights is None else weights[rows]
        tally.add(actual[rows], predicted, probabilities[rows], block_weights)
    return tally


@given(st.integers(0, 999), st.integers(2, 5))
def test_the_figures_match_scikit_learn(seed, classes):
    actual, probabilities = random_rows(seed, classes)
    figures = tallied(actual, probabilities).figures()
    predicted = probabilities.argmax(axis=1)
    scores = probabilities[:, 1] if classes == 2 else probabilities
    average = {"pos_label": 0} if classes == 2 else {"average": "macro"}
    expected_counts = metrics.confusion_matrix(predicted, actual).tolist()
    assert figures["confusion_matrix"]["counts"] == expected_counts
    expected = {
        "auc": metrics.roc_auc_score(actual, scores, multi_class="ovr"),
        "log_loss": metrics.log_loss(actual, probabilities),
        "brier_score": metrics.brier_score_loss(actual, scores),
        "kappa": metrics.cohen_kappa_score(actual, predicted),
        "f1": metrics.f1_score(actual, predicted, **average),
        "sensitivity": metrics.recall_score(actual, predicted, **average),
    }
    assert {key: figures[key] for key in expected} == pytest.approx(expected)
    assert sum(row["rows"] for row in figures["calibration"]) == 300


def test_a_thinned_roc_curve_keeps_its_ends_and_only_true_points():
    random = np.random.default_rng(0)
    risk = random.uniform(size=20_000)
    bad = random.uniform(size=20_000) < risk
    figures = tallied(1 - bad, np.column_stack([risk, 1 - risk])).figures()
    thresholds = figures["roc"]["thresholds"]
    sensitivity = figures["roc"]["sensitivity"]
    false_positive_rate = figures["roc"]["false_positive_rate"]
    assert len(thresholds) <= 200
    assert (sensitivity[0], false_positive_rate[0]) == (0, 0)
    assert (sensitivity[-1], false_positive_rate[-1]) == (1, 1)
    assert sensitivity == pytest.approx([(risk[bad] > cutoff).mean() for cutoff in thresholds])
    assert figures["ks"] == pytest.approx(stats.ks_2samp(risk[bad], risk[~bad]).statistic)
    assert figures["calibration_error"] < 0.015


def test_past_the_limit_only_the_auc_of_many_classes_is_sampled(monkeypatch):
    whole = tallied(*random_rows(0, 5, 20_000)).figures()
    monkeypatch.setattr(sample, "MAX_PROBABILITIES", 30_000)
    sampled = tallied(*random_rows(0, 5, 20_000)).figures()
    assert sampled["auc_rows"] == pytest.approx(5000, rel=0.01)
    assert sampled["auc"] == pytest.approx(whole["auc"], abs=0.01)
    assert sampled["confusion_matrix"] == whole["confusion_matrix"]


def compare_models(seed, rows, signal, rival_signal):
    """The paired test of two models that share half their noise, on rows of which 10% are bad."""
    random = np.random.default_rng(seed)
    actual = (np.arange(rows) % 10 > 0).astype(int)
    shared_noise = random.normal(size=rows)
    tallies = []
    for strength in (signal, rival_signal):
        risk = stats.norm.cdf(shared_noise + random.normal(size=rows) - strength * actual)
        tallies.append(tallied(actual, np.column_stack([risk, 1 - risk])))
    return difference(tallies[0], tallies[1], "the other")


def test_the_paired_test_rarely_finds_a_gap_between_equal_models():
    results = [compare_models(seed, 300, signal=1, rival_signal=1) for seed in range(300)]
    assert 4 <= sum(result["differs"] for result in results) <= 28
    assert results[0]["verdict"].startswith("No real difference from the other")


def test_the_paired_test_finds_a_real_gap():
    result = compare_models(0, 5000, signal=1.5, rival_signal=1)
    assert result["verdict"].startswith("Better than the other")
