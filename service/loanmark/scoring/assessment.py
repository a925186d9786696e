"""A version against labelled rows: for the routes, the command line and training alike."""

from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array, blocks
from loanmark.errors import Fault, InputError
from loanmark.evaluation.figures import Difference, Figures
from loanmark.evaluation.paired import difference
from loanmark.evaluation.tally import Tally
from loanmark.scoring.policy import DECISIONS, DecisionOutcomes, decision_outcomes
from loanmark.scoring.version import Version
from loanmark.tables.bins import crosstab

Labelled = tuple[Array, Array]


class Evaluation(Figures):
    """Rows that the model was trained on flatter it; `training_rows` counts them.

    Were all rows new, about `training_rows_by_chance` would equal a training row all the same.
    `unlabelled_rows`, blank or still open, are left out of every other figure.
    """

    model: str
    version: str
    threshold: float | None
    training_rows: int
    training_rows_by_chance: int
    unlabelled_rows: int
    flagged_rows: int
    decisions: DecisionOutcomes | None


class ComparedEvaluation(Evaluation):
    against_default: Difference | None


class Comparison(TypedDict):
    version: str
    default_model: str
    evaluations: list[ComparedEvaluation]


class Assessment:
    def __init__(self, version: Version, models: Sequence[str], threshold: float | None = None):
        self.version, self.threshold = version, threshold
        self.tallies = {name: Tally(version.manifest.labels.classes) for name in models}
        self._decided = {name: np.zeros((len(DECISIONS), 2), int) for name in models}
        self._trained_on = self._unlabelled = self._flagged = 0

    def add(self, batches: Iterable[Labelled]) -> "Assessment":
        """Typed values, and each row's class or a negative number if it has no label."""
        for values, actual in batches:
            for rows in blocks(len(actual), len(values) + len(self.version.tie_order)):
                self._add(values[:, rows], actual[rows])
        return self

    def _add(self, values: Array, actual: Array) -> None:
        if not (known := actual >= 0).all():
            self._unlabelled += int((~known).sum())
            values, actual = values[:, known], actual[known]
            if not len(actual):
                return
        self._trained_on += int(self.version.trained_on(values, actual).sum())
        for name, tally in self.tallies.items():
            scores = self.version.score(values, name, self.threshold)
            tally.add(actual, scores.predicted, scores.probabilities)
            if scores.decisions is not None:
                self._decided[name] += crosstab(scores.decisions, len(DECISIONS), actual, 2)
        self._flagged += int(scores.flagged.sum())

    def evaluation(self, name: str) -> Evaluation:
        manifest = self.version.manifest
        if not self.tallies[name].rows:
            raise InputError(Fault("no row has a label to evaluate", manifest.labels.target))
        policy = manifest.policy
        found = {
            "model": name,
            "version": self.version.name,
            "threshold": self.threshold,
            "training_rows": self._trained_on,
            "training_rows_by_chance": round(manifest.repeat_share * self.tallies[name].rows),
            "unlabelled_rows": self._unlabelled,
            "flagged_rows": self._flagged,
            "decisions": decision_outcomes(policy, self._decided[name]) if policy else None,
            **self.tallies[name].figures(),
        }
        return cast(Evaluation, found)

    def comparison(self, default: str) -> Comparison:
        evaluations = []
        for name, tally in self.tallies.items():
            evaluation = cast(ComparedEvaluation, self.evaluation(name))
            rival = self.tallies[default]
            evaluation["against_default"] = (
                None if rival is tally else difference(tally, rival, default)
            )
            evaluations.append(evaluation)
        return {"version": self.version.name, "default_model": default, "evaluations": evaluations}
