"""Fitting a transform and a classifier to some rows. The held-out rows never come here."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from loanmark.arrays import Array, blocks, stacked
from loanmark.classifiers import CLASSIFIERS
from loanmark.classifiers.base import Coding, TrainingSet
from loanmark.features.curves import Curves, TermCurve, fit_curves
from loanmark.features.standard import Standard
from loanmark.features.terms import Terms
from loanmark.schema.config import Config, TransformName
from loanmark.scoring.model import Model, Transform
from loanmark.training.reason_groups import group_effects, near_copies


@dataclass(frozen=True)
class TrainingRows:
    """Term values, (terms, rows), with each row's class in `y` and the names of the `classes`.

    `weights` says how many loans each row stands for, and `borrowers` whose it is, where known.
    """

    terms: Terms
    values: Array
    y: Array
    classes: list[str]
    weights: Array | None = None
    borrowers: Array | None = None

    def take(self, rows: Array) -> "TrainingRows":
        return replace(
            self,
            values=self.values.take(rows, axis=1),
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            borrowers=None if self.borrowers is None else self.borrowers[rows],
        )

    def fit_weights(self) -> Array | None:
        """The weights, scaled to add up to Kish's effective sample size, (Σw)² / Σw².

        A fit then trusts the rows no more than their number deserves, whatever the weights' unit.
        A borrower's loans tend to end alike, so they count for less again.
        """
        if self.weights is None and self.borrowers is None:
            return None
        relative = (
            np.ones(len(self.y)) if self.weights is None else self.weights / self.weights.max()
        )
        return relative * relative.sum() / (relative @ relative) / self._design_effect()

    def _design_effect(self) -> float:
        """How many rows tell as much about the first class's share as one independent row would."""
        if self.borrowers is None:
            return 1
        residuals = (self.y == 0) - np.mean(self.y == 0)
        by_borrower = np.bincount(np.unique(self.borrowers, return_inverse=True)[1], residuals)
        return max(float(by_borrower @ by_borrower / max(residuals @ residuals, 1)), 1)

    def matrix(self, transform: Transform) -> Array:
        """These rows as a classifier takes them, (rows, matrix columns)."""
        return design_matrix(transform, self.terms, self.values)


def design_matrix(transform: Transform, terms: Terms, values: Array) -> Array:
    """Term values, (terms, rows), under a transform. It works a block of rows at a time."""

    def transform_block(rows: slice) -> Array:
        return transform.apply(values[:, rows], terms.flags(values[:, rows]))

    return stacked(transform_block, blocks(values.shape[1], len(transform.average)))


Transforms = dict[TransformName, Transform]


class Fitted(NamedTuple):
    """A model, and what it learned as JSON values."""

    model: Model
    learned: dict[str, Any]


class Fitter:
    """Fits models to one set of rows. Those that use the same transform share its fit.

    `transforms` holds those that are fitted. It may start with those of an earlier fitter.
    """

    def __init__(
        self, rows: TrainingRows, config: Config, transforms: Transforms | None = None
    ) -> None:
        self.rows = rows
        self.config = config
        self.transforms = {} if transforms is None else transforms
        self._training_sets: dict[TransformName, TrainingSet] = {}
        self._term_curves: list[TermCurve] = []

    def transformed(self, classifier: str) -> tuple[Transform, TrainingSet]:
        """The transform that this classifier works on, and the rows under it."""
        name = self.config.transform_for(len(self.rows.classes))
        if CLASSIFIERS[classifier].wants_raw_units:
            name = "none"
        if name not in self.transforms:
            self.transforms[name] = self._fit_transform(name)
        if name not in self._training_sets:
            self._training_sets[name] = self._training_set(self.transforms[name])
        return self.transforms[name], self._training_sets[name]

    def _fit_transform(self, name: TransformName) -> Transform:
        rows = self.rows
        if name != "curves":
            return Standard.fit(rows.terms, rows.values, scaled=name == "standard")
        curves, self._term_curves = fit_curves(
            rows.terms, rows.values, rows.y == 0, rows.fit_weights(), self.config.penalty
        )
        return curves

    def _training_set(self, transform: Transform) -> TrainingSet:
        rows, config = self.rows, self.config
        return TrainingSet(
            X=rows.matrix(transform),
            y=rows.y,
            class_count=len(rows.classes),
            penalty=config.penalty,
            curves_intercept=transform.intercept if isinstance(transform, Curves) else None,
            seed=config.seed,
            weights=rows.fit_weights(),
        )

    @cached_property
    def _near_copies(self) -> Array:
        return near_copies(self.rows.terms, self.rows.values, self.rows.y == 0)

    def fit(self, name: str, k: int | None) -> Fitted:
        terms = self.rows.terms
        transform, training = self.transformed(name)
        classifier = CLASSIFIERS[name].fit(replace(training, k=k))
        learned = classifier.describe(
            training, Coding(self.rows.classes, *transform.contrasts(terms))
        )
        log_odds = classifier.log_odds_sum()
        lowest_effects = None
        if log_odds:
            effects = transform.effects(training.X, log_odds.weights)
            groups, lowest_effects = group_effects(terms, self._near_copies, effects)
            learned["reason_groups"] = groups
            average = log_odds.intercept + transform.average @ log_odds.weights
            learned["base_log_odds"] = float(average)
        if isinstance(transform, Curves):
            weights = log_odds.weights if log_odds else np.ones(len(terms))
            learned["curves"] = [
                curve.describe(weight) for curve, weight in zip(self._term_curves, weights.tolist())
            ]
        return Fitted(Model(transform, classifier, lowest_effects), learned)
