"""Reading request bodies within their limits of size, time and memory."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from time import monotonic
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from loanmark.api.headers import get_header
from loanmark.api.memory_budget import TRANSFER_SECONDS, MemoryBudget, Reservation
from loanmark.errors import TooLargeError
from loanmark.settings import MIB, Settings

MAX_APPLICANT_BYTES = MIB
# Bodies up to this size have a budget of their own, so that large ones cannot crowd them out.
SMALL_BODY_BYTES = 32 * 1024
SMALL_BODIES_BUDGET_BYTES = 32 * MIB


class BodyReader:
    """The reader of request bodies, for one applicant or for many rows.

    No request sets a timer. Instead, `cancel_overdue` is called a few times a second.
    """

    def __init__(self, settings: Settings, budget: MemoryBudget) -> None:
        self._max_body_bytes = settings.max_body_bytes
        self._max_applicant_bytes = min(MAX_APPLICANT_BYTES, settings.max_body_bytes)
        self._applicant_seconds = settings.receive_seconds
        self._rows_seconds = max(TRANSFER_SECONDS, settings.receive_seconds)
        self._large_budget = budget
        self._small_budget = MemoryBudget(SMALL_BODIES_BUDGET_BYTES)
        self._deadlines: dict[asyncio.Task[Any], float] = {}

    def read_applicant(self, request: Request) -> Awaitable[bytes]:
        """Read the body of a route that takes one applicant."""
        return self._read(request, self._max_applicant_bytes, self._applicant_seconds)

    @asynccontextmanager
    async def read_rows(self, request: Request) -> AsyncIterator[bytes]:
        """Read a body of many rows, which holds its share of the budget during the block."""
        reservation = Reservation()
        try:
            yield await self._read(request, self._max_body_bytes, self._rows_seconds, reservation)
        finally:
            reservation.release()

    def cancel_overdue(self) -> None:
        """Interrupt each read that is past its deadline, so that it answers 408."""
        now = monotonic()
        for task in [task for task, deadline in self._deadlines.items() if deadline < now]:
            del self._deadlines[task]
            task.cancel()

    async def _read(
        self, request: Request, max_bytes: int, seconds: int, reservation: Reservation | None = None
    ) -> bytes:
        """Read a body, and refuse it as soon as it is known to pass a limit.

        Without a `reservation`, its share of the budget is held until the request's task ends.
        """
        if int(get_header(request.scope, b"content-length", b"0")) > max_bytes:
            raise _too_large(max_bytes)
        task = asyncio.current_task()
        assert task is not None
        body = bytearray()
        self._deadlines[task] = monotonic() + seconds
        try:
            while True:
                message = await request.receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                chunk = message.get("body", b"")
                is_complete = not message.get("more_body")
                size = len(body) + len(chunk)
                if size > max_bytes:
                    raise _too_large(max_bytes)
                if size > SMALL_BODY_BYTES or not is_complete:
                    budget = self._large_budget if size > SMALL_BODY_BYTES else self._small_budget
                    reservation = reservation or _reservation_until_done(task)
                    reservation.resize(budget, size)
                if is_complete:
                    return b"".join([body, chunk]) if body else chunk
                body += chunk
                del message, chunk  # or a stalled read would hold this chunk twice
        except asyncio.CancelledError:
            if task in self._deadlines or task.uncancel():  # the server is shutting down
                raise
            detail = f"The body took over {seconds} s to arrive."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        finally:
            self._deadlines.pop(task, None)
            body.clear()  # an error's traceback would keep it in memory


def _reservation_until_done(task: asyncio.Task[Any]) -> Reservation:
    reservation = Reservation()
    task.add_done_callback(lambda _: reservation.release())
    return reservation


def _too_large(max_bytes: int) -> TooLargeError:
    return TooLargeError(f"A body on this route may have at most {max_bytes:,} bytes.")
