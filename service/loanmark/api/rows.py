"""Request bodies of many rows, in JSON or CSV. polars is imported only once a CSV arrives."""

import io
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np
from starlette.requests import Request

from loanmark.api.headers import CSV_MEDIA_TYPES, media_type_of
from loanmark.api.schemas.fields import ID_PATTERN
from loanmark.api.version_cache import LoadedVersion
from loanmark.arrays import Array
from loanmark.errors import MAX_SHOWN, Fault, InputError
from loanmark.records.outcomes import OutcomeRow
from loanmark.schema.labels import UNKNOWN, Labels
from loanmark.schema.text import Value, unescaped
from loanmark.scoring.evaluator import LabelledRows

if TYPE_CHECKING:
    from loanmark.readers.table import Table
    from loanmark.scoring.tables import TableScorer

# These say nothing about the format. Without -H, curl calls every body a form.
VAGUE_MEDIA_TYPES = ("", "application/x-www-form-urlencoded", "text/plain")
BOM_AND_WHITESPACE = b"\xef\xbb\xbf \t\r\n"


class JsonRows:
    """A body of the form `{"rows": [...]}`."""

    def __init__(self, body: bytes, loaded: LoadedVersion) -> None:
        self._body = body
        self._schemas = loaded.schemas
        self._manifest = loaded.version.manifest

    def applicants(self) -> list[Array]:
        """Return the typed values, in batches of shape (columns, rows)."""
        cells = self._schemas.applicants.parse_columns(self._body)
        return [self._manifest.inputs.encode(cells)]

    def loans(self) -> list[LabelledRows]:
        """Return the typed values and each row's class, in batches."""
        labels = self._manifest.labels
        cells = self._schemas.loans.parse_columns(self._body)
        values = self._manifest.inputs.encode(cells)
        return [LabelledRows(values, _encode_labels(labels, cells[labels.target]))]

    def outcomes(self) -> list[OutcomeRow]:
        """Return each row's ID and outcome."""
        cells = self._schemas.outcomes.parse_columns(self._body)
        return [
            OutcomeRow(decision_id, label, row=row)
            for row, (decision_id, label) in enumerate(zip(cells["id"], cells["outcome"]))
        ]

    def notes(self) -> dict[str, list[str]]:
        """Return no notes, since nothing in JSON is passed over."""
        return {}


class CsvRows:
    """A body that is a delimited table. It has the same methods as `JsonRows`."""

    def __init__(self, body: bytes, loaded: LoadedVersion, encoding: str, max_rows: int) -> None:
        self._body = body
        self._version = loaded.version
        self._encoding = encoding
        self._max_rows = max_rows
        self._table: Table | None = None

    def applicants(self) -> list[Array]:
        return list(self._open_for_scoring().input_values())

    def loans(self) -> list[LabelledRows]:
        return list(self._open_for_scoring().labelled_rows())

    def outcomes(self) -> list[OutcomeRow]:
        table = self._open_table(["id", "outcome"])
        column_names = table.find(["id", "outcome"])
        outcome_rows = []
        for block in table.whole_blocks():
            cells = block.frame[column_names].rows()
            for (id_text, label), line in zip(cells, block.lines.tolist()):
                decision_id = unescaped(id_text or "").strip()
                if not re.fullmatch(ID_PATTERN, decision_id):
                    raise InputError(Fault("is blank, or is not an ID", "id", line=line))
                outcome_rows.append(OutcomeRow(decision_id, label, line=line))
        return outcome_rows

    def notes(self) -> dict[str, list[str]]:
        """Return the reply's `notes` field, if the reader has passed over anything."""
        return self._table.noted() if self._table else {}

    def _open_table(self, known_columns: Collection[str]) -> "Table":
        """Open the body as a table, whose header is the first line with a known column."""
        from loanmark.readers.delimited import TextTable

        stream = io.BytesIO(self._body)
        self._table = TextTable(stream, known_columns, self._encoding, self._max_rows)
        return self._table

    def _open_for_scoring(self) -> "TableScorer":
        from loanmark.scoring.tables import TableScorer

        return TableScorer(self._version, self._open_table(self._version.manifest.inputs.names))


Rows = JsonRows | CsvRows


def open_rows(request: Request, body: bytes, loaded: LoadedVersion, max_rows: int) -> Rows:
    """Return the reader for a body's format. Nothing is parsed until its rows are asked for."""
    if _is_csv(media_type_of(request), body):
        return CsvRows(body, loaded, _charset_of(request), max_rows)
    return JsonRows(body, loaded)


def _is_csv(media_type: str, body: bytes) -> bool:
    """Whether a body is CSV, by its content type or, if that is vague, by its first character."""
    if media_type in VAGUE_MEDIA_TYPES:
        first_character = body[:100].lstrip(BOM_AND_WHITESPACE)[:1]
        return first_character not in (b"{", b"[", b"")
    return media_type in CSV_MEDIA_TYPES


def _charset_of(request: Request) -> str:
    match = re.search(r'(?i)charset="?([\w-]+)', request.headers.get("content-type", ""))
    return match[1] if match else "utf-8"


def _encode_labels(labels: Labels, cells: Sequence[Value]) -> Array:
    """Return each label's class, and refuse a label that training never saw."""
    classes = np.fromiter(map(labels.codes.__getitem__, cells), np.intp)
    # One more than is shown, so that the error can say that there are more.
    unknown_rows = np.flatnonzero(classes == UNKNOWN)[: MAX_SHOWN + 1].tolist()
    if unknown_rows:
        faults = [Fault(labels.refusal(cells[row]), labels.target, row) for row in unknown_rows]
        raise InputError(*faults)
    return classes
