"""What the versions are, and what their models learned."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from typing_extensions import TypedDict

from loanmark.api.replies import reply
from loanmark.api.service import service_of
from loanmark.report import description
from loanmark.report.description import Details, Overview, VersionList

router = APIRouter(tags=["Models"])


class Versions(TypedDict):
    versions: VersionList


@router.get("/models", response_model=Overview)
async def models(request: Request, version: str | None = None) -> Response:
    """The columns, an example applicant, the policy, and each model's figures."""
    catalog = service_of(request).catalog
    served = await catalog.get(version)
    return reply(description.overview(served.version, catalog.store.names()))


@router.get("/models/{name}", response_model=Details)
async def model(request: Request, name: str, version: str | None = None) -> Response:
    """What one model learned: coefficients, curves, discriminant axes, or accuracy by k."""
    service = service_of(request)
    served = await service.catalog.get(version)
    return reply(await service.intake.small.run(description.details, served.version, name))


@router.get("/versions", response_model=Versions)
async def versions(request: Request) -> Response:
    """Every version in the models folder, oldest first."""
    service = service_of(request)
    store, live = service.catalog.store, service.catalog.live
    found = await service.intake.small.run(description.listing, store, live and live.version.name)
    return reply({"versions": found})


@router.get("/report", response_class=HTMLResponse)
async def report(request: Request, version: str | None = None) -> Response:
    """The validation report, as one self-contained HTML file."""
    from loanmark.report.page import render  # jinja2 loads only for the report

    service = service_of(request)
    served = await service.catalog.get(version)
    return HTMLResponse(await service.intake.large.run(render, served.version))
