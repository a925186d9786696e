"""The route that shows whether the model still holds."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from loanmark.api.replies import reply
from loanmark.api.schemas.queries import MonitorQuery
from loanmark.api.service import service_of
from loanmark.errors import Fault, InputError
from loanmark.records.monitor import Monitor, monitor_version
from loanmark.records.record import format_time

router = APIRouter(tags=["Decisions"])


@router.get("/monitor", response_model=Monitor)
async def watch(request: Request, query: Annotated[MonitorQuery, Query()]) -> Response:
    """One version's decisions, their drift from training, and how the loans turned out."""
    # Compared as text in UTC, since only one of the two may have a time zone.
    if query.since and query.until and format_time(query.since) >= format_time(query.until):
        raise InputError(Fault("must be later than since", "until"))
    service = service_of(request)
    loaded = await service.versions.get(query.version)
    report = await service.ledger.scan(
        lambda ledger: monitor_version(ledger, loaded.version, query.since, query.until)
    )
    return reply(report)
