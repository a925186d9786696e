"""Scores as the objects that the routes return and the records keep."""

import math
from typing import Literal, NotRequired

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.scoring.policy import DECISIONS, points
from loanmark.scoring.version import Scores, Version
from loanmark.tables.columns import Category, Number
from loanmark.tables.text import Value

DEFAULT_REASONS = 4


class Reason(TypedDict):
    """`effect` is the log odds that this value adds over the average training row.

    Where a refer or decline has no value that adds risk, its reasons are the values furthest from
    their column's best, and `shortfall` says how far.
    """

    feature: str
    value: Value
    effect: float
    shortfall: NotRequired[float]


class Flag(TypedDict):
    feature: str
    code: Literal["unexpected_blank", "unseen_category", "out_of_range"]
    message: str


class Answer(TypedDict):
    prediction: str
    probabilities: dict[str, float]
    decision: Literal["approve", "refer", "decline"] | None
    score: float | None
    reasons: list[Reason] | None
    warnings: list[Flag]


def answers(
    version: Version, values: Array, model: str, threshold: float | None, reasons: int
) -> list[Answer]:
    scores = version.score(values, model, threshold, reasons)
    additive = version.models[model].best is not None
    classes, rows = version.manifest.labels.classes, len(scores.predicted)
    decisions, scored = [None] * rows, [None] * rows
    if scores.decisions is not None:
        decisions = [DECISIONS[at] for at in scores.decisions.tolist()]  # type: ignore[misc]
        scored = points(scores.probabilities).tolist()
    found: list[Answer] = [
        {
            "prediction": classes[predicted],
            "probabilities": shares,
            "decision": decision,
            "score": score,
            "reasons": [] if additive else None,
            "warnings": [],
        }
        for predicted, shares, decision, score in zip(
            scores.predicted.tolist(),
            _by_class(classes, scores.probabilities),
            decisions,
            scored,
        )
    ]
    if scores.reasons is not None:
        for answer, own in zip(found, explain(version, scores)):
            answer["reasons"] = own
    for row, flags in warnings(version, scores).items():
        found[row]["warnings"] = flags
    return found


def _by_class(classes: list[str], probabilities: Array) -> list[dict[str, float]]:
    """Filled a class at a time, which is twice as fast as a row at a time."""
    found: list[dict[str, float]] = [{} for _ in range(len(probabilities))]
    for label, column in zip(classes, probabilities.T.tolist()):
        for shares, share in zip(found, column):
            shares[label] = share
    return found


def explain(version: Version, scores: Scores) -> list[list[Reason]]:
    """A blank's value is NaN here, which is null in JSON."""
    assert scores.reasons is not None
    columns, effects, counts, shortfalls = scores.reasons
    names, shown = version.manifest.columns.names, version.manifest.columns.shown
    values = scores.values[columns, np.arange(len(columns))[:, None]]
    flat: list[Reason] = [
        {"feature": names[at], "value": shown[at].get(value, value), "effect": effect}
        for at, value, effect in zip(
            *(part.ravel().tolist() for part in (columns, values, effects))
        )
    ]
    starts = range(0, len(flat), columns.shape[1])
    found = [flat[start : start + count] for start, count in zip(starts, counts.tolist())]
    for row, gaps in shortfalls.items():
        for reason, gap in zip(found[row], gaps):
            reason["shortfall"] = gap
    return found


def warnings(version: Version, scores: Scores) -> dict[int, list[Flag]]:
    features = version.manifest.columns.features
    return {
        row: [
            _flag(features[at], scores.values[at, row]) for at in scores.flags[:, row].nonzero()[0]
        ]
        for row in scores.flagged.nonzero()[0].tolist()
    }


def _flag(feature: Number | Category, value: float) -> Flag:
    name = feature.name
    if math.isnan(value):
        message = f"{name} is blank, which it never was in training."
        return {"feature": name, "code": "unexpected_blank", "message": message}
    if isinstance(feature, Category):
        message = f"{name} has a category that training never saw."
        return {"feature": name, "code": "unseen_category", "message": message}
    message = f"{name} is far outside the range that training saw."
    return {"feature": name, "code": "out_of_range", "message": message}
