"""Recorded decisions."""

import re
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response

from loanmark.api.catalog import Served
from loanmark.api.openapi import takes
from loanmark.api.replies import reply
from loanmark.api.routes.scoring import Prediction
from loanmark.api.rows import require_type
from loanmark.api.schemas import ID_PATTERN
from loanmark.api.service import Question, Service, service_of
from loanmark.errors import ConflictError, Fault, InputError, NotFoundError, UnavailableError
from loanmark.records.record import Record, new_record, same_applicant
from loanmark.scoring.answers import DEFAULT_REASONS
from loanmark.tables.text import Value

NO_DECISION = "No decision has that ID."
router = APIRouter(tags=["Decisions"])


class Decision(Prediction):
    id: str
    decided_at: str


class StoredDecision(Decision):
    applicant: dict[str, Value]
    outcome: str | None
    outcome_at: str | None


def _decision(record: Record) -> dict[str, Any]:
    head = {"id": record.id, "decided_at": record.decided_at, "version": record.version}
    return head | orjson.loads(record.answer)


async def _stored(service: Service, identifier: str) -> Record | None:
    if not re.fullmatch(ID_PATTERN, identifier):
        return None
    return await service.on_ledger(lambda ledger: ledger.get(identifier))


async def _new(service: Service, served: Served, content: bytes) -> Record:
    version = served.version
    application = served.schemas.application.read(content)
    if version.manifest.policy is None:
        raise ConflictError(f"{version.name} has no policy to decide by. Run: loanmark policy")
    question = Question(version, version.manifest.default_model, None, DEFAULT_REASONS)
    answer = await service.applicants.submit(application["applicant"], question)
    return new_record(application["id"], version, application["applicant"], answer)


async def _repeat(service: Service, record: Record, content: bytes) -> Response:
    """Judged by the version that decided, whose columns may not be the live one's."""
    try:
        served = await service.catalog.get(record.version)
    except NotFoundError:  # as on an old replica during a rollout
        served = await service.catalog.get()
    applicant = served.schemas.application.read(content)["applicant"]
    if not same_applicant(record, served.version.manifest.columns, applicant):
        raise ConflictError("That ID already has a decision, for another applicant. Use a new ID.")
    return reply(_decision(record))


@router.post(
    "/decisions",
    status_code=201,
    response_model=Decision,
    responses={200: {"model": Decision, "description": "A repeat: the stored answer."}},
    openapi_extra=takes("Application"),
)
async def decide(request: Request) -> Response:
    """The live version's decision, stored before the reply. Safe to repeat."""
    require_type(request, "application/json")
    if request.scope["query_string"]:
        raise InputError(Fault("This route takes no query: the live version's policy decides."))
    service = service_of(request)
    served, content = await service.catalog.get(), await service.one_body(request)
    try:
        record = await _new(service, served, content)
    except (InputError, ConflictError) as refusal:
        try:
            earlier = await _stored(service, served.schemas.identified.read(content)["id"])
        except InputError:
            earlier = None
        if earlier is None or earlier.version == served.version.name:
            raise refusal from None
        return await _repeat(service, earlier, content)
    if await service.commit(record):
        service.metrics.recorded(
            served.version.manifest.default_model, record.version, record.decision
        )
        return reply(_decision(record), 201)
    if (earlier := await _stored(service, record.id)) is None:
        raise UnavailableError("That ID's decision was erased just now. Try again.")
    return await _repeat(service, earlier, content)


@router.get("/decisions/{id:path}", response_model=StoredDecision)
async def look_up(request: Request, id: str) -> Response:
    """The applicant's scored fields, the answer, its time and the outcome."""
    if (record := await _stored(service_of(request), id)) is None:
        raise NotFoundError(NO_DECISION)
    rest = {"outcome": record.outcome, "outcome_at": record.outcome_at}
    return reply(_decision(record) | {"applicant": orjson.loads(record.applicant)} | rest)


@router.delete("/decisions/{id:path}", status_code=204)
async def erase(request: Request, id: str) -> Response:
    """Erases the decision, with its applicant and its outcome."""
    service = service_of(request)
    if await _stored(service, id) is None:
        raise NotFoundError(NO_DECISION)
    await service.on_ledger(lambda ledger: ledger.erase(id))
    return Response(status_code=204)
