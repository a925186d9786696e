"""What every classifier in the registry must do."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from loanmark.classifiers import CLASSIFIERS
from loanmark.classifiers.base import TrainingSet
from loanmark.store.stored_names import from_stored, to_stored
from tests.classifiers.training_sets import (
    identity_coding,
    random_training_set,
    with_random_weights,
    with_weights,
)
from tests.support import ON_STATUS, loans

pytestmark = pytest.mark.parametrize("name", CLASSIFIERS)


def fit_and_predict(name, training):
    """The probabilities that a classifier gives its own training rows."""
    return CLASSIFIERS[name].fit(training).probabilities(training.X)


@pytest.mark.parametrize("classes", [2, 3, 12])
def test_a_row_gets_the_same_probabilities_alone_as_in_any_batch(name, classes):
    training = random_training_set(classes, classes, columns=9)
    model = CLASSIFIERS[name].fit(training)
    batch = model.probabilities(training.X)
    assert batch.shape == (300, classes)
    assert batch.min() >= 0
    assert_allclose(batch.sum(axis=1), 1)
    for rows in (np.s_[:1], np.s_[17:18], np.s_[5:38], np.arange(299, 0, -3)):
        assert_array_equal(model.probabilities(training.X[rows]), batch[rows])


def test_one_column_that_separates_the_classes_is_enough(name):
    X = np.repeat([[0.0], [1.0]], 20, axis=0)
    y = np.repeat([0, 1], 20)
    probabilities = fit_and_predict(name, TrainingSet(X, y, class_count=2, penalty=0))
    assert_array_equal(probabilities.argmax(axis=1), y)


def test_constant_and_collinear_columns_do_no_harm(name):
    training = random_training_set(1)
    constant, collinear = np.full(300, 0.1), training.X[:, 0] / 12
    padded = replace(training, X=np.column_stack([training.X, constant, collinear]))
    changes = fit_and_predict(name, padded) - fit_and_predict(name, training)
    assert np.abs(changes).mean() < 0.05


def test_with_only_constant_columns_the_answer_is_the_class_shares(name):
    training = TrainingSet(np.ones((40, 2)), np.repeat([0, 1], [10, 30]), class_count=2)
    assert_allclose(fit_and_predict(name, training), [[0.25, 0.75]] * 40, atol=0.02)


def test_more_columns_than_rows_can_be_fitted(name):
    training = random_training_set(2, rows=30, columns=60, penalty=0)
    assert np.isfinite(fit_and_predict(name, training)).all()


def test_a_row_far_from_training_gets_finite_probabilities(name):
    model = CLASSIFIERS[name].fit(random_training_set(3))
    far_rows = np.array([[1e30] * 4, [-1e30] * 4])
    assert_allclose(model.probabilities(far_rows).sum(axis=1), 1)


def test_the_same_training_set_gives_the_same_model(name):
    first = fit_and_predict(name, random_training_set(4))
    second = fit_and_predict(name, random_training_set(4))
    assert_array_equal(first, second)


def test_what_it_learned_is_json_and_what_it_keeps_is_numbers(name):
    training = random_training_set(5, classes=3)
    model = CLASSIFIERS[name].fit(training)
    learned = [model.parameters(), model.describe(training, identity_coding(training))]
    assert json.loads(json.dumps(learned, allow_nan=False)) == learned
    for value in to_stored(model).values():
        assert np.asarray(value).dtype.kind in "biuf"


def test_the_saved_model_is_the_one_that_was_measured(name, models, file):
    held_out = file("")
    options = ["--classifiers", name, "--folds", 2, "--save-held-out", held_out]
    version = models.train(file(loans()), *ON_STATUS, *options)
    measured = version.manifest.models[name].test
    measured_again = models.evaluate(held_out)
    assert {key: measured_again[key] for key in measured} == measured


def test_separate_classes_with_one_huge_value_can_be_fitted(name):
    for seed in range(5):
        training = random_training_set(seed, classes=3, rows=60, penalty=0)
        X = training.X + 10 * np.eye(3, 4)[training.y]
        X[0, 3] = 1e12
        predicted = fit_and_predict(name, replace(training, X=X)).argmax(axis=1)
        assert (predicted == training.y).mean() > 0.6


def test_weights_undo_the_oversampling_of_a_class(name):
    random = np.random.default_rng(0)
    y = (random.uniform(size=12_000) > 0.1).astype(int)
    X = random.normal(size=(12_000, 3)) + 0.6 * (y == 0)[:, None]
    is_sampled = (y == 0) | (np.arange(12_000) % 5 == 0)
    sample = TrainingSet(X[is_sampled], y[is_sampled], class_count=2)
    weights = np.where(sample.y == 0, 1, 5)
    new_rows = random.normal(size=(3000, 3)) + 0.6 * (np.arange(3000) < 300)[:, None]

    model = CLASSIFIERS[name].fit(with_weights(sample, weights))
    mean_risk = np.average(model.probabilities(sample.X)[:, 0], weights=weights)
    assert mean_risk == pytest.approx(0.1, abs=0.015)
    # Weights cannot correct a leaf that holds only one class, so a forest stays a little high.
    tolerance = 0.03 if name == "forest" else 0.015
    assert model.probabilities(new_rows)[:, 0].mean() == pytest.approx(0.1, abs=tolerance)
    assert CLASSIFIERS[name].fit(sample).probabilities(new_rows)[:, 0].mean() > 0.25


@pytest.mark.parametrize("settings", [{}, {"classes": 3}, {"curves_intercept": 0.0}])
def test_equal_weights_give_the_unweighted_result(name, settings):
    training = random_training_set(6, **settings)
    weighted = with_weights(training, np.full(300, 4.0))
    model, weighted_model = CLASSIFIERS[name].fit(training), CLASSIFIERS[name].fit(weighted)
    assert_allclose(weighted_model.probabilities(training.X), model.probabilities(training.X))
    coding = identity_coding(training)
    assert weighted_model.describe(weighted, coding) == model.describe(training, coding)


def test_a_weighted_model_answers_alike_when_reloaded_and_in_any_batch(name):
    training = with_random_weights(random_training_set(7, classes=3))
    training = replace(training, X=training.X.round())  # so that neighbours tie
    model = CLASSIFIERS[name].fit(training)
    json.dumps(model.describe(training, identity_coding(training)), allow_nan=False)
    reloaded = from_stored(CLASSIFIERS[name], to_stored(model))
    one_by_one = [reloaded.probabilities(row[None])[0] for row in training.X[:60]]
    assert_array_equal(one_by_one, model.probabilities(training.X)[:60])
