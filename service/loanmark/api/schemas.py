"""Request types, built from a version's columns. They both validate and document."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NotRequired

from pydantic import (
    Field,
    GetPydanticSchema,
    WithJsonSchema,
)
from pydantic_core import core_schema as core
from typing_extensions import TypedDict

from loanmark.api.bodies import Body, Listing, json_object
from loanmark.scoring.manifest import Manifest
from loanmark.tables.columns import Category, Number
from loanmark.tables.text import fold, tidy

ID_PATTERN = r"^[^\s\x00-\x1f\x7f]([^\x00-\x1f\x7f]{0,198}[^\s\x00-\x1f\x7f])?$"
_FINITE = core.float_schema(strict=True, allow_inf_nan=False)
_TEXT = core.str_schema(strict=True)
_WHOLE = core.int_schema(strict=True, gt=-(10**40), lt=10**40)


def _one_of(choices: list[Any], complaint: str, documented: dict[str, Any], *, blank: bool) -> Any:
    first, *others = choices  # tried in turn, so the usual one comes first
    whole = core.union_schema(
        [first, *[core.none_schema()] * blank, *others],
        mode="left_to_right",
        custom_error_type="kind",
        custom_error_message=complaint,
    )
    return Annotated[Any, GetPydanticSchema(lambda *_: whole), WithJsonSchema(documented)]


def _after(convert: Callable[[Any], Any], schema: core.CoreSchema) -> core.CoreSchema:
    return core.no_info_after_validator_function(convert, schema)


def _from_text(feature: Number, blanks: set[str], text: str) -> float | None:
    if (value := feature.read(text)) is not None and math.isfinite(value):
        return value
    if fold(text) in blanks:
        return None
    raise ValueError


def _number(feature: Number, blanks: set[str]) -> Any:
    kinds = [{"type": "number"}, {"type": "null"}, {"type": "string", "pattern": "^\\s*$|[0-9]"}]
    text = _after(partial(_from_text, feature, blanks), _TEXT)
    return _one_of([_FINITE, text], "must be a finite number", {"anyOf": kinds}, blank=True)


def _name(known: list[str], *, open_ended: bool) -> Any:
    """A category or a label. A number or a boolean stands for its text."""
    kinds: list[dict[str, Any]] = [{"enum": known}] if known else []
    kinds += (
        [{"type": ["string", "number", "boolean", "null"]}] if open_ended else [{"type": "null"}]
    )
    choices = [_TEXT, _WHOLE, _FINITE, _after(tidy, core.bool_schema(strict=True))]
    return _one_of(choices, "must be text or a number", {"anyOf": kinds}, blank=True)


class Schemas:
    def __init__(self, manifest: Manifest, most_rows: int) -> None:
        columns, labels = manifest.columns, manifest.labels
        blanks = {"", *map(fold, columns.missing)}
        ignored = NotRequired[Annotated[Any, Field(description="Ignored.")]]
        fields = {
            own.name: _name(own.categories, open_ended=True)
            if isinstance(own, Category)
            else _number(own, blanks)
            for own in columns.features
        } | dict.fromkeys(columns.unscored, ignored)
        label = _name(
            [*(one for own in labels.members for one in own), *labels.open], open_ended=False
        )
        identifier = _one_of(
            [core.str_schema(strict=True, pattern=ID_PATTERN), _after(str, _WHOLE)],
            "must be a whole number, or 1 to 200 characters with no space at either end",
            {"anyOf": [{"type": "string", "pattern": ID_PATTERN}, {"type": "integer"}]},
            blank=False,
        )

        example, listing = columns.example, partial(Listing, most_rows=most_rows)
        applicant = json_object("Applicant", fields, example)
        loan = json_object("Loan", fields | {labels.target: label})
        outcome = json_object("Outcome", {"id": identifier, "outcome": label})
        application = json_object(
            "Application",
            {"id": identifier, "applicant": applicant},
            {"id": "loan-1", "applicant": example},
        )
        self.applicant = Body(applicant)
        self.application = Body(application, inner=applicant)
        self.identified = Body(TypedDict("Identified", {"id": identifier}))  # type: ignore[operator]
        self.applicants = listing("Applicants", applicant, [example])
        self.loans = listing(
            "Loans", loan, [example | {labels.target: c} for c in labels.classes[:2]]
        )
        self.outcomes = listing(
            "LoanOutcomes", outcome, [{"id": "loan-1", "outcome": labels.classes[-1]}]
        )

    def documented(self) -> list[Any]:
        listings = self.applicants, self.loans, self.outcomes
        return [self.applicant.kind, self.application.kind, *(own.kind for own in listings)]
