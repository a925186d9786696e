"""A model: a transform, and the classifier that was fitted on its matrix."""

from dataclasses import dataclass

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers.base import Classifier
from loanmark.features.curves import Curves
from loanmark.features.standard import Standard

Transform = Curves | Standard


@dataclass(frozen=True)
class Model:
    """One fitted model of a version.

    `lowest_effects` has each term's most favourable effect in training, or that of its group if it
    makes one reason with others. Only an additive model has effects, so it is None for the others.
    """

    transform: Transform
    classifier: Classifier
    lowest_effects: Array | None

    @property
    def is_additive(self) -> bool:
        """Whether the log odds are a sum of one effect for each term, so that it gives reasons."""
        return self.classifier.log_odds_sum() is not None


def tie_order(class_rows: Array | list[int]) -> Array:
    """The classes in the order in which they win a tie: by training rows, then as listed."""
    return np.argsort(-np.asarray(class_rows), kind="stable")


def predict(probabilities: Array, order: Array, threshold: float | None = None) -> Array:
    """Each row's most probable class or, with a `threshold`, the positive class above that."""
    if threshold is not None:
        return (probabilities[:, 0] <= threshold).astype(np.intp)
    return order.take(probabilities.take(order, axis=1).argmax(axis=1))
