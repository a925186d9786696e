"""Reading request bodies within their limits of size, time and memory."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from loanmark.api.headers import get_header
from loanmark.api.memory_budget import TRANSFER_SECONDS, MemoryBudget
from loanmark.errors import TooLargeError
from loanmark.settings import MIB

MAX_APPLICANT_BYTES = MIB
# A body up to this size does not count against the memory budget.
SMALL_BODY_BYTES = 32 * 1024


class BodyReader:
    """The reader of request bodies, for one applicant or for many rows."""

    def __init__(self, max_body_bytes: int, budget: MemoryBudget) -> None:
        self._max_body_bytes = max_body_bytes
        self._max_applicant_bytes = min(MAX_APPLICANT_BYTES, max_body_bytes)
        self._budget = budget

    def read_applicant(self, request: Request) -> Awaitable[bytes]:
        """Read the body of a route that takes one applicant."""
        return _read(request, self._max_applicant_bytes)

    @asynccontextmanager
    async def read_rows(self, request: Request) -> AsyncIterator[bytes]:
        """Read a body of many rows. A large one holds its share of the budget during the block."""
        reserved_bytes = 0

        def reserve(received_bytes: int) -> None:
            nonlocal reserved_bytes
            if received_bytes > SMALL_BODY_BYTES:
                self._budget.reserve(received_bytes - reserved_bytes)
                reserved_bytes = received_bytes

        try:
            yield await self._read_in_time(request, reserve)
        finally:
            self._budget.release(reserved_bytes)

    async def _read_in_time(self, request: Request, on_progress: Callable[[int], None]) -> bytes:
        try:
            async with asyncio.timeout(TRANSFER_SECONDS):
                return await _read(request, self._max_body_bytes, on_progress)
        except TimeoutError:
            message = f"The body took over {TRANSFER_SECONDS} s to arrive."
            raise HTTPException(408, message) from None


async def _read(
    request: Request, max_bytes: int, on_progress: Callable[[int], None] | None = None
) -> bytes:
    """Read a body, and refuse it as soon as it is known to pass `max_bytes`.

    After each chunk, `on_progress` is told how many bytes have arrived in all.
    """
    if int(get_header(request.scope, b"content-length", b"0")) > max_bytes:
        raise _too_large(max_bytes)
    chunks = []
    received_bytes = 0
    while True:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk = message.get("body", b"")
        chunks.append(chunk)
        received_bytes += len(chunk)
        if received_bytes > max_bytes:
            raise _too_large(max_bytes)
        if on_progress:
            on_progress(received_bytes)
        if not message.get("more_body"):
            return b"".join(chunks)


def _too_large(max_bytes: int) -> TooLargeError:
    return TooLargeError(f"A body on this route may have at most {max_bytes:,} bytes.")
