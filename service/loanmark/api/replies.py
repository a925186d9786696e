"""Replies as JSON, and the one place where errors become replies (RFC 9457)."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from http import HTTPStatus
from typing import Any

import orjson
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from typing_extensions import TypedDict

from loanmark import errors
from loanmark.errors import Fault

PROBLEM = "application/problem+json"
EXPECTED = (errors.LoanmarkError, HTTPException, RequestValidationError, ClientDisconnect)
_STATUS = {
    errors.InputError: 422,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
}


class Problem(TypedDict):
    type: str
    title: str
    status: int
    detail: str
    errors: list[Fault]


def as_json(body: Any) -> bytes:
    return orjson.dumps(body, default=BaseModel.model_dump)


def reply(body: Any, status: int = 200) -> Response:
    """`body` may be JSON already."""
    content = body if isinstance(body, bytes) else as_json(body)
    return Response(content, status, media_type="application/json")


def problem(
    status: int, detail: str, faults: Sequence[Fault] = (), headers: Mapping[str, str] | None = None
) -> Response:
    title = HTTPStatus(status).phrase
    body = {"type": "about:blank", "title": title, "status": status, "detail": detail}
    retry = {"Retry-After": "2"} if status == 503 else {}
    content = orjson.dumps(body | {"errors": [asdict(fault) for fault in faults]})
    return Response(content, status, {**retry, **(headers or {})}, PROBLEM)


async def on_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = errors.InputError(*(Fault(e["msg"], str(e["loc"][1])) for e in error.errors()))
    if isinstance(error, errors.LoanmarkError):
        return problem(_STATUS.get(type(error), 503), str(error), getattr(error, "faults", ()))
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, headers=error.headers)
    if isinstance(error, ClientDisconnect):
        return problem(400, "The client left before its request was complete.")
    return problem(500, "The service failed. Its log has this reply's X-Request-ID.")
