"""Parsing JSON bodies and validating them against a type. Errors name the row and the field."""

import codecs
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from types import GenericAlias
from typing import Annotated, Any, NamedTuple

import orjson
from pydantic import FailFast, Field, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails, from_json
from typing_extensions import TypedDict

from loanmark.api.schemas.repeated_keys import find_repeated_key
from loanmark.errors import MAX_SHOWN, Fault, InputError, TooLargeError, suggestion
from loanmark.readers.numbers import NumberReader
from loanmark.schema.inputs import by_column
from loanmark.schema.numerals import Mark

MAX_FIELDS = 10_000
# A client's own name for a field is cut to this length in an error.
MAX_NAME_LENGTH = 200
# Rows are validated a chunk at a time, since the event loop cannot run during one validation.
CHUNK_ROWS = 2000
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
    repeated_key = find_repeated_key(body, value)
    if repeated_key is not None:
        raise InputError(Fault("is given more than once", repeated_key[:MAX_NAME_LENGTH]))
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
    first the envelope, then the rows, a chunk at a time.
    """

    def __init__(self, name: str, row_type: Any, examples: list[Any], max_rows: int) -> None:
        documented_rows = _list_type(row_type, Field(min_length=1, max_length=max_rows))
        self.type = object_type(name, {"rows": documented_rows}, {"rows": examples})

        column_types = {
            field: _list_type(field_type, FailFast())
            for field, field_type in row_type.__annotations__.items()
            if field in row_type.__required_keys__
        }
        unchecked_rows = _list_type(Any, Field(min_length=1))
        self._envelope_schema = ObjectSchema(object_type(name, {"rows": unchecked_rows}))
        self._row_schema = ObjectSchema(row_type)
        self._columns_schema = ObjectSchema(object_type("Columns", column_types))
        self._known_fields = set(row_type.__annotations__)
        self._required_fields = list(column_types)
        self._max_rows = max_rows

    def parse_columns(self, body: bytes, numbers: NumberReader) -> dict[str, list[Any]]:
        """Parse and validate a request's body, and return its required fields as columns."""
        return self.validate_rows(self.parse_rows(body), numbers)

    def parse_rows(self, body: bytes) -> list[Any]:
        """Parse a request's body, and return its rows, which are not yet validated."""
        if self._has_too_many_values(body):
            raise self._too_many_rows()
        rows = self._envelope_schema.parse(body)["rows"]
        if len(rows) > self._max_rows:
            raise self._too_many_rows()
        return rows

    def validate_rows(self, rows: list[Any], numbers: NumberReader) -> dict[str, list[Any]]:
        """Validate the rows, and return their required fields as columns."""
        columns: dict[str, list[Any]] = {field: [] for field in self._required_fields}
        for start in range(0, len(rows), CHUNK_ROWS):
            chunk = rows[start : start + CHUNK_ROWS]
            # Whole columns validate twice as fast. Going by row is for text, and to name a fault.
            by_whole_columns = self._validate_by_column(chunk)
            chunk_columns = by_whole_columns or self._validate_by_row(chunk, start, numbers)
            for field, cells in chunk_columns.items():
                columns[field] += cells
        return columns

    def _has_too_many_values(self, body: bytes) -> bool:
        """Whether a body has more commas and brackets than the most rows could need.

        Parsing takes many times a body's size when it is all brackets, so they are counted first.
        """
        limit = self._max_rows * (len(self._known_fields) + 10) + MAX_FIELDS
        if len(body) <= limit:
            return False
        return body.count(b",") + body.count(b"[") + body.count(b"{") > limit

    def _too_many_rows(self) -> TooLargeError:
        return TooLargeError(f"A request may hold {self._max_rows:,} rows. Send several.")

    def _validate_by_column(self, rows: list[Any]) -> Mapping[str, Sequence[Any]] | None:
        """Return the rows as validated columns, or None if any of them has a fault."""
        try:
            columns = self._columns_schema.validate(by_column(rows, self._required_fields))
        except (InputError, KeyError, TypeError):
            return None
        has_only_required_fields = sum(map(len, rows)) == len(rows) * len(columns)
        if has_only_required_fields or self._known_fields.issuperset(chain.from_iterable(rows)):
            return columns
        return None

    def _validate_by_row(
        self, rows: list[Any], start: int, numbers: NumberReader
    ) -> Mapping[str, Sequence[Any]]:
        """Return the rows as validated columns, or raise the faults of the first bad row."""
        valid_rows = [
            self._row_schema.validate(row, TextContext(numbers, index))
            for index, row in enumerate(rows, start)
        ]
        numbers.check()
        return by_column(valid_rows, self._required_fields)
