"""Array work that several layers share: blocks of rows, threads and row hashes."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

import joblib
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Array = NDArray[Any]
Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER = "loanmark-compute"


def blocks(rows: int, width: int, cells: int = 1 << 18) -> list[slice]:
    """Slices of `rows` that hold about `cells` numbers each, so that temporaries stay in cache."""
    step = max(1, cells // max(1, width))
    return [slice(start, start + step) for start in range(0, rows, step)]


@cache
def cores() -> int:
    """The CPUs that this process may use, by its affinity and its container's quota.

    Also holds BLAS to one thread. BLAS would count the host's cores instead, and its sums would
    then differ from one machine to the next.
    """
    threadpool_limits(1)
    return int(joblib.cpu_count())


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), _WORKER)


def parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on threads, in order, reading only a few items ahead. Inner calls run in place."""
    items = iter(items)
    first = list(islice(items, 2))
    if cores() == 1 or len(first) < 2 or threading.current_thread().name.startswith(_WORKER):
        yield from map(work, chain(first, items))
        return
    running: deque[Future[Result]] = deque()
    try:
        for item in chain(first, items):
            running.append(_pool().submit(work, item))
            if len(running) > 2 * cores():
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def stacked(work: Callable[[slice], Array], parts: list[slice]) -> Array:
    """The results of `work` on each slice, one below the other."""
    if len(parts) > 1:
        return np.concatenate(list(parallel(work, parts)))
    return work(np.s_[:])


def row_hashes(values: Array, classes: Array) -> Array:
    """A 64-bit hash of each row of `values`, (columns, rows), with its class.

    Equal numbers hash alike, and so do blanks. Versions store these, so the recipe is fixed.
    """
    salts = np.arange(1, len(values) + 2, dtype=np.uint64)[:, None] * np.uint64(0x9E3779B97F4A7C15)

    def part(rows: slice) -> Array:
        bits = (np.fmin(np.vstack([values[:, rows], classes[rows]]), np.inf) + 0.0).view(np.uint64)
        bits += salts
        for odd in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            bits ^= bits >> np.uint64(31)
            bits *= np.uint64(odd)
        return (bits ^ (bits >> np.uint64(31))).sum(axis=0)

    return stacked(part, blocks(len(classes), len(salts)))
