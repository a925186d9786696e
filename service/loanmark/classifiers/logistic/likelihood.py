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

    `within_classes` is (equations, width, width). `between_classes` is Σ pⱼ pₖ z zᵀ for each pair
    of the `coupled_classes`: (coupled classes, coupled classes, width, width).
    """

    within_classes: Array
    between_classes: Array
    coupled_classes: Array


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
        # Whether the Hessian has blocks between the classes, as well as one within each.
        self.is_coupled = self.class_count > 2 and self.class_count * width <= MAX_FULL_HESSIAN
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
        residuals = _probabilities(coefficients, Z)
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

        def sum_block(rows: slice) -> HessianSums:
            Z, row_weights = self.Z[sample[rows]], self.row_weights[sample[rows]]
            return _hessian_sums(coefficients, Z, stride * row_weights, self.is_coupled, negligible)

        within_classes = np.zeros((equations, width, width))
        between_classes = np.zeros((equations * self.is_coupled, equations, width, width))
        row_blocks = blocks(len(sample), min(coefficients.size, 512), 1 << 19)
        for sums in parallel(sum_block, row_blocks):
            within_classes += sums.within_classes
            coupled = np.ix_(sums.coupled_classes, sums.coupled_classes)
            between_classes[coupled] -= sums.between_classes
        return self._penalise_and_scale(_joined(within_classes, between_classes))

    def approximate_hessian(self, coefficients: Array, stride: int) -> ScaledHessian:
        """A cheap estimate of a coupled Hessian, from one row in every `stride`.

        In the Hessian, a row joins every pair of classes j and k with the weight pⱼ pₖ. Here its
        0/1 outcomes stand in for the probabilities, as (yⱼ pₖ + yₖ pⱼ) / 2. That is right on
        average, and joins only the row's own class to the others, which is far less work. It also
        gives a badly misjudged row some curvature, so that early steps do not overshoot.
        """
        class_count, width = coefficients.shape

        def pairs_with(label: int) -> Array:
            members = np.flatnonzero(self.y == label)
            sample = members[::stride]
            sums = np.zeros((class_count, width, width))
            for rows in blocks(len(sample), width * min(class_count, width), 1 << 19):
                Z, row_weights = self.Z[sample[rows]], self.row_weights[sample[rows]]
                sums += _weighted_squares(_probabilities(coefficients, Z) * row_weights, Z)
            sums[label] = 0
            return sums * (len(members) / max(len(sample), 1) / 2)

        within_classes = np.zeros((class_count, width, width))
        between_classes = np.zeros((class_count, class_count, width, width))
        for label, pairs in enumerate(parallel(pairs_with, range(class_count))):
            within_classes += pairs
            within_classes[label] += pairs.sum(axis=0)
            between_classes[label] -= pairs
            between_classes[:, label] -= pairs
        return self._penalise_and_scale(_joined(within_classes, between_classes))

    def _penalise_and_scale(self, hessians: Array) -> ScaledHessian:
        size = hessians.shape[1]
        diagonal = np.arange(size)
        hessians[:, diagonal, diagonal] += np.resize(self.ridge, size)
        scales = hessians[:, diagonal, diagonal] ** -0.5
        hessians *= scales[:, :, None]
        hessians *= scales[:, None, :]
        # Collinear columns leave the Hessian singular; the addition keeps it invertible.
        hessians[:, diagonal, diagonal] += 1e-10
        return ScaledHessian(hessians, scales)


def _logits_and_odds(coefficients: Array, Z: Array) -> tuple[Array, Array]:
    """The logits, less each row's largest, and their exponentials. Both are (classes, rows)."""
    logits = coefficients @ Z.T
    if len(coefficients) == 1:
        logits = np.vstack([logits, np.zeros_like(logits)])
    logits -= logits.max(axis=0)
    # exp is many times slower where it underflows.
    odds = logits.clip(-60, 0)
    return logits, np.exp(odds, out=odds)


def _probabilities(coefficients: Array, Z: Array) -> Array:
    """Each class's probability, (classes, rows)."""
    _, odds = _logits_and_odds(coefficients, Z)
    return odds / odds.sum(axis=0)


def _hessian_sums(
    coefficients: Array, Z: Array, row_weights: Array, is_coupled: bool, negligible: float
) -> HessianSums:
    equations, width = coefficients.shape
    probabilities = _probabilities(coefficients, Z)
    # 1 - p would round to 0 for a class that is nearly certain, so its rivals are added up.
    rivals = 1 - probabilities
    is_dominant = probabilities > 0.5
    np.copyto(rivals, probabilities.sum(axis=0, where=~is_dominant), where=is_dominant)
    probabilities, rivals = probabilities[:equations], rivals[:equations]

    coupled_classes = np.flatnonzero((probabilities.max(axis=1) > negligible) & is_coupled)
    # These rows are multiplied by themselves, so each carries the root of its weight.
    factors = probabilities[coupled_classes] * np.sqrt(row_weights)
    weighted_rows = (factors[:, None, :] * Z.T).reshape(-1, len(Z))
    products = (weighted_rows @ weighted_rows.T).reshape(len(factors), width, len(factors), width)
    return HessianSums(
        within_classes=_weighted_squares(probabilities * rivals * row_weights, Z),
        between_classes=products.swapaxes(1, 2),
        coupled_classes=coupled_classes,
    )


def _weighted_squares(weights: Array, Z: Array) -> Array:
    """Σ w z zᵀ for each class's `weights`, (classes, rows). It is (classes, width, width)."""
    row_count, width = Z.shape
    if width < len(weights):  # the same sum, by way of the smaller temporary
        squares = (Z[:, :, None] * Z[:, None, :]).reshape(row_count, -1)
        return (weights @ squares).reshape(-1, width, width)
    return (weights[:, None, :] * Z.T) @ Z


def _joined(within_classes: Array, between_classes: Array) -> Array:
    """A stack of one full Hessian or, if `between_classes` is empty, of each class's own."""
    if not between_classes.size:
        return within_classes
    equations, width, _ = within_classes.shape
    between_classes[np.diag_indices(equations)] = within_classes
    return between_classes.swapaxes(1, 2).reshape(1, equations * width, equations * width)
