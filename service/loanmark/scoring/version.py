"""Everything that one answer depends on."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from loanmark.arrays import Array, row_hashes
from loanmark.errors import ConflictError, Fault, InputError, NotFoundError, listed, quoted
from loanmark.scoring.backtest import Backtest, outcomes_by_group, strategy
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.model import Model, predict, tie_order
from loanmark.scoring.policy import APPROVE, Policy


class Reasons(NamedTuple):
    """(rows, most), strongest first; each row's first `counts` are its reasons.

    `shortfalls` is set for the rows whose reasons fall back on them.
    """

    columns: Array
    effects: Array
    counts: Array
    shortfalls: dict[int, list[float]]


class Scores(NamedTuple):
    values: Array
    flags: Array
    flagged: Array
    probabilities: Array
    predicted: Array
    decisions: Array | None
    reasons: Reasons | None


@dataclass(frozen=True, eq=False)
class Version:
    """`fingerprints` are the sorted hashes of the training rows. `name` is given on saving."""

    name: str
    manifest: Manifest
    models: dict[str, Model]
    fingerprints: Array
    backtest: Backtest | None

    @cached_property
    def tie_order(self) -> Array:
        return tie_order(self.manifest.data.class_rows)

    def choose(self, model: str | None, threshold: float | None = None) -> str:
        """The model's name, once it and the threshold are known to suit this version."""
        if model is not None and model not in self.models:
            raise NotFoundError(
                f"{self.name} has no model {quoted(model)}. It has {listed(list(self.models))}."
            )
        if threshold is not None and not (self.manifest.labels.positive and 0 <= threshold <= 1):
            raise InputError(Fault("must be from 0 to 1, and is for two classes only", "threshold"))
        return model or self.manifest.default_model

    def score(
        self, values: Array, name: str, threshold: float | None = None, reasons: int = 0
    ) -> Scores:
        """The one scoring path: for a row, a batch, a file and the held-out test."""
        model, policy = self.models[name], self.manifest.policy
        flags = self.manifest.columns.flags(values)
        flagged = np.logical_or.reduce(flags, axis=0)
        X = model.transform.apply(values, flags)
        probabilities = model.classifier.probabilities(X)
        predicted = predict(probabilities, self.tie_order, threshold)
        decisions = policy.decide(probabilities[:, 0], flagged) if policy else None
        explained = None
        if reasons and (additive := model.classifier.log_odds_sum()):
            explained = _reasons(model, model.transform.effects(X, additive[1]), decisions, reasons)
        return Scores(values, flags, flagged, probabilities, predicted, decisions, explained)

    def trained_on(self, values: Array, actual: Array) -> Array:
        """True for each row that equals a training row in every scored value and its class."""
        hashes = row_hashes(values, actual)
        return self.fingerprints.take(self.fingerprints.searchsorted(hashes), mode="clip") == hashes

    def require_backtest(self) -> Backtest:
        if self.backtest is None:
            raise ConflictError("A policy needs two classes. Train with --positive and --negative.")
        return self.backtest

    def with_policy(self, policy: Policy | None) -> Self:
        backtest = self.require_backtest()
        if policy and self.models[self.manifest.default_model].best is None:
            raise ConflictError(
                f"The default model, {self.manifest.default_model}, gives no reasons, and every "
                "refer and decline needs one. Train with --default-model logistic or lda."
            )
        changes = {
            "created": now(),
            "policy": policy,
            "strategy": strategy(backtest, policy),
            "groups": outcomes_by_group(backtest, policy),
        }
        return replace(self, manifest=self.manifest.model_copy(update=changes))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _reasons(model: Model, effects: Array, decisions: Array | None, most: int) -> Reasons:
    columns = (-effects).argsort(axis=1, kind="stable")[:, :most]
    rows = np.arange(len(effects))[:, None]
    largest = effects[rows, columns]
    counts = np.add.reduce(largest > 0, axis=1)
    shortfalls = {}
    if decisions is not None and not counts.all():
        owed = np.flatnonzero((counts == 0) & (decisions != APPROVE))
        gaps = effects[owed] - model.best
        columns[owed] = order = (-gaps).argsort(axis=1, kind="stable")[:, :most]
        gaps = np.take_along_axis(gaps, order, axis=1)
        largest[owed], counts[owed] = effects[rows[owed], order], np.maximum((gaps > 0).sum(1), 1)
        shortfalls = dict(zip(owed.tolist(), gaps.tolist()))
    return Reasons(columns, largest, counts, shortfalls)
