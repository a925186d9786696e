"""The types of response bodies. Their names and docstrings appear in the OpenAPI document.

The types of `/models` are in `report.schemas`, and those of `/outcomes` and `/monitor` are in
`records`, beside the code that builds them.
"""

from typing import NotRequired

from typing_extensions import TypedDict

from loanmark.records.review import Review
from loanmark.records.search import DecisionKind
from loanmark.report.schemas import RefusedVersion, VersionSummary
from loanmark.schema.text import Value
from loanmark.scoring.answers import Answer
from loanmark.scoring.evaluator import Comparison, Evaluation
from loanmark.store.history import Promotion


class Prediction(Answer):
    """The answer for one applicant, with the model and the version that gave it."""

    model: str
    version: str


class PredictionWithOffer(Prediction):
    """One applicant's answer. `max_amount` is the counter-offer, if the request asked for one."""

    max_amount: NotRequired[int | None]


class RowAnswer(Answer):
    """An answer among many. For a CSV body, `line` is the line that it is for."""

    line: NotRequired[int]


class Predictions(TypedDict):
    """The answers for many applicants, in order. `notes` says what was passed over in a CSV."""

    model: str
    version: str
    notes: NotRequired[list[str]]
    predictions: list[RowAnswer]


class EvaluationReply(Evaluation):
    """One model's figures on labelled rows. `notes` says what was passed over in a CSV."""

    notes: NotRequired[list[str]]


class ComparisonReply(Comparison):
    """Every model's figures on the same rows. `notes` says what was passed over in a CSV."""

    notes: NotRequired[list[str]]


class Decision(Prediction):
    """An answer that has been recorded under an ID."""

    id: str
    decided_at: str


class StoredDecision(Decision):
    """A recorded decision, with the applicant's scored fields, its reviews and its outcome.

    `final_decision` is the latest review's decision, or else the recorded one. `outcome_at` is when
    the outcome was stored, and `outcome_date` is the day that the lender gave for it.
    """

    identity: str
    applicant: dict[str, Value]
    context: dict[str, Value]
    reviews: list[Review]
    final_decision: DecisionKind
    outcome: str | None
    outcome_at: str | None
    outcome_date: str | None


class DecisionPage(TypedDict):
    """Decisions, newest first. `next` is the `cursor` of the following page, if there is one."""

    decisions: list[StoredDecision]
    next: str | None


class Versions(TypedDict):
    """Every version in the models folder, and every promotion, oldest first."""

    versions: list[VersionSummary | RefusedVersion]
    history: list[Promotion]


class Health(TypedDict):
    """The answer to the liveness probe. `needs_key` says whether callers need an API key."""

    status: str
    needs_key: bool


class Readiness(TypedDict):
    """The answer to the readiness probe, with the name of the live version."""

    status: str
    version: str
