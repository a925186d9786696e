"""Parsing JSON bodies and validating them against a type. Errors name the row and the field."""

import codecs
from collections.abc import Mapping
from functools import cached_property
from types import GenericAlias
from typing import Annotated, Any, NamedTuple

import orjson
from pydantic import Field, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails, from_json
from typing_extensions import TypedDict

from loanmark.api.schemas.repeated_keys import MAX_NAME_LENGTH, count_keys, refuse_repeated_keys
from loanmark.errors import MAX_SHOWN, Fault, InputError, TooLargeError, suggestion
from loanmark.readers.numbers import NumberReader
from loanmark.schema.numerals import Mark

MAX_FIELDS = 10_000
PLAINER_MESSAGES = {"missing": "is missing", "dict_type": "A JSON object is needed."}


def object_type(
    name: str, fields: Mapping[str, Any], example: Any = None, *, allow_unknown: bool = False
) -> Any:
    """Make the type of a JSON object with these fields, as a TypedDict."""
    typed_dict = TypedDict(name, fields)  # type: ignore[misc]  # mypy wants fields it can see
    schema_extra: dict[str, Any] = {} if example is None else {"examples": [example]}
    configure = with_config(
        extra="ignore" if allow_unknown else "forbid", json_schema_extra=schema_extra
    )
    return configure(typed_dict)


def _list_type(item_type: Any, constraint: Any) -> Any:
    """Make `Annotated[list[item_type], constraint]` for a type that is known only at run time."""
    return Annotated[GenericAlias(list, item_type), constraint]


def _parse_json(body: bytes) -> Any:
    """Parse a body. pydantic's parsing validator takes quadratic time over unknown fields."""
    body = body.removeprefix(codecs.BOM_UTF8)
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError:
        value = _parse_leniently(body)
    if isinstance(value, dict) and body.count(b":") > len(value):  # as a flat object seldom has
        refuse_repeated_keys(body, count_keys(value))
    return value


def _parse_leniently(body: bytes) -> Any:
    try:
        return from_json(body)  # it reads NaN and 1e999, so that their field can be named
    except ValueError as error:
        raise InputError(Fault(f"The body is not JSON: {error}.")) from None


class TextContext(NamedTuple):
    """What a number that is sent as text is read with: its request's reader, and its row."""

    numbers: NumberReader
    row: int | None = None


class ObjectSchema:
    """The validator of one JSON object.

    `nested_type` is the type of the object inside it, if any. Its fields are the ones suggested
    for a misspelling there.
    """

    def __init__(self, type_: Any, nested_type: Any = None) -> None:
        self.type = type_
        self._nested_type = nested_type or type_

    @cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.type)

    def parse(self, body: bytes, decimal: Mark | None = None) -> Any:
        """Parse and validate a request's body."""
        value = _parse_json(body)
        try:
            return self.validate(value)  # most bodies send no number as text, and need no reader
        except InputError:
            numbers = NumberReader(decimal)
        valid = self.validate(value, TextContext(numbers))
        numbers.finish()
        return valid

    def validate(self, value: Any, context: TextContext | None = None) -> Any:
        """Return the validated value. Without a `context`, a number sent as text is a fault."""
        row = context.row if context else None
        if isinstance(value, dict) and len(value) > MAX_FIELDS:
            raise InputError(Fault(f"It has over {MAX_FIELDS:,} fields.", row=row))
        try:
            return self._adapter.validator.validate_python(value, context=context)
        except ValidationError as error:
            details = error.errors(include_url=False, include_input=False, include_context=False)
        # A misspelling explains the field that is then missing, so it comes first.
        details.sort(key=lambda detail: detail["type"] != "extra_forbidden")
        faults = [self._to_fault(detail, row) for detail in details[: MAX_SHOWN + 1]]
        raise InputError(*faults)

    def _to_fault(self, detail: ErrorDetails, row: int | None) -> Fault:
        """Restate one of pydantic's errors in our own words."""
        location = detail["loc"]
        field = str(location[-1])[:MAX_NAME_LENGTH] if location else None
        if detail["type"] == "extra_forbidden":
            parent_type = self.type if len(location) == 1 else self._nested_type
            hint = suggestion(str(field), parent_type.__annotations__)
            return Fault(f"is not a known field.{hint}", field, row)
        return Fault(PLAINER_MESSAGES.get(detail["type"], detail["msg"]), field, row)


class RowsSchema:
    """The validator of a body of the form `{"rows": [...]}`.

    `type` describes the whole body for the OpenAPI document. The validation itself goes in steps:
    first the envelope, then each row.
    """

    def __init__(self, name: str, row_type: Any, examples: list[Any], max_rows: int) -> None:
        documented_rows = _list_type(row_type, Field(min_length=1, max_length=max_rows))
        self.type = object_type(name, {"rows": documented_rows}, {"rows": examples})

        unchecked_rows = _list_type(Any, Field(min_length=1))
        self._envelope_schema = ObjectSchema(object_type(name, {"rows": unchecked_rows}))
        self._row_schema = ObjectSchema(row_type)
        self._field_count = len(row_type.__annotations__)
        self._max_rows = max_rows

    def parse_rows(self, body: bytes) -> list[Any]:
        """Parse a request's body, and return its rows, which are not yet validated."""
        self.check_size(body)
        rows = self._envelope_schema.parse(body)["rows"]
        self.check_row_count(len(rows))
        return rows

    def validate_rows(self, rows: list[Any], numbers: NumberReader) -> list[dict[str, Any]]:
        """Return the validated rows, or raise the faults of the first bad one."""
        valid_rows = [
            self._row_schema.validate(row, TextContext(numbers, index))
            for index, row in enumerate(rows)
        ]
        numbers.check()
        return valid_rows

    def check_size(self, body: bytes) -> None:
        """Refuse a body that has more commas and brackets than the most rows could need.

        Parsing takes many times a body's size when it is all brackets, so they are counted first.
        """
        limit = self._max_rows * (self._field_count + 10) + MAX_FIELDS
        if len(body) > limit and body.count(b",") + body.count(b"[") + body.count(b"{") > limit:
            raise self._too_many_rows()

    def check_row_count(self, count: int) -> None:
        if count > self._max_rows:
            raise self._too_many_rows()

    def _too_many_rows(self) -> TooLargeError:
        return TooLargeError(f"A request may hold {self._max_rows:,} rows. Send several.")
