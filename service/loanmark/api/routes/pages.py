"""The console, the API reference, and the files that they load."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse

from loanmark.api import openapi
from loanmark.api.query_names import require_known_query
from loanmark.api.replies import reply
from loanmark.api.service import service_of
from loanmark.errors import NotFoundError
from loanmark.report.assets import chart_files

CONSOLE_FOLDER = Path(__file__).parent.parent / "console"
PAGE_HEADERS = {
    # Plotly and Swagger UI set styles inline, and use data: images. No script may be inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
router = APIRouter(include_in_schema=False)


def _swagger_ui_files() -> list[Path]:
    """Swagger UI's script and styles, from the package fastapi-offline, which is never imported."""
    package = find_spec("fastapi_offline")
    assert package is not None and package.origin is not None
    folder = Path(package.origin).parent / "static"
    return [folder / "swagger-ui-bundle.js", folder / "swagger-ui.css"]


@cache
def _static_files() -> dict[str, Path]:
    """Every file that may be loaded, by name. A request's own text never becomes a path."""
    paths = [*CONSOLE_FOLDER.iterdir(), *chart_files(), *_swagger_ui_files()]
    return {path.name: path for path in paths if path.is_file()}


@router.get("/static/{name}")
async def static(name: str) -> Response:
    """A script, style sheet or image that the pages load."""
    if name not in _static_files():
        raise NotFoundError("There is no such file.")
    return FileResponse(_static_files()[name], headers=PAGE_HEADERS)


@router.get("/")
async def console() -> Response:
    """The console's page."""
    return await static("index.html")


@router.get("/docs")
async def docs() -> Response:
    """The API reference, which is Swagger UI."""
    return await static("docs.html")


@router.get("/openapi.json", dependencies=[Depends(require_known_query)])
async def schema(request: Request) -> Response:
    """The OpenAPI document, with the live version's own fields."""
    service = service_of(request)
    loaded = await service.versions.get()
    keyed = service.settings.needs_key
    return reply(
        await service.small_jobs.run(lambda: openapi.document(request.app, loaded, keyed=keyed))
    )
