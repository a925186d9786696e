"""What logistic regression and LDA share: log odds that are linear in the design matrix."""

from dataclasses import dataclass

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers.base import Classifier, LogOddsSum

# The exponential of more than this would overflow.
MAX_EXPONENT = 700
# Turns the log odds of class 0 into the log odds against each of two classes.
AGAINST_EACH_CLASS = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class Linear(Classifier):
    """A classifier whose probabilities are the softmax of `weights @ x + intercepts`.

    `weights` is (classes, matrix columns) and `intercepts` is (classes,). Two classes have only
    one row, which gives the log odds of class 0.
    """

    weights: Array
    intercepts: Array

    def log_odds_sum(self) -> LogOddsSum | None:
        if len(self.weights) > 1:
            return None
        return LogOddsSum(self.intercepts[0], self.weights[0])

    def probabilities(self, X: Array) -> Array:
        # One product per row: a matrix product rounds differently as the batch grows.
        logits = np.matvec(self.weights, X) + self.intercepts
        if len(self.weights) == 1:
            return 1 / (1 + np.exp(np.minimum(logits * AGAINST_EACH_CLASS, MAX_EXPONENT)))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def column_scales(X: Array) -> Array:
    """Each column's standard deviation. A constant column gets infinity, which silences it."""
    highest, lowest = X.max(axis=0), X.min(axis=0)
    varies = highest - lowest > 1e-13 * np.abs(highest) + 1e-50
    return np.where(varies, X.std(axis=0), np.inf)
