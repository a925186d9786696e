"""The filters, pages and cursors of a list of decisions. `listing` has the queries."""

import base64
import re
import struct
import zlib
from datetime import datetime
from typing import Literal, NamedTuple, Self

from loanmark.errors import Fault, InputError
from loanmark.records.review import ReviewedRecord

DecisionKind = Literal["approve", "refer", "decline"]

_POSITION = struct.Struct(">qq")
_CURSOR = re.compile(r"[A-Za-z0-9_-]{24}")


class Filters(NamedTuple):
    """Which decisions to list. `decision` is the recorded one, and `version` the recorded name."""

    decision: DecisionKind | None = None
    reviewed: bool | None = None
    version: str | None = None
    since: datetime | None = None
    until: datetime | None = None


class Position(NamedTuple):
    """A decision's place in order of time. The number orders those of one millisecond."""

    decided_ms: int
    number: int

    @classmethod
    def from_cursor(cls, cursor: str) -> Self:
        if _CURSOR.fullmatch(cursor):
            position = cls(*_POSITION.unpack_from(base64.urlsafe_b64decode(cursor)))
            if position.as_cursor() == cursor:
                return position
        raise InputError(Fault("must be the `next` of an earlier page, unchanged", "cursor"))

    def as_cursor(self) -> str:
        """Return it as text for a URL, with a checksum so that a damaged one is refused."""
        packed = _POSITION.pack(*self)
        checksum = zlib.crc32(packed).to_bytes(4)[:2]
        return base64.urlsafe_b64encode(packed + checksum).decode()


class Page(NamedTuple):
    """Decisions, newest first. If older ones follow, `next` is the position of the last here."""

    records: list[ReviewedRecord]
    next: Position | None
