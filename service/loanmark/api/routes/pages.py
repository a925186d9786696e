"""The console, the API reference, and the files that they load."""

from functools import cache
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from loanmark.api import openapi
from loanmark.api.replies import reply
from loanmark.api.service import service_of
from loanmark.errors import NotFoundError
from loanmark.report.assets import chart_files

CONSOLE = Path(__file__).parent.parent / "console"
HEADERS = {
    # Plotly styles its charts inline, and draws heat maps as data: images.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
router = APIRouter(include_in_schema=False)


@cache
def _files() -> dict[str, Path]:
    return {path.name: path for path in [*CONSOLE.iterdir(), *chart_files()] if path.is_file()}


@router.get("/static/{name}")
async def static(name: str) -> Response:
    if name not in _files():
        raise NotFoundError("There is no such file.")
    return FileResponse(_files()[name], headers=HEADERS)


@router.get("/")
async def console() -> Response:
    return await static("index.html")


@router.get("/docs")
async def docs() -> Response:
    return await static("docs.html")


@router.get("/openapi.json")
async def schema(request: Request) -> Response:
    service = service_of(request)
    served, keyed = await service.catalog.get(), bool(service.settings.api_keys)
    return reply(
        await service.intake.small.run(lambda: openapi.document(request.app, served, keyed=keyed))
    )
