"""Refusing a JSON object that has a key twice. The fast parser would keep only the last value."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

_SPACE_BEFORE_COLON = re.compile(rb":(?<=\s:)")


class _RepeatedKeyError(Exception):
    """Stops the parser at the first repeated key, which is its argument."""


def find_repeated_key(body: bytes, value: Any) -> str | None:
    """Return a key that one of the body's objects has twice. `value` is the parsed body.

    Each key is followed by a colon, so counting shows for most bodies that none was lost. Only
    the others are parsed again.
    """
    if not isinstance(value, dict):
        return None
    colon_count = body.count(b":")
    if colon_count == len(value):
        return None
    key_count = _count_keys(value)
    if colon_count == key_count:
        return None
    if body.count(b'":') == key_count and not _SPACE_BEFORE_COLON.search(body):
        return None  # the other colons are inside text
    try:
        with suppress(ValueError, RecursionError):
            json.loads(body, object_pairs_hook=_check_pairs)
    except _RepeatedKeyError as error:
        return error.args[0]
    return None


def _count_keys(value: dict[str, Any]) -> int:
    """Count the keys of an object, of the objects in it, and of those in its lists."""
    count = len(value)
    for member in value.values():
        items = member if isinstance(member, list) else [member]
        count += sum([len(item) for item in items if isinstance(item, dict)])
    return count


def _check_pairs(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise _RepeatedKeyError(key)
