"""Budgets of bytes, which bound what requests and replies hold in memory at once."""

import asyncio

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from loanmark.errors import UnavailableError
from loanmark.settings import MIB

# How long a body or a reply may take to cross the network while it holds its share.
TRANSFER_SECONDS = 120
CHUNK_BYTES = MIB
BUSY_MESSAGE = "The service is busy: other requests fill its memory budget. Try again shortly."


class MemoryBudget:
    """A count of the bytes still free. A reply may overdraw it, since its work is already done."""

    def __init__(self, total_bytes: int) -> None:
        self._free_bytes = total_bytes

    def reserve(self, size: int) -> None:
        """Take `size` bytes, or refuse the request if they are not free."""
        if size > self._free_bytes:
            raise UnavailableError(BUSY_MESSAGE)
        self._free_bytes -= size

    def overdraw(self, size: int) -> None:
        """Take `size` bytes, whether or not they are free."""
        self._free_bytes -= size

    def release(self, size: int) -> None:
        self._free_bytes += size

    def meter(self, response: Response) -> Response:
        """Make a large reply count against the budget, or refuse it if that is overdrawn."""
        if len(response.body) <= CHUNK_BYTES:
            return response
        if self._free_bytes < 0:
            raise UnavailableError(BUSY_MESSAGE)
        return MeteredResponse(response, self)


class Reservation:
    """The bytes that one request holds of a budget."""

    size = 0
    _budget: MemoryBudget | None = None

    def resize(self, budget: MemoryBudget, size: int) -> None:
        """Hold `size` bytes of `budget` in place of what was held, or refuse the request."""
        self.release()
        if size:
            budget.reserve(size)
            self._budget, self.size = budget, size

    def release(self) -> None:
        if self._budget:
            self._budget.release(self.size)
            self._budget, self.size = None, 0


class MeteredResponse(Response):
    """A large reply that holds its share until the client has taken it, or has taken too long.

    It is sent in chunks. The server would take a whole reply into its own buffer at once, but it
    waits for the client between chunks.
    """

    def __init__(self, response: Response, budget: MemoryBudget) -> None:
        self.status_code = response.status_code
        self.raw_headers = response.raw_headers
        self.body = response.body
        self._budget = budget

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._budget.overdraw(len(self.body))
        try:
            async with asyncio.timeout(TRANSFER_SECONDS):
                await self._send_chunks(send)
        finally:
            self._budget.release(len(self.body))

    async def _send_chunks(self, send: Send) -> None:
        await send(
            {"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers}
        )
        for start in range(0, len(self.body), CHUNK_BYTES):
            chunk = self.body[start : start + CHUNK_BYTES]
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body"})
