"""What every classifier in the registry must do."""

import json
from dataclasses import fields, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from loanmark.classifiers import CLASSIFIERS
from loanmark.classifiers.base import Problem
from tests.classifiers.problems import plain_terms, random_problem
from tests.support import ON_STATUS, loans

pytestmark = pytest.mark.parametrize("name", CLASSIFIERS)


def fitted(name, problem):
    return CLASSIFIERS[name].fit(problem).probabilities(problem.X)


@pytest.mark.parametrize("classes", [2, 3, 12])
def test_a_row_gets_the_same_probabilities_alone_as_in_any_batch(name, classes):
    problem = random_problem(classes, classes, columns=9)
    model = CLASSIFIERS[name].fit(problem)
    whole = model.probabilities(problem.X)
    assert whole.shape == (300, classes)
    assert whole.min() >= 0
    assert_allclose(whole.sum(axis=1), 1)
    for rows in (np.s_[:1], np.s_[17:18], np.s_[5:38], np.arange(299, 0, -3)):
        assert_array_equal(model.probabilities(problem.X[rows]), whole[rows])


def test_one_column_that_separates_the_classes_is_enough(name):
    X, y = np.repeat([[0.0], [1.0]], 20, axis=0), np.repeat([0, 1], 20)
    assert_array_equal(fitted(name, Problem(X, y, 2, penalty=0)).argmax(axis=1), y)


def test_constant_and_collinear_columns_do_no_harm(name):
    problem = random_problem(1)
    padded = np.column_stack([problem.X, np.full(300, 0.1), problem.X[:, 0] / 12])
    assert np.abs(fitted(name, replace(problem, X=padded)) - fitted(name, problem)).mean() < 0.05


def test_with_only_constant_columns_the_answer_is_the_class_shares(name):
    problem = Problem(np.ones((40, 2)), np.repeat([0, 1], [10, 30]), 2)
    assert_allclose(fitted(name, problem), [[0.25, 0.75]] * 40, atol=0.02)


def test_more_columns_than_rows_can_be_fitted(name):
    assert np.isfinite(fitted(name, random_problem(2, rows=30, columns=60, penalty=0))).all()


def test_a_row_far_from_training_gets_finite_probabilities(name):
    model = CLASSIFIERS[name].fit(random_problem(3))
    assert_allclose(model.probabilities(np.array([[1e30] * 4, [-1e30] * 4])).sum(axis=1), 1)


def test_the_same_problem_gives_the_same_model(name):
    assert_array_equal(fitted(name, random_problem(4)), fitted(name, random_problem(4)))


def test_what_it_learned_is_json_and_what_it_keeps_is_numbers(name):
    problem = random_problem(5, classes=3)
    model = CLASSIFIERS[name].fit(problem)
    learned = [model.parameters(), model.describe(problem, plain_terms(problem))]
    assert json.loads(json.dumps(learned, allow_nan=False)) == learned
    assert all(np.asarray(getattr(model, f.name)).dtype.kind in "biuf" for f in fields(model))


def test_the_saved_model_is_the_one_that_was_measured(name, models, file):
    held_out = file("")
    options = ["--classifiers", name, "--folds", 2, "--save-held-out", held_out]
    measured = models.train(file(loans()), *ON_STATUS, *options).manifest.models[name].test
    again = models.evaluate(held_out)
    assert {key: again[key] for key in measured} == measured


def test_separate_classes_with_one_huge_value_can_be_fitted(name):
    for seed in range(5):
        problem = random_problem(seed, classes=3, rows=60, penalty=0)
        X = problem.X + 10 * np.eye(3, 4)[problem.y]
        X[0, 3] = 1e12
        assert (fitted(name, replace(problem, X=X)).argmax(axis=1) == problem.y).mean() > 0.6
