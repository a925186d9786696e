"""Request bodies of many rows, in JSON or CSV. polars is imported only once a CSV arrives."""

import io
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from starlette.exceptions import HTTPException
from starlette.requests import Request

from loanmark.api.headers import CSV_MEDIA_TYPES, media_type_of
from loanmark.api.schemas.decoder import DecodedRows, RowsDecoder
from loanmark.api.schemas.fields import ID_PATTERN
from loanmark.api.schemas.validation import RowsSchema
from loanmark.api.version_cache import LoadedVersion
from loanmark.arrays import Array
from loanmark.errors import MAX_SHOWN, Fault, InputError, quoted
from loanmark.readers.numbers import NumberReader
from loanmark.records.outcomes import OutcomeRow
from loanmark.schema.labels import UNKNOWN, Labels
from loanmark.schema.numerals import Mark
from loanmark.schema.text import Value, canonical, unescaped, words
from loanmark.scoring.version import LabelledRows

if TYPE_CHECKING:
    from loanmark.readers.table import Table
    from loanmark.scoring.tables import TableScorer

# These say nothing about the format. Without -H, curl calls every body a form.
VAGUE_MEDIA_TYPES = ("", "application/x-www-form-urlencoded", "text/plain")
# How gzip, zip (and so xlsx) and Parquet files begin.
BINARY_SIGNATURES = (b"\x1f\x8b", b"PK\x03\x04", b"PAR1\x15")
CURL_ADVICE = "With curl, use --data-binary @FILE: -d drops the line ends, and -F sends a form."
BOM_AND_WHITESPACE = b"\xef\xbb\xbf \t\r\n"


class Applicants(NamedTuple):
    """Input values, (inputs, rows), and for a CSV body the line that each row is on."""

    input_values: Array
    lines: Array | None = None


class JsonRows:
    """A body of the form `{"rows": [...]}`."""

    def __init__(self, body: bytes, loaded: LoadedVersion, decimal: Mark | None) -> None:
        self._body = body
        self._schemas = loaded.schemas
        self._manifest = loaded.version.manifest
        self._numbers = NumberReader(decimal)

    def applicants(self) -> list[Applicants]:
        """Return the applicants, in batches."""
        schema = self._schemas.applicants
        decoded = self._decode(schema, [self._schemas.applicants_decoder])
        decoded = decoded or self._validate(schema, schema.parse_rows(self._body), [])
        return [Applicants(self._checked(decoded.input_values))]

    def loans(self) -> list[LabelledRows]:
        """Return the input values and each row's class, in batches."""
        labels, weight = self._manifest.labels, self._manifest.inputs.weight
        decoded = self._decode(self._schemas.loans, self._schemas.loans_decoders)
        if decoded is None:
            rows = self._schemas.loans.parse_rows(self._body)
            if weight and any(isinstance(row, dict) and weight.name in row for row in rows):
                decoded = self._validate(
                    self._schemas.weighted_loans, rows, [labels.target, weight.name]
                )
            else:
                decoded = self._validate(self._schemas.loans, rows, [labels.target])
        values, others = decoded
        weights = np.array(others[weight.name], float) if weight and weight.name in others else None
        classes = _encode_labels(labels, others[labels.target])
        return [LabelledRows(self._checked(values), classes, weights)]

    def outcomes(self) -> list[OutcomeRow]:
        """Return each row's ID, outcome and date."""
        schema = self._schemas.outcomes
        rows = schema.validate_rows(schema.parse_rows(self._body), self._numbers)
        return [
            OutcomeRow(row["id"], row["outcome"], row.get("date"), row=position)
            for position, row in enumerate(rows)
        ]

    def _decode(self, schema: RowsSchema, decoders: Sequence[RowsDecoder]) -> DecodedRows | None:
        schema.check_size(self._body)
        for decoder in decoders:
            decoded = decoder.decode(self._body)
            if decoded:
                schema.check_row_count(decoded.input_values.shape[1])
                return decoded
        return None

    def _validate(self, schema: RowsSchema, rows: list[Any], other_names: list[str]) -> DecodedRows:
        valid_rows = schema.validate_rows(rows, self._numbers)
        others = {name: [row[name] for row in valid_rows] for name in other_names}
        return DecodedRows(self._manifest.inputs.encode_rows(valid_rows), others)

    def _checked(self, values: Array) -> Array:
        """Return the input values, unless their decimal mark or their unit is in doubt."""
        self._numbers.count_percentages(self._manifest.inputs, values)
        self._numbers.finish()
        return values

    def notes(self) -> dict[str, list[str]]:
        """Return no notes, since nothing in JSON is passed over."""
        return {}


class CsvRows:
    """A body that is a delimited table. It has the same methods as `JsonRows`."""

    def __init__(
        self, body: bytes, loaded: LoadedVersion, encoding: str, decimal: Mark | None, max_rows: int
    ) -> None:
        self._body = body
        self._version = loaded.version
        self._encoding = encoding
        self._max_rows = max_rows
        self._decimal = decimal
        self._source: Table | TableScorer | None = None

    def applicants(self) -> list[Applicants]:
        return [Applicants(*batch) for batch in self._open_for_scoring().applicants()]

    def loans(self) -> list[LabelledRows]:
        return list(self._open_for_scoring().labelled_rows())

    def outcomes(self) -> list[OutcomeRow]:
        from loanmark.readers.table import Block

        self._source = table = self._open_table(["id", "outcome"])
        column_names = _outcome_columns(table)
        outcome_rows = []
        for block in map(Block.without_empty_rows, table.sound_blocks(column_names)):
            cells = block.frame[column_names].rows()
            for (id_text, label, *date), line in zip(cells, block.lines.tolist()):
                decision_id = unescaped(id_text or "").strip()
                if not re.fullmatch(ID_PATTERN, decision_id):
                    raise InputError(Fault("is blank, or is not an ID", "id", line=line))
                outcome_rows.append(
                    OutcomeRow(decision_id, label, date[0] if date else None, line=line)
                )
        return outcome_rows

    def notes(self) -> dict[str, list[str]]:
        """Return the reply's `notes` field, if the reader has passed over anything."""
        return {"notes": self._source.notes} if self._source and self._source.notes else {}

    def _open_table(self, known_columns: Collection[str]) -> "Table":
        """Open the body as a table, whose header is the first line with a known column."""
        from loanmark.readers.delimited import TextTable

        if self._body.strip() and b"\n" not in self._body and b"\r" not in self._body:
            raise InputError(Fault(f"The body is one line, so it has no rows. {CURL_ADVICE}"))
        return TextTable(io.BytesIO(self._body), known_columns, self._encoding, self._max_rows)

    def _open_for_scoring(self) -> "TableScorer":
        from loanmark.scoring.tables import TableScorer

        table = self._open_table(self._version.manifest.inputs.names)
        self._source = scorer = TableScorer(self._version, table, self._decimal)
        return scorer


Rows = JsonRows | CsvRows


def open_rows(
    request: Request, body: bytes, loaded: LoadedVersion, max_rows: int, decimal: Mark | None = None
) -> Rows:
    """Return the reader for a body's format. Nothing is parsed until its rows are asked for."""
    media_type = media_type_of(request)
    if media_type == "multipart/form-data":
        raise HTTPException(415, f"Send the table itself as the body, not a form. {CURL_ADVICE}")
    if body.startswith(BINARY_SIGNATURES):
        raise HTTPException(
            415, "The body is compressed, a workbook or Parquet. Send plain CSV or JSON."
        )
    if _is_csv(media_type, body):
        return CsvRows(body, loaded, _charset_of(request), decimal, max_rows)
    return JsonRows(body, loaded, decimal)


def _outcome_columns(table: "Table") -> list[str]:
    """Return a table's names for the ID, the outcome and, if it has one, the date."""
    if "date" in map(canonical, table.names):
        return table.find(["id", "outcome", "date"])
    for name in table.names:
        if {"outcome", "date"} <= set(words(name)):
            table.notes.append(f"{quoted(name)} is ignored. To store it, name that column date.")
    return table.find(["id", "outcome"])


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
