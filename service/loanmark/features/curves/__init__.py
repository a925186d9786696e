"""The transform `curves`, whose fit is the default logistic model.

    log odds of the positive class = intercept + f₁(x₁) + f₂(x₂) + ...

Each term x has one curve f: straight pieces between knots for a number, or a value for each level
of a category. Start reading at `fit.py`, which names the steps.

    fit.py          the steps of the fit, from training rows to `Curves`
    knots.py        where a number's curve may bend
    basis.py        the curves as a sparse matrix times a vector of coefficients
    priors.py       what is believed about each curve before any outcome is seen
    objective.py    the penalised log loss, its Newton step, and how the penalty is learned
    shapes.py       whether a curve rises, falls or turns once
    guarantees.py   what a lender can rely on, as linear constraints
    projection.py   the nearest coefficients that meet them
    cells.py        the lookup from a value to its straight piece
    curves.py       the fitted `Curves`, which score rows and are saved
    description.py  each curve as it is published
"""

from loanmark.features.curves.curves import Curves
from loanmark.features.curves.description import TermCurve
from loanmark.features.curves.fit import fit_curves

__all__ = ["Curves", "TermCurve", "fit_curves"]
