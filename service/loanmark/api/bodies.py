"""JSON bodies, checked against a type. Errors name the row and the field."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Annotated, Any

import orjson
from pydantic import FailFast, Field, TypeAdapter, ValidationError, with_config
from pydantic_core import ErrorDetails, from_json
from typing_extensions import TypedDict

from loanmark.errors import SHOWN, Fault, InputError, TooLargeError, suggestion
from loanmark.tables.columns import by_column

MOST_FIELDS = 10_000
# Rows are checked a few at a time, since the event loop cannot run during one check.
ROWS_AT_ONCE = 2000


def json_object(name: str, fields: Mapping[str, Any], example: Any = None) -> Any:
    made = TypedDict(name, fields)  # type: ignore[misc]
    extra: dict[str, Any] = {} if example is None else {"examples": [example]}
    return with_config(extra="forbid", json_schema_extra=extra)(made)


def _parse(content: bytes) -> Any:
    """Apart from validation, because pydantic's own takes quadratic time over unknown fields."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(content)
    try:
        return from_json(content)  # it reads NaN and 1e999, so that their field can be named
    except ValueError as error:
        raise InputError(Fault(f"The body is not JSON: {error}.")) from None


class Body:
    """`inner` names the fields of the objects inside, for suggestions."""

    def __init__(self, kind: Any, inner: Any = None) -> None:
        self.kind, self._inner = kind, inner or kind

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.kind)

    def read(self, content: bytes) -> Any:
        return self.check(_parse(content))

    def check(self, value: Any, row: int | None = None) -> Any:
        if isinstance(value, dict) and len(value) > MOST_FIELDS:
            raise InputError(Fault(f"It has over {MOST_FIELDS:,} fields.", row=row))
        try:
            return self.adapter.validator.validate_python(value)
        except ValidationError as error:
            found = error.errors(include_url=False, include_input=False, include_context=False)
        # A misspelling explains the field that is then missing, so it comes first.
        found.sort(key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(*(self._fault(own, row) for own in found[: SHOWN + 1]))

    def _fault(self, error: ErrorDetails, row: int | None) -> Fault:
        place = error["loc"]
        field = str(place[-1])[:200] if place else None
        if error["type"] == "extra_forbidden":
            known = (self.kind if len(place) == 1 else self._inner).__annotations__
            return Fault(f"is not a known field.{suggestion(str(field), known)}", field, row)
        said = {"missing": "is missing", "dict_type": "A JSON object is needed."}
        return Fault(said.get(error["type"], error["msg"]), field, row)


class Listing:
    """A body of the form `{"rows": [...]}`."""

    def __init__(self, name: str, row: Any, examples: list[Any], most_rows: int) -> None:
        def listing(item: Any, **limit: int) -> dict[str, Any]:
            return {"rows": Annotated[list[item], Field(min_length=1, **limit)]}  # type: ignore[call-overload]

        self.kind = json_object(name, listing(row, max_length=most_rows), {"rows": examples})
        self._outer, self._row = Body(json_object(name, listing(Any))), Body(row)
        self._fields, self._most_rows = set(row.__annotations__), most_rows
        required = {
            name: Annotated[list[kind], FailFast()]  # type: ignore[valid-type]
            for name, kind in row.__annotations__.items()
            if name in row.__required_keys__
        }
        self._required, self._columns = list(required), Body(json_object("Columns", required))

    def columns(self, content: bytes) -> dict[str, list[Any]]:
        too_many = TooLargeError(f"A request may hold {self._most_rows:,} rows. Send several.")
        # Parsing takes many times a body's size when it is all brackets, so count them first.
        most = self._most_rows * (len(self._fields) + 10) + MOST_FIELDS
        if len(content) > most and sum(map(content.count, (b",", b"[", b"{"))) > most:
            raise too_many
        rows = self._outer.read(content)["rows"]
        if len(rows) > self._most_rows:
            raise too_many
        found: dict[str, list[Any]] = {name: [] for name in self._required}
        for start in range(0, len(rows), ROWS_AT_ONCE):
            for name, cells in self._some(rows[start : start + ROWS_AT_ONCE], start).items():
                found[name] += cells
        return found

    def _some(self, rows: list[Any], start: int) -> Mapping[str, Any]:
        """The same types check whole columns twice as fast. Rows are for naming a fault."""
        with suppress(InputError, KeyError, TypeError):
            cells = self._columns.check(by_column(rows, self._required))
            exact = sum(map(len, rows)) == len(rows) * len(cells)
            if exact or self._fields.issuperset(chain.from_iterable(rows)):
                return cells
        checked = [self._row.check(row, at) for at, row in enumerate(rows, start)]
        return by_column(checked, self._required)
