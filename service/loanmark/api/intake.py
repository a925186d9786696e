"""Bodies in and replies out, within their limits."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from loanmark.api.work import BUSY, Lane
from loanmark.arrays import cores
from loanmark.errors import TooLargeError, UnavailableError
from loanmark.settings import MIB, Settings

ONE_APPLICANT_BYTES = MIB
SMALL_BYTES = 1 << 15
TRANSFER_SECONDS = 120
PIECE_BYTES = MIB


def _too_large(most: int) -> TooLargeError:
    return TooLargeError(f"A body on this route may have at most {most:,} bytes.")


async def read(request: Request, most: int, hold: Callable[[int], None] | None = None) -> bytes:
    """The body, refused as soon as it is known to pass `most` bytes."""
    if int(request.scope["header"].get(b"content-length", 0)) > most:
        raise _too_large(most)
    chunks, size = [], 0
    while True:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunks.append(chunk := message.get("body", b""))
        if (size := size + len(chunk)) > most:
            raise _too_large(most)
        if hold:
            hold(size)
        if not message.get("more_body"):
            return b"".join(chunks)


class Intake:
    """Bodies of many rows. Large bodies and replies share a budget of bytes."""

    def __init__(self, settings: Settings) -> None:
        self._most = settings.max_body_bytes
        self._free = max(settings.queue_bytes, settings.max_body_bytes)
        self.small, self.large = (
            Lane(threads=4, places=512),
            Lane(threads=min(2, cores()), places=64),
        )

    @asynccontextmanager
    async def body(self, request: Request) -> AsyncIterator[tuple[bytes, Lane]]:
        held = 0

        def hold(size: int) -> None:
            nonlocal held
            if size > SMALL_BYTES:
                if size - held > self._free:
                    raise UnavailableError(BUSY)
                self._free, held = self._free - (size - held), size

        try:
            try:
                async with asyncio.timeout(TRANSFER_SECONDS):
                    content = await read(request, self._most, hold)
            except TimeoutError:
                raise HTTPException(
                    408, f"The body took over {TRANSFER_SECONDS} s to arrive."
                ) from None
            yield content, self.large if held else self.small
        finally:
            self._free += held

    def metered(self, response: Response) -> Response:
        """A large reply holds its share until the client has taken it, or has taken too long."""
        if len(body := response.body) <= PIECE_BYTES:
            return response
        if self._free < 0:
            raise UnavailableError(BUSY)

        @contextmanager
        def holding() -> Iterator[None]:
            self._free -= len(body)
            try:
                yield
            finally:
                self._free += len(body)

        return _InPieces(response, holding)


class _InPieces(Response):
    """The server takes a whole reply into its own buffer at once, but waits between pieces."""

    def __init__(self, whole: Response, holding: Callable[[], AbstractContextManager[None]]):
        self.body, self.raw_headers, self.holding = whole.body, whole.raw_headers, holding

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.holding():
            async with asyncio.timeout(TRANSFER_SECONDS):
                await send(
                    {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
                )
                for start in range(0, len(self.body), PIECE_BYTES):
                    piece = self.body[start : start + PIECE_BYTES]
                    await send({"type": "http.response.body", "body": piece, "more_body": True})
                await send({"type": "http.response.body"})
