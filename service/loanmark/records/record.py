"""One decision, as it is kept."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import orjson

from loanmark.scoring.answers import Answer
from loanmark.scoring.version import Version
from loanmark.tables.columns import Category, Columns
from loanmark.tables.text import Value, fold, tidy

LONGEST_UNSEEN = 200


class Record(NamedTuple):
    """`applicant` and `answer` are JSON."""

    id: str
    decided_at: str
    version: str
    decision: str
    risk: float
    outcome: str | None
    outcome_at: str | None
    applicant: str
    answer: str


def stamp(time: datetime | None = None) -> str:
    """A time without a zone counts as UTC."""
    time = time or datetime.now(UTC)
    utc = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return utc.isoformat(timespec="milliseconds")


def scored_fields(columns: Columns, applicant: dict[str, Any]) -> dict[str, Value]:
    """Only what was scored, in training's spelling, with None for a blank."""
    fields: dict[str, Value] = {}
    for feature in columns.features:
        value = applicant[feature.name]
        if isinstance(feature, Category):
            code = columns.codes[feature.name][value]
            fields[feature.name] = tidy(value)[:LONGEST_UNSEEN] if code < 0 else feature.show(code)
        else:
            fields[feature.name] = None if value in columns.missing_numbers else value
    return fields


def new_record(
    identifier: str, version: Version, applicant: dict[str, Any], answer: Answer
) -> Record:
    manifest = version.manifest
    return Record(
        id=identifier,
        decided_at=stamp(),
        version=version.name,
        decision=str(answer["decision"]),
        risk=answer["probabilities"][manifest.labels.classes[0]],
        outcome=None,
        outcome_at=None,
        applicant=orjson.dumps(scored_fields(manifest.columns, applicant)).decode(),
        answer=orjson.dumps({"model": manifest.default_model, **answer}).decode(),
    )


def same_applicant(record: Record, columns: Columns, applicant: dict[str, Any]) -> bool:
    stored, sent = orjson.loads(record.applicant), scored_fields(columns, applicant)
    return stored.keys() == sent.keys() and all(fold(stored[n]) == fold(sent[n]) for n in sent)
