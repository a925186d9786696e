"""A version against labelled rows: for the routes, the command line and training alike."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array, blocks
from loanmark.errors import Fault, InputError
from loanmark.evaluation.figures import Difference, Figures
from loanmark.evaluation.paired import difference
from loanmark.evaluation.tally import Tally
from loanmark.schema.bins import crosstab
from loanmark.scoring.backtest import DecisionOutcomes, decision_outcomes
from loanmark.scoring.flag_counts import FlagCounts, FlaggedColumn
from loanmark.scoring.policy import DECISIONS
from loanmark.scoring.version import LabelledRows, Version


class Evaluation(Figures):
    """One model's figures on some labelled rows.

    Rows that the model was trained on flatter it, and `training_rows` counts them. Were all rows
    new, about `training_rows_by_chance` would equal a training row all the same.
    `unlabelled_rows`, blank or still open, are left out of every other figure. `weighted_by` names
    the column of weights, if the rows had the one that training had. `flagged_rows` got a warning,
    and `flagged_columns` says where and of what kind.
    """

    model: str
    version: str
    threshold: float | None
    training_rows: int
    training_rows_by_chance: int
    unlabelled_rows: int
    flagged_rows: int
    flagged_columns: list[FlaggedColumn]
    weighted_by: str | None
    decisions: DecisionOutcomes | None


class ComparedEvaluation(Evaluation):
    against_default: Difference | None


class Comparison(TypedDict):
    """Every model on the same rows, each tested against the default one."""

    version: str
    default_model: str
    evaluations: list[ComparedEvaluation]


class Evaluator:
    """Scores labelled rows with some of a version's models, and keeps count of the results."""

    def __init__(self, version: Version, models: Sequence[str], threshold: float | None = None):
        self.version = version
        self.threshold = threshold
        self.tallies = {model: Tally(version.manifest.labels.classes) for model in models}
        self._decision_counts = {model: np.zeros((len(DECISIONS), 2)) for model in models}
        self._decision_amounts = {model: np.zeros((len(DECISIONS), 2)) for model in models}
        self._training_rows = 0
        self._unlabelled_rows = 0
        self._flags = FlagCounts(version.terms)
        self._weighted_by: str | None = None

    def add(self, batches: Iterable[LabelledRows]) -> Self:
        class_count = len(self.version.manifest.labels.classes)
        for batch in batches:
            for rows in blocks(len(batch.classes), len(batch.input_values) + class_count):
                self._add_block(batch.take(rows))
        return self

    def _add_block(self, rows: LabelledRows) -> None:
        is_labelled = rows.classes >= 0
        if not is_labelled.all():
            self._unlabelled_rows += int((~is_labelled).sum())
            rows = rows.take(is_labelled)
        input_values, classes, weights = rows
        if not len(classes):
            return
        if weights is not None:
            self._check_weights(weights)
        self._training_rows += int(self.version.trained_on(input_values, classes).sum())
        for model, tally in self.tallies.items():
            scores = self.version.score(input_values, model, self.threshold)
            tally.add(classes, scores.predicted, scores.probabilities, weights)
            if scores.decisions is not None:
                counts = crosstab(scores.decisions, len(DECISIONS), classes, 2, weights)
                self._decision_counts[model] += counts
            if scores.decisions is not None and scores.amounts is not None:
                amounts = np.nan_to_num(scores.amounts) * (1 if weights is None else weights)
                sums = crosstab(scores.decisions, len(DECISIONS), classes, 2, amounts)
                self._decision_amounts[model] += sums
        self._flags.add(scores)  # the same under every model

    def _check_weights(self, weights: Array) -> None:
        column = self.version.manifest.inputs.weight
        self._weighted_by = column.name if column else None
        if not (weights > 0).all():
            raise InputError(Fault("every labelled row needs a weight above 0", self._weighted_by))

    def evaluation(self, model: str) -> Evaluation:
        manifest, tally = self.version.manifest, self.tallies[model]
        if not tally.rows:
            raise InputError(Fault("no row has a label to evaluate", manifest.labels.target))
        decisions = None
        if manifest.policy:
            counts, amounts = self._decision_counts[model], self._decision_amounts[model]
            scale = tally.rows / counts.sum()  # weights are scaled to the number of rows
            decisions = decision_outcomes(manifest.policy, counts * scale, amounts * scale)
        return {
            "model": model,
            "version": self.version.name,
            "threshold": self.threshold,
            "training_rows": self._training_rows,
            "training_rows_by_chance": round(manifest.repeat_share * tally.rows),
            "unlabelled_rows": self._unlabelled_rows,
            "flagged_rows": self._flags.rows,
            "flagged_columns": self._flags.columns(),
            "weighted_by": self._weighted_by,
            "decisions": decisions,
            **tally.figures(),
        }

    def comparison(self, default: str) -> Comparison:
        evaluations: list[ComparedEvaluation] = []
        for model, tally in self.tallies.items():
            evaluation = self.evaluation(model)
            gap = None if model == default else difference(tally, self.tallies[default], default)
            evaluations.append({**evaluation, "against_default": gap})
        return {"version": self.version.name, "default_model": default, "evaluations": evaluations}
