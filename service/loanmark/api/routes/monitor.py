"""The route that shows whether the model still holds."""

from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from loanmark.api.replies import reply
from loanmark.api.schemas.queries import IsoDatetime
from loanmark.api.service import service_of
from loanmark.api.version_cache import LoadedVersion
from loanmark.errors import Fault, InputError
from loanmark.records.monitor import Challenger, Monitor, monitor_version
from loanmark.records.record import format_time

router = APIRouter(tags=["Decisions"])


class MonitorQuery(BaseModel, extra="forbid"):
    """The versions and the period that the monitor covers."""

    version: str | None = Field(
        None, description="Cover this version alone. By default, all that share the live model."
    )
    since: IsoDatetime | None = Field(None, description="From this date or time on, in UTC.")
    until: IsoDatetime | None = Field(None, description="Up to, and not including, this one.")
    challenger: str | None = Field(None, description="Replay the applicants through this version.")


@router.get("/monitor", response_model=Monitor)
async def watch(request: Request, query: Annotated[MonitorQuery, Query()]) -> Response:
    """The live model's decisions, their drift from training, and how the loans turned out."""
    # Compared as text in UTC, since only one of the two may have a time zone.
    if query.since and query.until and format_time(query.since) >= format_time(query.until):
        raise InputError(Fault("must be later than since", "until"))
    service = service_of(request)
    loaded = await service.versions.get(query.version)
    challenger = None
    if query.challenger is not None:
        challenger = _as_challenger(await service.versions.get(query.challenger))
    report = await service.ledger.scan(
        lambda ledger: monitor_version(
            ledger,
            loaded.version,
            query.since,
            query.until,
            whole_model=query.version is None,
            challenger=challenger,
        )
    )
    return reply(report)


def _as_challenger(loaded: LoadedVersion) -> Challenger:
    schema = loaded.schemas.applicant

    def validate(applicant: dict[str, Any]) -> dict[str, Any]:
        try:
            return schema.validate(applicant)
        except InputError:  # only a whole body is searched for numbers that are sent as text
            return schema.parse(orjson.dumps(applicant))

    return Challenger(loaded.version, validate)
