"""Refusing a JSON object that has a key twice. The fast parsers would keep only the last value."""

import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

from loanmark.errors import Fault, InputError

# A client's own name for a field is cut to this length in an error.
MAX_NAME_LENGTH = 200
# From this size on, numpy counts a body's colons faster than `bytes.count` does.
_LARGE_BODY_BYTES = 10_000
_SPACE_BEFORE_COLON = re.compile(rb":(?<=\s:)")


def refuse_repeated_keys(body: bytes, key_count: int) -> None:
    """Refuse a body if one of its objects has a key twice. The parser found `key_count` keys.

    Each key is followed by a colon, so counting shows for most bodies that none was lost. Only
    the others are parsed again.
    """
    if _count_colons(body) == key_count:
        return
    if body.count(b'":') == key_count and not _SPACE_BEFORE_COLON.search(body):
        return  # the other colons are inside text
    with suppress(ValueError, RecursionError):
        json.loads(body, object_pairs_hook=_check_pairs)


def count_keys(value: dict[str, Any]) -> int:
    """Count the keys of an object, of the objects in it, and of those in its lists."""
    count = len(value)
    for member in value.values():
        items = member if isinstance(member, list) else [member]
        count += sum([len(item) for item in items if isinstance(item, dict)])
    return count


def _count_colons(body: bytes) -> int:
    if len(body) < _LARGE_BODY_BYTES:
        return body.count(b":")
    return int(np.count_nonzero(np.frombuffer(body, np.uint8) == ord(":")))


def _check_pairs(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(Fault("is given more than once", key[:MAX_NAME_LENGTH]))
