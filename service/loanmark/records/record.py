"""One decision, as it is kept."""

import hashlib
import math
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import orjson

from loanmark.records.origin import Origin
from loanmark.schema.inputs import UNSEEN, CategoryInput, Inputs, NumberInput
from loanmark.schema.numerals import numbers_among
from loanmark.schema.text import Value, canonical, tidy
from loanmark.scoring.answers import Answer
from loanmark.scoring.version import Version

# A category that training never saw is kept as it was sent, up to this length.
MAX_UNSEEN_LENGTH = 200
ID_HASH_BYTES = 16
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Record(NamedTuple):
    """A decision. `version` is the name of its `origin`.

    `applicant`, `answer` and `context` are JSON.
    """

    id: str
    decided_at: str
    version: str
    decision: str
    risk: float
    outcome: str | None
    outcome_at: str | None
    applicant: str
    answer: str
    origin: Origin
    context: str | None = None


class Selection(NamedTuple):
    """Which records to read: by their version's identity or name, from `since`, before `until`."""

    identity: str | None = None
    version: str | None = None
    since: datetime | None = None
    until: datetime | None = None


def new_record(
    decision_id: str,
    version: Version,
    applicant: dict[str, Any],
    answer: Answer,
    context: dict[str, Value] | None = None,
) -> Record:
    """Make the record of an answer that the version's default model has just given."""
    manifest = version.manifest
    positive_class = manifest.labels.classes[0]
    return Record(
        id=decision_id,
        decided_at=current_time(),
        version=version.name,
        decision=str(answer["decision"]),
        risk=answer["probabilities"][positive_class],
        outcome=None,
        outcome_at=None,
        applicant=orjson.dumps(scored_fields(manifest.inputs, applicant)).decode(),
        answer=orjson.dumps({"model": manifest.default_model, **answer}).decode(),
        origin=Origin.of(manifest),
        context=orjson.dumps(context).decode() if context else None,
    )


def scored_fields(inputs: Inputs, applicant: dict[str, Any]) -> dict[str, Value]:
    """Return only the inputs, in training's spelling, with None for a blank."""
    fields: dict[str, Value] = {}
    for column in inputs.columns:
        value = applicant[column.name]
        if isinstance(column, CategoryInput):
            code = column.codes[value]
            if code == UNSEEN:
                value = tidy(value)[:MAX_UNSEEN_LENGTH]
            else:
                value = None if math.isnan(code) else column.categories[int(code)]
        elif isinstance(column, NumberInput) and value in numbers_among(column.blank_codes):
            value = None
        fields[column.name] = value
    return fields


def is_same_applicant(record: Record, inputs: Inputs, applicant: dict[str, Any]) -> bool:
    """Whether an applicant has the record's scored fields, apart from case and spaces."""
    stored = orjson.loads(record.applicant)
    sent = scored_fields(inputs, applicant)
    if stored.keys() != sent.keys():
        return False
    return all(canonical(stored[name]) == canonical(sent[name]) for name in sent)


def parse_applicants(applicant_texts: Iterable[str]) -> list[dict[str, Value]]:
    """Parse many records' `applicant` fields as one JSON array, which is faster than singly."""
    return orjson.loads(f"[{','.join(applicant_texts)}]")


def hash_id(decision_id: str) -> bytes:
    """Return what an ID is indexed by. An index moves its entries about, and leaves copies."""
    return hashlib.sha256(decision_id.encode()).digest()[:ID_HASH_BYTES]


def milliseconds(time: datetime) -> int:
    """Return a time as milliseconds since 1970. A time without a zone counts as UTC."""
    zoned_time = time if time.tzinfo else time.replace(tzinfo=UTC)
    return (zoned_time - _EPOCH) // timedelta(milliseconds=1)


def format_time(time: datetime) -> str:
    """Return a time as records keep it: ISO 8601, in UTC. A time without a zone counts as UTC."""
    utc_time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return utc_time.isoformat(timespec="milliseconds")


def current_time() -> str:
    return format_time(datetime.now(UTC))
