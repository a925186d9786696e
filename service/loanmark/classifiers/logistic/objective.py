"""The Newton step of logistic regression, in the form that `newton.minimise` works on."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers.logistic.likelihood import Likelihood, Point
from loanmark.newton import Direction

REMEMBERED_STEPS = 20
# A step that promises this many times what the last one did shows an outdated approximation.
SUSPECT_GROWTH = 10
# A Hessian that only steers may come from a sample: of at least this many rows for each
# coefficient, and of as many more as this number of multiplications allows.
HESSIAN_ROWS_PER_COEFFICIENT = 50
HESSIAN_MULTIPLICATIONS = 20_000_000_000


class PastStep(NamedTuple):
    """A step that was taken, the change in the gradient across it, and their inner product."""

    step: Array
    gradient_change: Array
    curvature: float


class InverseHessian:
    """An estimate of the inverse Hessian: computed at one point, and corrected by later steps.

    The corrections are those of L-BFGS (Nocedal and Wright, Numerical Optimization, algorithm
    7.4), so the Hessian itself may be rough without moving the minimum.
    """

    def __init__(self, likelihood: Likelihood, coefficients: Array, approximate: bool) -> None:
        sample_rows = max(
            HESSIAN_ROWS_PER_COEFFICIENT * coefficients.size,
            HESSIAN_MULTIPLICATIONS // coefficients.size**2,
        )
        stride = max(1, len(likelihood.y) // sample_rows)
        if approximate:
            hessian = likelihood.approximate_hessian(coefficients, stride)
        else:
            hessian = likelihood.hessian(coefficients, stride, negligible=0.01)
        self._scales = hessian.scales
        self._cholesky_factors = np.linalg.cholesky(hessian.matrices)
        self._past_steps: deque[PastStep] = deque(maxlen=REMEMBERED_STEPS)

    def correct(self, step: Array, gradient_change: Array) -> None:
        curvature = float(np.vdot(step, gradient_change))
        if curvature > 0:
            self._past_steps.append(PastStep(step, gradient_change, curvature))

    def direction(self, gradient: Array) -> Direction:
        ascent = self._times(gradient)
        return Direction(-ascent, decrement=float(np.vdot(ascent, gradient)))

    def _times(self, gradient: Array) -> Array:
        """H⁻¹ times `gradient`, by the two-loop recursion. Both are (equations, width)."""
        multipliers = []
        for past in reversed(self._past_steps):
            multiplier = np.vdot(past.step, gradient) / past.curvature
            gradient = gradient - multiplier * past.gradient_change
            multipliers.append(multiplier)

        product = self._solve(gradient)
        for past, multiplier in zip(self._past_steps, reversed(multipliers)):
            correction = multiplier - np.vdot(past.gradient_change, product) / past.curvature
            product = product + past.step * correction
        return product

    def _solve(self, gradient: Array) -> Array:
        """H⁻¹ times `gradient`, for the Hessian as it was computed."""
        from scipy.linalg import cho_solve  # a server that only predicts need not load scipy

        scaled_gradients = gradient.reshape(self._scales.shape) * self._scales
        solutions = [
            cho_solve((factor.T, False), scaled_gradient, check_finite=False)
            for factor, scaled_gradient in zip(self._cholesky_factors, scaled_gradients)
        ]
        return (np.array(solutions) * self._scales).reshape(gradient.shape)


class LogisticObjective:
    """The penalised log loss, with a costly Hessian that is renewed only while progress is slow.

    An `approximate` Hessian steers to the same minimum, and costs far less with many classes.
    """

    name = "Logistic regression"
    loss_rounding = 1e-12

    # Set in the first iteration, which always counts as slow.
    _inverse_hessian: InverseHessian

    def __init__(self, likelihood: Likelihood, tolerance: float, *, approximate: bool) -> None:
        self.likelihood = likelihood
        self.tolerance = tolerance
        self.approximate = approximate
        self.max_iterations = 100 if approximate else 1000
        self._is_slow = True
        self._earliest_renewal = 0
        self._last_decrement = np.inf

    def loss(self, point: Point) -> float:
        return point.loss

    def direction(self, point: Point, iteration: int) -> Direction:
        is_due = self._is_slow and iteration >= self._earliest_renewal
        direction = None if is_due else self._inverse_hessian.direction(point.gradient)
        if direction is None or self._is_suspect(direction):
            self._inverse_hessian = InverseHessian(
                self.likelihood, point.coefficients, self.approximate
            )
            # The longer the fit has run, the longer each Hessian must serve.
            self._earliest_renewal = iteration + 1 + iteration // 2
            direction = self._inverse_hessian.direction(point.gradient)
        self._is_slow = direction.decrement > self._last_decrement / 3
        self._last_decrement = direction.decrement
        return direction

    def _is_suspect(self, direction: Direction) -> bool:
        return self.approximate and direction.decrement > SUSPECT_GROWTH * self._last_decrement

    def has_converged(self, direction: Direction, iteration: int) -> bool:
        return direction.decrement < self.tolerance

    def line(self, point: Point, step: Array) -> Callable[[float], Point]:
        return lambda length: self.likelihood.evaluate(point.coefficients + length * step)

    def after_step(self, previous: Point, current: Point, step: Array, iteration: int) -> None:
        self._inverse_hessian.correct(step, current.gradient - previous.gradient)
