"""Where work runs: single applicants together on the event loop, and the rest off it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, Generic, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

from loanmark.errors import TooLargeError, UnavailableError
from loanmark.settings import MIB, Settings

Item = TypeVar("Item")
Result = TypeVar("Result")

ONE_APPLICANT_BYTES = MIB
SMALL_BYTES = 1 << 15
UPLOAD_SECONDS = 120
BUSY = "The service is busy with other large requests. Try again shortly."


class Together(Generic[Item, Result]):
    """Handles as one batch the items that arrive together, or while the last batch is running.

    A batch closes once `turns` turns of the event loop bring nothing more. No timer runs, so a
    lone request waits only microseconds.
    """

    def __init__(
        self, handle: Callable[[Any, list[Item]], Awaitable[Sequence[Result]]], turns: int
    ) -> None:
        self._handle, self._turns = handle, turns
        self._waiting: dict[Hashable, list[tuple[Item, asyncio.Future[Result]]]] = {}
        self._task: asyncio.Task[None] | None = None

    def submit(self, item: Item, kind: Hashable = None) -> "asyncio.Future[Result]":
        """Only items of one `kind` share a batch."""
        loop = asyncio.get_running_loop()
        future = loop.create_future()
        self._waiting.setdefault(kind, []).append((item, future))
        if self._task is None:
            self._task = loop.create_task(self._drain())
        return future

    async def _gather(self, batch: Sequence[object]) -> None:
        for _ in range(4):
            size = len(batch)
            for _ in range(self._turns):
                await asyncio.sleep(0)
            if len(batch) == size:
                return

    async def _drain(self) -> None:
        while self._waiting:
            kind = next(iter(self._waiting))
            await self._gather(self._waiting[kind])
            batch = self._waiting.pop(kind)
            try:
                results = await self._handle(kind, [item for item, _ in batch])
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
            else:
                for (_, future), result in zip(batch, results):
                    if not future.done():
                        future.set_result(result)
        self._task = None


class Lane:
    """A few threads behind a bounded queue."""

    def __init__(self, threads: int, places: int) -> None:
        self._pool, self._free = ThreadPoolExecutor(threads), places

    async def run(self, work: Callable[..., Result], *arguments: Any) -> Result:
        if not self._free:
            raise UnavailableError(BUSY)
        self._free -= 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work, *arguments)
        finally:
            self._free += 1

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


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
    """Bodies of many rows. Large ones share a budget of bytes, from arrival until answered."""

    def __init__(self, settings: Settings) -> None:
        self._most = settings.max_body_bytes
        self._free = max(settings.queue_bytes, settings.max_body_bytes)
        self.small, self.large = Lane(threads=4, places=512), Lane(threads=2, places=64)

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
                async with asyncio.timeout(UPLOAD_SECONDS):
                    content = await read(request, self._most, hold)
            except TimeoutError:
                raise HTTPException(
                    408, f"The body took over {UPLOAD_SECONDS} s to arrive."
                ) from None
            yield content, self.large if held else self.small
        finally:
            self._free += held
