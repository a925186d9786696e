"""A version: everything that one answer depends on, and the one scoring path."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from loanmark.arrays import Array, row_hashes
from loanmark.errors import (
    ConflictError,
    Fault,
    InputError,
    NotFoundError,
    Option,
    listed,
    quoted,
)
from loanmark.features.terms import Terms
from loanmark.schema.numerals import Mark
from loanmark.scoring import summary
from loanmark.scoring.backtest import Backtest
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.model import Model, predict, tie_order
from loanmark.scoring.past_loans import PastLoans
from loanmark.scoring.reasons import DEFAULT_REASONS, Explainer, Reasons
from loanmark.scoring.rules import PolicyValues, Rulebook

if TYPE_CHECKING:
    from loanmark.readers.source import Source
    from loanmark.readers.table import Block


class Scores(NamedTuple):
    """The result of scoring some rows, as arrays.

    `values` and `flags` are (terms, rows), `probabilities` is (rows, classes), and `flagged`,
    `predicted`, `decisions` and `amounts` are (rows,). `caught` is (checks, rows), and is true
    where one of the `Rulebook`'s checks caught a row.
    """

    values: Array
    flags: Array
    flagged: Array
    probabilities: Array
    predicted: Array
    decisions: Array | None
    reasons: Reasons | None
    caught: Array | None
    amounts: Array | None


class LabelledRows(NamedTuple):
    """Input values, (inputs, rows), with each row's class or `UNLABELLED`, and any weights."""

    input_values: Array
    classes: Array
    weights: Array | None = None

    def take(self, rows: Array | slice) -> "LabelledRows":
        weights = None if self.weights is None else self.weights[rows]
        return LabelledRows(self.input_values[:, rows], self.classes[rows], weights)


class TrainingTable(NamedTuple):
    """Every sound row of the table that a version was trained on, with or without an outcome.

    `classes` has each row's class, or `UNLABELLED`. `past_rows` are the positions of the rows of
    `PastLoans`, and `held_out_rows` those of the held-out ones.
    """

    block: "Block"
    classes: Array
    past_rows: Array
    held_out_rows: Array
    held_out_weights: Array | None


class SavedFile(NamedTuple):
    """A file of a saved version, with its SHA-256."""

    path: Path
    digest: str


@dataclass(frozen=True, eq=False, repr=False)
class Version:
    """Fitted models, with the inputs that they need and the policy that decides on their answers.

    `name` is empty until the version is saved. `fingerprints` are the sorted hashes of the training
    rows. Only a version that has just been trained has its `training_table`, which is never saved.
    The two backtests and the `past_loans` are saved so that any later policy can be measured. The
    past loans are read only on request, since serving never needs them.
    `saved_files` already hold its arrays, by file name, so that a new policy need not copy them.
    """

    name: str
    manifest: Manifest
    models: dict[str, Model]
    fingerprints: Array
    backtest: Backtest | None
    held_out_backtest: Backtest | None = None
    past_loans: Callable[[], PastLoans | None] = lambda: None
    training_table: TrainingTable | None = None
    saved_files: Mapping[str, SavedFile] = field(default_factory=dict)

    def predict(
        self,
        applicants: "Source",
        *,
        model: str | None = None,
        reasons: int | None = None,
        threshold: float | None = None,
        encoding: str = "utf-8",
        decimal: Mark | None = None,
    ) -> Any:
        """The columns of `loanmark score`, with a row for each applicant, in order.

        A pandas frame gives a pandas frame with the same index. A polars frame or a path gives a
        polars frame.
        """
        from loanmark.scoring import tables  # a server that only answers JSON never loads polars

        return tables.predict(self, applicants, model, reasons, threshold, encoding, decimal)

    def evaluate(
        self,
        loans: "Source",
        *,
        model: str | None = None,
        threshold: float | None = None,
        encoding: str = "utf-8",
        decimal: Mark | None = None,
    ) -> dict[str, Any]:
        """The body of `/evaluate`, for a path or a frame whose rows carry their label."""
        from loanmark.scoring import tables

        evaluation, notes = tables.evaluate(self, loans, model, threshold, encoding, decimal)
        return {**evaluation, "notes": notes} if notes else {**evaluation}

    def score(
        self, input_values: Array, model: str, threshold: float | None = None, reasons: int = 0
    ) -> Scores:
        """The one scoring path: for a row, a batch, a file and the held-out test.

        `input_values` is (inputs, rows), and `reasons` is the most to give for each row.
        """
        values = self.terms.evaluate(input_values)
        policy_values = self.rulebook.values(input_values) if self.rulebook else {}
        return self.score_terms(values, policy_values, model, threshold, reasons)

    def score_terms(
        self,
        values: Array,
        policy_values: PolicyValues,
        model: str,
        threshold: float | None = None,
        reasons: int = 0,
    ) -> Scores:
        """The rest of that path, from the term `values` on. Charts vary those directly."""
        fitted, policy = self.models[model], self.manifest.policy
        flags = self.terms.flags(values)
        flagged = np.logical_or.reduce(flags, axis=0)
        X = fitted.transform.apply(values, flags)
        probabilities = fitted.classifier.probabilities(X)
        predicted = predict(probabilities, self.tie_order, threshold)
        caught = by_rules = amounts = None
        if self.rulebook:
            amounts = self.rulebook.amounts(policy_values)
        if self.rulebook and self.rulebook.checks:
            caught = self.rulebook.caught(policy_values)
            by_rules = self.rulebook.strictest(caught)
        decisions = policy.decide(probabilities[:, 0], flagged, by_rules) if policy else None
        explained = None
        log_odds = fitted.classifier.log_odds_sum() if reasons else None
        if log_odds:
            effects = fitted.transform.effects(X, log_odds.weights)
            explained = self.explainers[model].reasons(values, effects, decisions, reasons)
        return Scores(
            values, flags, flagged, probabilities, predicted, decisions, explained, caught, amounts
        )

    def expected_losses(self, scores: Scores) -> Array | None:
        """What each loan is expected to lose, under a policy of shares. It is NaN for a blank."""
        policy = self.manifest.policy
        if policy is None or policy.loss_share is None or scores.amounts is None:
            return None
        return scores.probabilities[:, 0] * policy.loss_share * scores.amounts

    @cached_property
    def terms(self) -> Terms:
        return Terms(self.manifest.terms, self.manifest.inputs)

    @cached_property
    def rulebook(self) -> Rulebook | None:
        """The policy's rules and amount, if it has either."""
        policy = self.manifest.policy
        if policy and (policy.rules or policy.amount):
            return Rulebook(policy, self.manifest.inputs, self.manifest.terms)
        return None

    @cached_property
    def tie_order(self) -> Array:
        return tie_order(self.manifest.data.class_rows)

    @cached_property
    def explainers(self) -> dict[str, Explainer]:
        """An explainer for each model that gives reasons."""
        return {
            name: Explainer(self.terms, model, self.manifest.models[name].learned)
            for name, model in self.models.items()
            if model.is_additive
        }

    @property
    def default_reasons(self) -> int:
        """How many reasons a table gets unasked: only decisions need them."""
        return DEFAULT_REASONS if self.manifest.policy else 0

    def choose(self, model: str | None, threshold: float | None = None) -> str:
        """The model's name, once it and the threshold are known to suit this version."""
        if model is not None and model not in self.models:
            raise NotFoundError(
                f"{self.name or 'This version'} has no model {quoted(model)}. "
                f"It has {listed(list(self.models))}."
            )
        if threshold is not None and not (self.manifest.labels.positive and 0 <= threshold <= 1):
            raise InputError(Fault("must be from 0 to 1, and is for two classes only", "threshold"))
        return model or self.manifest.default_model

    def trained_on(self, input_values: Array, classes: Array) -> Array:
        """True for each row that equals a training row in every input and in its class."""
        hashes = row_hashes(input_values[: len(self.manifest.model_inputs.columns)], classes)
        nearest = self.fingerprints.take(self.fingerprints.searchsorted(hashes), mode="clip")
        return nearest == hashes

    def require_backtest(self) -> Backtest:
        if self.backtest is None:
            raise ConflictError(
                "A policy needs two classes. Train with ",
                Option("positive"),
                " and ",
                Option("negative"),
                ".",
            )
        return self.backtest

    def restricted_to(self, names: Container[str]) -> Self:
        """This version for rows that have only these columns, besides the models' own.

        It lacks the rules, and the amount, that need any other.
        """
        manifest = self.manifest
        model_names = manifest.model_inputs.names
        columns = [c for c in manifest.inputs.columns if c.name in names or c.name in model_names]
        if manifest.policy is None or len(columns) == len(manifest.inputs.columns):
            return self
        inputs = manifest.inputs.with_columns(columns)
        changes = {"inputs": inputs, "policy": manifest.policy.restricted_to(inputs.names)}
        return replace(self, manifest=manifest.model_copy(update=changes))

    def __repr__(self) -> str:
        return summary.as_text(self.name, self.manifest)

    def _repr_html_(self) -> str:
        return summary.as_html(self.name, self.manifest)
