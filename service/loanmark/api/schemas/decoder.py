"""Decoding a body of many rows straight to input values, with no dict for each row."""

import codecs
import re
import struct
from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from functools import cached_property
from types import GenericAlias
from typing import Any, NamedTuple

import msgspec
import numpy as np
from pydantic import TypeAdapter, ValidationError

from loanmark.api.schemas.repeated_keys import refuse_repeated_keys
from loanmark.arrays import Array
from loanmark.schema.inputs import UNSEEN, CategoryInput, Input, Inputs, NumberInput
from loanmark.schema.text import MAX_VALUE_CHARACTERS


class DecodedRows(NamedTuple):
    """Input values, (inputs, rows), and the validated cells of each other required field."""

    input_values: Array
    others: Mapping[str, Sequence[Any]]


class _Category(float, Enum):
    """A category that the decoder finds by its text, and that is its own input value."""

    _value_: str

    def __new__(cls, text: str, input_value: float) -> "_Category":
        member = float.__new__(cls, input_value)
        member._value_ = text
        return member


def _category_type(column: CategoryInput) -> Any:
    """Make the enum of a column's categories. Other spellings go through the column's codes."""
    text_of = {float(code): text for code, text in enumerate(column.categories)}
    text_of[UNSEEN] = "\0"

    class Spelled(_Category):
        @classmethod
        def _missing_(cls, value: Any) -> Any:
            if len(value) <= MAX_VALUE_CHARACTERS:
                return cls(text_of.get(column.codes[value], ""))  # type: ignore[call-arg]
            return None

    members = [(text, column.codes[text]) for text in [*text_of.values(), ""]]
    return Spelled("Category", [(f"_{n}", member) for n, member in enumerate(members)])  # type: ignore[arg-type]


def _decodes_as_floats(column: Input) -> bool:
    """Whether callers send the column as numbers, or as categories that can only be text."""
    if isinstance(column, CategoryInput):
        return not any(re.fullmatch(r"(?i)[-.\d]+|true|false", name) for name in column.categories)
    return isinstance(column, NumberInput)


class RowsDecoder:
    """The decoder of a body of the form `{"rows": [...]}`.

    It gives None for a body with a fault, or with a value of an unusual type, such as a number that
    is sent as text. `RowsSchema` then goes through that row by row, to read it or to name the
    fault.

    `required` has the type of each field that a row must have, and it may also have the `ignored`.
    """

    def __init__(
        self, inputs: Inputs, required: Mapping[str, Any], ignored: Collection[str]
    ) -> None:
        self._inputs = inputs
        self._required = {name: required[name] for name in [*inputs.names, *required]}
        self._ignored = [name for name in ignored if name not in required]
        self._adapters: dict[str, TypeAdapter[Any]] = {}

    def decode(self, body: bytes) -> DecodedRows | None:
        if self._decoder is None:
            return None
        body = body.removeprefix(codecs.BOM_UTF8)
        try:
            rows = self._decoder.decode(body).rows
            columns = list(zip(*map(msgspec.structs.astuple, rows)))
            decoded = self._from_columns(dict(zip(self._required, columns))) if rows else None
        except (msgspec.DecodeError, ValidationError, UnicodeError, RecursionError):
            return None
        absent = sum(cells.count(msgspec.UNSET) for cells in columns[len(self._required) :])
        refuse_repeated_keys(body, key_count=1 + len(rows) * len(columns) - absent)
        return decoded

    def _from_columns(self, cells: dict[str, Sequence[Any]]) -> DecodedRows:
        values = [self._input_values(c, cells.pop(c.name)) for c in self._inputs.columns]
        others = {name: self._validated(name, column) for name, column in cells.items()}
        return DecodedRows(self._inputs.blank_missing(np.array(values)), others)

    def _input_values(self, column: Input, cells: Sequence[Any]) -> Array:
        if not _decodes_as_floats(column):
            cells = list(map(column.encode, self._validated(column.name, cells)))
        try:
            return np.frombuffer(struct.pack(f"{len(cells)}d", *cells))
        except struct.error:  # a blank, which only numpy's slower way makes NaN
            return np.fromiter(cells, float, len(cells))

    def _validated(self, name: str, cells: Sequence[Any]) -> list[Any]:
        if name not in self._adapters:
            column_type: Any = GenericAlias(list, self._required[name])
            self._adapters[name] = TypeAdapter(column_type)
        return self._adapters[name].validate_python(cells)

    @cached_property
    def _decoder(self) -> "msgspec.json.Decoder[Any] | None":
        types: dict[str, Any] = dict.fromkeys(self._required, Any)
        for column in filter(_decodes_as_floats, self._inputs.columns):
            kind = _category_type(column) if isinstance(column, CategoryInput) else float
            types[column.name] = kind | None
        attributes = {name: f"field_{n}" for n, name in enumerate([*types, *self._ignored])}
        fields: list[Any] = [(attributes[name], kind) for name, kind in types.items()]
        fields += [(attributes[name], Any, msgspec.UNSET) for name in self._ignored]
        names = {attribute: name for name, attribute in attributes.items()}
        try:
            row = msgspec.defstruct(
                "Row", fields, rename=names, forbid_unknown_fields=True, gc=False
            )
        except ValueError:  # msgspec takes no name with a quotation mark or a backslash
            return None
        rows_field: Any = ("rows", GenericAlias(list, row))
        body = msgspec.defstruct("Rows", [rows_field], forbid_unknown_fields=True)
        return msgspec.json.Decoder(body)
