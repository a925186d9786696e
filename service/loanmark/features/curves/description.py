"""A term's fitted curve, as it is published."""

from dataclasses import dataclass
from typing import Any

from loanmark.arrays import Array
from loanmark.features.curves.basis import TermBasis
from loanmark.features.terms import CategoryTerm, Term


@dataclass(frozen=True)
class TermCurve:
    """The effect at each of a term's `points`, which are its knots or its levels.

    `special_effects` has the effect of each value that stands apart from a number's curve.
    """

    term: Term
    points: list[float] | list[str]
    effects: Array
    standard_errors: Array
    blank_effect: float
    special_effects: dict[float, float]

    def describe(self, weight: float) -> dict[str, Any]:
        """The curve as JSON values, multiplied by the classifier's `weight` for its term."""
        term = self.term
        return {
            "feature": term.name,
            "label": term.label,
            "type": term.type,
            "values": self.points,
            "effects": (weight * self.effects).tolist(),
            "standard_errors": (abs(weight) * self.standard_errors).tolist(),
            "blank_effect": weight * self.blank_effect if term.has_blanks else None,
            "special_values": [term.show(value) for value in self.special_effects],
            "special_effects": [weight * effect for effect in self.special_effects.values()],
        }


def term_curve(term: Term, basis: TermBasis, coefficients: Array, errors: Array) -> TermCurve:
    """One term's part of all the `coefficients` and their standard `errors`."""
    points: list[float] | list[str] = term.levels if isinstance(term, CategoryTerm) else []
    special_values = []
    if basis.knots is not None:
        points, special_values = basis.knots.positions.tolist(), basis.knots.special_values.tolist()
    blank = basis.span.start
    on_curve = slice(blank + 1, blank + 1 + len(points))
    special_effects = coefficients[on_curve.stop : basis.span.stop].tolist()
    return TermCurve(
        term=term,
        points=points,
        effects=coefficients[on_curve],
        standard_errors=errors[on_curve],
        blank_effect=float(coefficients[blank]),
        special_effects=dict(zip(special_values, special_effects)),
    )
