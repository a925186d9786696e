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
from loanmark.features.curves.basis import INTERCEPT, Basis, build_basis
from loanmark.features.curves.cells import BLANK_CELL, OUTSIDE_CELL
from loanmark.features.curves.curves import Curves
from loanmark.features.curves.description import TermCurve, term_curve
from loanmark.features.curves.objective import CurvesObjective
from loanmark.features.curves.priors import prior_for
from loanmark.features.terms import Terms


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
    row_counts = basis_matrix.T @ weights

    # 2. Give each term's coefficients a normal prior. Its precision P is the penalty.
    priors = [prior_for(term, row_counts) for term in basis.terms]

    # 3. Minimise the log loss plus βᵀPβ / 2 by Newton's method, learning P between the steps.
    objective = CurvesObjective(basis_matrix, positive, weights, priors, penalty)
    coefficients = newton.minimise(objective, objective.start()).point.coefficients

    # 4. Centre each curve, so that it says what a value adds to the average training row.
    centred = _centre(basis, coefficients, objective.covariance, row_counts, weights.sum())

    # 5. Turn the heights at the knots into a straight piece for each cell, for scoring.
    shown = [
        term_curve(term, term_basis, centred.coefficients, centred.standard_errors)
        for term, term_basis in zip(terms, basis.terms)
    ]
    return _tabulate(basis, centred, row_counts), shown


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


def _tabulate(basis: Basis, fit: CentredFit, row_counts: Array) -> Curves:
    """The height and slope of the curves in each cell."""
    cells = basis.cells
    height = fit.coefficients[basis.left_coefficient]
    slope = (fit.coefficients[basis.right_coefficient] - height) * basis.inverse_width

    # A blank or a category that training never saw adds nothing to the average.
    blank_cells = cells.first_cell + BLANK_CELL
    never_blank = row_counts[basis.left_coefficient[blank_cells]] == 0
    height[blank_cells[never_blank]] = 0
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
