"""The logistic classifier, and the steps of its fit."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from loanmark import newton
from loanmark.classifiers.base import Coding, TrainingSet
from loanmark.classifiers.lda import LDA
from loanmark.classifiers.linear import Linear
from loanmark.classifiers.logistic.coefficients import coefficient_table
from loanmark.classifiers.logistic.likelihood import Likelihood, Point
from loanmark.classifiers.logistic.objective import LogisticObjective


@dataclass(frozen=True)
class Logistic(Linear):
    """Logistic regression with a ridge penalty.

    It minimises the log loss, summed over rows, plus `penalty` / 2 times the squared weights.
    Where the rows have sampling weights, each row's loss is multiplied by its own.
    """

    penalty: float | None

    stored_names: ClassVar[dict[str, str]] = {
        "weights": "weights",
        "intercepts": "intercepts",
        "penalty": "penalty",
    }

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        if training.is_log_odds:
            return cls._sum_of_curves(training)

        # The more classes, the fewer rows speak for each, and the lighter the penalty must be.
        penalty = 2 / training.class_count if training.penalty is None else training.penalty
        likelihood = Likelihood(training, penalty)
        minimum = _minimise(likelihood, _starting_point(training, likelihood))
        coefficients = minimum.point.coefficients + minimum.remaining_step
        weights, intercepts = likelihood.from_standard_units(coefficients)
        return cls(weights, intercepts, penalty)

    @classmethod
    def _sum_of_curves(cls, training: TrainingSet) -> Self:
        """The model that `features.curves.fit_curves` has already fitted.

        Each matrix column is one term's share of the log odds, so every weight is one.
        """
        weights = np.ones((1, training.X.shape[1]))
        return cls(weights, np.array([training.curves_intercept]), training.penalty)

    def parameters(self) -> dict[str, Any]:
        return {"penalty": self.penalty}

    def describe(self, training: TrainingSet, coding: Coding) -> dict[str, Any]:
        if training.is_log_odds or self.penalty is None:
            return {}  # the curves describe themselves
        return coefficient_table(self, Likelihood(training, self.penalty), coding)


def _starting_point(training: TrainingSet, likelihood: Likelihood) -> Point:
    """LDA's coefficients, which are cheap and usually close; or less, where they overshoot."""
    lda_coefficients = likelihood.to_standard_units(LDA.fit(training))
    best = likelihood.evaluate(lda_coefficients)
    for share in (0.25, 0):
        smaller = likelihood.evaluate(share * lda_coefficients)
        if smaller.loss >= best.loss:  # the loss is convex, so from here it only rises
            break
        best = smaller
    return best


def _minimise(likelihood: Likelihood, start: Point) -> newton.Minimum[Point]:
    """Tries the approximate Hessian first, and starts again if extreme values defeat it."""
    tolerance = _tolerance(len(likelihood.y), start.coefficients.size)
    if likelihood.is_coupled:
        with suppress(newton.NotConvergedError):
            return newton.minimise(
                LogisticObjective(likelihood, tolerance, approximate=True), start
            )
    return newton.minimise(LogisticObjective(likelihood, tolerance, approximate=False), start)


def _tolerance(row_count: int, coefficient_count: int) -> float:
    """The Newton decrement at which to stop.

    A small table is fitted exactly, to the printed digits. A vast one is fitted to within 2% of a
    standard error.
    """
    size = max(row_count, 300) * max(coefficient_count / 50, 1)
    return min(1e-16 * size**2, 3e-4 * coefficient_count)
