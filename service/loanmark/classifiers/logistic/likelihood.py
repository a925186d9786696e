"""The penalised log loss of logistic regression, with its gradient and Hessian.

Z is the design matrix in standard units, after a column of ones: (rows, width). The coefficients B
are (equations, width). There is one equation for each class, but only one for two classes, where
the second class's logit is zero. With the probabilities p = softmax(B z), the 0/1 outcomes y and
the ridge penalty r:

    loss                      -Σ log p(actual class) + Σ r B² / 2
    gradient for class j      Σ (pⱼ - yⱼ) z + r Bⱼ
    Hessian for class j       Σ pⱼ (1 - pⱼ) z zᵀ + diag(r)
    Hessian between j and k   -Σ pⱼ pₖ z zᵀ

In each sum over rows, a row's term is multiplied by its weight.
"""

from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array, blocks
from loanmark.classifiers.base import TrainingSet
from loanmark.classifiers.linear import Linear, column_scales
from loanmark.errors import Option, TooLargeError
from loanmark.threads import parallel

# Keeps coefficients finite where a column separates the classes; too small to show elsewhere.
MIN_PENALTY = 1e-8
# The full Hessian has one row for each coefficient. Past this size each class gets its own.
MAX_FULL_HESSIAN = 3000
# The most numbers that the classes' own Hessians may hold together.
MAX_HESSIAN_CELLS = 5e7


class Point(NamedTuple):
    """Coefficients, with the penalised loss and its gradient there."""

    coefficients: Array
    loss: float
    gradient: Array


class ScaledHessian(NamedTuple):
    """A stack of Hessians, each scaled to a unit diagonal so that it factorises accurately.

    `matrices` is (stack, size, size), and holds either the one full Hessian or, where that is too
    large, one block for each class. `scales` is (stack, size): a matrix is diag(s) H diag(s).
    """

    matrices: Array
    scales: Array


class HessianSums(NamedTuple):
    """What one block of rows adds to the Hessian.

    `within_classes` is (equations, width, width). `between_classes` is Σ pⱼ pₖ z zᵀ, and is square
    over the coefficients that are listed, by their flat indices, in `coupled_coefficients`.
    """

    within_classes: Array
    between_classes: Array
    coupled_coefficients: Array


class Likelihood:
    """The penalised log loss of a training set, as a function of coefficients in standard units."""

    def __init__(self, training: TrainingSet, penalty: float) -> None:
        X = training.X
        self.y = training.y
        self.row_weights = training.row_weights
        self.has_unequal_weights = training.has_unequal_weights
        self.class_count = training.class_count
        # Medians, so that one extreme value cannot squeeze all the others into a point.
        sample = X[:: 1 + len(X) // 10_000]
        self.centre = np.median(sample, axis=0)
        self.scale = column_scales(X)
        self.Z = np.column_stack([np.ones(len(X)), (X - self.centre) / self.scale])

        # The least penalty follows a column's usual spread, which an extreme value leaves alone.
        usual_spread = np.quantile(np.abs(sample - self.centre), 0.9, axis=0) / self.scale
        floor = MIN_PENALTY * np.where(usual_spread > 0, usual_spread.clip(1e-20, 1), 1) ** 2
        self.ridge = np.append(MIN_PENALTY, penalty / self.scale**2 + floor)

        width = self.Z.shape[1]
        if self.class_count * width**2 > MAX_HESSIAN_CELLS:
            raise TooLargeError(
                f"{self.class_count} classes by {width} coefficients is too large for logistic "
                "regression. Use fewer columns, or ",
                Option("classifiers", ["knn", "lda"]),
                ".",
            )

    def to_standard_units(self, model: Linear) -> Array:
        """A model's intercepts and weights as coefficients, (equations, width)."""
        weights = model.weights * np.where(np.isinf(self.scale), 0, self.scale)
        intercepts = model.intercepts + model.weights @ self.centre
        coefficients = np.column_stack([intercepts, weights])
        if len(coefficients) == 1:
            return coefficients
        # Shifting every class alike changes no probability, and this shift has the least penalty.
        return coefficients - coefficients.mean(axis=0)

    def from_standard_units(self, coefficients: Array) -> tuple[Array, Array]:
        """The weights and intercepts of a `Linear` model with these coefficients."""
        weights = coefficients[:, 1:] / self.scale
        return weights, coefficients[:, 0] - weights @ self.centre

    def ridge_penalty(self, coefficients: Array) -> float:
        return float((self.ridge * coefficients**2).sum()) / 2

    def evaluate(self, coefficients: Array) -> Point:
        """The penalised loss and its gradient, from one pass over the rows."""
        equations, width = coefficients.shape

        def evaluate_block(rows: slice) -> tuple[float, Array]:
            Z, row_weights = self.Z[rows], self.row_weights[rows]
            actual = (self.y[rows], np.arange(len(Z)))
            logits, odds = _logits_and_odds(coefficients, Z)
            total_odds = odds.sum(axis=0)
            log_loss = (row_weights * (np.log(total_odds) - logits[actual])).sum()
            # This makes them the residuals p - y, times the total.
            odds[actual] -= total_odds
            return log_loss, odds[:equations] @ (Z / (total_odds / row_weights)[:, None])

        loss = self.ridge_penalty(coefficients)
        gradient = self.ridge * coefficients
        row_blocks = blocks(len(self.y), self.class_count + width)
        for block_loss, block_gradient in parallel(evaluate_block, row_blocks):
            loss += block_loss
            gradient += block_gradient
        return Point(coefficients, loss, gradient)

    def row_gradients(self, coefficients: Array, rows: slice) -> Array:
        """What each of these rows adds to the gradient, (rows, equations * width)."""
        Z = self.Z[rows]
        _, odds = _logits_and_odds(coefficients, Z)
        residuals = odds / odds.sum(axis=0)
        residuals[self.y[rows], np.arange(len(Z))] -= 1
        weighted_residuals = residuals[: len(coefficients)] * self.row_weights[rows]
        return (weighted_residuals.T[:, :, None] * Z[:, None, :]).reshape(len(Z), -1)

    def hessian(self, coefficients: Array, stride: int, negligible: float) -> ScaledHessian:
        """The Hessian of the penalised loss, estimated from one row in every `stride`.

        The rows are taken in order of class. In a few classes' rows, most other classes have a
        `negligible` probability, and are left out of the sums between classes.
        """
        equations, width = coefficients.shape
        sample = np.argsort(self.y, kind="stable")[::stride]
        is_coupled = equations > 1 and coefficients.size <= MAX_FULL_HESSIAN

        def sum_block(rows: slice) -> HessianSums:
            Z, row_weights = self.Z[sample[rows]], self.row_weights[sample[rows]]
            return _hessian_sums(coefficients, Z, row_weights, is_coupled, negligible)

        full_size = coefficients.size if is_coupled else 0
        full = np.zeros((full_size, full_size))
        within_classes = np.zeros((equations, width, width))
        row_blocks = blocks(len(sample), min(coefficients.size, 1024), 1 << 19)
        for sums in parallel(sum_block, row_blocks):
            within_classes += stride * sums.within_classes
            coupled = np.ix_(sums.coupled_coefficients, sums.coupled_coefficients)
            full[coupled] -= stride * sums.between_classes

        if not is_coupled:
            return self._penalise_and_scale(within_classes)
        each_class = np.arange(equations)
        full.reshape(equations, width, equations, width)[each_class, :, each_class] = within_classes
        return self._penalise_and_scale(full[None])

    def _penalise_and_scale(self, hessians: Array) -> ScaledHessian:
        size = hessians.shape[1]
        diagonal = np.arange(size)
        hessians[:, diagonal, diagonal] += np.resize(self.ridge, size)
        scales = hessians[:, diagonal, diagonal] ** -0.5
        scaled = hessians * scales[:, :, None] * scales[:, None, :]
        # Collinear columns leave the Hessian singular; the addition keeps it invertible.
        return ScaledHessian(scaled + 1e-10 * np.eye(size), scales)


def _logits_and_odds(coefficients: Array, Z: Array) -> tuple[Array, Array]:
    """The logits, less each row's largest, and their exponentials. Both are (classes, rows)."""
    logits = coefficients @ Z.T
    if len(coefficients) == 1:
        logits = np.vstack([logits, np.zeros_like(logits)])
    logits -= logits.max(axis=0)
    # exp is many times slower where it underflows.
    return logits, np.exp(np.maximum(logits, -60))


def _hessian_sums(
    coefficients: Array, Z: Array, row_weights: Array, is_coupled: bool, negligible: float
) -> HessianSums:
    equations, width = coefficients.shape
    _, odds = _logits_and_odds(coefficients, Z)
    total_odds = odds.sum(axis=0)
    probabilities = (odds / total_odds)[:equations]

    # 1 - p would round to 0 for a class that is nearly certain, so its rivals are added up.
    other_odds = total_odds - odds
    likeliest = (odds.argmax(axis=0), np.arange(len(Z)))
    odds[likeliest] = 0
    other_odds[likeliest] = odds.sum(axis=0)
    curvatures = probabilities * other_odds[:equations] / (total_odds / row_weights)

    coupled_classes = np.flatnonzero((probabilities.max(axis=1) > negligible) & is_coupled)
    # These rows are multiplied by themselves, so each carries the root of its weight.
    factors = probabilities[coupled_classes] * np.sqrt(row_weights)
    weighted_rows = (factors[:, None, :] * Z.T).reshape(-1, len(Z))
    return HessianSums(
        within_classes=(curvatures[:, None, :] * Z.T) @ Z,
        between_classes=weighted_rows @ weighted_rows.T,
        coupled_coefficients=(coupled_classes[:, None] * width + np.arange(width)).ravel(),
    )
