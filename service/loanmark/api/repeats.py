"""Whether a request repeats a recorded decision, whichever version made that decision."""

from typing import Any

import orjson

from loanmark.api.schemas.requests import RequestSchemas
from loanmark.api.schemas.validation import ObjectSchema, object_type
from loanmark.api.version_cache import LoadedVersion
from loanmark.records.record import Record, is_same_applicant
from loanmark.schema.inputs import CategoryInput, Input, Inputs, NumberInput
from loanmark.schema.text import Value

_ANY_APPLICATION = ObjectSchema(
    object_type("AnyApplication", {"applicant": dict[str, Any]}, allow_unknown=True)
)


def is_repeat(record: Record, live: LoadedVersion, body: bytes) -> bool:
    """Whether the body has the record's applicant. An `InputError` says that it cannot be read.

    The body is read with the inputs that are kept with the record, which may not be the live ones.
    """
    manifest = live.version.manifest
    if record.origin.identity == manifest.identity:
        applicant = live.schemas.application.parse(body)["applicant"]
        return is_same_applicant(record, manifest.inputs, applicant)

    known = record.origin.inputs or _inferred_inputs(record, manifest.inputs)
    sent_names = _ANY_APPLICATION.parse(body)["applicant"]
    ignored = [name for name in sent_names if name not in known.names]
    inputs = Inputs(columns=known.columns, ignored=ignored)
    schemas = RequestSchemas(manifest.model_copy(update={"inputs": inputs}), max_rows=1)
    return is_same_applicant(record, inputs, schemas.application.parse(body)["applicant"])


def _inferred_inputs(record: Record, live_inputs: Inputs) -> Inputs:
    """Work out inputs from the stored fields, for a record of format 1 whose version is gone."""
    live_columns = {column.name: column for column in live_inputs.columns}
    columns = [
        _inferred_input(name, value, live_columns.get(name))
        for name, value in orjson.loads(record.applicant).items()
    ]
    return Inputs(columns=columns)


def _inferred_input(name: str, value: Value, live_column: Input | None) -> Input:
    """The live column of the same name, if any, lends its codes for a blank and its unit."""
    if value is None:
        return live_column or CategoryInput(name=name, has_blanks=True, typical="", categories=[])
    if isinstance(value, str):
        return CategoryInput(
            name=name,
            has_blanks=True,
            typical=value,
            categories=[value],
            ignore_trailing_zeros=True,
        )
    number = NumberInput(name=name, has_blanks=True, typical=value)
    if isinstance(live_column, NumberInput):
        spelling = {"decimal_mark": live_column.decimal_mark, "unit": live_column.unit}
        return number.model_copy(update=spelling)
    return number
