"""What every classifier is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from loanmark.arrays import Array

SIGNS = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class Problem:
    """`X` is (rows, terms). `y` holds class numbers; with two classes, 0 is the positive one.

    Where the columns of `X` already add up to the log odds, `intercept` completes the sum.
    """

    X: Array
    y: Array
    classes: int
    k: int | None = None
    penalty: float | None = None
    intercept: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class Terms:
    """How to say what was learned in the table's own words and units.

    `columns` names each column of `X`. For weights `w` on `X`, `contrasts @ w` gives the
    coefficients called `names`, and `origin` is the row of `X` at which the intercept is read.
    """

    classes: Sequence[str]
    columns: Sequence[str]
    names: Sequence[str]
    contrasts: Array
    origin: Array


Trial = tuple[list[int | None], Callable[[Array], Iterable[Array]]]


class Classifier(ABC):
    """A frozen dataclass whose fields, builtins and numeric arrays, are all that is saved."""

    wants_raw_units: ClassVar[bool] = False
    scans_training_rows: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def fit(cls, problem: Problem) -> Self: ...

    @abstractmethod
    def probabilities(self, X: Array) -> Array:
        """(rows, classes). A row's result does not depend on the other rows, to the last bit."""

    @abstractmethod
    def parameters(self) -> dict[str, Any]: ...

    def log_odds_sum(self) -> tuple[float, Array] | None:
        """An intercept and a weight for each term, if two classes' log odds are such a sum."""
        return None

    def describe(self, problem: Problem, terms: Terms) -> dict[str, Any]:
        """What was learned, as JSON values. It is published, so it holds no training row."""
        return {}

    @classmethod
    def trial(cls, problem: Problem, ks: Sequence[int]) -> Trial:
        """For cross-validation: which of `ks` are tried, and a function that scores at each."""
        fitted = cls.fit(problem)
        return [None], lambda X: [fitted.probabilities(X)]


@dataclass(frozen=True)
class Linear(Classifier):
    """`weights` is (classes, terms). Two classes have one row: the log odds of class 0."""

    weights: Array
    intercepts: Array

    def log_odds_sum(self) -> tuple[float, Array] | None:
        return (self.intercepts[0], self.weights[0]) if len(self.weights) == 1 else None

    def probabilities(self, X: Array) -> Array:
        # One product per row: a matrix product rounds differently as the batch grows.
        logits = np.matvec(self.weights, X) + self.intercepts
        if len(self.weights) == 1:
            return 1 / (1 + np.exp(np.minimum(logits * SIGNS, 700)))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def spread(X: Array) -> Array:
    """Each column's standard deviation. A constant column gets infinity, which silences it."""
    high, low = X.max(axis=0), X.min(axis=0)
    return np.where(high - low > 1e-13 * np.abs(high) + 1e-50, X.std(axis=0), np.inf)
