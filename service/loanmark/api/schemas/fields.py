"""The types of single fields in a request: numbers, categories, labels and IDs."""

import math
from collections.abc import Callable
from typing import Annotated, Any, NotRequired

from pydantic import Field, GetPydanticSchema, WithJsonSchema
from pydantic_core import CoreSchema, core_schema

from loanmark.api.schemas.validation import TextContext
from loanmark.readers import dates
from loanmark.readers.numbers import Cell, is_among
from loanmark.schema.inputs import DateInput, NumberInput, shown_number
from loanmark.schema.labels import Labels
from loanmark.schema.text import MAX_VALUE_CHARACTERS, tidy

# 1 to 200 characters, with no control character, and no space at either end.
ID_PATTERN = r"^[^\s\x00-\x1f\x7f]([^\x00-\x1f\x7f]{0,198}[^\s\x00-\x1f\x7f])?$"

_NULL = core_schema.none_schema()
_TEXT = core_schema.str_schema(strict=True, max_length=MAX_VALUE_CHARACTERS)
_BOOLEAN = core_schema.bool_schema(strict=True)
_INTEGER = core_schema.int_schema(strict=True, gt=-(10**40), lt=10**40)
_FINITE_NUMBER = core_schema.float_schema(strict=True, allow_inf_nan=False)


def number_field(column: NumberInput) -> Any:
    """Make the type of a number column. Text is read as it would be from a file."""

    def read_text(text: str, info: core_schema.ValidationInfo) -> float | str | None:
        context: TextContext | None = info.context
        if context is None:
            raise ValueError
        value = context.numbers.read(Cell(text, column, context.row))
        return None if math.isnan(value) else shown_number(value, column.codes)

    return _union(
        [_FINITE_NUMBER, _NULL, core_schema.with_info_after_validator_function(read_text, _TEXT)],
        error_message="must be a finite number",
        json_schemas=[
            {"type": "number"},
            {"type": "null"},
            {"type": "string"},
        ],
    )


def date_field(column: DateInput) -> Any:
    """Make the type of a date column. A date is put into ISO 8601."""

    def read_text(text: str) -> str | None:
        if is_among(text, column.blanks):
            return None
        day = dates.as_iso(text, column.pattern)
        if day is None:
            raise ValueError
        return day

    return _union(
        [_converted(_TEXT, read_text), _NULL],
        error_message=dates.NOT_A_DATE,
        json_schemas=[{"type": "string", "format": "date"}, {"type": "null"}],
    )


def category_field(categories: list[str]) -> Any:
    """Make the type of a category column. An unseen category passes, to be flagged in scoring."""
    return _text_field(categories, {"type": ["string", "number", "boolean", "null"]})


def label_field(labels: Labels) -> Any:
    """Make the type of an outcome. An unknown label passes, to be refused once it is looked up."""
    class_labels = [label for members in labels.members for label in members]
    return _text_field([*class_labels, *labels.open], {"type": "null"})


def id_field() -> Any:
    """Make the type of a decision's ID. A whole number stands for its text."""
    return _union(
        [core_schema.str_schema(strict=True, pattern=ID_PATTERN), _converted(_INTEGER, str)],
        error_message="must be a whole number, or 1 to 200 characters with no space at either end",
        json_schemas=[{"type": "string", "pattern": ID_PATTERN}, {"type": "integer"}],
    )


def outcome_date_field() -> Any:
    """Make the type of an outcome's date. Anything passes, to be checked as a CSV's dates are."""
    json_schema = {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]}
    return NotRequired[Annotated[Any, WithJsonSchema(json_schema)]]


def ignored_field() -> Any:
    """Make the type of a column that the training table had, but that is not scored."""
    return NotRequired[Annotated[Any, Field(description="Ignored.")]]


def _text_field(known_values: list[str], other_values: dict[str, Any]) -> Any:
    """Make the type of a category or a label. A number or a boolean stands for its text."""
    json_schemas = [{"enum": known_values}, other_values] if known_values else [other_values]
    return _union(
        [_TEXT, _NULL, _INTEGER, _FINITE_NUMBER, _converted(_BOOLEAN, tidy)],
        error_message=f"must be text or a number, of at most {MAX_VALUE_CHARACTERS:,} characters",
        json_schemas=json_schemas,
    )


def _union(choices: list[Any], error_message: str, json_schemas: list[Any]) -> Any:
    """Make a type that accepts any of `choices`, and is documented as any of `json_schemas`.

    The choices are tried in turn, so the usual one should come first.
    """
    schema = core_schema.union_schema(
        choices,
        mode="left_to_right",
        custom_error_type="wrong_type",
        custom_error_message=error_message,
    )
    return Annotated[
        Any, GetPydanticSchema(lambda *_: schema), WithJsonSchema({"anyOf": json_schemas})
    ]


def _converted(schema: CoreSchema, convert: Callable[[Any], Any]) -> CoreSchema:
    """Make a schema that passes what `schema` accepts through `convert`."""
    return core_schema.no_info_after_validator_function(convert, schema)
