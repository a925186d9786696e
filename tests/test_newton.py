"""The Newton loop, on a loss of one variable whose full steps overshoot."""

import math

import numpy as np
import pytest

from loanmark.errors import LoanmarkError
from loanmark.newton import Direction, minimise


class Hyperbola:
    """The loss √(1 + x²). A full Newton step goes from x to -x³, so it diverges beyond 1."""

    name = "The hyperbola"
    loss_rounding = 0.0

    def __init__(self, max_iterations):
        self.max_iterations = max_iterations
        self.steps = []

    def loss(self, x):
        return math.hypot(1, x)

    def direction(self, x, iteration):
        gradient, hessian = x / self.loss(x), self.loss(x) ** -3
        return Direction(np.array(-gradient / hessian), gradient**2 / hessian)

    def has_converged(self, direction, iteration):
        return direction.decrement < 1e-12

    def line(self, x, step):
        return lambda length: x + length * step

    def after_step(self, previous, current, step, iteration):
        self.steps.append((previous, current, step))


def test_the_line_search_shortens_steps_that_would_raise_the_loss():
    objective = Hyperbola(max_iterations=50)
    assert minimise(objective, 10.0).point == pytest.approx(0, abs=1e-6)
    for previous, current, step in objective.steps:
        assert objective.loss(current) <= objective.loss(previous)
        assert current == previous + step


def test_a_fit_that_does_not_converge_is_an_error():
    with pytest.raises(LoanmarkError, match="The hyperbola did not converge"):
        minimise(Hyperbola(max_iterations=1), 10.0)
