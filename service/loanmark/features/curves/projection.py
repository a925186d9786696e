"""The nearest coefficients that meet linear constraints, Aβ ≥ b.

Distance is measured by the Hessian H = V⁻¹, so the nearest point to β is the one that raises the
loss least. It is β + VAᵀλ, where λ ≥ 0 minimises λᵀ(AVAᵀ)λ / 2 + λᵀ(Aβ - b). That is the dual
problem, and it is one of non-negative least squares.
"""

import numpy as np

from loanmark.arrays import Array
from loanmark.quadratic import nonnegative_minimum

# A constraint counts as met if it is broken by no more than this.
TOLERANCE = 1e-7


class Projection:
    """Projects onto the constraints `matrix @ β >= bounds`.

    Most constraints never bind, so the dual has only those that have been broken. They are kept
    from one call to the next, which then usually needs a single round.
    """

    def __init__(self, matrix: Array, bounds: Array) -> None:
        self._matrix = matrix
        self._bounds = bounds
        self._is_working = np.zeros(len(bounds), bool)

    def is_met(self, coefficients: Array) -> bool:
        return not self._broken(coefficients).any()

    def __call__(self, coefficients: Array, covariance: Array) -> Array:
        self._is_working |= self._broken(coefficients)
        while self._is_working.any():
            matrix = self._matrix[self._is_working]
            moves = covariance @ matrix.T
            slack = matrix @ coefficients - self._bounds[self._is_working]
            projected = coefficients + moves @ nonnegative_minimum(matrix @ moves, slack)
            newly_broken = self._broken(projected) & ~self._is_working
            if not newly_broken.any():
                return projected
            self._is_working |= newly_broken
        return coefficients

    def _broken(self, coefficients: Array) -> Array:
        return self._matrix @ coefficients < self._bounds - TOLERANCE
