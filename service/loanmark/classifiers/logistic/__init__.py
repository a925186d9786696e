"""Logistic regression, two-class and multinomial (The Elements of Statistical Learning, 4.4).

Under the transform `curves`, the model is fitted in `loanmark.features.curves` and only added up
here. Under the other transforms it is fitted here.

    model.py         the classifier, and the steps of its fit
    likelihood.py    the penalised log loss, with its gradient and Hessian
    objective.py     the Newton step, with a Hessian that is reused
    coefficients.py  the published table of coefficients
"""

from loanmark.classifiers.logistic.model import Logistic

__all__ = ["Logistic"]
