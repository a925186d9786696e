"""The routes that predict and evaluate. They store nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response

from loanmark.api.openapi import describe_request
from loanmark.api.replies import joined_objects, reply, to_json
from loanmark.api.rows import Rows, open_rows
from loanmark.api.schemas.queries import (
    ScoreQuery,
    VersionsQuery,
    parse_query,
    parse_score_query,
    query_parameters,
)
from loanmark.api.schemas.responses import (
    ComparisonReply,
    EvaluationReply,
    Predictions,
    PredictionWithOffer,
)
from loanmark.api.service import ScoreOptions, Service, service_of
from loanmark.api.version_cache import LoadedVersion
from loanmark.arrays import blocks
from loanmark.errors import TooLargeError
from loanmark.scoring import offer
from loanmark.scoring.evaluator import Evaluator
from loanmark.scoring.version import LabelledRows, Version
from loanmark.scoring.version_comparison import VersionComparison, compare_versions

# The most that one reply may hold: its rows times the version's classes.
MAX_PROBABILITIES = 10_000_000

router = APIRouter(tags=["Scoring"])


@router.post(
    "/predict",
    response_model=PredictionWithOffer,
    openapi_extra=describe_request("Applicant", query=True, reasons=True, offer=True),
)
async def predict(request: Request) -> Response:
    """One applicant's prediction and reasons and, under a policy, the decision and the score."""
    service = service_of(request)
    query = parse_score_query(request.scope["query_string"])
    loaded, options = await _resolve_query(service, query)
    body = await service.body_reader.read_applicant(request)
    applicant = loaded.schemas.applicant.parse(body, query.decimal)
    answer = await service.applicant_batcher.run(applicant, options)
    members = {"model": options.model, "version": loaded.version.name}
    if query.offer:
        max_amount = await service.small_jobs.run(_offer, options, applicant, answer)
        answer = joined_objects(answer, to_json({"max_amount": max_amount}))
    return reply(joined_objects(to_json(members), answer))


@router.post(
    "/predict/batch",
    response_model=Predictions,
    openapi_extra=describe_request("Applicants", csv=True, query=True, reasons=True),
)
async def predict_batch(request: Request) -> Response:
    """The same answers for many applicants, in order."""
    return await _run_on_rows(request, partial(_predict_rows, service_of(request)))


@router.post(
    "/evaluate",
    response_model=EvaluationReply,
    openapi_extra=describe_request("Loans", csv=True, query=True),
)
async def evaluate(request: Request) -> Response:
    """The confusion matrix and every figure, for rows that carry their label."""
    return await _run_on_rows(request, _evaluate_rows)


@router.post(
    "/evaluate/compare",
    response_model=ComparisonReply,
    openapi_extra=describe_request("Loans", csv=True, query=True),
)
async def compare(request: Request) -> Response:
    """Every model on the same rows, each tested against the default model, or against `model`."""
    return await _run_on_rows(request, _compare_rows)


@router.post(
    "/evaluate/versions",
    response_model=VersionComparison,
    openapi_extra={
        **describe_request("Loans", csv=True),
        "parameters": query_parameters(VersionsQuery),
    },
)
async def evaluate_versions(request: Request) -> Response:
    """Two versions' default models on the same rows, and whether they really differ."""
    service = service_of(request)
    query = parse_query(VersionsQuery, request.scope["query_string"])
    loaded = await service.versions.get(query.version)
    rival = await service.versions.get(query.against)
    async with service.body_reader.read_rows(request) as body:

        def read_rows(version: Version) -> list[LabelledRows]:
            reader = loaded if version is loaded.version else rival
            return open_rows(
                request, body, reader, service.settings.max_rows, query.decimal
            ).loans()

        response = await service.executor_for(body).run(
            lambda: reply(compare_versions(loaded.version, rival.version, read_rows))
        )
    return service.memory_budget.meter(response)


async def _resolve_query(service: Service, query: ScoreQuery) -> tuple[LoadedVersion, ScoreOptions]:
    """Return the version that the query asks for, and the options to score with."""
    loaded = await service.versions.get(query.version)
    model = loaded.version.choose(query.model, query.threshold)
    return loaded, ScoreOptions(loaded, model, query.threshold, query.reasons)


def _offer(options: ScoreOptions, applicant: dict[str, Any], answer: bytes) -> int | None:
    """Return the counter-offer, which an approved applicant does not need."""
    version = options.version
    offer.require_amount(version)
    if orjson.loads(answer)["decision"] == "approve":
        return None
    values = version.manifest.inputs.encode_rows([applicant])
    return offer.max_amount(version, values[:, 0], options.model)


async def _run_on_rows(request: Request, job: Callable[[Rows, ScoreOptions], Any]) -> Response:
    """Read a body of many rows, and reply with what `job` makes of them in a thread."""
    service = service_of(request)
    query = parse_score_query(request.scope["query_string"])
    loaded, options = await _resolve_query(service, query)
    async with service.body_reader.read_rows(request) as body:
        rows = open_rows(request, body, loaded, service.settings.max_rows, query.decimal)
        response = await service.executor_for(body).run(lambda: reply(job(rows, options)))
    return service.memory_budget.meter(response)


def _predict_rows(service: Service, rows: Rows, options: ScoreOptions) -> bytes:
    """Return a `Predictions` body as JSON."""
    batches = rows.applicants()
    class_count = len(options.version.manifest.labels.classes)
    max_rows = MAX_PROBABILITIES // class_count
    if sum(values.shape[1] for values, _ in batches) > max_rows:
        raise TooLargeError(f"With this many classes a batch may hold {max_rows:,} rows.")

    fragments = []
    for values, lines in batches:
        column_count, row_count = values.shape
        for block in blocks(row_count, column_count + class_count):
            block_lines = None if lines is None else lines[block]
            fragments.append(service.answers(options, values[:, block], b",", block_lines))

    envelope = to_json({"model": options.model, "version": options.version.name, **rows.notes()})
    return b'%s,"predictions":[%s]}' % (envelope.removesuffix(b"}"), b",".join(fragments))


def _evaluate_rows(rows: Rows, options: ScoreOptions) -> dict[str, Any]:
    """Return an `EvaluationReply` body."""
    evaluator = Evaluator(options.version, [options.model], options.threshold)
    evaluator.add(rows.loans())
    return {**evaluator.evaluation(options.model), **rows.notes()}


def _compare_rows(rows: Rows, options: ScoreOptions) -> dict[str, Any]:
    """Return a `ComparisonReply` body."""
    evaluator = Evaluator(options.version, list(options.version.models), options.threshold)
    evaluator.add(rows.loans())
    return {**evaluator.comparison(options.model), **rows.notes()}
