"""Predictions and evaluations. These routes store nothing."""

from collections.abc import Callable
from typing import Any, NotRequired

from fastapi import APIRouter, Request, Response
from typing_extensions import TypedDict

from loanmark.api import queries
from loanmark.api.catalog import Served
from loanmark.api.openapi import takes
from loanmark.api.replies import as_json, reply
from loanmark.api.rows import Rows
from loanmark.api.service import Question, service_of
from loanmark.arrays import blocks
from loanmark.errors import TooLargeError
from loanmark.scoring.answers import Answer
from loanmark.scoring.assessment import Assessment, Comparison, Evaluation

MOST_PROBABILITIES = 10_000_000
router = APIRouter(tags=["Scoring"])


class Prediction(Answer):
    model: str
    version: str


class Predictions(TypedDict):
    model: str
    version: str
    notes: NotRequired[list[str]]
    predictions: list[Answer]


class EvaluationReply(Evaluation):
    notes: NotRequired[list[str]]


class ComparisonReply(Comparison):
    notes: NotRequired[list[str]]


async def _asked(request: Request) -> tuple[Served, Question]:
    query = queries.parse(request.scope["query_string"])
    served = await service_of(request).catalog.get(query.version)
    model = served.version.choose(query.model, query.threshold)
    return served, Question(served.version, model, query.threshold, query.reasons)


async def _on_rows(request: Request, work: Callable[[Rows, Question], Any]) -> Response:
    service = service_of(request)
    served, question = await _asked(request)
    async with service.intake.body(request) as (content, lane):
        rows = Rows(request, content, served, service.settings.max_rows)
        response = await lane.run(lambda: reply(work(rows, question)))
    return service.intake.metered(response)


@router.post(
    "/predict",
    response_model=Prediction,
    openapi_extra=takes("Applicant", query=True, reasons=True),
)
async def predict(request: Request) -> Response:
    """One applicant's prediction and reasons and, under a policy, the decision and the score."""
    service = service_of(request)
    served, question = await _asked(request)
    applicant = served.schemas.applicant.read(await service.one_body(request))
    answer = await service.applicants.submit(applicant, question)
    return reply({"model": question.model, "version": served.version.name, **answer})


@router.post(
    "/predict/batch",
    response_model=Predictions,
    openapi_extra=takes("Applicants", csv=True, query=True, reasons=True),
)
async def predict_batch(request: Request) -> Response:
    """The same answers for many applicants, in order."""

    def work(rows: Rows, question: Question) -> bytes:
        parts, most = rows.values(), MOST_PROBABILITIES // len(question.version.tie_order)
        if sum(values.shape[1] for values in parts) > most:
            raise TooLargeError(f"With this many classes a batch may hold {most:,} rows.")
        # A few rows at a time become JSON, so that their objects never pile up.
        texts = [
            as_json(service_of(request).answer(question, values[:, some]))[1:-1]
            for values in parts
            for some in blocks(values.shape[1], len(values) + len(question.version.tie_order))
        ]
        head = as_json({"model": question.model, "version": question.version.name, **rows.notes})
        return b'%s,"predictions":[%s]}' % (head[:-1], b",".join(texts))

    return await _on_rows(request, work)


@router.post(
    "/evaluate", response_model=EvaluationReply, openapi_extra=takes("Loans", csv=True, query=True)
)
async def evaluate(request: Request) -> Response:
    """The confusion matrix and every figure, for rows that carry their label."""

    def work(rows: Rows, question: Question) -> dict[str, Any]:
        assessment = Assessment(question.version, [question.model], question.threshold)
        return {**assessment.add(rows.labelled()).evaluation(question.model), **rows.notes}

    return await _on_rows(request, work)


@router.post(
    "/evaluate/compare",
    response_model=ComparisonReply,
    openapi_extra=takes("Loans", csv=True, query=True),
)
async def compare(request: Request) -> Response:
    """Every model on the same rows, each tested against the default model, or against `model`."""

    def work(rows: Rows, question: Question) -> dict[str, Any]:
        assessment = Assessment(question.version, list(question.version.models), question.threshold)
        return {**assessment.add(rows.labelled()).comparison(question.model), **rows.notes}

    return await _on_rows(request, work)
