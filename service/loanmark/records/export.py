"""Recorded decisions as a table to train on."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson
import polars as pl

from loanmark.records.ledger import Ledger
from loanmark.records.record import Selection, parse_applicants
from loanmark.schema.text import Value, tidy


def export_frames(ledger: Ledger, target: str, selection: Selection) -> Iterator[pl.DataFrame]:
    """Yield the records as frames of text. The first is empty, so that there is always a header.

    The columns are the ID, the time, every field that any version scored, and the outcome under
    `target`. The answer is left out: a model trained on an earlier model's score would learn to
    copy it.
    """
    fields = _field_names(ledger.pages(["identity", "applicant"], selection))
    # An earlier version may have scored a column with the name of today's target.
    field_headers = [f"applicant_{name}" if name == target else name for name in fields]
    schema = dict.fromkeys(_header([*field_headers, target]), pl.String)
    yield pl.DataFrame(schema=schema)

    for page in ledger.pages(["id", "decided_at", "outcome", "applicant"], selection):
        decision_ids, times, outcomes, applicant_texts = zip(*page)
        applicants = parse_applicants(applicant_texts)
        columns = [_text_column(applicants, name) for name in fields]
        yield pl.DataFrame([decision_ids, times, *columns, outcomes], schema, orient="col")


def recorded_target(ledger: Ledger, selection: Selection) -> str | None:
    """Return the target of the version that made the first selected record, if there is one."""
    for page in ledger.pages(["identity"], selection):
        return ledger.origin(page[0].identity).labels.target
    return None


def _field_names(pages: Iterable[Sequence[Any]]) -> list[str]:
    """Return every field in these pages of (identity, applicant), in order of first appearance."""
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
