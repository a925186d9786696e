"""Request types, built from a version's columns. They both validate and document."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain
from typing import Annotated, Any, NotRequired

import orjson
from pydantic import (
    FailFast,
    Field,
    GetPydanticSchema,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    with_config,
)
from pydantic_core import ErrorDetails
from pydantic_core import core_schema as core
from typing_extensions import TypedDict

from loanmark.errors import SHOWN, Fault, InputError, TooLargeError, suggestion
from loanmark.scoring.manifest import Manifest
from loanmark.tables.columns import Category, Number, by_column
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


def _object(name: str, fields: dict[str, Any], example: Any = None) -> Any:
    made = TypedDict(name, fields)  # type: ignore[misc]
    extra: dict[str, Any] = {} if example is None else {"examples": [example]}
    return with_config(extra="forbid", json_schema_extra=extra)(made)


class Body:
    """One kind of request body. Its errors name the row and the field."""

    def __init__(self, kind: Any, fields: list[str], most_rows: int) -> None:
        self.kind, self.fields, self.most_rows = kind, fields, most_rows

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.kind)

    def _checked(self, content: bytes) -> bytes:
        # Parsing takes many times a body's size when it is all brackets, so count them first.
        most = 2 * self.most_rows * (len(self.fields) + 1) + 100_000
        if len(content) > most and sum(map(content.count, (b",", b"[", b"{"))) > most:
            raise self._too_many()
        return content.removeprefix(b"\xef\xbb\xbf")

    def read(self, content: bytes) -> Any:
        try:
            return self.adapter.validator.validate_json(self._checked(content))
        except ValidationError as error:
            if error.error_count() > 10_000:
                raise InputError(Fault("The body has thousands of unknown fields.")) from None
            found = error.errors(include_url=False, include_input=False, include_context=False)
        if found[0]["type"] == "too_long":
            raise self._too_many()
        # A misspelling explains the field that is then missing, so it comes first.
        found.sort(key=lambda fault: fault["type"] != "extra_forbidden")
        raise InputError(*map(self._fault, found[: SHOWN + 1]))

    def _too_many(self) -> TooLargeError:
        return TooLargeError(f"A request may hold {self.most_rows:,} rows. Send several.")

    def _fault(self, error: ErrorDetails) -> Fault:
        place = error["loc"]
        row = next((part for part in place if isinstance(part, int)), None)
        field = place[-1][:200] if place and isinstance(place[-1], str) else None
        if error["type"] == "extra_forbidden":
            outer = list(self.kind.__annotations__)
            near = suggestion(str(field), outer if len(place) == 1 else self.fields)
            return Fault(f"is not a known field.{near}", field, row)
        if error["type"] == "missing":
            return Fault("is missing", field, row)
        if error["type"] == "dict_type":
            return Fault(
                "must be a JSON object" if place else "The body must be a JSON object.", field, row
            )
        return Fault(error["msg"], field, row)


class Listing(Body):
    """A body of the form `{"rows": [...]}`."""

    def __init__(self, name: str, row: Any, examples: list[Any], most_rows: int) -> None:
        rows = Annotated[list[row], Field(min_length=1, max_length=most_rows), FailFast()]
        kinds = row.__annotations__
        super().__init__(_object(name, {"rows": rows}, {"rows": examples}), list(kinds), most_rows)
        self._kinds = {name: kind for name, kind in kinds.items() if name in row.__required_keys__}

    @cached_property
    def _by_column(self) -> TypeAdapter[Any]:
        columns = {name: Annotated[list[kind], FailFast()] for name, kind in self._kinds.items()}  # type: ignore[valid-type]
        return TypeAdapter(_object("Columns", columns))

    def columns(self, content: bytes) -> dict[str, Sequence[Any]]:
        """The same types check whole columns twice as fast. Rows are for naming a fault."""
        with suppress(ValueError, KeyError, TypeError):
            rows = (body := orjson.loads(self._checked(content)))["rows"]
            if len(body) == 1 and len(rows) > self.most_rows:
                raise self._too_many()
            cells = self._by_column.validate_python(by_column(rows, list(self._kinds)))
            exact = sum(map(len, rows)) == len(rows) * len(cells)
            known = exact or set(self.fields).issuperset(chain.from_iterable(rows))
            if rows and known and len(body) == 1:
                return cells
        body = rows = cells = None
        return by_column(self.read(content)["rows"], list(self._kinds))


class Bodies:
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
        applicant = _object("Applicant", fields, example)
        loan = _object("Loan", fields | {labels.target: label})
        outcome = _object("Outcome", {"id": identifier, "outcome": label})
        application = _object(
            "Application",
            {"id": identifier, "applicant": applicant},
            {"id": "loan-1", "applicant": example},
        )
        self.applicant = Body(applicant, list(fields), 1)
        self.application = Body(application, list(fields), 1)
        self.identified = Body(TypedDict("Identified", {"id": identifier}), [], 1)  # type: ignore[operator]
        self.applicants = listing("Applicants", applicant, [example])
        self.loans = listing(
            "Loans", loan, [example | {labels.target: c} for c in labels.classes[:2]]
        )
        self.outcomes = listing(
            "LoanOutcomes", outcome, [{"id": "loan-1", "outcome": labels.classes[-1]}]
        )

    def documented(self) -> list[Body]:
        return [self.applicant, self.application, self.applicants, self.loans, self.outcomes]
