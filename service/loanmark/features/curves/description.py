"""A term's fitted curve, as it is published."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from loanmark.arrays import Array
from loanmark.features.curves.basis import TermBasis
from loanmark.features.curves.shapes import Shape, shape_name
from loanmark.features.terms import CategoryTerm, NumberTerm, Term


@dataclass(frozen=True)
class TermCurve:
    """The effect at each of a term's `points`, which are its knots or its levels.

    `special_effects` has the effect of each value that stands apart from a number's curve, and
    `protected_effect` is that of every protected age.
    """

    term: Term
    points: list[float] | list[str]
    effects: Array
    standard_errors: Array
    blank_effect: float
    special_effects: dict[float, float] = field(default_factory=dict)
    protected_effect: float | None = None

    def describe(self, weight: float) -> dict[str, Any]:
        """The curve as JSON values, multiplied by the classifier's `weight` for its term."""
        term, shape, protected = self.term, None, None
        if isinstance(term, NumberTerm):
            shape = "free" if term.shape == "free" else shape_name(weight * self.effects)
            if self.protected_effect is not None:
                protected = {"from": term.protect_from, "effect": weight * self.protected_effect}
        return {
            "feature": term.name,
            "label": term.label,
            "type": term.type,
            "shape": shape,
            "values": self.points,
            "effects": (weight * self.effects).tolist(),
            "standard_errors": (abs(weight) * self.standard_errors).tolist(),
            "blank_effect": weight * self.blank_effect if term.has_blanks else None,
            "special_values": [term.show(value) for value in self.special_effects],
            "special_effects": [weight * effect for effect in self.special_effects.values()],
            "protected": protected,
        }


def term_curve(
    term: Term, basis: TermBasis, shape: Shape | None, coefficients: Array, errors: Array
) -> TermCurve:
    """One term's part of all the `coefficients` and their standard `errors`."""
    blank_effect, effects = float(coefficients[basis.span][0]), coefficients[basis.span][1:]
    errors = errors[basis.span][1:]
    knots = basis.knots
    if knots is None or shape is None:
        levels = term.levels if isinstance(term, CategoryTerm) else []
        return TermCurve(term, levels, effects, errors, blank_effect)
    values = np.concatenate([knots.positions, knots.codes])
    apart = np.setdiff1d(np.arange(len(values)), shape.on_curve)
    return TermCurve(
        term=term,
        points=values[shape.on_curve].tolist(),
        effects=effects[shape.on_curve],
        standard_errors=errors[shape.on_curve],
        blank_effect=blank_effect,
        special_effects=dict(sorted(zip(values[apart].tolist(), effects[apart].tolist()))),
        protected_effect=float(effects[-1]) if knots.protect_from < np.inf else None,
    )
