"""Agreement with scikit-learn and statsmodels on seeded random tables."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from loanmark.classifiers import KNN, LDA, Forest, Logistic, Rule, forest
from loanmark.classifiers.base import TrainingSet
from loanmark.classifiers.logistic import likelihood
from tests.classifiers.training_sets import (
    identity_coding,
    random_training_set,
    with_random_weights,
)

pytestmark = pytest.mark.parametrize(("seed", "classes"), [(0, 2), (1, 2), (2, 3), (3, 7)])


@pytest.mark.parametrize("max_hessian", [3000, 1])
def test_penalised_logistic_matches_scikit_learn(seed, classes, max_hessian, monkeypatch):
    monkeypatch.setattr(likelihood, "MAX_FULL_HESSIAN", max_hessian)
    training = random_training_set(seed, classes, penalty=2.5)
    oracle = LogisticRegression(C=0.4, solver="newton-cg", tol=1e-12).fit(training.X, training.y)
    probabilities = Logistic.fit(training).probabilities(training.X)
    assert_allclose(probabilities, oracle.predict_proba(training.X), atol=1e-5)


def test_unpenalised_coefficients_and_errors_match_statsmodels(seed, classes):
    training = random_training_set(seed, classes, penalty=0)
    y = 1 - training.y if classes == 2 else training.y
    oracle = sm.MNLogit(y, sm.add_constant(training.X)).fit(disp=False)
    table = Logistic.fit(training).describe(training, identity_coding(training))
    expected = {"estimate": oracle.params, "standard_error": oracle.bse, "p_value": oracle.pvalues}
    for key, values in expected.items():
        assert_allclose([row[key] for row in table["coefficients"]], values.T.ravel(), atol=1e-5)
    assert table["aic"] == pytest.approx(oracle.aic)


def test_lda_matches_scikit_learn_but_for_its_divisor(seed, classes):
    training = random_training_set(seed, classes)
    oracle = LinearDiscriminantAnalysis(solver="eigen").fit(training.X, training.y)
    # scikit-learn divides the pooled covariance by the rows; we divide by rows less classes.
    log_priors = np.log(oracle.priors_)
    log_likelihoods = oracle.predict_log_proba(training.X) - log_priors
    logits = log_priors + log_likelihoods * (300 - classes) / 300
    model = LDA.fit(training)
    odds = np.exp(logits)
    assert_allclose(model.probabilities(training.X), odds / odds.sum(axis=1)[:, None], atol=1e-9)
    assert_allclose(model.separation, oracle.explained_variance_ratio_, atol=1e-9)


@pytest.mark.parametrize(("rows", "columns", "k"), [(4000, 2, 7), (4000, 20, 25), (90, 5, 90)])
def test_knn_matches_scikit_learn(seed, classes, rows, columns, k):
    training = random_training_set(seed, classes, rows, columns, k=k)
    queries = random_training_set(seed + 9, classes, 600, columns).X
    oracle = KNeighborsClassifier(k).fit(training.X, training.y)
    assert_allclose(KNN.fit(training).probabilities(queries), oracle.predict_proba(queries))


def test_the_rule_is_a_tree_of_one_split(seed, classes):
    training = random_training_set(seed, classes)
    oracle = DecisionTreeClassifier(max_depth=1).fit(training.X, training.y)
    assert_allclose(Rule.fit(training).probabilities(training.X), oracle.predict_proba(training.X))


def test_the_forest_in_arrays_answers_as_the_forest_that_was_grown(seed, classes):
    training = random_training_set(seed, classes)
    queries = random_training_set(seed + 9, classes).X
    oracle = forest.grow(training).predict_proba(queries)
    assert_allclose(Forest.fit(training).probabilities(queries), oracle, atol=1e-12)


def test_the_forest_gives_the_same_bits_in_large_and_small_batches(seed, classes):
    model = Forest.fit(random_training_set(seed, classes))
    queries = random_training_set(seed + 9, classes, rows=3000).X
    in_small_batches = [model.probabilities(batch) for batch in np.array_split(queries, 30)]
    assert np.array_equal(model.probabilities(queries), np.vstack(in_small_batches))


def test_one_extreme_value_on_the_expected_side_changes_no_textbook_fit(seed, classes):
    training = random_training_set(seed, classes, columns=1, penalty=0)
    plain = Logistic.fit(training)
    expected_class = plain.probabilities(np.array([[99999999.0]])).argmax()
    X, y = np.vstack([training.X, [99999999]]), np.append(training.y, expected_class)
    with_extreme = Logistic.fit(replace(training, X=X, y=y))
    assert_allclose(with_extreme.weights, plain.weights, atol=1e-4)


def test_weighted_logistic_matches_scikit_learn(seed, classes):
    training = with_random_weights(random_training_set(seed, classes, penalty=2.5))
    oracle = LogisticRegression(C=0.4, solver="newton-cg", tol=1e-12)
    oracle.fit(training.X, training.y, sample_weight=training.weights)
    probabilities = Logistic.fit(training).probabilities(training.X)
    assert_allclose(probabilities, oracle.predict_proba(training.X), atol=1e-5)


def test_weighted_errors_are_the_sandwich_of_statsmodels(seed, classes):
    training = random_training_set(seed, classes, penalty=0)
    copies = np.random.default_rng(seed).integers(1, 5, 300)
    weighted = replace(training, weights=copies / 3)
    # A row of weight n is a cluster of n copies.
    rows = np.repeat(np.arange(300), copies)
    y = 1 - training.y if classes == 2 else training.y
    oracle = sm.MNLogit(y[rows], sm.add_constant(training.X[rows])).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": rows, "use_correction": False}
    )
    table = Logistic.fit(weighted).describe(weighted, identity_coding(weighted))
    for key, values in {"estimate": oracle.params, "standard_error": oracle.bse}.items():
        assert_allclose([row[key] for row in table["coefficients"]], values.T.ravel(), atol=1e-5)
    assert table["deviance"] == pytest.approx(-2 * oracle.llf / 3)
    assert table["null_deviance"] == pytest.approx(-2 * oracle.llnull / 3)


def test_lda_counts_a_weight_as_so_many_copies(seed, classes):
    training = random_training_set(seed, classes)
    copies = np.random.default_rng(seed).integers(1, 5, 300) + 3 * (training.y == 0)
    rows = np.repeat(np.arange(300), copies)
    oracle = LDA.fit(TrainingSet(training.X[rows], training.y[rows], classes))
    model = LDA.fit(replace(training, weights=copies.astype(float)))
    assert_allclose(model.probabilities(training.X), oracle.probabilities(training.X))
    assert_allclose(model.axes, oracle.axes)


def test_the_weighted_rule_is_a_weighted_tree_of_one_split(seed, classes):
    training = with_random_weights(random_training_set(seed, classes))
    oracle = DecisionTreeClassifier(max_depth=1).fit(training.X, training.y, training.weights)
    assert_allclose(Rule.fit(training).probabilities(training.X), oracle.predict_proba(training.X))
