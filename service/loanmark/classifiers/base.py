"""What every classifier is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from loanmark.arrays import Array


@dataclass(frozen=True)
class TrainingSet:
    """The rows that a classifier is fitted on, and the settings of the fit.

    `X` is the design matrix, (rows, matrix columns). `y` is (rows,) and holds class numbers; with
    two classes, 0 is the positive one. `curves_intercept` is given when `X` comes from the curves.

    `weights` is (rows,), and all above zero. They are sampling weights: a row stands for loans in
    proportion to its weight. They add up to Kish's effective sample size, so that a penalty is set
    against as much evidence as the rows really hold.
    """

    X: Array
    y: Array
    class_count: int
    k: int | None = None
    penalty: float | None = None
    curves_intercept: float | None = None
    seed: int = 0
    weights: Array | None = None

    @property
    def is_log_odds(self) -> bool:
        """Whether the columns of `X`, with `curves_intercept`, already add up to the log odds."""
        return self.curves_intercept is not None

    @property
    def has_unequal_weights(self) -> bool:
        return self.weights is not None and bool(self.weights.min() < self.weights.max())

    @cached_property
    def row_weights(self) -> Array:
        """The weights, (rows,), or ones where there are none."""
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @property
    def class_counts(self) -> Array:
        """Each class's rows, counted by weight, (classes,)."""
        return np.bincount(self.y, self.weights, self.class_count)


@dataclass(frozen=True)
class Coding:
    """How the table was coded as `X` and `y`, so that a fit can be stated in the table's own words.

    `classes` names the class numbers, and `matrix_columns` the columns of `X`. `contrasts` is
    (coefficients, matrix columns): for weights w on `X`, `contrasts @ w` gives the coefficients
    called `coefficient_names`. `origin` is the row of `X` at which the intercept is read.
    """

    classes: Sequence[str]
    matrix_columns: Sequence[str]
    coefficient_names: Sequence[str]
    contrasts: Array
    origin: Array


class LogOddsSum(NamedTuple):
    """The log odds of the positive class, as `intercept + X @ weights`."""

    intercept: float
    weights: Array


@dataclass(frozen=True)
class Candidates:
    """The variants of one classifier that cross-validation chooses among.

    There is one for each of `ks`, which is `[None]` for a classifier that has no k.
    `probabilities(X)` gives one array of (rows, classes) for each, in the same order.
    """

    ks: Sequence[int | None]
    probabilities: Callable[[Array], Iterable[Array]]


class Classifier(ABC):
    """A fitted classifier: a frozen dataclass of builtins and numeric arrays.

    Its fields are all that is saved, and `stored_names` maps the key in the saved file to each.
    `wants_raw_units` asks for the transform `none`. `scans_training_rows` says that scoring gets
    slower with every training row, so that a large table is validated on a sample.
    """

    stored_names: ClassVar[dict[str, str]]
    wants_raw_units: ClassVar[bool] = False
    scans_training_rows: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def fit(cls, training: TrainingSet) -> Self:
        """The classifier that these rows give."""

    @classmethod
    def fit_candidates(cls, training: TrainingSet, ks: Sequence[int]) -> Candidates:
        """The variants to cross-validate. A classifier without a k has one, and ignores `ks`."""
        fitted = cls.fit(training)
        return Candidates(ks=[None], probabilities=lambda X: [fitted.probabilities(X)])

    @abstractmethod
    def probabilities(self, X: Array) -> Array:
        """Each class's probability, (rows, classes).

        A row's result does not depend on the other rows, to the last bit.
        """

    @abstractmethod
    def parameters(self) -> dict[str, Any]:
        """The few settings that sum up the fit, as JSON values."""

    def log_odds_sum(self) -> LogOddsSum | None:
        """The log odds as a weighted sum, if there are two classes and they are such a sum."""
        return None

    def describe(self, training: TrainingSet, coding: Coding) -> dict[str, Any]:
        """What was learned, as JSON values. It is published, so it holds no training row."""
        return {}
