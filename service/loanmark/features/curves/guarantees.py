"""What a lender can rely on in every curve, as linear constraints on one term's coefficients.

- A number's curve keeps its shape.
- An effect is backed by rows: few loans cannot move the risk much.
- A blank scores no better than the average known value.
- A protected age scores no worse than the most favourable one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.features.curves.basis import TermBasis
from loanmark.features.curves.shapes import Shape
from loanmark.features.terms import Term

# The most log odds that each training row can account for. Past this many rows, there is no cap.
LOG_ODDS_PER_ROW = 0.1
WELL_SUPPORTED_ROWS = 50


class Constraint(NamedTuple):
    """`row @ coefficients >= bound`, over one term's coefficients."""

    row: Array
    bound: float = 0.0


class TermGuarantees:
    """One term's guarantees. Its coefficient 0 is the blank's, and its knots' or levels' follow.

    `rows` counts the effective rows at each coefficient, and `weights` adds up their weights.
    """

    def __init__(
        self, term: Term, basis: TermBasis, shape: Shape | None, rows: Array, weights: Array
    ) -> None:
        self._term = term
        self._knots = basis.knots
        self._shape = shape
        self._rows = rows
        self._weights = weights
        self._unit = np.eye(len(rows))
        self._on_curve = np.zeros(0, int) if shape is None else 1 + shape.on_curve

    def constraints(self) -> Iterator[Constraint]:
        yield from self._keep_shape()
        yield from self._support()
        if self._rows[0] and self._weights[1:].any() and self._term.blank != "learned":
            known = np.append(0, self._weights[1:])
            yield Constraint(self._unit[0] - known / known.sum())

    def enforce(self, coefficients: Array) -> None:
        """Mends, in place, what rounding has left of the shape, and settles blanks and ages.

        The protected ages are fitted freely and lowered only here. Forcing them in the fit would
        push their risk onto the other ages, and onto other columns. Likewise, a blank is raised
        above a safe code only here, or one blank row would drag that code's effect with it.
        """
        if self._shape is not None:
            steps = np.diff(coefficients[self._on_curve])
            steps[(self._shape.signs != 0) & (self._shape.signs * steps < 1e-7)] = 0
            coefficients[self._on_curve[1:]] = coefficients[self._on_curve[0]] + steps.cumsum()
        saw_blanks = self._rows[0] > 0
        if saw_blanks and self._term.blank != "learned":
            coefficients[0] = max([coefficients[0], *self._known_averages(coefficients)])
        if self._knots is not None and self._knots.protect_from < np.inf:
            coefficients[-1] = coefficients[0 if saw_blanks else 1 :].min()
        if not saw_blanks:
            averages = self._known_averages(coefficients)
            coefficients[0] = averages[0] if self._term.blank == "learned" else max(averages)

    def _keep_shape(self) -> Iterator[Constraint]:
        if self._shape is not None:
            for sign, step in zip(self._shape.signs, self._steps()):
                if sign:
                    yield Constraint(sign * step)

    def _support(self) -> Iterator[Constraint]:
        for change, rows in [*self._changes_along_curve(), *self._changes_from_average()]:
            if rows < WELL_SUPPORTED_ROWS:
                cap = LOG_ODDS_PER_ROW * rows
                yield from (Constraint(change, -cap), Constraint(-change, -cap))

    def _changes_along_curve(self) -> Iterator[tuple[Array, float]]:
        """Each step, and the whole tail that it begins, with the rows on its emptier side."""
        knots, rows = self._unit[self._on_curve], self._rows[self._on_curve]
        for index, step in enumerate(self._steps()):
            below, above = rows[: index + 1].sum(), rows[index + 1 :].sum()
            tail = knots[index + 1] - knots[0] if below < above else knots[-1] - knots[index]
            yield step, min(below, above)
            if (tail != step).any():
                yield tail, min(below, above)

    def _changes_from_average(self) -> Iterator[tuple[Array, float]]:
        """Each effect that is not on the curve, measured from the term's average, with its rows."""
        others = np.setdiff1d(np.arange(len(self._rows)), self._on_curve)
        if not self._rows[0]:  # a blank that training never saw is not fitted at all
            others = others[1:]
        return zip(self._unit[others] - self._weights / self._weights.sum(), self._rows[others])

    def _steps(self) -> Array:
        return np.diff(self._unit[self._on_curve], axis=0)

    def _known_averages(self, coefficients: Array) -> list[float]:
        """The average effect of the known values, with the codes and then without them."""
        known = np.append(0, self._weights[1:])
        choices = [known]
        if self._knots is not None and len(self._knots.codes):
            first_code = 1 + len(self._knots.positions)
            choices.append(known.copy())
            choices[-1][first_code : first_code + len(self._knots.codes)] = 0
        return [weights @ coefficients / weights.sum() for weights in choices if weights.any()]
