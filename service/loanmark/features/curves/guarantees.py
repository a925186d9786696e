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

    `rows` counts the training rows at each coefficient, and `weights` adds up their weights.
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
        for average in self._known_averages():
            yield Constraint(self._unit[0] - average)

    def enforce(self, coefficients: Array) -> None:
        """Mends, in place, what rounding has left of the shape and the blank, and protects an age.

        The protected ages are fitted freely and lowered only here. Forcing them in the fit would
        push their risk onto the other ages, and onto other columns.
        """
        if self._shape is not None:
            steps = np.diff(coefficients[self._on_curve])
            steps[(self._shape.signs != 0) & (self._shape.signs * steps < 1e-7)] = 0
            coefficients[self._on_curve[1:]] = coefficients[self._on_curve[0]] + steps.cumsum()
        for average in self._known_averages():
            coefficients[0] = max(coefficients[0], average @ coefficients)
        if self._knots is not None and self._knots.protect_from < np.inf:
            is_learned = self._rows[0] > 0
            coefficients[-1] = coefficients[0 if is_learned else 1 :].min()

    def _keep_shape(self) -> Iterator[Constraint]:
        if self._shape is not None:
            for sign, step in zip(self._shape.signs, self._steps()):
                if sign:
                    yield Constraint(sign * step)

    def _support(self) -> Iterator[Constraint]:
        """Caps each step of a curve by the rows on its emptier side, and each other effect, which
        is measured from the term's average, by its own rows.
        """
        below = self._rows[self._on_curve].cumsum()
        sides = np.minimum(below, below[-1:] - below)[:-1]
        others = np.setdiff1d(np.arange(len(self._rows)), self._on_curve)
        if not self._rows[0]:  # a blank that training never saw is not fitted at all
            others = others[1:]
        from_average = self._unit[others] - self._weights / self._weights.sum()
        for change, rows in zip([*self._steps(), *from_average], [*sides, *self._rows[others]]):
            if rows < WELL_SUPPORTED_ROWS:
                cap = LOG_ODDS_PER_ROW * rows
                yield from (Constraint(change, -cap), Constraint(-change, -cap))

    def _steps(self) -> Array:
        return np.diff(self._unit[self._on_curve], axis=0)

    def _known_averages(self) -> list[Array]:
        """What a blank must reach: the average of the known values, with and without the codes."""
        if self._term.blank == "learned" or not self._rows[0]:
            return []
        known = np.append(0, self._weights[1:])
        choices = [known]
        if self._knots is not None and len(self._knots.codes):
            first_code = 1 + len(self._knots.positions)
            choices.append(known.copy())
            choices[-1][first_code : first_code + len(self._knots.codes)] = 0
        return [weights / weights.sum() for weights in choices if weights.any()]
