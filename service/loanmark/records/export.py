"""Recorded decisions as a table to train on."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import orjson
import polars as pl

from loanmark.records.ledger import Ledger
from loanmark.records.record import parse_applicants
from loanmark.schema.text import Value, tidy


def export_frames(
    ledger: Ledger, target: str, version: str | None, since: datetime | None, until: datetime | None
) -> Iterator[pl.DataFrame]:
    """Yield the records as frames of text. The first is empty, so that there is always a header.

    The columns are the ID, the time, every field that any version scored, and the outcome under
    `target`. The answer is left out: a model trained on an earlier model's score would learn to
    copy it.
    """
    scored_fields = _field_names(ledger.pages(["version", "applicant"], version, since, until))
    fields = [name for name in scored_fields if name != target]
    schema = dict.fromkeys(_header([*fields, target]), pl.String)
    yield pl.DataFrame(schema=schema)

    for page in ledger.pages(["id", "decided_at", "outcome", "applicant"], version, since, until):
        decision_ids, times, outcomes, applicant_texts = zip(*page)
        applicants = parse_applicants(applicant_texts)
        columns = [_text_column(applicants, name) for name in fields]
        yield pl.DataFrame([decision_ids, times, *columns, outcomes], schema, orient="col")


def _field_names(pages: Iterable[Sequence[Any]]) -> list[str]:
    """Return every field in these pages of (version, applicant), in order of first appearance."""
    names: list[str] = []
    for page in pages:
        # All of a version's records have the same fields, so one of each version is enough.
        applicant_by_version = dict(page)
        for applicant in applicant_by_version.values():
            names.extend(orjson.loads(applicant))
    return list(dict.fromkeys(names))


def _header(lender_columns: list[str]) -> list[str]:
    """Put the ID and the time first, with a prefix if the lender has a column of that name."""
    taken = {name.casefold() for name in lender_columns}
    record_columns = [
        f"decision_{name}" if name in taken else name for name in ("id", "decided_at")
    ]
    return [*record_columns, *lender_columns]


def _text_column(applicants: list[dict[str, Value]], field: str) -> list[str | None]:
    """Return one field of each applicant as text. Each distinct value is spelled only once."""
    values = [applicant.get(field) for applicant in applicants]
    spellings = {value: tidy(value) or None for value in set(values)}
    return [spellings[value] for value in values]
