"""Scores as the JSON objects that the routes return and the records keep."""

import math
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.features.terms import CategoryTerm, Term
from loanmark.schema.text import Value
from loanmark.scoring.policy import DECISIONS, Decision, points
from loanmark.scoring.reasons import Reasons
from loanmark.scoring.rules import AppliedRule
from loanmark.scoring.version import Version


class Reason(TypedDict):
    """A value that raises the risk. `effect` is the log odds that it adds to the average row's.

    `text` is a sentence for a letter, and `code` is the lender's reason code, if it has one. Where
    a refer or decline has no value that adds risk, its reasons are the values furthest from their
    column's best, and `shortfall` says how far.
    """

    feature: str
    value: Value
    effect: float
    text: str
    code: str | None
    shortfall: NotRequired[float]


FlagCode = Literal["unexpected_blank", "unseen_category", "out_of_range"]


class Flag(TypedDict):
    """A warning about a value of a kind that training never or rarely saw."""

    feature: str
    code: FlagCode
    message: str


class Answer(TypedDict):
    """What is said about one applicant.

    `expected_loss` is the probability of default times the policy's `loss_share` of the amount.
    """

    prediction: str
    probabilities: dict[str, float]
    decision: Decision | None
    score: float | None
    reasons: list[Reason] | None
    warnings: list[Flag]
    rules: list[AppliedRule]
    expected_loss: float | None


def answers(
    version: Version, input_values: Array, model: str, threshold: float | None, reasons: int
) -> list[Answer]:
    """An answer for each row of `input_values`, with up to that many `reasons`."""
    scores = version.score(input_values, model, threshold, reasons)
    classes, is_additive = version.manifest.labels.classes, version.models[model].is_additive
    rows = len(scores.predicted)
    decisions: list[Decision | None] = [None] * rows
    credit_scores: list[float | None] = [None] * rows
    if scores.decisions is not None:
        decisions = [DECISIONS[decision] for decision in scores.decisions.tolist()]
        credit_scores = points(scores.probabilities).tolist()

    results: list[Answer] = [
        {
            "prediction": classes[predicted],
            "probabilities": probabilities,
            "decision": decision,
            "score": score,
            "reasons": [] if is_additive else None,
            "warnings": [],
            "rules": [],
            "expected_loss": None,
        }
        for predicted, probabilities, decision, score in zip(
            scores.predicted.tolist(),
            _by_class(classes, scores.probabilities),
            decisions,
            credit_scores,
        )
    ]
    if scores.reasons is not None:
        for answer, row_reasons in zip(results, _reason_objects(scores.reasons)):
            answer["reasons"] = row_reasons
    for row in scores.flagged.nonzero()[0].tolist():
        results[row]["warnings"] = [
            _flag(version.terms[term], scores.values[term, row])
            for term in scores.flags[:, row].nonzero()[0].tolist()
        ]
    if version.rulebook and scores.caught is not None:
        checks, rows_caught = scores.caught.nonzero()
        for check, row in zip(checks.tolist(), rows_caught.tolist()):
            results[row]["rules"].append(version.rulebook.checks[check].said)
    losses = version.expected_losses(scores)
    if losses is not None:
        for answer, loss in zip(results, losses.tolist()):
            answer["expected_loss"] = loss
    return results


def _by_class(classes: list[str], probabilities: Array) -> list[dict[str, float]]:
    """Each row's probabilities by class. Filling a class at a time is twice as fast as by row."""
    rows: list[dict[str, float]] = [{} for _ in range(len(probabilities))]
    for label, column in zip(classes, probabilities.T.tolist()):
        for row, probability in zip(rows, column):
            row[label] = probability
    return rows


def _reason_objects(reasons: Reasons) -> list[list[Reason]]:
    """Each row's reasons. A blank's value is NaN here, which is null in JSON."""
    wordings = map(reasons.wordings.__getitem__, reasons.cases.ravel().tolist())
    numbers, effects = reasons.numbers.ravel().tolist(), reasons.effects.ravel().tolist()
    all_places: list[Reason] = [
        {"feature": name, "value": category or number, "effect": effect, "text": text, "code": code}
        for (name, category, text, code), number, effect in zip(wordings, numbers, effects)
    ]
    starts = range(0, len(all_places), reasons.effects.shape[1])
    rows = [
        all_places[start : start + count] for start, count in zip(starts, reasons.counts.tolist())
    ]
    for row, shortfalls in reasons.shortfalls.items():
        for reason, shortfall in zip(rows[row], shortfalls):
            reason["shortfall"] = shortfall
    return rows


def _flag(term: Term, value: float) -> Flag:
    name, label = term.name, term.label or term.name
    if math.isnan(value):
        message = f"{label} is blank, which it never was in training."
        if term.blank == "refer":
            message = f"{label} is blank, and the config refers its blanks."
        elif term.has_blanks:
            message = f"{label} is blank, which it rarely was in training."
        return {"feature": name, "code": "unexpected_blank", "message": message}
    if isinstance(term, CategoryTerm):
        message = f"{label} has a category that training never saw."
        return {"feature": name, "code": "unseen_category", "message": message}
    message = f"{label} is far outside the range that training saw."
    if term.has_close_limits:
        message = f"{label} is outside its limits, which are {term.low:.6g} to {term.high:.6g}."
    return {"feature": name, "code": "out_of_range", "message": message}
