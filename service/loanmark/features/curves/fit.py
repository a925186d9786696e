"""The fit of the curves, which is the fit of the default logistic model.

    log odds of the positive class = intercept + f₁(x₁) + f₂(x₂) + ...

This is an additive logistic regression (The Elements of Statistical Learning, 9.1), and all its
curves are fitted together here. The classifier `logistic` has nothing left to learn, and only adds
them up. LDA and KNN take the curves' effects as their coordinates.
"""

from typing import NamedTuple

import numpy as np

from loanmark import newton
from loanmark.arrays import Array
from loanmark.features.curves.basis import INTERCEPT, Basis, TermBasis, build_basis, lay_out
from loanmark.features.curves.cells import OUTSIDE_CELL
from loanmark.features.curves.curves import Curves
from loanmark.features.curves.description import TermCurve, term_curve
from loanmark.features.curves.guarantees import TermGuarantees
from loanmark.features.curves.objective import CurvesObjective
from loanmark.features.curves.priors import prior_for
from loanmark.features.curves.projection import Projection
from loanmark.features.curves.shapes import Shape, choose_shape
from loanmark.features.terms import CategoryTerm, Term, Terms


class CentredFit(NamedTuple):
    """Coefficients with their standard errors, both (coefficients,), after centring."""

    coefficients: Array
    standard_errors: Array


def fit_curves(
    terms: Terms,
    values: Array,
    positive: Array,
    weights: Array | None = None,
    penalty: float | None = None,
) -> tuple[Curves, list[TermCurve]]:
    """Fits one curve to each term, by penalised maximum likelihood.

    `values` is (terms, rows), and `positive`, (rows,), is true for the positive class. Without a
    `penalty`, the fit learns from the rows how much each curve may vary. The result has the curves
    for scoring, and each one as it is shown.
    """
    weights = np.ones(len(positive)) if weights is None else weights

    # 1. Place the knots, and write the curves as a linear model: log odds = Bβ.
    basis = build_basis(terms, values)
    basis_matrix = basis.matrix(values)
    row_weights = basis_matrix.T @ weights
    # Kish's effective number of rows at each coefficient: one heavy row is still only one loan.
    row_counts = row_weights**2 / np.maximum(basis_matrix.T @ weights**2, np.finfo(float).tiny)

    # 2. Give each term's coefficients a normal prior. Its precision P is the penalty.
    priors = [prior_for(term, row_weights) for term in basis.terms]

    # 3. Minimise the log loss plus βᵀPβ / 2 by Newton's method, learning P between the steps.
    objective = CurvesObjective(basis_matrix, positive, weights, priors, penalty)
    point = newton.minimise(objective, objective.start()).point

    # 4. From that free fit, choose each number's shape, and which of its values stand apart.
    positives = basis_matrix.T @ (weights * positive)
    shapes = [
        _shape(term, term_basis, point.coefficients, objective.covariance, row_weights, positives)
        for term, term_basis in zip(terms, basis.terms)
    ]

    # 5. Fit again inside the guarantees, which are linear constraints on β.
    guarantees = [
        TermGuarantees(term, part, shape, row_counts[part.span], row_weights[part.span])
        for term, part, shape in zip(terms, basis.terms, shapes)
    ]
    projection = _projection(basis, guarantees)
    if not projection.is_met(point.coefficients):
        point = newton.minimise(objective, objective.constrain(point, projection)).point
    coefficients = point.coefficients.copy()
    for part, term_guarantees in zip(basis.terms, guarantees):
        term_guarantees.enforce(coefficients[part.span])

    # 6. Centre each curve, so that it says what a value adds to the average training row.
    centred = _centre(basis, coefficients, objective.covariance, row_weights, weights.sum())

    # 7. Turn the heights at the knots into a straight piece for each cell, for scoring.
    basis = lay_out(terms, basis.terms, [shape.on_curve if shape else None for shape in shapes])
    shown = [
        term_curve(term, part, shape, centred.coefficients, centred.standard_errors)
        for term, part, shape in zip(terms, basis.terms, shapes)
    ]
    return _tabulate(basis, centred), shown


def _shape(
    term: Term,
    basis: TermBasis,
    coefficients: Array,
    covariance: Array,
    row_weights: Array,
    positives: Array,
) -> Shape | None:
    """A number's shape. A category has none."""
    if isinstance(term, CategoryTerm) or basis.knots is None:
        return None
    knots = slice(basis.span.start + 1, basis.span.start + 1 + len(basis.knots.positions))
    heights, rows = coefficients[knots], row_weights[knots]
    return choose_shape(
        term, basis.knots, heights, covariance[knots, knots], rows, positives[knots]
    )


def _projection(basis: Basis, guarantees: list[TermGuarantees]) -> Projection:
    """All the terms' constraints as one matrix."""
    constraints = [
        (part.span, constraint)
        for part, term_guarantees in zip(basis.terms, guarantees)
        for constraint in term_guarantees.constraints()
    ]
    matrix = np.zeros((len(constraints), basis.coefficient_count))
    for row, (span, constraint) in zip(matrix, constraints):
        row[span] = constraint.row
    return Projection(matrix, np.array([constraint.bound for _, constraint in constraints]))


def _centre(
    basis: Basis, coefficients: Array, covariance: Array, row_counts: Array, total_rows: float
) -> CentredFit:
    """Moves each curve's mean over the training rows into the intercept.

    With s the share of the rows at each of a term's coefficients, and A = I - 1sᵀ, its centred
    coefficients are Aβ. If V is the covariance of β, theirs is AVAᵀ. No row's log odds change.
    """
    centred = coefficients.copy()
    standard_errors = np.zeros(len(coefficients))
    for term in basis.terms:
        span = term.span
        centring = np.eye(span.stop - span.start) - row_counts[span] / total_rows
        centred[INTERCEPT] += coefficients[span] @ row_counts[span] / total_rows
        centred[span] = centring @ coefficients[span]
        variances = np.vecdot(centring @ covariance[span, span], centring)
        standard_errors[span] = np.sqrt(np.abs(variances))
    return CentredFit(centred, standard_errors)


def _tabulate(basis: Basis, fit: CentredFit) -> Curves:
    """The height and slope of the curves in each cell."""
    cells = basis.cells
    height = fit.coefficients[basis.left_coefficient]
    slope = (fit.coefficients[basis.right_coefficient] - height) * basis.inverse_width

    # A category that training never saw adds nothing to the average.
    height[cells.first_cell[cells.is_category] + OUTSIDE_CELL] = 0

    return Curves(
        edges=cells.edges,
        is_category=cells.is_category,
        first_cell=cells.first_cell,
        cell_start=cells.cell_start,
        height=height,
        slope=slope,
        standard_error=fit.standard_errors[basis.left_coefficient],
        intercept=float(fit.coefficients[INTERCEPT]),
    )
