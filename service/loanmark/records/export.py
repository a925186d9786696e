"""Recorded decisions as a table to train on."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import orjson
import polars as pl

from loanmark.errors import LoanmarkError, Option
from loanmark.readers.table import MAX_COLUMNS
from loanmark.records.export_columns import Column, ExportColumns
from loanmark.records.ledger import Ledger
from loanmark.records.record import Selection, parse_applicants
from loanmark.schema.text import Value, tidy

Cells = dict[Column, list[str | None]]


def export_frames(
    ledger: Ledger, target: str, selection: Selection, *, with_context: bool = True
) -> Iterator[pl.DataFrame]:
    """Yield the records as frames of text. The first is empty, so that there is always a header.

    The columns are the ID, the time, every field that any version scored, every context key, and
    the outcome under `target`. The answer, the reviews and the outcome's date are left out: a
    model would learn to copy them.
    """
    columns, last_number = _survey(ledger, selection, with_context=with_context)
    schema = dict.fromkeys(columns.header(target), pl.String)
    yield pl.DataFrame(schema=schema)

    fields = ["number", "identity", "id", "decided_at", "outcome", "applicant", "context"]
    for page in ledger.pages(fields, selection):
        # A decision that was made after the survey may need a column that the header lacks.
        rows = [row for row in page if row[0] <= last_number and columns.has_version(row[1])]
        if not rows:
            continue
        _, identities, decision_ids, times, outcomes, applicants, contexts = zip(*rows)
        cells: Cells = {column: [None] * len(rows) for column in columns.columns()}
        _fill_scored(cells, columns, identities, applicants)
        if with_context:
            _fill_context(cells, columns, identities, contexts)
        yield pl.DataFrame([decision_ids, times, *cells.values(), outcomes], schema, orient="col")


def recorded_target(ledger: Ledger, selection: Selection) -> str | None:
    """Return the target of the version that made the first selected record, if there is one."""
    for page in ledger.pages(["identity"], selection):
        return ledger.origin(page[0].identity).labels.target
    return None


def _survey(
    ledger: Ledger, selection: Selection, *, with_context: bool
) -> tuple[ExportColumns, int]:
    """Return the columns that the selected records need, and the number of the last record."""
    columns, last_number = ExportColumns(), 0
    for page in ledger.pages(["number", "identity", "applicant", "context"], selection):
        for _, identity, applicant, context in page:
            # All of a version's records have the same fields, so one of each version is enough.
            if not columns.has_version(identity):
                columns.add_version(identity, orjson.loads(applicant))
            if context and with_context:
                columns.add_context(identity, applicant, orjson.loads(context))
        last_number = page[-1].number
        if with_context and columns.count() > MAX_COLUMNS:
            raise LoanmarkError(
                f"The contexts have so many different keys that the table would pass the "
                f"{MAX_COLUMNS:,} columns that training reads. Export a shorter period, or use ",
                Option("context", value=False),
            )
    return columns, last_number


def _fill_scored(
    cells: Cells, columns: ExportColumns, identities: Sequence[str], applicant_texts: Sequence[str]
) -> None:
    """Put a page's scored fields into `cells`, a run of one version's records at a time."""
    start = 0
    for identity, run in groupby(identities):
        stop = start + len(list(run))
        applicants = parse_applicants(applicant_texts[start:stop])
        for field, column in columns.place_fields(identity).items():
            cells[column][start:stop] = _text_column(applicants, field)
        start = stop


def _text_column(applicants: list[dict[str, Value]], field: str) -> list[str | None]:
    """Return one field of each applicant as text. Each distinct value is spelled only once."""
    values = [applicant.get(field) for applicant in applicants]
    spellings = {value: tidy(value) or None for value in set(values)}
    return [spellings[value] for value in values]


def _fill_context(
    cells: Cells,
    columns: ExportColumns,
    identities: Sequence[str],
    context_texts: Sequence[str | None],
) -> None:
    for position, (identity, text) in enumerate(zip(identities, context_texts)):
        context = orjson.loads(text) if text else {}
        for key, column in columns.place_context(identity, context).items():
            if column in cells:  # or else it only ever copies a scored value
                cells[column][position] = _context_text(context[key])


def _context_text(value: Value) -> str | None:
    """Return a context's value as text. Text stays as it was sent, so `007` keeps its zeros."""
    return (value if isinstance(value, str) else tidy(value)) or None
