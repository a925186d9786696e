"""The penalised log loss of the curves, in the form that `newton.minimise` works on.

With the basis matrix B, coefficients β, outcomes y, row weights w, and the probabilities
p = 1 / (1 + exp(-Bβ)):

    loss      Σ w [log(1 + exp(Bβ)) - y Bβ] + βᵀPβ / 2
    gradient  Bᵀw(p - y) + Pβ
    Hessian   Bᵀ diag(w p (1 - p)) B + P

P is the precision of the prior, the inverse of its covariance, and has one block for each term.
After each of the first steps, the prior's variances are learned from the rows, which changes P.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from loanmark.arrays import Array, blocks
from loanmark.features.curves.basis import INTERCEPT
from loanmark.features.curves.priors import Prior
from loanmark.features.curves.projection import Projection
from loanmark.newton import Direction
from loanmark.quadratic import inverse_root
from loanmark.threads import parallel

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The Newton decrement below which the fit has converged.
TOLERANCE = 1e-3
# A constrained step costs more, and this is still far inside one standard error.
CONSTRAINED_TOLERANCE = 0.05
# The variances are updated after this many steps, and then held.
LEARNING_ITERATIONS = 10
# How hard each variance is pulled towards its initial value, in degrees of freedom.
INITIAL_VARIANCE_PULL = 1.0
MAX_VARIANCE = 100.0
MIN_PENALTY = 1e-4
# The Hessian is costly. It is computed again when the rows' curvatures have moved by this share
# of their sum, and in any case once in so many iterations.
HESSIAN_DRIFT = 0.1
HESSIAN_PERIOD = 16
HESSIAN_BLOCK_ROWS = 2048


class Point(NamedTuple):
    """The coefficients β, (coefficients,), and the training rows' log odds Bβ, (rows,)."""

    coefficients: Array
    log_odds: Array


class CurvesObjective:
    """Penalised logistic regression on a sparse basis, which learns its penalty as it goes.

    `basis_matrix` is (rows, coefficients) and `positive` and `weights` are (rows,). A `penalty`
    turns the learning off, and fixes each variance at its initial value divided by that number.
    """

    name = "The curves"
    max_iterations = 200
    loss_rounding = 0.0

    def __init__(
        self,
        basis_matrix: "csr_array",
        positive: Array,
        weights: Array,
        priors: Sequence[Prior],
        penalty: float | None,
    ) -> None:
        self.basis_matrix = basis_matrix
        self.positive = positive
        self.weights = weights
        self.priors = priors
        self.learning_iterations = LEARNING_ITERATIONS if penalty is None else 0
        divisor = max(penalty or 1, MIN_PENALTY)
        self.variances = [
            np.array([component.initial_variance for component in prior.components]) / divisor
            for prior in priors
        ]
        square = (basis_matrix.shape[1], basis_matrix.shape[1])
        self.precision = np.zeros(square)
        self._root = np.zeros(square)  # R, where RᵀR is the inverse of the latest Hessian
        self._covariance: Array | None = None
        self._log_loss_hessian = np.zeros(square)
        # The curvatures at which that Hessian was computed. Infinity makes it stale at the start.
        self._hessian_curvatures = np.full(len(positive), np.inf)
        self._projection: Projection | None = None

    @property
    def covariance(self) -> Array:
        """The inverse of the latest Hessian, and so in the end the coefficients' covariance."""
        if self._covariance is None:
            self._covariance = self._root.T @ self._root
        return self._covariance

    def start(self) -> Point:
        """Flat curves, with the intercept at the log odds of the positive class."""
        rate = np.average(self.positive, weights=self.weights)
        coefficients = np.zeros(self.basis_matrix.shape[1])
        coefficients[INTERCEPT] = np.log(rate / (1 - rate))
        return Point(coefficients, np.full(len(self.positive), coefficients[INTERCEPT]))

    def constrain(self, point: Point, projection: Projection) -> Point:
        """Holds the prior as it is, and keeps every later step inside the constraints.

        The result is the nearest point to `point` that meets them, from which to go on.
        """
        self.learning_iterations = -1
        self._projection = projection
        coefficients = projection(point.coefficients, self.covariance)
        return Point(coefficients, self.basis_matrix @ coefficients)

    def loss(self, point: Point) -> float:
        penalty = point.coefficients @ self.precision @ point.coefficients / 2
        return _log_loss(point.log_odds, self.positive, self.weights) + penalty

    def direction(self, point: Point, iteration: int) -> Direction:
        # This is the logistic function, in a form that cannot overflow.
        probabilities = 0.5 + 0.5 * np.tanh(point.log_odds / 2)
        curvatures = self.weights * (probabilities * (1 - probabilities) + 1e-12)

        hessian_is_stale = self._hessian_is_stale(curvatures, iteration)
        variances_are_new = iteration <= self.learning_iterations
        if hessian_is_stale:
            self._log_loss_hessian = _log_loss_hessian(self.basis_matrix, curvatures)
            self._hessian_curvatures = curvatures
        if variances_are_new:
            self._update_precision()
        if hessian_is_stale or variances_are_new:
            self._root = inverse_root(self._log_loss_hessian + self.precision)
            self._covariance = None

        residuals = self.weights * (self.positive - probabilities)
        negative_gradient = self.basis_matrix.T @ residuals - self.precision @ point.coefficients
        step = self._root.T @ (self._root @ negative_gradient)
        if self._projection:
            step = self._projection(point.coefficients + step, self.covariance) - point.coefficients
        return Direction(step, decrement=step @ negative_gradient)

    def has_converged(self, direction: Direction, iteration: int) -> bool:
        tolerance = CONSTRAINED_TOLERANCE if self._projection else TOLERANCE
        return iteration >= self.learning_iterations and direction.decrement < tolerance

    def line(self, point: Point, step: Array) -> Callable[[float], Point]:
        log_odds_step = self.basis_matrix @ step

        def point_at(length: float) -> Point:
            coefficients = point.coefficients + length * step
            return Point(coefficients, point.log_odds + length * log_odds_step)

        return point_at

    def after_step(self, previous: Point, current: Point, step: Array, iteration: int) -> None:
        if iteration < self.learning_iterations:
            self.variances = [
                self._learned_variances(prior, variances, current.coefficients)
                for prior, variances in zip(self.priors, self.variances)
            ]

    def _hessian_is_stale(self, curvatures: Array, iteration: int) -> bool:
        drift = np.abs(curvatures - self._hessian_curvatures).sum()
        is_due = (iteration + 1) % HESSIAN_PERIOD == 0
        return drift > HESSIAN_DRIFT * curvatures.sum() or is_due

    def _update_precision(self) -> None:
        """Sets each term's block of P to (Σ vⱼ Cⱼ)⁻¹. The intercept has no penalty."""
        for prior, variances in zip(self.priors, self.variances):
            span = prior.span
            prior_covariance = sum(
                variance * component.covariance
                for variance, component in zip(variances, prior.components)
            )
            # The components leave some directions with no variance, which could not be inverted.
            jitter = 1e-6 * np.eye(span.stop - span.start)
            self.precision[span, span] = np.linalg.inv(prior_covariance + jitter)

    def _learned_variances(self, prior: Prior, variances: Array, coefficients: Array) -> Array:
        """One Fellner-Schall update of a term's variances (Wood and Fasiolo, 2017).

        With V the term's block of `covariance`, a component C with the variance v gets

            (v² βᵀPCPβ + w v₀) / (v tr((P - PVP) C) + w).

        That is its sum of squares over its degrees of freedom. The pull w towards the initial
        variance v₀ keeps a small table from talking itself into noise.
        """
        precision = self.precision[prior.span, prior.span]
        covariance = self._root[:, prior.span].T @ self._root[:, prior.span]
        penalty_gradient = precision @ coefficients[prior.span]
        information = precision - precision @ covariance @ precision

        learned = []
        for variance, component in zip(variances, prior.components):
            squares = variance**2 * (penalty_gradient @ component.covariance @ penalty_gradient)
            degrees_of_freedom = variance * max(np.vdot(information, component.covariance), 0)
            learned.append(
                (squares + INITIAL_VARIANCE_PULL * component.initial_variance)
                / (degrees_of_freedom + INITIAL_VARIANCE_PULL)
            )
        return np.minimum(learned, MAX_VARIANCE)


def _log_loss(log_odds: Array, positive: Array, weights: Array) -> float:
    """Σ w [log(1 + exp(z)) - y z] over the log odds z, in a form that cannot overflow."""
    softplus = np.log1p(np.exp(-np.abs(log_odds))) + np.maximum(log_odds, 0)
    return float(weights @ (softplus - log_odds * positive))


def _log_loss_hessian(basis_matrix: "csr_array", curvatures: Array) -> Array:
    """Bᵀ diag(curvatures) B, (coefficients, coefficients).

    A dense float32 product is faster than the sparse one. Its rounding only steers the steps, and
    does not move the minimum.
    """
    roots = np.sqrt(curvatures).astype(np.float32)

    def block_hessian(rows: slice) -> Array:
        dense = basis_matrix[rows].astype(np.float32).toarray()
        dense *= roots[rows, None]
        return dense.T @ dense

    coefficient_count = basis_matrix.shape[1]
    hessian = np.zeros((coefficient_count, coefficient_count))
    for block in parallel(block_hessian, blocks(len(roots), 1, HESSIAN_BLOCK_ROWS)):
        hessian += block
    # Rounding could make a flat direction curve downwards.
    return hessian + np.diag(1e-6 * hessian.diagonal())
