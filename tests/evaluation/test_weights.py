"""Weighted figures describe the population, and claim no more rows than the sample has."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from loanmark.evaluation import sample
from loanmark.evaluation.paired import difference
from loanmark.evaluation.tally import Tally
from tests.evaluation.test_figures import random_rows, tallied

DEFAULT_RATE = 0.08


def random_weights(seed, actual):
    """Weights that vary within each class, and are five times lighter in class 0."""
    return np.random.default_rng(seed).uniform(0.5, 2, len(actual)) * np.where(actual == 0, 1, 5)


def assert_same(figures, expected):
    """Nested figures are equal, but for rounding."""
    if isinstance(expected, dict):
        assert figures.keys() == expected.keys()
        assert_same(list(figures.values()), list(expected.values()))
    elif isinstance(expected, list):
        for value, expected_value in zip(figures, expected, strict=True):
            assert_same(value, expected_value)
    elif isinstance(expected, float):
        assert figures == pytest.approx(expected, rel=1e-7)
    else:
        assert figures == expected


@pytest.mark.parametrize(("seed", "classes"), [(0, 2), (1, 2), (2, 3), (3, 5)])
def test_weighted_figures_match_scikit_learn(seed, classes):
    actual, probabilities = random_rows(seed, classes)
    weights = random_weights(seed, actual)
    tally = tallied(actual, probabilities, weights)
    figures = tally.figures()
    predicted = probabilities.argmax(axis=1)
    scores = probabilities[:, 1] if classes == 2 else probabilities
    average = {"pos_label": 0} if classes == 2 else {"average": "macro"}
    weighted = {"sample_weight": weights}
    expected = {
        "accuracy": metrics.accuracy_score(actual, predicted, **weighted),
        "auc": metrics.roc_auc_score(actual, scores, multi_class="ovr", **weighted),
        "log_loss": metrics.log_loss(actual, probabilities, **weighted),
        "brier_score": metrics.brier_score_loss(actual, scores, **weighted),
        "kappa": metrics.cohen_kappa_score(actual, predicted, **weighted),
        "f1": metrics.f1_score(actual, predicted, **average, **weighted),
        "sensitivity": metrics.recall_score(actual, predicted, **average, **weighted),
    }
    assert {key: figures[key] for key in expected} == pytest.approx(expected)
    assert tally.accuracy == pytest.approx(expected["accuracy"])

    counts = np.array(figures["confusion_matrix"]["counts"])
    shares = metrics.confusion_matrix(predicted, actual, normalize="all", **weighted)
    assert counts.dtype.kind == "i"
    assert counts.sum() == figures["rows"] == 300
    assert np.abs(counts - 300 * shares).max() < 1

    rows = weights.sum() ** 2 / (weights**2).sum()
    interval = proportion_confint(expected["accuracy"] * rows, rows, method="beta")
    assert figures["accuracy_interval"] == pytest.approx(interval)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("scale", [1e-200, 0.1, 7, 1e200])
def test_no_figure_depends_on_the_scale_of_the_weights(classes, scale):
    actual, probabilities = random_rows(0, classes, rows=305)
    rival = tallied(actual, probabilities[::-1])
    for weights in (None, np.where(actual == 0, 1, 3)):
        tally = tallied(actual, probabilities, weights)
        scaled = tallied(actual, probabilities, scale * tally.relative_weights())
        assert_same(scaled.figures(), tally.figures())
        assert_same(difference(scaled, rival, "rival"), difference(tally, rival, "rival"))


def test_the_weights_come_back_in_the_order_of_the_rows():
    actual, probabilities = random_rows(0)
    weights = random_weights(0, actual)
    total = Tally(["0", "1"])
    for rows in (np.s_[:100], np.s_[100:]):
        total.extend(tallied(actual[rows], probabilities[rows], weights[rows]))
    assert total.weights().tolist() == weights.tolist()
    assert_same(total.figures(), tallied(actual, probabilities, weights).figures())
    assert tallied(actual, probabilities).weights() is None


@pytest.mark.parametrize("seed", range(10))
def test_rounding_takes_no_figure_out_of_its_range(seed):
    actual = np.arange(600) % 12
    weights = random_weights(seed, actual)
    perfect = tallied(actual, np.eye(12)[actual], weights).figures()
    assert perfect["accuracy"] == perfect["accuracy_interval"][1] == perfect["specificity"] == 1
    assert perfect["auc"] <= 1
    one_class = tallied(actual * 0, random_rows(seed, rows=600)[1], weights).figures()
    assert one_class["specificity"] is None


def test_sampled_rows_keep_their_weights(monkeypatch):
    actual, probabilities = random_rows(0, 5, 20_000)
    weights = np.where(probabilities.argmax(axis=1) == actual, 1, 5)
    whole = tallied(actual, probabilities, weights).figures()
    monkeypatch.setattr(sample, "MAX_PROBABILITIES", 30_000)
    sampled = tallied(actual, probabilities, weights).figures()
    assert sampled["auc"] == pytest.approx(whole["auc"], abs=0.015)


def oversampled_loans(random, rows):
    """Actual classes with each default five times as likely to be drawn, and their weights."""
    sampled_default_rate = 5 * DEFAULT_RATE / (5 * DEFAULT_RATE + 1 - DEFAULT_RATE)
    actual = (random.uniform(size=rows) > sampled_default_rate).astype(int)
    return actual, np.where(actual == 0, 1, 5)


def true_probabilities(random, actual):
    """The population's probabilities, given a normal score that is 1 higher for defaults."""
    scores = random.normal(size=len(actual)) + (actual == 0)
    risk = stats.logistic.cdf(scores - 0.5 + stats.logistic.ppf(DEFAULT_RATE))
    return np.column_stack([risk, 1 - risk])


def test_the_roc_curve_and_calibration_are_those_of_the_population():
    random = np.random.default_rng(0)
    actual, _ = oversampled_loans(random, 20_000)
    weights = random_weights(1, actual)
    probabilities = true_probabilities(random, actual)
    figures = tallied(actual, probabilities, weights).figures()
    false_positive_rate, sensitivity, _ = metrics.roc_curve(
        actual == 0, probabilities[:, 0], sample_weight=weights
    )
    assert figures["ks"] == pytest.approx((sensitivity - false_positive_rate).max())
    assert figures["roc"]["sensitivity"][0] == figures["roc"]["false_positive_rate"][0] == 0
    bin_rows = [row["rows"] for row in figures["calibration"]]
    assert sum(bin_rows) == 20_000
    assert bin_rows == pytest.approx([2000] * 10, abs=4)
    assert figures["calibration_error"] < 0.01
    assert tallied(actual, probabilities).figures()["calibration_error"] > 0.15


def test_the_intervals_cover_the_figures_of_the_population():
    random = np.random.default_rng(0)
    cutoff = 0.5 - stats.logistic.ppf(DEFAULT_RATE)
    accuracy = np.average(stats.norm.cdf([1 - cutoff, cutoff]), weights=[8, 92])
    auc = stats.norm.cdf(0.5**0.5)
    covers_auc, covers_accuracy = [], []
    for _ in range(400):
        actual, weights = oversampled_loans(random, 500)
        figures = tallied(actual, true_probabilities(random, actual), weights).figures()
        low, high = figures["auc_interval"]
        covers_auc.append(low < auc < high)
        low, high = figures["accuracy_interval"]
        covers_accuracy.append(low < accuracy < high)
    assert 0.92 < np.mean(covers_auc) < 0.98
    assert np.mean(covers_accuracy) > 0.94


def test_the_weighted_paired_tests_rarely_find_a_gap_between_equal_models():
    random = np.random.default_rng(0)
    results = []
    for _ in range(400):
        actual, _ = oversampled_loans(random, 400)
        weights = random.lognormal(size=400)
        tallies = []
        for _ in range(2):
            risk = stats.norm.cdf(random.normal(size=400) - actual)
            tallies.append(tallied(actual, np.column_stack([risk, 1 - risk]), weights))
        results.append(difference(*tallies, "the other"))
    for key in ("auc_p_value", "accuracy_p_value"):
        assert 0.01 < np.mean([result[key] < 0.05 for result in results]) < 0.085
    assert results[-1]["accuracy_difference"] == pytest.approx(
        tallies[0].accuracy - tallies[1].accuracy
    )
    aucs = [tally.figures()["auc"] for tally in tallies]
    assert results[-1]["auc_difference"] == pytest.approx(aucs[0] - aucs[1])
