"""The body of a request that reviews a decision."""

from typing import Annotated, NotRequired

from pydantic import AfterValidator, Field
from pydantic_core import PydanticCustomError

from loanmark.api.schemas.validation import ObjectSchema, object_type
from loanmark.records.review import ReviewDecision

MAX_OFFICER_LENGTH = 200
MAX_NOTE_LENGTH = 10_000


def _refuse_nul(text: str) -> str:
    """PostgreSQL cannot store this character."""
    if "\x00" in text:
        raise PydanticCustomError("nul", "cannot hold a NUL character")
    return text


def _refuse_blank(text: str) -> str:
    if not text.strip():
        raise PydanticCustomError("blank", "is blank. Say who made the review.")
    return text


_Officer = Annotated[
    str,
    Field(max_length=MAX_OFFICER_LENGTH, json_schema_extra={"minLength": 1}),
    AfterValidator(_refuse_nul),
    AfterValidator(_refuse_blank),
]
_Note = Annotated[str, Field(max_length=MAX_NOTE_LENGTH), AfterValidator(_refuse_nul)]

NEW_REVIEW = ObjectSchema(
    object_type(
        "NewReview",
        {"decision": ReviewDecision, "officer": _Officer, "note": NotRequired[_Note | None]},
        example={"decision": "approve", "officer": "officer-7", "note": "Payslips confirm income."},
    )
)
