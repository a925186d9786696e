"""Cross-validation and the final fit. The held-out rows never come here."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from loanmark.arrays import Array, blocks, parallel, stacked
from loanmark.classifiers import CLASSIFIERS
from loanmark.classifiers.base import Problem, Terms
from loanmark.classifiers.knn import candidate_ks
from loanmark.evaluation.tally import Tally
from loanmark.scoring.model import Model, Transform, predict, tie_order
from loanmark.tables.columns import Columns
from loanmark.tables.curves import Curves
from loanmark.tables.standard import Standard
from loanmark.training import split
from loanmark.training.options import Options

# Folds are fitted side by side only while all of them fit in memory with ease.
SIDE_BY_SIDE_CELLS = 2_000_000
Trials = dict[str, dict[int | None, Tally]]
Prepared = Callable[[bool], tuple[Transform, Problem]]


@dataclass(frozen=True)
class Fitted:
    """`validation` is of the training `rows`, in that order, each scored out of its fold."""

    model: Model
    learned: dict[str, Any]
    validation: Tally
    rows: Array


def rows_to_scan(training_rows: int, classes: int) -> int:
    """How many rows to validate a model on, if each is compared with every training row."""
    return max(5000, min(50_000, 4_000_000_000 // training_rows, 2_000_000 // classes))


@dataclass(frozen=True)
class Fitting:
    columns: Columns
    values: Array
    y: Array
    classes: list[str]
    options: Options

    def run(self, step: Callable[[], None] = lambda: None) -> dict[str, Fitted]:
        """Calls `step` after each fold."""
        options, count = self.options, len(self.y)
        fold = split.folds(self.y, options.folds, options.seed)
        lots = np.random.default_rng(options.seed).permutation(count)
        scanned = lots < rows_to_scan(count, len(self.classes))
        allowed = {
            name: scanned if CLASSIFIERS[name].scans_training_rows else np.ones(count, bool)
            for name in options.classifiers
        }
        validated = [
            {name: np.flatnonzero((fold == at) & rows) for name, rows in allowed.items()}
            for at in range(options.folds)
        ]
        ks = [options.k] if options.k else candidate_ks(count)

        def one_fold(at: int) -> Trials:
            return self._try(self._prepare(np.flatnonzero(fold != at)), validated[at], ks)

        small = count * (len(self.values) + len(self.classes)) < SIDE_BY_SIDE_CELLS
        trials: Trials = {name: {} for name in allowed}
        for found in (parallel if small else map)(one_fold, range(options.folds)):
            for name, tallies in found.items():
                for k, tally in tallies.items():
                    trials[name].setdefault(k, Tally(self.classes)).extend(tally)
            step()
        whole = self._prepare(np.arange(count))
        return {
            name: self._final(
                name, whole, tallies, np.concatenate([own[name] for own in validated])
            )
            for name, tallies in trials.items()
        }

    def _matrix(self, transform: Transform, rows: Array) -> Array:
        def part(some: slice) -> Array:
            values = self.values[:, rows[some]]
            return transform.apply(values, self.columns.flags(values))

        return stacked(part, blocks(len(rows), len(transform.average)))

    def _prepare(self, rows: Array) -> Prepared:
        """Fits a transform to these rows when a classifier first asks for it."""
        options, y = self.options, self.y[rows]

        @cache
        def prepared(raw_units: bool) -> tuple[Transform, Problem]:
            kind = "none" if raw_units else options.transform_for(len(self.classes))
            values = self.values.take(rows, axis=1)
            transform: Transform = (
                Curves.fit(self.columns, values, y == 0, options.penalty)
                if kind == "curves"
                else Standard.fit(self.columns, values, scaled=kind == "standard")
            )
            intercept = transform.intercept if isinstance(transform, Curves) else None
            X = self._matrix(transform, rows)
            return transform, Problem(
                X, y, len(self.classes), None, options.penalty, intercept, options.seed
            )

        return prepared

    def _try(self, prepared: Prepared, validated: dict[str, Array], ks: list[int]) -> Trials:
        order, trials = tie_order(np.bincount(self.y)), {}
        for name, rows in validated.items():
            transform, problem = prepared(CLASSIFIERS[name].wants_raw_units)
            tried, score = CLASSIFIERS[name].trial(problem, ks)
            trials[name] = {k: Tally(self.classes) for k in tried}
            for some in blocks(len(rows), len(self.classes) * len(tried), 1 << 20):
                X = self._matrix(transform, rows[some])
                for tally, probabilities in zip(trials[name].values(), score(X)):
                    tally.add(self.y[rows[some]], predict(probabilities, order), probabilities)
        return trials

    def _final(
        self, name: str, prepared: Prepared, tallies: dict[int | None, Tally], rows: Array
    ) -> Fitted:
        transform, problem = prepared(CLASSIFIERS[name].wants_raw_units)
        k = min(tallies, key=lambda k: tallies[k].brier_score)
        classifier = CLASSIFIERS[name].fit(replace(problem, k=k))
        terms = Terms(self.classes, *transform.contrasts(self.columns))
        learned, best = classifier.describe(problem, terms), None
        if k is not None:
            learned["accuracy_by_k"] = [
                {"k": tried, "accuracy": tally.accuracy, "brier_score": tally.brier_score}
                for tried, tally in tallies.items()
            ]
        intercept, weights = (additive := classifier.log_odds_sum()) or (
            0,
            np.ones(len(self.values)),
        )
        if additive:
            best = transform.effects(problem.X, weights).min(axis=0)
            learned["base_log_odds"] = float(intercept + transform.average @ weights)
        if isinstance(transform, Curves):
            learned["curves"] = transform.describe(self.columns, weights)
        return Fitted(Model(transform, classifier, best), learned, tallies[k], rows)
