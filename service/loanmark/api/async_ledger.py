"""The records database as the routes use it: off the event loop, and with deadlines."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from loanmark.api.executors import Batcher, BoundedExecutor, Result
from loanmark.errors import UnavailableError
from loanmark.records.record import Record
from loanmark.store import Store

if TYPE_CHECKING:
    from loanmark.records.ledger import Ledger

TIMEOUT_SECONDS = 8
SCAN_TIMEOUT_SECONDS = 600
# A silent connection is dropped this long before the deadline, so the reply can name the cause.
DROP_MARGIN_SECONDS = 2
SCAN_SILENCE_SECONDS = 60


class AsyncLedger:
    """A `Ledger` that is opened on first use, and called in threads.

    The threads are its own, so that nothing else waits when the database hangs. A deadline
    frees only the caller, so each job also has a limit on PostgreSQL's silence to free its thread.
    """

    def __init__(self, url: str, store: Store) -> None:
        self._url = url
        self._store = store
        self._ledger: Ledger | None = None
        self._inserts = BoundedExecutor(threads=1, max_jobs=1)
        self._queries = BoundedExecutor(threads=4, max_jobs=256)
        self._scans = BoundedExecutor(threads=1, max_jobs=8)
        self._insert_batcher = Batcher(self._add_batch, idle_turns=10)
        self._open_lock = threading.Lock()

    async def add(self, record: Record) -> bool:
        """Commit a record, with any that arrive beside it. Return False if its ID was taken."""
        return await _with_deadline(self._insert_batcher.submit(record), TIMEOUT_SECONDS)

    async def run(
        self, job: Callable[["Ledger"], Result], timeout_seconds: int = TIMEOUT_SECONDS
    ) -> Result:
        """Call `job` with the ledger, to look up or change records by their IDs."""
        work = self._queries.run(self._call, job, timeout_seconds - DROP_MARGIN_SECONDS)
        return await _with_deadline(work, timeout_seconds)

    async def scan(self, job: Callable[["Ledger"], Result]) -> Result:
        """Call `job` with the ledger, to read many records. Scans run one at a time."""
        work = self._scans.run(self._call, job, SCAN_SILENCE_SECONDS)
        return await _with_deadline(work, SCAN_TIMEOUT_SECONDS)

    def close(self) -> None:
        for executor in (self._inserts, self._queries, self._scans):
            executor.close()
        if self._ledger is not None:
            self._ledger.database.close()

    async def _add_batch(self, _key: None, records: list[Record]) -> list[bool]:
        return await self._inserts.run(
            self._call, lambda ledger: ledger.add(records), TIMEOUT_SECONDS - DROP_MARGIN_SECONDS
        )

    def _call(self, job: Callable[["Ledger"], Result], silence_seconds: int) -> Result:
        ledger = self._open()
        from loanmark.records.postgresql import silence_limit  # late, for the reason in `_open`

        with silence_limit(silence_seconds):
            return job(ledger)

    def _open(self) -> "Ledger":
        # SQLAlchemy takes 20 MB that a server without records can spare.
        from loanmark.records.ledger import Ledger

        with self._open_lock:
            if self._ledger is None:
                self._ledger = Ledger(self._url, self._store)
            return self._ledger


async def _with_deadline(work: Awaitable[Result], seconds: int) -> Result:
    try:
        async with asyncio.timeout(seconds):
            return await work
    except TimeoutError:
        raise UnavailableError(f"The records database gave no answer in {seconds} s.") from None
