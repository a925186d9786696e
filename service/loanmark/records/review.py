"""An officer's review, and a decision together with its reviews."""

from typing import Literal, NamedTuple

from typing_extensions import TypedDict

ReviewDecision = Literal["approve", "decline"]


class Review(TypedDict):
    """An officer's decision on a recorded one. It never replaces the model's answer."""

    decision: ReviewDecision
    officer: str
    note: str | None
    reviewed_at: str


class ReviewedRecord(NamedTuple):
    """A decision and its reviews, oldest first. `applicant`, `answer` and `context` are JSON."""

    id: str
    decided_at: str
    version: str
    identity: str
    decision: str
    applicant: str
    answer: str
    context: str | None
    outcome: str | None
    outcome_at: str | None
    outcome_date: str | None
    reviews: list[Review]

    @property
    def final_decision(self) -> str:
        """The latest review's decision, or else the recorded one."""
        return self.reviews[-1]["decision"] if self.reviews else self.decision
