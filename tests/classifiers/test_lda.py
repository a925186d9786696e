from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose

from loanmark.classifiers import LDA
from tests.classifiers.training_sets import random_training_set


def test_a_curve_that_is_flat_but_for_rounding_changes_nothing():
    plain = replace(random_training_set(0, classes=2), curves_intercept=0.0)
    rounding = np.random.default_rng(0).normal(0, 1e-15, len(plain.y))
    padded = replace(plain, X=np.column_stack([plain.X, rounding - plain.y * 1e-14]))
    expected = LDA.fit(plain).probabilities(plain.X)
    assert np.ptp(expected[:, 0]) > 0.1
    assert_allclose(LDA.fit(padded).probabilities(padded.X), expected, atol=1e-9)
