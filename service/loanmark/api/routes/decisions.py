"""The routes that make, fetch and erase recorded decisions."""

import re
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response

from loanmark.api.headers import require_media_type
from loanmark.api.openapi import describe_request
from loanmark.api.repeats import is_repeat
from loanmark.api.replies import reply
from loanmark.api.schemas.fields import ID_PATTERN
from loanmark.api.schemas.responses import Decision, StoredDecision
from loanmark.api.service import ScoreOptions, Service, service_of
from loanmark.api.version_cache import LoadedVersion
from loanmark.errors import (
    Command,
    ConflictError,
    Fault,
    InputError,
    NotFoundError,
    UnavailableError,
)
from loanmark.records.record import Record, new_record
from loanmark.scoring.reasons import DEFAULT_REASONS

# Browsers and HTTP clients take these out of a URL's path.
DOT_SEGMENTS = (".", "..")

router = APIRouter(tags=["Decisions"])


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


@router.get("/decisions/{id:path}", response_model=StoredDecision)
async def look_up(request: Request, id: str) -> Response:
    """The applicant's scored fields, the answer, its time and the outcome."""
    record = await _require_record(service_of(request), id)
    return reply(
        {
            **_decision_body(record),
            "identity": record.origin.identity,
            "applicant": orjson.loads(record.applicant),
            "outcome": record.outcome,
            "outcome_at": record.outcome_at,
        }
    )


@router.delete("/decisions/{id:path}", status_code=204)
async def erase(request: Request, id: str) -> Response:
    """Erases the decision, with its applicant and its outcome."""
    service = service_of(request)
    await _require_record(service, id)
    await service.ledger.run(lambda ledger: ledger.erase(id))
    return Response(status_code=204)


async def _make_record(service: Service, loaded: LoadedVersion, body: bytes) -> Record:
    """Validate and score an application, and return its record, which is not yet stored."""
    version = loaded.version
    application = loaded.schemas.application.parse(body)
    if application["id"] in DOT_SEGMENTS:
        raise InputError(Fault("cannot be . or .., since no URL could fetch it", "id"))
    if version.manifest.policy is None:
        raise ConflictError(
            f"{version.name} has no policy to decide by. Run: ", Command("set_policy")
        )
    options = ScoreOptions(
        version, version.manifest.default_model, threshold=None, max_reasons=DEFAULT_REASONS
    )
    answer = await service.applicant_batcher.submit(application["applicant"], options)
    return new_record(application["id"], version, application["applicant"], answer)


async def _is_repeat(service: Service, record: Record, live: LoadedVersion, body: bytes) -> bool:
    return await service.executor_for(body).run(is_repeat, record, live, body)


def _reply_to_repeat(record: Record, is_same_applicant: bool) -> Response:
    """Reply with the stored decision, provided that the applicant is the same."""
    if not is_same_applicant:
        raise ConflictError("That ID already has a decision, for another applicant. Use a new ID.")
    return reply(_decision_body(record))


async def _find_record(service: Service, decision_id: str) -> Record | None:
    """Return the record with that ID. What cannot be an ID is never sent to the database."""
    if not re.fullmatch(ID_PATTERN, decision_id):
        return None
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


async def _require_record(service: Service, decision_id: str) -> Record:
    record = await _find_record(service, decision_id)
    if record is None:
        raise NotFoundError("No decision has that ID.")
    return record


def _decision_body(record: Record) -> dict[str, Any]:
    """Return a record as a `Decision` body."""
    return {
        "id": record.id,
        "decided_at": record.decided_at,
        "version": record.version,
        **orjson.loads(record.answer),
    }
