"""Cross-validation: each training row is scored by models that were fitted without its fold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from loanmark.arrays import Array, blocks
from loanmark.classifiers import CLASSIFIERS
from loanmark.classifiers.knn import candidate_ks, next_k
from loanmark.evaluation.tally import Tally
from loanmark.schema.config import Config
from loanmark.scoring.model import predict, tie_order
from loanmark.threads import cores, parallel
from loanmark.training import split
from loanmark.training.fitting import Fitter, TrainingRows, Transforms

# Folds are fitted side by side only while all of them fit in memory with ease.
SIDE_BY_SIDE_CELLS = 2_000_000

Result = TypeVar("Result")
Job = Callable[[], Any]
# Is told the share of the work that is done.
OnProgress = Callable[[float], None]
# The out-of-fold results for each k. A classifier without a k has the one key None.
TalliesByK = dict[int | None, Tally]


@dataclass(frozen=True)
class Validated:
    """One classifier's out-of-fold results, which are for the training `rows` in that order."""

    rows: Array
    tallies: TalliesByK

    @property
    def k(self) -> int | None:
        """The k with the best Brier score."""
        return min(self.tallies, key=lambda k: self.tallies[k].brier_score)

    @property
    def tally(self) -> Tally:
        return self.tallies[self.k]

    def describe(self) -> dict[str, Any]:
        """How each k did, as JSON values."""
        if self.k is None:
            return {}
        by_k = [
            {"k": k, "accuracy": tally.accuracy, "brier_score": tally.brier_score}
            for k, tally in self.tallies.items()
        ]
        return {"accuracy_by_k": by_k}


def cross_validate(
    rows: TrainingRows, config: Config, on_progress: OnProgress, side_jobs: Sequence[Job] = ()
) -> dict[str, Validated]:
    """The out-of-fold results of each classifier. Every fold fits its own transform.

    The `side_jobs` run beside the folds if memory allows, and otherwise not at all.
    """
    folds = _Folds(rows, config)
    under_curves = config.transform_for(len(rows.classes)) == "curves"
    ks = [config.k] if config.k else candidate_ks(len(rows.y), under_curves)
    validated = folds.validate(config.classifiers, ks, on_progress, side_jobs)
    if under_curves and not config.k:  # the other transforms keep their textbook results
        for name, result in validated.items():
            _try_larger_ks(folds, name, result, ks[-1])
    return validated


def _try_larger_ks(folds: "_Folds", name: str, result: Validated, largest: int) -> None:
    """Adds to `result` for as long as its largest k is its best, and a larger one may be better."""
    while result.k == largest and _may_gain_from_doubling(result, largest):
        larger = next_k(largest, len(folds.rows.y))
        if larger is None:
            return
        result.tallies.update(folds.validate([name], [larger], lambda _: None)[name].tallies)
        largest = larger


def _may_gain_from_doubling(result: Validated, k: int) -> bool:
    """Whether twice `k` could have a better Brier score, to judge by the step from half of it.

    The noise in a vote of k rows makes up about 1/k of the score. So that step removed 1/k of it,
    and the next would remove half as much. If bias took back more than half of this gain, it would
    take all of the next.
    """
    *smaller, score = (tally.brier_score for tally in result.tallies.values())
    return not smaller or smaller[-1] - score > score / k / 2


class _Folds:
    """The training rows in folds. Each fold's transforms are fitted once, and kept."""

    def __init__(self, rows: TrainingRows, config: Config) -> None:
        self.rows = rows
        self._config = config
        self._fold_of_row = split.folds(rows.y, config.folds, config.seed, rows.borrowers)
        self._transforms: list[Transforms] = [{} for _ in range(config.folds)]

    def validate(
        self,
        names: Sequence[str],
        ks: Sequence[int],
        on_progress: OnProgress,
        side_jobs: Sequence[Job] = (),
    ) -> dict[str, Validated]:
        """The out-of-fold results of these classifiers, at each of `ks` where they have a k."""
        rows, config = self.rows, self._config
        rows_by_fold = {name: self._rows_by_fold(name) for name in names}

        def score_fold(fold: int) -> dict[str, TalliesByK]:
            others = rows.take(np.flatnonzero(self._fold_of_row != fold))
            fitter = Fitter(others, config, self._transforms[fold])
            return {
                name: _score(name, fitter, ks, rows, rows_by_fold[name][fold]) for name in names
            }

        totals: dict[str, TalliesByK] = {name: {} for name in names}
        for folds_done, results in enumerate(self._map(score_fold, side_jobs), 1):
            for name, tallies in results.items():
                for k, tally in tallies.items():
                    totals[name].setdefault(k, Tally(rows.classes)).extend(tally)
            on_progress(folds_done / (config.folds + 1))  # the final fit is still to come
        return {name: Validated(np.concatenate(rows_by_fold[name]), totals[name]) for name in names}

    def _map(self, work: Callable[[int], Result], side_jobs: Sequence[Job]) -> Iterator[Result]:
        """The result for each fold. A job that runs alone spreads its own blocks over the cores."""
        folds = range(self._config.folds)
        width = len(self.rows.terms) + len(self.rows.classes)
        cells = (len(self.rows.y) + width) * width  # the rows, and a square such as a Hessian
        if cells >= SIDE_BY_SIDE_CELLS:
            return map(work, folds)
        jobs: list[Job] = [*side_jobs, *(partial(work, fold) for fold in folds)]
        # A last job that would leave all the other cores idle runs alone.
        together = len(jobs) - 1 if len(jobs) % cores() == 1 else len(jobs)
        results = chain(parallel(_run, jobs[:together]), map(_run, jobs[together:]))
        return islice(results, len(side_jobs), None)

    def _rows_by_fold(self, name: str) -> list[Array]:
        is_validated = _validated_rows(name, self.rows, self._config.seed)
        return [
            np.flatnonzero(is_validated & (self._fold_of_row == fold))
            for fold in range(self._config.folds)
        ]


def _run(job: Job) -> Any:
    return job()


def rows_to_scan(training_rows: int, class_count: int) -> int:
    """How many rows to validate a model on, if each is compared with every training row."""
    return max(5000, min(50_000, 4_000_000_000 // training_rows, 2_000_000 // class_count))


def _validated_rows(name: str, rows: TrainingRows, seed: int) -> Array:
    """True for each row that this classifier is validated on: all of them, or a sample."""
    count = len(rows.y)
    if not CLASSIFIERS[name].scans_training_rows:
        return np.ones(count, bool)
    return np.random.default_rng(seed).permutation(count) < rows_to_scan(count, len(rows.classes))


def _score(
    name: str, fitter: Fitter, ks: Sequence[int], rows: TrainingRows, fold_rows: Array
) -> TalliesByK:
    """Fits one classifier to the fitter's rows, and scores the `fold_rows` of `rows` at each k."""
    transform, training = fitter.transformed(name)
    candidates = CLASSIFIERS[name].fit_candidates(training, ks)
    order = tie_order(np.bincount(rows.y))
    tallies = {k: Tally(rows.classes) for k in candidates.ks}
    for block in blocks(len(fold_rows), len(rows.classes) * len(tallies), 1 << 20):
        scored = rows.take(fold_rows[block])
        by_k = candidates.probabilities(scored.matrix(transform))
        for tally, probabilities in zip(tallies.values(), by_k):
            tally.add(scored.y, predict(probabilities, order), probabilities, scored.weights)
    return tallies
