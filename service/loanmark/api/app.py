"""The wiring: routes, errors, the layers around them, and the service's start and end."""

import asyncio
import gc
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import FrameType

from fastapi import FastAPI, Request
from fastapi.routing import APIRoute
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from loanmark.api import logs
from loanmark.api.gate import Gate
from loanmark.api.observer import Observer
from loanmark.api.replies import EXPECTED, on_error
from loanmark.api.routes import decisions, models, operations, outcomes, pages, scoring
from loanmark.api.service import Service
from loanmark.settings import Settings

TICK_SECONDS = 0.2
ROUTERS = [own.router for own in (scoring, models, decisions, outcomes, operations, pages)]


def create_app(settings: Settings) -> ASGIApp:
    service, log = Service(settings), logs.Requests()

    async def tick() -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            log.flush()
            await service.catalog.refresh()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await service.catalog.refresh()
        _drain_on_sigterm(service)
        # A batch makes many small objects and no cycles, so collecting often only costs time.
        gc.freeze()
        gc.set_threshold(100_000)
        # The event loop waits this long for a busy thread each time that it needs the GIL.
        sys.setswitchinterval(0.001)
        ticking = asyncio.create_task(tick())
        yield
        ticking.cancel()
        log.flush()
        service.close()

    api = FastAPI(
        lifespan=lifespan,
        openapi_url=None,
        exception_handlers=dict.fromkeys([*EXPECTED, Exception], on_error),
        telemetry={"logs": False},  # those would record the values that failed validation
    )
    for router in ROUTERS:
        api.include_router(router)
    app: ASGIApp = Gate(Dispatch(api, service), settings)
    if settings.origins:
        app = CORSMiddleware(
            app,
            settings.origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["Authorization", "X-Request-ID"],
            expose_headers=["X-Request-ID", "Retry-After"],
        )
    return Observer(app, service.metrics, log if settings.access_log else None)


class Dispatch:
    """Calls the POST routes directly. They read their own bodies and queries, so FastAPI's layers
    would add nothing but more time than the model takes.
    """

    def __init__(self, api: FastAPI, service: Service) -> None:
        self.api, self.service = api, service
        self.posts = {
            route.path: route
            for router in ROUTERS
            for route in router.routes
            if isinstance(route, APIRoute) and route.methods == {"POST"}
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["loanmark"] = self.service
        if scope.get("method") != "POST" or not (route := self.posts.get(scope["path"])):
            await self.api(scope, receive, send)
            return
        scope["route"] = route
        request = Request(scope, receive)
        try:
            response = await route.endpoint(request)
        except Exception as error:
            await (await on_error(request, error))(scope, receive, send)
            if not isinstance(error, EXPECTED):
                raise
        else:
            await response(scope, receive, send)


def _drain_on_sigterm(service: Service) -> None:
    """Turns readiness off, then lets the server's own handler begin the shutdown."""
    previous = signal.getsignal(signal.SIGTERM)

    def drain(number: int, frame: FrameType | None) -> None:
        service.draining = True
        if callable(previous):
            previous(number, frame)

    if callable(previous) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, drain)
