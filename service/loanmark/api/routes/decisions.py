"""Recorded decisions, their outcomes, and the monitor."""

import re
from datetime import datetime
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import AfterValidator
from typing_extensions import TypedDict

from loanmark.api.catalog import Served
from loanmark.api.openapi import takes
from loanmark.api.replies import reply
from loanmark.api.routes.scoring import Prediction
from loanmark.api.rows import CSV_TYPES, Rows, classes_of, media_type
from loanmark.api.schemas import ID_PATTERN
from loanmark.api.service import Question, Service, service_of
from loanmark.errors import ConflictError, Fault, InputError, NotFoundError, UnavailableError
from loanmark.records.monitor import Monitor, monitor
from loanmark.records.record import Record, new_record, same_applicant
from loanmark.scoring.answers import DEFAULT_REASONS
from loanmark.tables.text import Value, unescaped

NO_DECISION = "No decision has that ID."
router = APIRouter(tags=["Decisions"])


class Decision(Prediction):
    id: str
    decided_at: str


class StoredDecision(Decision):
    applicant: dict[str, Value]
    outcome: str | None
    outcome_at: str | None


class Attached(TypedDict):
    """`still_open` counts the rows whose outcome is blank, or a label that training left out."""

    attached: int
    still_open: int
    unknown_ids: list[str]


def _require_type(request: Request, *accepted: str) -> None:
    """Any web page can make a browser post a form or plain text, but not these types."""
    if media_type(request) not in accepted:
        raise HTTPException(
            415, f"This route stores data, so it needs Content-Type: {accepted[0]}."
        )


def _decision(record: Record) -> dict[str, Any]:
    head = {"id": record.id, "decided_at": record.decided_at, "version": record.version}
    return head | orjson.loads(record.answer)


async def _stored(service: Service, identifier: str) -> Record | None:
    if not re.fullmatch(ID_PATTERN, identifier):
        return None
    return await service.on_ledger(service.lookups, lambda ledger: ledger.get(identifier))


async def _new(service: Service, served: Served, content: bytes) -> Record:
    version = served.version
    application = served.bodies.application.read(content)
    if version.manifest.policy is None:
        raise ConflictError(f"{version.name} has no policy to decide by. Run: loanmark policy")
    question = Question(version, version.manifest.default_model, None, DEFAULT_REASONS)
    answer = await service.applicants.submit(application["applicant"], question)
    return new_record(application["id"], version, application["applicant"], answer)


async def _repeat(service: Service, record: Record, content: bytes) -> Response:
    """Judged by the version that decided, whose columns may not be the live one's."""
    served = await service.catalog.get(record.version)
    applicant = served.bodies.application.read(content)["applicant"]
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
    _require_type(request, "application/json")
    service = service_of(request)
    served, content = await service.catalog.get(), await service.one_body(request)
    try:
        record = await _new(service, served, content)
    except (InputError, ConflictError) as refusal:
        try:
            earlier = await _stored(service, served.bodies.identified.read(content)["id"])
        except InputError:
            earlier = None
        if earlier is None or earlier.version == served.version.name:
            raise refusal from None
        return await _repeat(service, earlier, content)
    if await service.commits.submit(record):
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
    await service.on_ledger(service.lookups, lambda ledger: ledger.erase(id))
    return Response(status_code=204)


def _outcomes(rows: Rows) -> dict[str, str | None]:
    labels = rows.served.version.manifest.labels
    found: list[tuple[str, int, dict[str, int]]] = []
    if rows.is_csv:
        from loanmark.tables.cells import labelled

        table = rows.table(["id", "outcome"])
        id_name, outcome_name = table.find(["id", "outcome"])
        for block in table.whole_blocks():
            ids = (unescaped(text or "").strip() for text in block.frame[id_name])
            lines = ({"line": line} for line in block.lines.tolist())
            found += zip(ids, labelled(block, outcome_name, labels).tolist(), lines)
    else:
        given = rows.served.bodies.outcomes.columns(rows.content)
        classes = classes_of(labels, given["outcome"], "outcome").tolist()
        found += zip(given["id"], classes, ({"row": at} for at in range(len(classes))))
    outcomes: dict[str, str | None] = {}
    for identifier, code, place in found:
        outcome = labels.classes[code] if code >= 0 else None
        if not re.fullmatch(ID_PATTERN, identifier):
            raise InputError(Fault("is blank, or is not an ID", "id", **place))
        if outcomes.setdefault(identifier, outcome) != outcome:
            raise InputError(Fault("is given twice, with different outcomes", "id", **place))
    return outcomes


@router.post("/outcomes", response_model=Attached, openapi_extra=takes("LoanOutcomes", csv=True))
async def attach(request: Request) -> Response:
    """Attaches what happened to each loan. A later outcome replaces an earlier one."""
    _require_type(request, "application/json", *CSV_TYPES)
    service = service_of(request)
    served = await service.catalog.get()
    async with service.intake.body(request) as (content, lane):
        outcomes = await lane.run(
            _outcomes, Rows(request, content, served, service.settings.max_rows)
        )
        unknown = await service.on_ledger(service.lookups, lambda ledger: ledger.attach(outcomes))
    for identifier in unknown:
        del outcomes[identifier]
    still_open = list(outcomes.values()).count(None)
    return reply(
        {"attached": len(outcomes) - still_open, "still_open": still_open, "unknown_ids": unknown}
    )


def _plausible(time: datetime | None) -> datetime | None:
    if time and not 1900 <= time.year < 9000:
        raise ValueError("the year is out of range")
    return time


Time = Annotated[datetime | None, AfterValidator(_plausible)]


@router.get("/monitor", response_model=Monitor)
async def watch(
    request: Request,
    version: str | None = None,
    since: Annotated[Time, Query(description="From this date or time on, in UTC.")] = None,
    until: Annotated[Time, Query(description="Up to, and not including, this one.")] = None,
) -> Response:
    """One version's decisions, their drift from training, and how the loans turned out."""
    service = service_of(request)
    served = await service.catalog.get(version)
    return reply(
        await service.on_ledger(
            service.scans, lambda own: monitor(own, served.version, since, until)
        )
    )
