"""Convex quadratics: the inverse of a curvature, and the minimum with no negative coordinate."""

import numpy as np

from loanmark.arrays import Array

# Up to this size, a matrix is inverted in one piece.
SMALL_MATRIX = 48


def inverse_root(curvature: Array) -> Array:
    """The inverse R of a positive definite matrix's Cholesky factor, so that RᵀR is its inverse.

    numpy's `inv` makes no use of symmetry, and takes several times as long as these products of
    half-sized blocks.
    """
    size = len(curvature)
    if size <= SMALL_MATRIX:
        return np.linalg.inv(np.linalg.cholesky(curvature))
    first, second = slice(size // 2), slice(size // 2, size)
    root = np.zeros(curvature.shape)
    root[first, first] = upper = inverse_root(curvature[first, first])
    coupling = curvature[second, first] @ upper.T
    schur_complement = curvature[second, second] - coupling @ coupling.T
    root[second, second] = lower = inverse_root(schur_complement)
    root[second, first] = -lower @ coupling @ upper
    return root


def nonnegative_minimum(curvature: Array, slope: Array) -> Array:
    """The x ≥ 0 that minimises xᵀ `curvature` x / 2 + xᵀ `slope`.

    With `curvature` = RRᵀ, that is the non-negative least-squares solution of Rᵀx = -R⁻¹ `slope`.
    """
    from scipy.linalg import solve_triangular  # a server that only predicts need not load scipy
    from scipy.optimize import nnls

    # The factorisation reads one triangle, whose rounding errors cancel only against the other's.
    curvature = (curvature + curvature.T) / 2
    # Two coordinates may do the same, which would make the curvature singular.
    root = np.linalg.cholesky(curvature + np.diag(1e-9 * curvature.diagonal() + 1e-14))
    target = -solve_triangular(root, slope, lower=True, check_finite=False)
    return nnls(root.T, target, maxiter=50 * len(slope))[0]
