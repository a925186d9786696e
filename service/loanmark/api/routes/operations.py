"""Probes and metrics."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from typing_extensions import TypedDict

from loanmark.api.replies import reply
from loanmark.api.service import service_of
from loanmark.errors import UnavailableError

router = APIRouter(tags=["Operations"])


class Health(TypedDict):
    status: str
    needs_key: bool


class Readiness(TypedDict):
    status: str
    version: str


@router.get("/health/live", response_model=Health)
async def live(request: Request) -> Response:
    """The process answers."""
    return reply({"status": "live", "needs_key": bool(service_of(request).settings.api_keys)})


@router.get("/health/ready", response_model=Readiness)
async def ready(request: Request) -> Response:
    """A version is loaded, and the process has not been told to stop."""
    service = service_of(request)
    if service.draining:
        raise UnavailableError("The service is shutting down.")
    return reply({"status": "ready", "version": (await service.catalog.get()).version.name})


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> Response:
    """Prometheus metrics, added up across the workers."""
    return Response(service_of(request).metrics.text(), media_type=CONTENT_TYPE_LATEST)
