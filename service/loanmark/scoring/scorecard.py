"""An additive model as a scorecard: for each term, its effect as straight pieces and constants.

The SQL export and the points table are both made from this.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import ConflictError, Option, listed
from loanmark.features.curves import Curves
from loanmark.features.standard import Standard
from loanmark.features.terms import CategoryTerm, NumberTerm, Term
from loanmark.schema.inputs import UNSEEN
from loanmark.scoring.version import Version


class Piece(NamedTuple):
    """A range of a number in which the effect is `effect + slope * (value - anchor)`.

    It begins where the piece before it ends, and ends at `end`, which it may include.
    """

    end: float
    includes_end: bool
    anchor: float
    effect: float
    slope: float

    def at(self, value: float) -> float:
        return self.effect + self.slope * (value - self.anchor) if self.slope else self.effect


@dataclass(frozen=True)
class TermEffects:
    """One term's effect on the log odds of default, for every value that it can have.

    `by_value` has the effect of each category, with `UNSEEN` for any other, or of each of a
    number's codes for unknown. A number's other values lie in its `pieces`.
    """

    term: Term
    blank: float
    by_value: dict[float, float]
    pieces: list[Piece]


@dataclass(frozen=True)
class Scorecard:
    """One model of a version, whose log odds of default are `base` plus each term's effect."""

    version: Version
    model: str
    base: float
    terms: list[TermEffects]


def scorecard(version: Version, model: str | None = None) -> Scorecard:
    """The scorecard of that model, or of the default one."""
    model = version.choose(model)
    fitted = version.models[model]
    log_odds = fitted.classifier.log_odds_sum()
    if log_odds is None:
        raise _refusal(version, model)
    base = log_odds.intercept + fitted.transform.average @ log_odds.weights
    terms = [
        _term_effects(version, fitted.transform, log_odds.weights, index)
        for index in range(len(version.terms))
    ]
    return Scorecard(version, model, float(base), terms)


def _refusal(version: Version, model: str) -> ConflictError:
    classes = version.manifest.labels.classes
    if len(classes) > 2:
        return ConflictError(
            f"A scorecard adds up the odds of one class against one other, and {version.name} has "
            f"{len(classes)} classes. To score a table, use loanmark score."
        )
    causes = {
        "knn": "it compares each applicant with the training rows, which would have to go with it",
        "forest": "its trees look at several columns at once",
    }
    cause = causes.get(model, "it does not add up its columns")
    additive = [name for name, other in version.models.items() if other.is_additive]
    advice = (
        (f"This version has {listed(additive)}: give ", Option("model", additive[0]))
        if additive
        else ("Train with ", Option("classifiers", ["logistic"]))
    )
    return ConflictError(f"{model} has no points for each column, since {cause}. ", *advice, ".")


def _term_effects(
    version: Version, transform: Curves | Standard, weights: Array, index: int
) -> TermEffects:
    term = version.terms[index]

    def effects_at(points: list[float]) -> list[float]:
        """What scoring itself makes of these values."""
        values = np.full((len(version.terms), len(points)), np.nan)
        values[index] = points
        matrix = transform.apply(values, version.terms.flags(values))
        return list(map(_exact, transform.effects(matrix, weights)[:, index]))

    pieces: list[Piece] = []
    if isinstance(term, CategoryTerm):
        points: list[float] = [*range(len(term.categories)), UNSEEN]
    else:
        points = list(term.codes.values())
        if isinstance(transform, Curves):
            pieces = _curve_pieces(transform, weights[index], index, term)
        else:
            pieces = _line_pieces(transform, weights, index, term)
    blank, *effects = effects_at([np.nan, *points])
    return TermEffects(term, blank, dict(zip(points, effects)), pieces)


def _curve_pieces(curves: Curves, weight: float, index: int, term: NumberTerm) -> list[Piece]:
    """The curve's cells, apart from those of the codes. Neighbours on one line are joined."""
    edges = curves.edges[:, index, 0]
    bounds = [-np.inf, *edges[np.isfinite(edges)].tolist(), np.inf]
    values = np.zeros((len(curves.first_cell), len(bounds) - 1))
    values[index] = bounds[:-1]
    cells, _ = curves.locate(values)

    pieces: list[Piece] = []
    for (start, end), cell in zip(pairwise(bounds), cells[index].tolist()):
        if start in term.codes.values() and end == math.nextafter(start, math.inf):
            continue
        effect, slope = _exact(weight * curves.height[cell]), float(weight * curves.slope[cell])
        if slope and not _exact(slope * (end - curves.cell_start[cell])):
            slope = 0.0
        anchor = float(curves.cell_start[cell]) if slope else 0.0
        is_parallel = pieces and (pieces[-1].anchor, pieces[-1].slope) == (anchor, slope)
        if is_parallel and not _exact(pieces[-1].effect - effect):
            effect = pieces.pop().effect
        pieces.append(Piece(*_readable_end(end), anchor, effect, slope))
    return pieces


def _exact(effect: float) -> float:
    """An effect, or zero if it is only what rounding left of one."""
    return float(effect) if abs(effect) > 1e-13 else 0.0


def _readable_end(edge: float) -> tuple[float, bool]:
    """The end of the values below `edge`. "Below 5.000000000000001" becomes "up to 5"."""
    before = math.nextafter(edge, -math.inf)
    is_just_above = math.isfinite(edge) and len(repr(before)) < len(repr(edge))
    return (before, True) if is_just_above else (edge, False)


def _line_pieces(standard: Standard, weights: Array, index: int, term: NumberTerm) -> list[Piece]:
    """One line through the mean. A value beyond the limits is scored as the mean."""
    column = standard.term_index.tolist().index(index)
    mean, slope = float(standard.mean[column]), float(weights[column] / standard.scale[column])
    # The term's other matrix columns are 0 or 1 for a blank or a code, so here they are 0.
    is_indicator = (standard.term_index == index) & ~standard.is_number
    effect = float(-standard.average[is_indicator] @ weights[is_indicator])
    return [
        Piece(term.low, False, 0.0, 0.0, 0.0),
        Piece(term.high, True, mean, effect, slope),
        Piece(math.inf, False, 0.0, 0.0, 0.0),
    ]
