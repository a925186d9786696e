"""A decision's context: the caller's own fields, which are stored and never scored."""

import math
import re
from typing import Annotated, Any, NotRequired

from pydantic import WithJsonSchema

from loanmark.errors import Fault, InputError, quoted
from loanmark.schema.text import Value

MAX_KEYS = 100
MAX_KEY_LENGTH = 200
MAX_TEXT_LENGTH = 1000
_WHOLE_NUMBERS = range(-(2**63), 2**64)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")

_JSON_SCHEMA = {
    "description": "Fields that are stored and exported, and never scored.",
    "type": ["object", "null"],
    "maxProperties": MAX_KEYS,
    "propertyNames": {"minLength": 1, "maxLength": MAX_KEY_LENGTH},
    "additionalProperties": {
        "type": ["string", "number", "boolean", "null"],
        "maxLength": MAX_TEXT_LENGTH,
    },
}


def context_field() -> Any:
    """Make the type of a context. It lets anything pass, since a repeat's context is not read."""
    return NotRequired[Annotated[Any, WithJsonSchema(_JSON_SCHEMA)]]


def validate_context(context: Any) -> dict[str, Value]:
    """Return a new decision's context, or refuse it with the keys that are at fault."""
    if context is None:
        return {}
    if not isinstance(context, dict):
        raise InputError(Fault("must be a JSON object", "context"))
    if len(context) > MAX_KEYS:
        raise InputError(Fault(f"may have at most {MAX_KEYS} keys", "context"))
    faults = [_key_fault(key) or _value_fault(key, value) for key, value in context.items()]
    if any(faults):
        raise InputError(*filter(None, faults))
    return context


def _key_fault(key: str) -> Fault | None:
    if key.strip() and len(key) <= MAX_KEY_LENGTH and not _CONTROL_CHARACTER.search(key):
        return None
    return Fault(
        f"the key {quoted(key)} must have 1 to {MAX_KEY_LENGTH} characters, "
        "not only spaces, and no control character",
        "context",
    )


def _value_fault(key: str, value: Any) -> Fault | None:
    field = f"context.{key}"
    if isinstance(value, dict | list):
        return Fault("must be text, a number, true, false or null: a context is flat", field)
    if isinstance(value, float) and not math.isfinite(value):
        return Fault("must be a finite number", field)
    if isinstance(value, int) and value not in _WHOLE_NUMBERS:
        return Fault("is a number past 64 bits. Send it as text.", field)
    if isinstance(value, str) and len(value) > MAX_TEXT_LENGTH:
        return Fault(f"may have at most {MAX_TEXT_LENGTH:,} characters", field)
    if isinstance(value, str) and "\x00" in value:
        return Fault("cannot hold a NUL character", field)
    return None
