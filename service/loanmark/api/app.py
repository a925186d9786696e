"""The app factory, which puts together the routes, the middleware and the lifespan."""

from functools import partial

from fastapi import Depends, FastAPI
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from loanmark.api.allowed_methods import handle_wrong_method
from loanmark.api.lifespan import create_lifespan
from loanmark.api.logs import AccessLog
from loanmark.api.middleware.access_log import AccessLogMiddleware
from loanmark.api.middleware.auth import AuthMiddleware
from loanmark.api.middleware.dispatch import DirectDispatchMiddleware
from loanmark.api.problems import EXPECTED_ERRORS, handle_error
from loanmark.api.query_names import require_known_query
from loanmark.api.routes import (
    decisions,
    models,
    monitor,
    operations,
    outcomes,
    pages,
    reviews,
    scoring,
)
from loanmark.api.service import Service
from loanmark.settings import Settings

ROUTERS = [
    scoring.router,
    models.router,
    decisions.router,
    reviews.router,
    outcomes.router,
    monitor.router,
    operations.router,
    pages.router,
]


def create_app(settings: Settings) -> ASGIApp:
    """Build the ASGI app.

    A request passes through the access log, CORS, authentication and direct dispatch, in that
    order. They wrap FastAPI from outside, because `add_middleware` would miss its 500 replies.
    """
    service = Service(settings)
    access_log = AccessLog()

    api = FastAPI(
        lifespan=create_lifespan(service, access_log),
        openapi_url=None,  # our own route serves it, with the live version's fields
        exception_handlers=dict.fromkeys([*EXPECTED_ERRORS, Exception], handle_error),
        # Its logs would record the values that failed validation, and its spans each path's ID.
        telemetry={"logs": False, "tracing": False},
    )
    api.add_exception_handler(405, partial(handle_wrong_method, ROUTERS))
    for router in ROUTERS:
        # A link to a page may have any query.
        checks = [] if router is pages.router else [Depends(require_known_query)]
        api.include_router(router, dependencies=checks)

    app: ASGIApp = DirectDispatchMiddleware(api, ROUTERS, service)
    app = AuthMiddleware(app, settings)
    if settings.origins:
        app = CORSMiddleware(
            app,
            allow_origins=settings.origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["Authorization", "X-Request-ID"],
            expose_headers=["X-Request-ID", "Retry-After"],
        )
    return AccessLogMiddleware(app, service.metrics, access_log if settings.access_log else None)
