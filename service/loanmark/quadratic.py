"""The minimum of a convex quadratic, where no coordinate may be negative."""

import numpy as np

from loanmark.arrays import Array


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
