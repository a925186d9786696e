"""Penalised logistic regression on a sparse basis, with the penalties learned as it goes.

Between Newton steps each shape's variance gets a Fellner-Schall update (Wood and Fasiolo, 2017),
pulled towards its starting value so that a small table cannot talk itself into noise.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from loanmark.arrays import Array, blocks, parallel
from loanmark.errors import LoanmarkError
from loanmark.tables.shapes import Shape

LEARNING_STEPS = 10
MOST_STEPS = 200
PRIOR_WEIGHT = 1.0
LARGEST_VARIANCE = 100.0


def fit(
    basis: csr_array, positive: Array, shapes: Sequence[Sequence[Shape]], spans: Sequence[slice],
    penalty: float | None,
) -> tuple[Array, Array]:  # fmt: skip
    """Coefficients and their covariance. Coefficient 0 is the intercept; `spans` place the rest.

    A `penalty` fixes each variance at its starting value divided by that number.
    """
    variances = [np.array([s.variance for s in own]) / max(penalty or 1, 1e-4) for own in shapes]
    b = np.zeros(basis.shape[1])
    b[0] = np.log(positive.mean() / (1 - positive.mean()))
    logits = np.full(len(positive), b[0])
    hessian_weights = np.full(len(positive), np.inf)
    precision = np.zeros((len(b), len(b)))
    learning = LEARNING_STEPS if penalty is None else 0
    for count in range(MOST_STEPS):
        p = 0.5 + 0.5 * np.tanh(logits / 2)
        weights = p * (1 - p) + 1e-12
        stale = np.abs(weights - hessian_weights).sum() > 0.1 * weights.sum() or count % 16 == 15
        if stale:
            hessian, hessian_weights = _hessian(basis, weights), weights
        if count <= learning:
            for span, own, sizes in zip(spans, shapes, variances):
                prior = sum(size * shape.covariance for size, shape in zip(sizes, own))
                precision[span, span] = np.linalg.inv(prior + 1e-6 * np.eye(len(b[span])))
        if stale or count <= learning:
            covariance = np.linalg.inv(hessian + precision)
        descent = basis.T @ (positive - p) - precision @ b
        step = covariance @ descent
        if count >= learning and step @ descent < 1e-3:
            return b, covariance
        change = basis @ step
        before = _loss(logits, positive) + b @ precision @ b / 2
        while _loss(logits + change, positive) + (b + step) @ precision @ (b + step) / 2 > before:
            step, change = step / 2, change / 2
        b, logits = b + step, logits + change
        if count < learning:
            variances = [
                _updated(own, sizes, b[span], precision[span, span], covariance[span, span])
                for span, own, sizes in zip(spans, shapes, variances)
            ]
    raise LoanmarkError("The curves did not converge. Give a larger --penalty.")


def _loss(logits: Array, positive: Array) -> float:
    return float(
        (np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0)).sum() - logits @ positive
    )


def _hessian(basis: csr_array, weights: Array) -> Array:
    """A dense float32 product beats the sparse one, and only steers the steps."""
    roots = np.sqrt(weights).astype(np.float32)

    def part(rows: slice) -> Array:
        dense = basis[rows].astype(np.float32).toarray()
        dense *= roots[rows, None]
        return dense.T @ dense

    parts = parallel(part, blocks(len(roots), 1, 2048))
    total = sum(parts, np.zeros((basis.shape[1],) * 2))
    # Rounding could make a flat direction curve downwards.
    return total + np.diag(1e-6 * total.diagonal())


def _updated(
    shapes: Sequence[Shape], variances: Array, b: Array, precision: Array, covariance: Array
) -> Array:
    pull = precision @ b
    learned = precision - precision @ covariance @ precision
    updated = [
        (size**2 * (pull @ shape.covariance @ pull) + PRIOR_WEIGHT * shape.variance)
        / (size * max(np.vdot(learned, shape.covariance), 0) + PRIOR_WEIGHT)
        for size, shape in zip(variances, shapes)
    ]
    return np.minimum(updated, LARGEST_VARIANCE)
