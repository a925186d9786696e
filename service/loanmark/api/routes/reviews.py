"""The route that adds an officer's review to a decision."""

from fastapi import APIRouter, Request, Response

from loanmark.api.decision_paths import DecisionRoute, no_such_decision, require_possible_id
from loanmark.api.headers import require_media_type
from loanmark.api.openapi import describe_request
from loanmark.api.replies import reply
from loanmark.api.schemas.reviews import NEW_REVIEW
from loanmark.api.service import service_of
from loanmark.records.review import Review

router = APIRouter(tags=["Decisions"], route_class=DecisionRoute)


@router.post(
    "/decisions/{id:path}/reviews",
    status_code=201,
    response_model=Review,
    openapi_extra=describe_request("NewReview"),
)
async def review(request: Request, id: str) -> Response:
    """Adds an officer's review. The latest one is final, and the model's answer is kept."""
    require_media_type(request, "application/json")
    require_possible_id(id)
    service = service_of(request)
    sent = NEW_REVIEW.parse(await service.body_reader.read_applicant(request))
    added = await service.ledger.run(
        lambda ledger: ledger.add_review(id, sent["decision"], sent["officer"], sent.get("note"))
    )
    if added is None:
        raise no_such_decision()
    return reply(added, 201)
