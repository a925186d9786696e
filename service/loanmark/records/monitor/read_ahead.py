"""Running the next queries while the caller works on the last one's result."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def read_ahead(
    read: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Yield `read` of each item, in order.

    The threads are its own, so that no scoring waits when the database hangs. They get the
    caller's context, which holds the limit on PostgreSQL's silence.
    """
    executor = ThreadPoolExecutor(threads, "loanmark-read")
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(executor.submit(copy_context().run, read, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        executor.shutdown(cancel_futures=True)
