import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from loanmark.evaluation import tally
from loanmark.evaluation.paired import difference
from loanmark.evaluation.tally import Tally


def random_rows(seed, classes=2, rows=300):
    random = np.random.default_rng(seed)
    actual = random.permutation(np.arange(rows) % classes)
    votes = random.integers(1, 9, (rows, classes)) + 3 * np.eye(classes)[actual]
    return actual, votes / votes.sum(axis=1, keepdims=True)


def tallied(actual, probabilities):
    found = Tally(list(map(str, range(probabilities.shape[1]))))
    for rows in np.array_split(np.arange(len(actual)), 3):
        found.add(actual[rows], probabilities[rows].argmax(axis=1), probabilities[rows])
    return found


@given(st.integers(0, 999), st.integers(2, 5))
def test_the_figures_match_scikit_learn(seed, classes):
    actual, shares = random_rows(seed, classes)
    ours, predicted = tallied(actual, shares).figures(), shares.argmax(axis=1)
    scores = shares[:, 1] if classes == 2 else shares
    average = {"pos_label": 0} if classes == 2 else {"average": "macro"}
    assert (
        ours["confusion_matrix"]["counts"] == metrics.confusion_matrix(predicted, actual).tolist()
    )
    expected = {
        "auc": metrics.roc_auc_score(actual, scores, multi_class="ovr"),
        "log_loss": metrics.log_loss(actual, shares),
        "brier_score": metrics.brier_score_loss(actual, scores),
        "kappa": metrics.cohen_kappa_score(actual, predicted),
        "f1": metrics.f1_score(actual, predicted, **average),
        "sensitivity": metrics.recall_score(actual, predicted, **average),
    }
    assert {key: ours[key] for key in expected} == pytest.approx(expected)
    assert sum(row["rows"] for row in ours["calibration"]) == 300


def test_a_thinned_roc_curve_keeps_its_ends_and_only_true_points():
    random = np.random.default_rng(0)
    risk = random.uniform(size=20_000)
    bad = random.uniform(size=20_000) < risk
    ours = tallied(1 - bad, np.column_stack([risk, 1 - risk])).figures()
    thresholds, caught, alarms = ours["roc"].values()
    assert len(thresholds) <= 200
    assert (caught[0], alarms[0], caught[-1], alarms[-1]) == (0, 0, 1, 1)
    assert caught == pytest.approx([(risk[bad] > above).mean() for above in thresholds])
    assert ours["ks"] == pytest.approx(stats.ks_2samp(risk[bad], risk[~bad]).statistic)
    assert ours["calibration_error"] < 0.015


def test_past_the_limit_only_the_auc_of_many_classes_is_sampled(monkeypatch):
    whole = tallied(*random_rows(0, 5, 20_000)).figures()
    monkeypatch.setattr(tally, "MOST_CELLS", 30_000)
    sampled = tallied(*random_rows(0, 5, 20_000)).figures()
    assert sampled["auc_rows"] == pytest.approx(5000, rel=0.01)
    assert sampled["auc"] == pytest.approx(whole["auc"], abs=0.01)
    assert sampled["confusion_matrix"] == whole["confusion_matrix"]


def test_the_paired_test_finds_a_real_gap_and_rarely_a_false_one():
    def differs(seed, rows, signals):
        random, actual = np.random.default_rng(seed), np.arange(rows) % 10 > 0
        common = random.normal(size=rows)
        risks = (stats.norm.cdf(common + random.normal(size=rows) - s * actual) for s in signals)
        one, other = (tallied(actual * 1, np.column_stack([risk, 1 - risk])) for risk in risks)
        return difference(one, other, "the other")

    assert 4 <= sum(differs(seed, 300, (1, 1))["differs"] for seed in range(300)) <= 28
    assert differs(0, 300, (1, 1))["verdict"].startswith("No real difference from the other")
    assert differs(0, 5000, (1.5, 1))["verdict"].startswith("Better than the other")
