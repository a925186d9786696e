"""A minimiser for smooth convex losses whose Hessian is costly."""

from collections import deque
from collections.abc import Callable

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import LoanmarkError

Solver = Callable[[Array], Array]
MOST_STEPS = 1000


def minimise(
    loss: Callable[[Array], tuple[float, Array]],
    curvature: Callable[[Array], Solver],
    point: Array,
    tolerance: float,
) -> Array:
    """Newton's method with a Hessian that is refreshed only while progress is slow.

    Between refreshes the steps taken so far correct it (L-BFGS: Nocedal and Wright, Numerical
    Optimization, algorithm 7.4), so `curvature` may be rough without moving the minimum.
    """
    value, gradient = loss(point)
    history: deque[tuple[Array, Array]] = deque(maxlen=20)
    refresh_at, expected_gain, slow = 0, np.inf, True
    for count in range(MOST_STEPS):
        if slow and count >= refresh_at:
            solve, refresh_at = curvature(point), count + 1 + count // 2
            history.clear()
        step = _corrected(solve, history, gradient)
        last_gain, expected_gain = expected_gain, float(np.vdot(step, gradient))
        slow = expected_gain > last_gain / 3
        if expected_gain < tolerance:
            return point - step
        while (trial := loss(point - step))[0] > value * (1 + 1e-12):
            step /= 2
        if np.vdot(step, gradient - trial[1]) > 0:
            history.append((step, gradient - trial[1]))
        point, (value, gradient) = point - step, trial
    raise LoanmarkError("Logistic regression did not converge. Give a larger --penalty.")


def _corrected(solve: Solver, history: deque[tuple[Array, Array]], gradient: Array) -> Array:
    shares = []
    for step, change in reversed(history):
        shares.append(np.vdot(step, gradient) / np.vdot(step, change))
        gradient = gradient - shares[-1] * change
    result = solve(gradient)
    for (step, change), share in zip(history, reversed(shares)):
        result = result + step * (share - np.vdot(change, result) / np.vdot(step, change))
    return result
