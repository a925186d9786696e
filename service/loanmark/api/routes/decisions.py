"""The routes that make, list, fetch and erase recorded decisions."""

from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response

from loanmark.api.decision_paths import DecisionRoute, no_such_decision, require_possible_id
from loanmark.api.headers import require_media_type
from loanmark.api.openapi import describe_request
from loanmark.api.repeats import is_repeat
from loanmark.api.replies import reply
from loanmark.api.schemas.context import validate_context
from loanmark.api.schemas.listing import ListQuery
from loanmark.api.schemas.responses import Decision, DecisionPage, StoredDecision
from loanmark.api.service import ScoreOptions, Service, service_of
from loanmark.api.version_cache import LoadedVersion
from loanmark.errors import Command, ConflictError, Fault, InputError, UnavailableError
from loanmark.records.record import Record, new_record
from loanmark.records.review import ReviewedRecord
from loanmark.records.search import Position
from loanmark.scoring.reasons import DEFAULT_REASONS

# Browsers and HTTP clients take these out of a URL's path.
DOT_SEGMENTS = (".", "..")

router = APIRouter(tags=["Decisions"], route_class=DecisionRoute)


@router.post(
    "/decisions",
    status_code=201,
    response_model=Decision,
    responses={200: {"model": Decision, "description": "A repeat: the stored answer."}},
    openapi_extra=describe_request("Application"),
)
async def decide(request: Request) -> Response:
    """The live version's decision, stored before the reply. Safe to repeat."""
    require_media_type(request, "application/json")
    service = service_of(request)
    live = await service.versions.get()
    body = await service.body_reader.read_applicant(request)

    try:
        record = await _make_record(service, live, body)
    except (InputError, ConflictError):
        # The live version cannot decide this, but an earlier one may have done so already.
        earlier = await _find_record_for_body(service, live, body)
        if earlier is None:
            raise
        return _reply_to_repeat(earlier, await _is_repeat(service, earlier, live, body))

    if await service.ledger.add(record):
        model = live.version.manifest.default_model
        service.metrics.count_recorded(model, record.version, record.decision)
        return reply(_decision_body(record), 201)

    earlier = await _find_record(service, record.id)
    if earlier is None:
        raise UnavailableError("That ID's decision was erased just now. Try again.")
    try:
        is_same = await _is_repeat(service, earlier, live, body)
    except InputError:  # the body is sound, but the version that decided had other columns
        is_same = False
    return _reply_to_repeat(earlier, is_same)


@router.get("/decisions", response_model=DecisionPage)
async def list_decisions(request: Request, query: Annotated[ListQuery, Query()]) -> Response:
    """The recorded decisions that pass the filters, newest first, a page at a time."""
    filters = query.filters()
    after = None if query.cursor is None else Position.from_cursor(query.cursor)
    page = await service_of(request).ledger.run(
        lambda ledger: ledger.search(filters, query.limit, after)
    )
    return reply(
        {
            "decisions": [_stored_decision_body(record) for record in page.records],
            "next": page.next.as_cursor() if page.next else None,
        }
    )


@router.get("/decisions/{id:path}", response_model=StoredDecision)
async def look_up(request: Request, id: str) -> Response:
    """The applicant's scored fields, the context, the answer, the reviews and the outcome."""
    require_possible_id(id)
    record = await service_of(request).ledger.run(lambda ledger: ledger.get_reviewed(id))
    if record is None:
        raise no_such_decision()
    return reply(_stored_decision_body(record))


@router.delete("/decisions/{id:path}", status_code=204)
async def erase(request: Request, id: str) -> Response:
    """Erases the decision, with its applicant, its context, its reviews and its outcome."""
    require_possible_id(id)
    if not await service_of(request).ledger.run(lambda ledger: ledger.erase(id)):
        raise no_such_decision()
    return Response(status_code=204)


async def _make_record(service: Service, loaded: LoadedVersion, body: bytes) -> Record:
    """Validate and score an application, and return its record, which is not yet stored."""
    version = loaded.version
    application = loaded.schemas.application.parse(body)
    if application["id"] in DOT_SEGMENTS:
        raise InputError(Fault("cannot be . or .., since no URL could fetch it", "id"))
    context = validate_context(application.get("context"))
    if version.manifest.policy is None:
        raise ConflictError(
            f"{version.name} has no policy to decide by. Run: ", Command("set_policy")
        )
    options = ScoreOptions(
        loaded, version.manifest.default_model, threshold=None, max_reasons=DEFAULT_REASONS
    )
    answer = await service.applicant_batcher.run(application["applicant"], options)
    return new_record(
        application["id"], version, application["applicant"], orjson.loads(answer), context
    )


async def _is_repeat(service: Service, record: Record, live: LoadedVersion, body: bytes) -> bool:
    return await service.executor_for(body).run(is_repeat, record, live, body)


def _reply_to_repeat(record: Record, is_same_applicant: bool) -> Response:
    """Reply with the stored decision, provided that the applicant is the same."""
    if not is_same_applicant:
        raise ConflictError("That ID already has a decision, for another applicant. Use a new ID.")
    return reply(_decision_body(record))


async def _find_record(service: Service, decision_id: str) -> Record | None:
    return await service.ledger.run(lambda ledger: ledger.get(decision_id))


async def _find_record_for_body(
    service: Service, loaded: LoadedVersion, body: bytes
) -> Record | None:
    """Return the record with the body's ID, whatever is wrong with the rest of the body."""
    try:
        decision_id = loaded.schemas.application_id.parse(body)["id"]
    except InputError:
        return None
    return await _find_record(service, decision_id)


def _decision_body(record: Record | ReviewedRecord) -> dict[str, Any]:
    """Return a record as a `Decision` body."""
    return {
        "id": record.id,
        "decided_at": record.decided_at,
        "version": record.version,
        **orjson.loads(record.answer),
    }


def _stored_decision_body(record: ReviewedRecord) -> dict[str, Any]:
    """Return a record as a `StoredDecision` body. Its stored JSON is passed on unparsed."""
    return {
        **_decision_body(record),
        "identity": record.identity,
        "applicant": orjson.Fragment(record.applicant),
        "context": orjson.Fragment(record.context or "{}"),
        "reviews": record.reviews,
        "final_decision": record.final_decision,
        "outcome": record.outcome,
        "outcome_at": record.outcome_at,
        "outcome_date": record.outcome_date,
    }
