"""How work is spread over the cores: by our own threads, with BLAS held to one."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER_NAME = "loanmark-compute"


@cache
def cores() -> int:
    """The number of CPUs that this process may use, by its affinity and its container's quota."""
    return int(joblib.cpu_count())


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), _WORKER_NAME)


def parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on threads, in order, reading only a few items ahead.

    A call from inside such work runs in place, since it could otherwise wait for its own thread.
    """
    items = iter(items)
    first_two = list(islice(items, 2))
    is_nested = threading.current_thread().name.startswith(_WORKER_NAME)
    if cores() == 1 or len(first_two) < 2 or is_nested:
        yield from map(work, chain(first_two, items))
        return
    running: deque[Future[Result]] = deque()
    try:
        for item in chain(first_two, items):
            running.append(_pool().submit(work, item))
            if len(running) > 2 * cores():
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


class _BlasLimit:
    """A limit that stays on for as long as any thread asks for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._restore = ExitStack()

    def acquire(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._restore.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._restore.close()


@cache
def _thread_pools() -> ThreadpoolController:
    """The native thread pools, numpy's BLAS among them. Finding them takes milliseconds."""
    import numpy  # noqa: F401

    return ThreadpoolController()


_blas_limit = _BlasLimit()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Holds BLAS to one thread inside the block, and then puts it back as it was.

    BLAS counts the host's cores and not the container's quota, and its sums would differ from one
    machine to the next.
    """
    _blas_limit.acquire()
    try:
        yield
    finally:
        _blas_limit.release()
