"""Recorded decisions as a table to train on."""

from collections.abc import Iterator
from datetime import datetime

import orjson
import polars as pl

from loanmark.records.ledger import Ledger
from loanmark.tables.text import tidy


def frames(
    ledger: Ledger, target: str, version: str | None, since: datetime | None, until: datetime | None
) -> Iterator[pl.DataFrame]:
    """The ID, the time, every field that any version scored, and the outcome under `target`.

    The answer is left out: a model trained on an earlier model's score would learn to copy it.
    """
    fields: dict[str, None] = {}
    for page in ledger.pages(["version", "applicant"], version, since, until):
        for applicant in dict(page).values():
            fields |= dict.fromkeys(orjson.loads(applicant))
    fields.pop(target, None)
    taken = {name.casefold() for name in [*fields, target]}
    own = [f"decision_{name}" if name in taken else name for name in ("id", "decided_at")]
    schema = dict.fromkeys([*own, *fields, target], pl.String)
    yield pl.DataFrame(schema=schema)
    for page in ledger.pages(["id", "decided_at", "outcome", "applicant"], version, since, until):
        identifiers, times, outcomes, texts = zip(*page)
        applicants = orjson.loads(f"[{','.join(texts)}]")
        columns = []
        for name in fields:
            values = [applicant.get(name) for applicant in applicants]
            spelled = {value: tidy(value) or None for value in set(values)}
            columns.append([spelled[value] for value in values])
        yield pl.DataFrame([identifiers, times, *columns, outcomes], schema, orient="col")
