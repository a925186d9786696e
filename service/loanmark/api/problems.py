"""The one place where errors become replies, as problem details (RFC 9457)."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus

import orjson
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send
from typing_extensions import TypedDict

from loanmark.errors import (
    Command,
    ConflictError,
    Fault,
    InputError,
    LoanmarkError,
    Message,
    NotFoundError,
    Option,
    TooLargeError,
    flag_spelling,
)

PROBLEM_MEDIA_TYPE = "application/problem+json"
DETAIL_SCOPE_KEY = "loanmark.problem"
# Any other error is a bug: it is answered with a 500, and logged.
EXPECTED_ERRORS = (LoanmarkError, HTTPException, RequestValidationError, ClientDisconnect)
STATUS_CODES: dict[type, int] = {
    InputError: 422,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    LoanmarkError: 503,
}


class FaultDetails(TypedDict):
    """One thing wrong in the input. `row` counts JSON rows from 0, and `line` lines from 1."""

    message: str
    field: str | None
    row: int | None
    line: int | None


class ProblemDetails(TypedDict):
    """The body of every error reply. `errors` lists the faults in the input, if it had any."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[FaultDetails]


class ProblemResponse(Response):
    """An error reply. It leaves its `detail` in the request's scope, where the log finds it."""

    media_type = PROBLEM_MEDIA_TYPE

    def __init__(self, problem: ProblemDetails, headers: Mapping[str, str]) -> None:
        super().__init__(orjson.dumps(problem), problem["status"], headers)
        self._detail = problem["detail"]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope[DETAIL_SCOPE_KEY] = self._detail
        await super().__call__(scope, receive, send)


def status_code_for(error: LoanmarkError) -> int:
    """Return the status of the error's class, or else of its nearest base class that has one."""
    nearest_class = next(base for base in type(error).__mro__ if base in STATUS_CODES)
    return STATUS_CODES[nearest_class]


def problem_reply(
    status: int,
    detail: str,
    faults: Sequence[Fault] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    """Make an error response. A 503 tells the client when to try again."""
    body: ProblemDetails = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
        "errors": [_fault_details(fault) for fault in faults],
    }
    all_headers = {"Retry-After": "2"} if status == 503 else {}
    all_headers.update(headers or {})
    return ProblemResponse(body, all_headers)


async def handle_error(request: Request, error: Exception) -> Response:
    """Turn any exception into its response."""
    if isinstance(error, RequestValidationError):
        error = _as_input_error(error)
    if isinstance(error, LoanmarkError):
        faults = error.faults if isinstance(error, InputError) else ()
        return problem_reply(status_code_for(error), error.message.spelled(_http_spelling), faults)
    if isinstance(error, HTTPException):
        return problem_reply(error.status_code, error.detail, headers=error.headers)
    if isinstance(error, ClientDisconnect):
        return problem_reply(400, "The client left before its request was complete.")
    return problem_reply(500, "The service failed. Its log has this reply's X-Request-ID.")


def _fault_details(fault: Fault) -> FaultDetails:
    message = Message(fault.message).spelled(_http_spelling)
    return {"message": message, "field": fault.field, "row": fault.row, "line": fault.line}


def _http_spelling(mention: Option | Command) -> str:
    """Spell an option as a request gives it. Any other is for the operator's command line."""
    if isinstance(mention, Option) and mention.name == "encoding":
        return f"Content-Type: text/csv; charset={mention.value}"
    if isinstance(mention, Option) and mention.name == "decimal":
        return f"?decimal={mention.value}"
    return flag_spelling(mention)


def _as_input_error(error: RequestValidationError) -> InputError:
    """Restate FastAPI's complaints, whose locations look like `("query", "since")`."""
    faults = [Fault(detail["msg"], field=str(detail["loc"][1])) for detail in error.errors()]
    return InputError(*faults)
