"""Where work runs: single applicants together on the event loop, and the rest off it."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from loanmark.errors import UnavailableError

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WAITING = 4096
BUSY = "The service is busy with other requests. Try again shortly."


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
        if len(waiting := self._waiting.setdefault(kind, [])) >= MOST_WAITING:
            raise UnavailableError(BUSY)
        waiting.append((item, future))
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
            batch = [own for own in self._waiting.pop(kind) if not own[1].cancelled()]
            try:
                results = await self._handle(kind, [item for item, _ in batch]) if batch else []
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
