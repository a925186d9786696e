"""The published table of a logistic regression's coefficients, as R's `glm` would print it."""

import math
from typing import Any

import numpy as np

from loanmark.arrays import Array, blocks
from loanmark.classifiers.base import Coding
from loanmark.classifiers.linear import MAX_EXPONENT, Linear
from loanmark.classifiers.logistic.likelihood import MAX_FULL_HESSIAN, Likelihood
from loanmark.quadratic import inverse_root

# With more than two classes, standard errors are given up to this many multiplications.
MAX_MULTIPLICATIONS = 1e12


def coefficient_table(model: Linear, likelihood: Likelihood, coding: Coding) -> dict[str, Any]:
    """The coefficients in the table's own units, with their errors and the fit's deviance."""
    coefficients = likelihood.to_standard_units(model)

    # Each class is stated against a reference: the negative of two, or the first of more.
    if len(coefficients) == 1:
        reference_class, stated_classes = coding.classes[1], coding.classes[:1]
        class_contrasts = np.eye(1)
    else:
        reference_class, stated_classes = coding.classes[0], coding.classes[1:]
        identity = np.eye(len(coefficients))
        class_contrasts = identity[1:] - identity[0]
    column_contrasts = _column_contrasts(likelihood, coding)
    estimates = class_contrasts @ coefficients @ column_contrasts.T
    errors = _standard_errors(likelihood, coefficients, class_contrasts, column_contrasts)

    names = ["(intercept)", *coding.coefficient_names]
    rows = []
    for label, class_estimates, class_errors in zip(stated_classes, estimates, errors):
        for name, estimate, error in zip(names, class_estimates.tolist(), class_errors.tolist()):
            rows.append(_table_row(label, name, estimate, error))

    deviance = 2 * (likelihood.evaluate(coefficients).loss - likelihood.ridge_penalty(coefficients))
    class_counts = np.bincount(likelihood.y, likelihood.row_weights)
    return {
        "reference_class": reference_class,
        "coefficients": rows,
        "deviance": deviance,
        "null_deviance": float(-2 * class_counts @ np.log(class_counts / class_counts.sum())),
        "aic": deviance + 2 * estimates.size,
    }


def _column_contrasts(likelihood: Likelihood, coding: Coding) -> Array:
    """The matrix, (1 + stated coefficients, width), from standard units to the table's own."""
    contrasts = np.zeros((1 + len(coding.coefficient_names), 1 + len(likelihood.scale)))
    # The intercept is the logit at the origin.
    contrasts[0, 0] = 1
    contrasts[0, 1:] = (coding.origin - likelihood.centre) / likelihood.scale
    contrasts[1:, 1:] = coding.contrasts / likelihood.scale
    return contrasts


def _standard_errors(
    likelihood: Likelihood, coefficients: Array, class_contrasts: Array, column_contrasts: Array
) -> Array:
    """The standard errors of the estimates, or zeros where the full Hessian is too costly.

    An estimate cᵀB has the variance cᵀH⁻¹c. With the Cholesky factor H = LLᵀ, that is |L⁻¹c|².
    That does not hold under sampling weights, which get the sandwich estimate.
    """
    shape = (len(class_contrasts), len(column_contrasts))
    multiplications = len(likelihood.y) * coefficients.size**2
    is_too_costly = coefficients.size > MAX_FULL_HESSIAN or multiplications > MAX_MULTIPLICATIONS
    if len(coefficients) > 1 and is_too_costly:
        return np.zeros(shape)
    hessian = likelihood.hessian(coefficients, stride=1, negligible=1e-12)
    contrasts = np.kron(class_contrasts, column_contrasts) * hessian.scales[0]
    if likelihood.has_unequal_weights:
        influences = np.linalg.solve(hessian.matrices[0], contrasts.T) * hessian.scales[0, :, None]
        return np.sqrt(_sandwich_variances(likelihood, coefficients, influences)).reshape(shape)
    whitened = inverse_root(hessian.matrices[0]) @ contrasts.T
    return np.linalg.norm(whitened, axis=0).reshape(shape)


def _sandwich_variances(likelihood: Likelihood, coefficients: Array, influences: Array) -> Array:
    """The robust variance of each estimate cᵀB, (estimates,), as in White (1982).

    `influences` is (coefficients, estimates), and holds each H⁻¹c. With the rows' gradients g and
    the ridge penalty r, the variance is cᵀH⁻¹ (Σ g gᵀ + diag(r)) H⁻¹c. The penalty counts as it
    does in H⁻¹ alone. Without it, a coefficient that the rows cannot pin down would look certain.
    """
    variances: Array = np.resize(likelihood.ridge, coefficients.size) @ influences**2
    for rows in blocks(len(likelihood.y), coefficients.size):
        variances += ((likelihood.row_gradients(coefficients, rows) @ influences) ** 2).sum(axis=0)
    return variances


def _table_row(label: str, name: str, estimate: float, error: float) -> dict[str, Any]:
    """One coefficient, with its two-sided Wald test. An `error` of zero stands for unknown."""
    return {
        "class": label,
        "term": name,
        "estimate": estimate,
        "odds_ratio": math.exp(estimate) if estimate < MAX_EXPONENT else None,
        "standard_error": error if error > 0 else None,
        "p_value": math.erfc(abs(estimate / error) / math.sqrt(2)) if error > 0 else None,
    }
