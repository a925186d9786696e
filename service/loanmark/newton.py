"""Newton's method with a line search: the one loop that fits every logistic model.

Each iteration finds a direction, checks for convergence, searches along the direction, and lets
the objective learn from the step. The objective supplies the mathematics, and decides how often
its Hessian is worth computing. See Nocedal and Wright, Numerical Optimization, chapter 3.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, NamedTuple, Protocol, TypeVar

from loanmark.arrays import Array
from loanmark.errors import LoanmarkError, Option

# The coefficients, together with whatever the objective has already computed from them.
Point = TypeVar("Point")


class NotConvergedError(LoanmarkError):
    """A fit used up its iterations."""


class Direction(NamedTuple):
    """A full Newton step, and how much it promises.

    With gradient g and Hessian H, `step` is -H⁻¹g and `decrement` is gᵀH⁻¹g. The decrement is
    twice the fall in the loss that the step would bring if the loss were quadratic.
    """

    step: Array
    decrement: float


class Objective(Protocol[Point]):
    """A smooth convex loss that `minimise` can work on.

    `name` begins the message that says the fit did not converge. `loss_rounding` is the relative
    rise in the loss that the line search puts down to rounding.
    """

    name: str
    max_iterations: int
    loss_rounding: float

    def loss(self, point: Point) -> float:
        """The value to minimise, with its penalty."""

    def direction(self, point: Point, iteration: int) -> Direction:
        """The Newton step from `point`."""

    def has_converged(self, direction: Direction, iteration: int) -> bool:
        """Whether so little is left to gain that the fit may stop."""

    def line(self, point: Point, step: Array) -> Callable[[float], Point]:
        """A function from a step length to the point at `point + length * step`."""

    def after_step(self, previous: Point, current: Point, step: Array, iteration: int) -> None:
        """Learns from the `step` that led from `previous` to `current`."""


@dataclass(frozen=True)
class Minimum(Generic[Point]):
    """The point at which a fit converged, and the small step from there that was not taken."""

    point: Point
    remaining_step: Array


def minimise(objective: Objective[Point], start: Point) -> Minimum[Point]:
    """Takes Newton steps from `start` until the objective has converged."""
    point = start
    for iteration in range(objective.max_iterations):
        direction = objective.direction(point, iteration)
        if objective.has_converged(direction, iteration):
            return Minimum(point, direction.step)
        next_point, length = _line_search(objective, point, direction.step)
        objective.after_step(point, next_point, length * direction.step, iteration)
        point = next_point
    raise NotConvergedError(
        f"{objective.name} did not converge. Give a larger ", Option("penalty"), "."
    )


def _line_search(objective: Objective[Point], point: Point, step: Array) -> tuple[Point, float]:
    """Halves the step until the loss does not rise. Returns the new point and the step length."""
    highest_loss = objective.loss(point) * (1 + objective.loss_rounding)
    point_at = objective.line(point, step)
    length = 1.0
    candidate = point_at(length)
    while objective.loss(candidate) > highest_loss:
        length /= 2
        candidate = point_at(length)
    return candidate, length
