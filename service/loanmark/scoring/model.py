"""A transform and the classifier that was fitted on its matrix."""

from dataclasses import dataclass

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers.base import Classifier
from loanmark.tables.curves import Curves
from loanmark.tables.standard import Standard

Transform = Curves | Standard


@dataclass(frozen=True)
class Model:
    """`best` is each column's lowest effect in training, or None if the model is not additive."""

    transform: Transform
    classifier: Classifier
    best: Array | None


def tie_order(counts: Array | list[int]) -> Array:
    """Of equally probable classes, the one with more training rows wins, then the first listed."""
    return np.argsort(-np.asarray(counts), kind="stable")


def predict(probabilities: Array, order: Array, threshold: float | None = None) -> Array:
    if threshold is not None:
        return (probabilities[:, 0] <= threshold).astype(np.intp)
    return order.take(probabilities.take(order, axis=1).argmax(axis=1))
