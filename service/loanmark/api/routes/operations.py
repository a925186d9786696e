"""The routes for operators: probes and metrics."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from loanmark.api.replies import reply
from loanmark.api.schemas.responses import Health, Readiness
from loanmark.api.service import service_of
from loanmark.errors import UnavailableError

router = APIRouter(tags=["Operations"])


@router.get("/health/live", response_model=Health)
async def live(request: Request) -> Response:
    """The process answers."""
    settings = service_of(request).settings
    return reply(Health(status="live", needs_key=settings.needs_key))


@router.get("/health/ready", response_model=Readiness)
async def ready(request: Request) -> Response:
    """A version is loaded, and the process has not been told to stop."""
    service = service_of(request)
    if service.draining:
        raise UnavailableError("The service is shutting down.")
    loaded = await service.versions.get()
    return reply(Readiness(status="ready", version=loaded.version.name))


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """Prometheus metrics, added up across the workers."""
    return Response(service_of(request).metrics.render(), media_type=CONTENT_TYPE_LATEST)
