"""A body of many rows, JSON or CSV, as typed values. polars loads only once a CSV arrives."""

import io
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import numpy as np
from starlette.exceptions import HTTPException
from starlette.requests import Request

from loanmark.api.catalog import Served
from loanmark.arrays import Array
from loanmark.errors import SHOWN, Fault, InputError
from loanmark.scoring.assessment import Labelled
from loanmark.tables.labels import UNKNOWN, Labels
from loanmark.tables.text import Value

if TYPE_CHECKING:
    from loanmark.scoring.files import Reading
    from loanmark.tables.table import Table

CSV_TYPES = ("text/csv", "text/tab-separated-values", "application/csv")


def media_type(request: Request) -> str:
    header: bytes = request.scope["header"].get(b"content-type", b"")
    return header.partition(b";")[0].strip().lower().decode("latin-1")


def require_type(request: Request, *accepted: str) -> None:
    """Any web page can make a browser post a form or plain text, but not these types."""
    if media_type(request) not in accepted:
        raise HTTPException(415, f"This route stores data: send Content-Type: {accepted[0]}.")


def _classes(labels: Labels, given: Sequence[Value]) -> Array:
    classes = np.fromiter(map(labels.codes.__getitem__, given), np.intp)
    if unknown := np.flatnonzero(classes == UNKNOWN)[: SHOWN + 1].tolist():
        raise InputError(*(Fault(labels.refusal(given[at]), labels.target, at) for at in unknown))
    return classes


class Rows:
    def __init__(self, request: Request, content: bytes, served: Served, most: int) -> None:
        self.request, self.content, self.served, self.most = request, content, served, most
        self.columns = served.version.manifest.columns
        self._table: Table | None = None
        kind = media_type(request)
        # Without -H, curl calls every body a form.
        undeclared = kind in ("", "application/x-www-form-urlencoded", "text/plain")
        braces = content[:100].lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"[", b"")
        self.is_csv = kind in CSV_TYPES or (undeclared and not braces)

    @property
    def notes(self) -> dict[str, list[str]]:
        """What the reader passed over, for the reply."""
        return self._table.noted() if self._table else {}

    def table(self, known: Collection[str]) -> "Table":
        from loanmark.tables.delimited import TextTable

        named = re.search(r'(?i)charset="?([\w-]+)', self.request.headers.get("content-type", ""))
        encoding = named[1] if named else "utf-8"
        self._table = TextTable(io.BytesIO(self.content), known, encoding, self.most)
        return self._table

    def _reading(self) -> "Reading":
        from loanmark.scoring.files import Reading

        return Reading(self.served.version, self.table(self.columns.names))

    def values(self) -> list[Array]:
        if self.is_csv:
            return list(self._reading().values())
        return [self.columns.encode(self.served.schemas.applicants.columns(self.content))]

    def labelled(self) -> list[Labelled]:
        if self.is_csv:
            return list(self._reading().labelled())
        labels = self.served.version.manifest.labels
        cells = self.served.schemas.loans.columns(self.content)
        return [(self.columns.encode(cells), _classes(labels, cells[labels.target]))]
