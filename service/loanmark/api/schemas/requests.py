"""The types of request bodies, built from a version's columns and labels."""

from typing import Any

from loanmark.api.schemas.context import context_field
from loanmark.api.schemas.decoder import RowsDecoder
from loanmark.api.schemas.fields import (
    category_field,
    date_field,
    id_field,
    ignored_field,
    label_field,
    number_field,
    outcome_date_field,
)
from loanmark.api.schemas.reviews import NEW_REVIEW
from loanmark.api.schemas.validation import ObjectSchema, RowsSchema, object_type
from loanmark.schema.inputs import CategoryInput, DateInput, Inputs
from loanmark.scoring.manifest import Manifest

EXAMPLE_ID = "loan-1"


class RequestSchemas:
    """The validator of each route's body, for one version.

    - `applicant` is for `/predict`, and `applicants` for `/predict/batch`.
    - `loans`, which are applicants with their labels, is for `/evaluate` and `/evaluate/compare`.
      `weighted_loans` is the same where the rows have weights.
    - `application` is for `/decisions`, and `application_id` reads only its ID.
    - `outcomes` is for `/outcomes`.

    The decoders are tried before the schemas of many rows. Loans have one more if they may have
    weights.
    """

    def __init__(self, manifest: Manifest, max_rows: int) -> None:
        labels = manifest.labels
        example = manifest.inputs.example
        fields = _applicant_fields(manifest.inputs)
        label_type = label_field(labels)
        id_type = id_field()

        applicant_type = object_type("Applicant", fields, example)
        self.applicant = ObjectSchema(applicant_type)
        self.applicants = RowsSchema("Applicants", applicant_type, [example], max_rows)

        loan_type = object_type("Loan", fields | {labels.target: label_type})
        example_loans = [example | {labels.target: label} for label in labels.classes[:2]]
        self.loans = RowsSchema("Loans", loan_type, example_loans, max_rows)
        self.weighted_loans = self.loans
        weight = manifest.inputs.weight
        required = {name: fields[name] for name in manifest.inputs.names}
        self.applicants_decoder = RowsDecoder(manifest.inputs, required, manifest.inputs.ignored)
        required |= {labels.target: label_type}
        ignored = [name for name in manifest.inputs.ignored if not (weight and name == weight.name)]
        self.loans_decoders = [RowsDecoder(manifest.inputs, required, ignored)]
        if weight:
            with_weight = required | {weight.name: number_field(weight)}
            self.loans_decoders.append(RowsDecoder(manifest.inputs, with_weight, ignored))
            weighted = fields | {labels.target: label_type, weight.name: number_field(weight)}
            self.weighted_loans = RowsSchema("Loans", object_type("Loan", weighted), [], max_rows)

        application_type = object_type(
            "Application",
            {"id": id_type, "applicant": applicant_type, "context": context_field()},
            example={"id": EXAMPLE_ID, "applicant": example},
        )
        self.application = ObjectSchema(application_type, nested_type=applicant_type)
        self.application_id = ObjectSchema(
            object_type("ApplicationId", {"id": id_type}, allow_unknown=True)
        )

        outcome_type = object_type(
            "Outcome", {"id": id_type, "outcome": label_type, "date": outcome_date_field()}
        )
        example_outcome = {"id": EXAMPLE_ID, "outcome": labels.classes[-1]}
        self.outcomes = RowsSchema("LoanOutcomes", outcome_type, [example_outcome], max_rows)

    def documented_types(self) -> list[Any]:
        """Return the types that the OpenAPI document describes."""
        return [
            self.applicant.type,
            self.application.type,
            self.applicants.type,
            self.loans.type,
            self.outcomes.type,
            NEW_REVIEW.type,
        ]


def _applicant_fields(inputs: Inputs) -> dict[str, Any]:
    """Return the type of each field that an applicant must or may have."""
    fields = {}
    for column in inputs.columns:
        if isinstance(column, CategoryInput):
            fields[column.name] = category_field(column.categories)
        elif isinstance(column, DateInput):
            fields[column.name] = date_field(column)
        else:
            fields[column.name] = number_field(column)
    for name in inputs.ignored:
        fields.setdefault(name, ignored_field())  # the policy may need one that the models do not
    return fields
