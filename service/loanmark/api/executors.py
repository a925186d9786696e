"""Where work runs: single applicants in batches on the event loop, and the rest in threads."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from loanmark.errors import UnavailableError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_BATCH_SIZE = 4096
MAX_FILL_ROUNDS = 4
BUSY_MESSAGE = "The service is busy: its queue of work is full. Try again shortly."


class Batcher(Generic[Item, Result]):
    """A queue that handles as one batch the items that arrive together, or during the last batch.

    `handler` takes a batch's key and its items, and returns a result for each item. A batch closes
    once `idle_turns` turns of the event loop bring nothing more. No timer runs, so a lone request
    waits only microseconds.
    """

    def __init__(
        self, handler: Callable[[Any, list[Item]], Awaitable[Sequence[Result]]], idle_turns: int
    ) -> None:
        self._handler = handler
        self._idle_turns = idle_turns
        self._batches: dict[Hashable, list[tuple[Item, asyncio.Future[Result]]]] = {}
        self._task: asyncio.Task[None] | None = None
        self._expects_lone_item = True

    async def run(self, item: Item, key: Hashable = None) -> Result:
        """Return an item's result. While items come one at a time, each is handled at once.

        That skips the queue, so it is only for a handler that never waits.
        """
        if not self._expects_lone_item or self._task:
            return await self.submit(item, key)
        # Any other item in this turn of the event loop is queued.
        self._expects_lone_item = False
        asyncio.get_running_loop().call_soon(self._expect_lone_item)
        (result,) = await self._handler(key, [item])
        return result

    def _expect_lone_item(self) -> None:
        self._expects_lone_item = True

    def submit(self, item: Item, key: Hashable = None) -> asyncio.Future[Result]:
        """Queue an item, and return its future result. Only items with one `key` share a batch."""
        batch = self._batches.setdefault(key, [])
        if len(batch) >= MAX_BATCH_SIZE:
            raise UnavailableError(BUSY_MESSAGE)
        # Asking for the running loop costs a system call before Python 3.12.
        loop = self._task.get_loop() if self._task else asyncio.get_running_loop()
        future = loop.create_future()
        batch.append((item, future))
        if self._task is None:
            self._task = loop.create_task(self._run_batches())
        return future

    async def _run_batches(self) -> None:
        """Handle the batches, oldest first, until none is left."""
        while self._batches:
            key = next(iter(self._batches))
            await self._wait_to_fill(self._batches[key])
            items = []
            futures = []
            for item, future in self._batches.pop(key):
                if not future.cancelled():
                    items.append(item)
                    futures.append(future)
            self._expects_lone_item = len(items) <= 1
            if items:
                await self._handle(key, items, futures)
        self._task = None

    async def _wait_to_fill(self, batch: Sequence[object]) -> None:
        """Let other requests run while the batch is still growing, for a few rounds at most."""
        for _ in range(MAX_FILL_ROUNDS):
            size_before = len(batch)
            for _ in range(self._idle_turns):
                await asyncio.sleep(0)
            if len(batch) == size_before:
                return

    async def _handle(
        self, key: Hashable, items: list[Item], futures: list[asyncio.Future[Result]]
    ) -> None:
        """Give each caller that still waits its result, or else the whole batch's error."""
        try:
            results = await self._handler(key, items)
        except Exception as error:
            for future in futures:
                if not future.done():
                    future.set_exception(error)
        else:
            for future, result in zip(futures, results):
                if not future.done():
                    future.set_result(result)


class BoundedExecutor:
    """A thread pool that refuses more work while `max_jobs` jobs are running or waiting.

    After `timeout_seconds` a job's caller is refused. A job that has begun still runs to its end.
    """

    def __init__(self, threads: int, max_jobs: int, timeout_seconds: float | None = None) -> None:
        self._timeout_seconds = timeout_seconds
        self._pool = ThreadPoolExecutor(threads)
        self._free_slots = max_jobs

    async def run(self, job: Callable[..., Result], *arguments: Any) -> Result:
        """Call `job` in one of the threads, and return its result."""
        if self._free_slots == 0:
            raise UnavailableError(BUSY_MESSAGE)
        self._free_slots -= 1
        timeout = asyncio.timeout(self._timeout_seconds)
        try:
            async with timeout:
                return await asyncio.get_running_loop().run_in_executor(self._pool, job, *arguments)
        except TimeoutError:
            if not timeout.expired():  # the job's own error
                raise
            raise UnavailableError(
                f"The work was not done in {self._timeout_seconds} s. Send fewer rows at a time."
            ) from None
        finally:
            self._free_slots += 1

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
