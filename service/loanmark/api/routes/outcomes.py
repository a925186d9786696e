"""The routes that record how loans turned out, and clear a mistaken outcome."""

from fastapi import APIRouter, Request, Response

from loanmark.api.decision_paths import DecisionRoute, no_such_decision, require_possible_id
from loanmark.api.headers import CSV_MEDIA_TYPES, require_media_type
from loanmark.api.openapi import describe_request
from loanmark.api.replies import reply
from loanmark.api.rows import open_rows
from loanmark.api.service import service_of
from loanmark.records.outcomes import Attached, attach_outcomes

ATTACH_TIMEOUT_SECONDS = 60

router = APIRouter(tags=["Decisions"], route_class=DecisionRoute)


@router.post(
    "/outcomes",
    response_model=Attached,
    openapi_extra=describe_request("LoanOutcomes", csv=True),
)
async def outcomes(request: Request) -> Response:
    """Attaches what happened to each loan. A later outcome replaces an earlier one."""
    require_media_type(request, "application/json", *CSV_MEDIA_TYPES)
    service = service_of(request)
    live = await service.versions.get()
    live_labels = live.version.manifest.labels

    async with service.body_reader.read_rows(request) as body:
        rows = open_rows(request, body, live, service.settings.max_rows)
        outcome_rows = await service.executor_for(body).run(rows.outcomes)
        attached = await service.ledger.run(
            lambda ledger: attach_outcomes(ledger, outcome_rows, live_labels),
            timeout_seconds=ATTACH_TIMEOUT_SECONDS,
        )
    return reply({**attached, **rows.notes()})


@router.delete("/decisions/{id:path}/outcome", status_code=204)
async def clear_outcome(request: Request, id: str) -> Response:
    """Clears the decision's outcome and its date, so that the loan counts as open again."""
    require_possible_id(id)
    if not await service_of(request).ledger.run(lambda ledger: ledger.clear_outcome(id)):
        raise no_such_decision()
    return Response(status_code=204)
