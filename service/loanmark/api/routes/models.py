"""The routes that say what the versions are, and what their models learned."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from loanmark.api.replies import reply
from loanmark.api.schemas.responses import Versions
from loanmark.api.service import service_of
from loanmark.report.details import describe_model
from loanmark.report.overview import describe_version
from loanmark.report.schemas import Details, Overview
from loanmark.report.version_list import list_versions

router = APIRouter(tags=["Models"])


@router.get("/models", response_model=Overview)
async def models(request: Request, version: str | None = None) -> Response:
    """The columns, an example applicant, the policy, and each model's figures."""
    service = service_of(request)
    loaded = await service.versions.get(version)
    return reply(describe_version(loaded.version, service.versions.store.names()))


@router.get("/models/{name}", response_model=Details)
async def model(request: Request, name: str, version: str | None = None) -> Response:
    """What one model learned: coefficients, curves, discriminant axes, or accuracy by k."""
    service = service_of(request)
    loaded = await service.versions.get(version)
    details = await service.small_jobs.run(describe_model, loaded.version, name)
    return reply(details)


@router.get("/versions", response_model=Versions)
async def versions(request: Request) -> Response:
    """Every version in the models folder, and every promotion, oldest first."""
    service = service_of(request)
    live = service.versions.live
    live_name = live.version.name if live else None
    summaries = await service.small_jobs.run(list_versions, service.versions.store, live_name)
    history = await service.small_jobs.run(service.versions.store.history)
    return reply(Versions(versions=summaries, history=history))


@router.get("/report", response_class=HTMLResponse)
async def report(request: Request, version: str | None = None) -> Response:
    """The validation report, as one self-contained HTML file."""
    from loanmark.report.page import render  # jinja2 loads only for the report

    service = service_of(request)
    loaded = await service.versions.get(version)
    history = await service.small_jobs.run(service.versions.store.history)
    html = await service.large_jobs.run(render, loaded.version, history)
    return HTMLResponse(html)
