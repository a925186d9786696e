"""The answer that the routes return and the records keep. `answer_writer` writes it as JSON."""

import math
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from loanmark.features.terms import CategoryTerm, Term
from loanmark.schema.text import Value
from loanmark.scoring.policy import Decision
from loanmark.scoring.rules import AppliedRule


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


def warning(term: Term, value: float) -> Flag:
    """The warning about a term's flagged value."""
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
