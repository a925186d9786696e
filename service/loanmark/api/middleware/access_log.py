"""The outermost middleware: an ID, a log line and metrics for every request."""

import asyncio
import re
import secrets
from itertools import count
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from loanmark.api.headers import get_header
from loanmark.api.logs import AccessLog, describe_error, log_event
from loanmark.api.metrics import Metrics
from loanmark.api.problems import DETAIL_SCOPE_KEY, problem_reply

KNOWN_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
VALID_REQUEST_ID = re.compile(rb"[\w.:-]{1,128}")


class AccessLogMiddleware:
    """Middleware that gives each reply an `X-Request-ID`, then logs and counts the request.

    With no `access_log`, requests are only counted. Unexpected errors, and the cause of each 503,
    are logged either way.
    """

    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: AccessLog | None) -> None:
        self.app = app
        self.metrics = metrics
        self.access_log = access_log
        self._id_prefix = secrets.token_hex(6).encode()
        self._id_counter = count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return

        start_time = perf_counter()
        status = 0  # until the reply has begun
        request_id = get_header(scope, b"x-request-id")
        if not request_id or not VALID_REQUEST_ID.fullmatch(request_id):
            request_id = b"%s-%x" % (self._id_prefix, next(self._id_counter))

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        except asyncio.CancelledError:  # the time allowed for shutting down has run out
            if not status:
                response = problem_reply(503, "The service is shutting down.")
                await response(scope, receive, send_with_id)
        except Exception as error:  # already answered with a 500
            log_event("error", "failed", request_id=request_id.decode(), **describe_error(error))
        self._record(scope, request_id, status, perf_counter() - start_time)

    def _record(self, scope: Scope, request_id: bytes, status: int, seconds: float) -> None:
        """Count a finished request, and log it unless it was a probe."""
        # The route's pattern, since the path itself can hold a loan's ID.
        route = getattr(scope.get("route"), "path_format", "other")
        method = scope["method"] if scope["method"] in KNOWN_METHODS else "other"
        self.metrics.count_request(method, route, status, seconds)
        if status == 503:  # the detail of any other status could quote an applicant
            cause = scope.get(DETAIL_SCOPE_KEY)
            log_event(
                "warning", "unavailable", request_id=request_id.decode(), route=route, cause=cause
            )
        if self.access_log and not route.startswith("/health/"):
            self.access_log.add(request_id.decode(), method, route, status, seconds)
