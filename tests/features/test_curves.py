"""The curves find what is in the rows, ignore noise, and publish no borrower's figure."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import loanmark
from tests.support import ON_STATUS


def train_curve(models, file, x, logit):
    """Trains on one number, whose true log odds are `logit`.

    Returns a function from values to their fitted log odds, and what the model published.
    """
    status = np.where(np.random.default_rng(1).logistic(size=len(x)) < logit, "bad", "good")
    frame = pl.DataFrame({"x": x, "Status": status}, nan_to_null=True)
    version = models.train(file(frame), *ON_STATUS, "--classifiers", "logistic", "--test-size", 0)

    def log_odds(*values):
        probabilities = version.score(np.array([values], float), "logistic").probabilities
        return np.log(probabilities[:, 0] / probabilities[:, 1])

    return log_odds, version.manifest.models["logistic"].learned


def test_a_bend_is_found_and_the_curve_is_flat_beyond_its_ends(models, file):
    x = np.random.default_rng(0).uniform(-2, 2, 20_000)
    log_odds, _ = train_curve(models, file, x, x**2 - 2)
    assert_allclose(log_odds(-1.5, 0, 1), [0.25, -2, -1], atol=0.15)
    assert log_odds(2.5) == log_odds(1e300)


def test_a_pile_of_zeros_and_a_blank_get_effects_of_their_own(models, file):
    x = np.random.default_rng(0).uniform(1, 100, 20_000)
    x[:3000], x[3000:5000] = 0, np.nan
    logit = np.select([x == 0, np.isnan(x)], [-3, 1], default=-1)
    log_odds, _ = train_curve(models, file, x, logit)
    assert_allclose(log_odds(0, np.nan, 5, 50), [-3, 1, -1, -1], atol=0.3)


def test_noise_gives_a_nearly_flat_curve(models, file):
    x = np.random.default_rng(0).normal(size=2000)
    _, learned = train_curve(models, file, x, logit=-1)
    assert np.abs(np.diff(learned["curves"][0]["effects"])).sum() < 1


def test_the_published_curve_is_the_one_that_scores(models, file):
    x = np.random.default_rng(0).lognormal(3, 1, 2000)
    log_odds, learned = train_curve(models, file, x, np.log(x) - 4)
    (curve,) = learned["curves"]
    expected = learned["base_log_odds"] + np.interp(x, curve["values"], curve["effects"])
    assert_allclose(log_odds(*x), expected, atol=1e-9)
    assert log_odds(*x).mean() == pytest.approx(learned["base_log_odds"])
    assert not set(curve["values"]) & set(x)


def test_a_column_that_few_rows_fill_publishes_none_of_their_figures(models, file):
    x = np.append(np.random.default_rng(0).uniform(1000, 9000, 12).round(2), [np.nan] * 500)
    _, learned = train_curve(models, file, x, logit=-1)
    assert not set(learned["curves"][0]["values"]) & set(x)


def test_a_direction_against_the_columns_own_trend_needs_strong_evidence():
    def shapes(own_effect):
        for seed in range(10):
            random = np.random.default_rng(seed)
            cause, noise = random.normal(size=(2, 1500))
            is_bad = random.logistic(size=1500) < 1.5 * cause + own_effect * noise
            frame = pl.DataFrame({"cause": cause, "echo": cause + noise, "bad": is_bad.astype(int)})
            options = {"classifiers": "logistic", "test_size": 0, "folds": 2}
            version = loanmark.train(frame, target="bad", positive=1, **options)
            yield version.manifest.curves[1]["shape"]

    assert list(shapes(0)).count("falling") <= 1
    assert set(shapes(-0.5)) == {"falling"}
