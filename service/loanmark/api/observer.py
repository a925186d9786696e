"""The outermost layer: an ID, a log line and metrics for every request."""

import asyncio
import re
import secrets
from itertools import count
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from loanmark.api import logs
from loanmark.api.metrics import Metrics
from loanmark.api.replies import problem

METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
_USABLE_ID = re.compile(rb"[\w.:-]{1,128}")


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, log: logs.Requests | None) -> None:
        self.app, self.metrics, self.log = app, metrics, log
        self._prefix, self._serial = secrets.token_hex(6).encode(), count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = perf_counter(), 0
        scope["header"] = header = dict(scope["headers"])
        request_id = header.get(b"x-request-id")
        if not (request_id and _USABLE_ID.fullmatch(request_id)):
            request_id = b"%s-%x" % (self._prefix, next(self._serial))

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            await self.app(scope, receive, stamped)
        except asyncio.CancelledError:  # the time allowed for shutting down has run out
            if not status:
                await problem(503, "The service is shutting down.")(scope, receive, stamped)
        except Exception as error:  # already answered with a 500
            logs.event("error", "failed", request_id=request_id.decode(), **logs.failure(error))
        seconds = perf_counter() - started
        # The route's pattern, since the path itself can hold a loan's ID.
        route = getattr(scope.get("route"), "path_format", "other")
        method = scope["method"] if scope["method"] in METHODS else "other"
        self.metrics.request(method, route, status, seconds)
        if self.log and not route.startswith("/health/"):
            self.log.add({
                "request_id": request_id.decode(),
                "method": method,
                "route": route,
                "status": status,
                "microseconds": int(seconds * 1e6),
            })  # fmt: skip
