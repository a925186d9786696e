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

from loanmark.classifiers import KNN, LDA, Forest, Logistic, Rule, forest, logistic
from tests.classifiers.problems import plain_terms, random_problem

pytestmark = pytest.mark.parametrize(("seed", "classes"), [(0, 2), (1, 2), (2, 3), (3, 7)])


@pytest.mark.parametrize("largest_hessian", [3000, 1])
def test_penalised_logistic_matches_scikit_learn(seed, classes, largest_hessian, monkeypatch):
    monkeypatch.setattr(logistic, "LARGEST_HESSIAN", largest_hessian)
    problem = random_problem(seed, classes, penalty=2.5)
    theirs = LogisticRegression(C=0.4, solver="newton-cg", tol=1e-12).fit(problem.X, problem.y)
    ours = Logistic.fit(problem).probabilities(problem.X)
    assert_allclose(ours, theirs.predict_proba(problem.X), atol=1e-5)


def test_unpenalised_coefficients_and_errors_match_statsmodels(seed, classes):
    problem = random_problem(seed, classes, penalty=0)
    y = 1 - problem.y if classes == 2 else problem.y
    theirs = sm.MNLogit(y, sm.add_constant(problem.X)).fit(disp=False)
    ours = Logistic.fit(problem).describe(problem, plain_terms(problem))
    expected = {"estimate": theirs.params, "standard_error": theirs.bse, "p_value": theirs.pvalues}
    for key, values in expected.items():
        assert_allclose([own[key] for own in ours["coefficients"]], values.T.ravel(), atol=1e-5)
    assert ours["aic"] == pytest.approx(theirs.aic)


def test_lda_matches_scikit_learn_but_for_its_divisor(seed, classes):
    problem = random_problem(seed, classes)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit(problem.X, problem.y)
    priors = np.log(theirs.priors_)
    logits = priors + (theirs.predict_log_proba(problem.X) - priors) * (300 - classes) / 300
    ours = LDA.fit(problem)
    odds = np.exp(logits)
    assert_allclose(ours.probabilities(problem.X), odds / odds.sum(axis=1)[:, None], atol=1e-9)
    assert_allclose(ours.separation, theirs.explained_variance_ratio_, atol=1e-9)


@pytest.mark.parametrize(("rows", "columns", "k"), [(4000, 2, 7), (4000, 20, 25), (90, 5, 90)])
def test_knn_matches_scikit_learn(seed, classes, rows, columns, k):
    problem = random_problem(seed, classes, rows, columns, k=k)
    queries = random_problem(seed + 9, classes, 600, columns).X
    theirs = KNeighborsClassifier(k).fit(problem.X, problem.y)
    assert_allclose(KNN.fit(problem).probabilities(queries), theirs.predict_proba(queries))


def test_the_rule_is_a_tree_of_one_split(seed, classes):
    problem = random_problem(seed, classes)
    theirs = DecisionTreeClassifier(max_depth=1).fit(problem.X, problem.y)
    assert_allclose(Rule.fit(problem).probabilities(problem.X), theirs.predict_proba(problem.X))


def test_the_forest_in_arrays_answers_as_the_forest_that_was_grown(seed, classes):
    problem, queries = random_problem(seed, classes), random_problem(seed + 9, classes).X
    theirs = forest.grow(problem).predict_proba(queries)
    assert_allclose(Forest.fit(problem).probabilities(queries), theirs, atol=1e-12)


def test_one_extreme_value_on_the_expected_side_changes_no_textbook_fit(seed, classes):
    problem = random_problem(seed, classes, columns=1, penalty=0)
    plain = Logistic.fit(problem)
    far = plain.probabilities(np.array([[99999999.0]])).argmax()
    X, y = np.vstack([problem.X, [99999999]]), np.append(problem.y, far)
    assert_allclose(Logistic.fit(replace(problem, X=X, y=y)).weights, plain.weights, atol=1e-4)
