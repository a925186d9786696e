"""Reading request bodies within their limits of size, time and memory."""

import asyncio
from collections.abc import AsyncIterator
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

    async def read_applicant(self, request: Request) -> bytes:
        """Read the body of a route that takes one applicant.

        What it takes of the budget is held until the request's task ends.
        """
        task = _current_task()
        reservation = Reservation()
        try:
            return await self._read(
                request, task, self._max_applicant_bytes, self._applicant_seconds, reservation
            )
        finally:
            if reservation.size:
                task.add_done_callback(lambda _: reservation.release())

    @asynccontextmanager
    async def read_rows(self, request: Request) -> AsyncIterator[bytes]:
        """Read a body of many rows, which holds its share of the budget during the block."""
        reservation = Reservation()
        try:
            yield await self._read(
                request, _current_task(), self._max_body_bytes, self._rows_seconds, reservation
            )
        finally:
            reservation.release()

    def cancel_overdue(self) -> None:
        """Interrupt each read that is past its deadline, so that it answers 408."""
        now = monotonic()
        for task in [task for task, deadline in self._deadlines.items() if deadline < now]:
            del self._deadlines[task]
            task.cancel()

    async def _read(
        self,
        request: Request,
        task: asyncio.Task[Any],
        max_bytes: int,
        seconds: int,
        reservation: Reservation,
    ) -> bytes:
        """Read a body, and refuse it as soon as it is known to pass a limit."""
        if int(get_header(request.scope, b"content-length", b"0")) > max_bytes:
            raise _too_large(max_bytes)
        body = bytearray()
        self._deadlines[task] = monotonic() + seconds
        try:
            while True:
                message = await request.receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                body += message.pop("body", b"")  # popped, so that a stalled read holds one copy
                is_complete = not message.get("more_body")
                if len(body) > max_bytes:
                    raise _too_large(max_bytes)
                if len(body) > SMALL_BODY_BYTES:
                    reservation.resize(self._large_budget, len(body))
                elif not is_complete:
                    reservation.resize(self._small_budget, len(body))
                if is_complete:
                    return bytes(body)
        except asyncio.CancelledError:
            if task in self._deadlines or task.uncancel():  # the server is shutting down
                raise
            detail = f"The body took over {seconds} s to arrive."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        finally:
            self._deadlines.pop(task, None)
            body.clear()  # an error's traceback would keep it in memory


def _current_task() -> asyncio.Task[Any]:
    task = asyncio.current_task()
    assert task is not None
    return task


def _too_large(max_bytes: int) -> TooLargeError:
    return TooLargeError(f"A body on this route may have at most {max_bytes:,} bytes.")
