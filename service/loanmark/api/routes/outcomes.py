"""How the loans turned out, and whether the model still holds."""

import re
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from loanmark.api.openapi import takes
from loanmark.api.replies import reply
from loanmark.api.rows import CSV_TYPES, Rows, require_type
from loanmark.api.schemas import ID_PATTERN
from loanmark.api.service import service_of
from loanmark.errors import Fault, InputError
from loanmark.records.monitor import Monitor, monitor
from loanmark.records.outcomes import Attached, Given, attach
from loanmark.records.record import stamp
from loanmark.tables.labels import Labels
from loanmark.tables.text import unescaped

router = APIRouter(tags=["Decisions"])


def _given(rows: Rows) -> list[Given]:
    if not rows.is_csv:
        cells = rows.served.schemas.outcomes.columns(rows.content)
        return [Given(*own, at, None) for at, own in enumerate(zip(cells["id"], cells["outcome"]))]
    table, found = rows.table(["id", "outcome"]), []
    names = table.find(["id", "outcome"])
    for block in table.whole_blocks():
        for (text, label), line in zip(block.frame[names].rows(), block.lines.tolist()):
            if not re.fullmatch(ID_PATTERN, identifier := unescaped(text or "").strip()):
                raise InputError(Fault("is blank, or is not an ID", "id", line=line))
            found.append(Given(identifier, label, None, line))
    return found


@router.post("/outcomes", response_model=Attached, openapi_extra=takes("LoanOutcomes", csv=True))
async def outcomes(request: Request) -> Response:
    """Attaches what happened to each loan. A later outcome replaces an earlier one."""
    require_type(request, "application/json", *CSV_TYPES)
    service = service_of(request)
    served, store = await service.catalog.get(), service.catalog.store

    def labels_of(version: str | None) -> Labels:
        return (
            store.manifest(version) if version in store.names() else served.version.manifest
        ).labels

    async with service.intake.body(request) as (content, lane):
        rows = Rows(request, content, served, service.settings.max_rows)
        given = await lane.run(_given, rows)
        found = await service.on_ledger(lambda ledger: attach(ledger, given, labels_of), seconds=60)
    return reply({**found, **rows.notes})


def _iso(text: str) -> str:
    """pydantic would read a bare year as seconds since 1970."""
    if not re.match(r"(19|[2-8]\d)\d\d-", text):
        raise ValueError("give a date such as 2020-01-31, with a time if you like")
    return text


Time = Annotated[datetime, BeforeValidator(_iso)] | None


class Period(BaseModel, extra="forbid"):
    version: str | None = Field(None, description="By default, the live version.")
    since: Time = Field(None, description="From this date or time on, in UTC.")
    until: Time = Field(None, description="Up to, and not including, this one.")


@router.get("/monitor", response_model=Monitor)
async def watch(request: Request, period: Annotated[Period, Query()]) -> Response:
    """One version's decisions, their drift from training, and how the loans turned out."""
    since, until = period.since, period.until
    if since and until and stamp(since) >= stamp(until):
        raise InputError(Fault("must be later than since", "until"))
    service = service_of(request)
    version = (await service.catalog.get(period.version)).version
    found = await service.on_ledger(
        lambda ledger: monitor(ledger, version, since, until), service.scans, seconds=600
    )
    return reply(found)
