"""The parts that the routes share."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from starlette.requests import Request

from loanmark.api.catalog import Catalog
from loanmark.api.intake import ONE_APPLICANT_BYTES, Intake, read
from loanmark.api.metrics import Metrics
from loanmark.api.work import Lane, Result, Together
from loanmark.arrays import Array
from loanmark.errors import UnavailableError
from loanmark.records.record import Record
from loanmark.scoring.answers import Answer, answers
from loanmark.scoring.version import Version
from loanmark.settings import Settings
from loanmark.store import Store

if TYPE_CHECKING:
    from loanmark.records.ledger import Ledger

PATIENCE = 8


class Question(NamedTuple):
    """All that an answer depends on, beside the applicant."""

    version: Version
    model: str
    threshold: float | None
    reasons: int


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.catalog = Catalog(Store(settings.models_dir), settings.max_rows)
        self.metrics, self.intake = Metrics(), Intake(settings)
        self.draining = False
        self.applicants = Together(self._answer_together, turns=1)
        self._commits = Together(self._commit, turns=10)
        # The database has threads of its own, so that nothing else waits when it hangs.
        self._writer, self._lookups, self.scans = Lane(1, 1), Lane(4, 256), Lane(1, 8)

    @cached_property
    def ledger(self) -> "Ledger":
        from loanmark.records.ledger import Ledger  # 20 MB that a server without records can spare

        return Ledger(self.settings.records_url)

    async def on_ledger(
        self, job: Callable[["Ledger"], Result], lane: Lane | None = None, seconds: int = PATIENCE
    ) -> Result:
        return await _within(seconds, (lane or self._lookups).run(lambda: job(self.ledger)))

    async def commit(self, record: Record) -> bool:
        """False if its ID was taken."""
        return await _within(PATIENCE, self._commits.submit(record))

    async def one_body(self, request: Request) -> bytes:
        return await read(request, min(ONE_APPLICANT_BYTES, self.settings.max_body_bytes))

    def answer(self, question: Question, values: Array) -> list[Answer]:
        found = answers(question.version, values, *question[1:])
        self.metrics.answered(question.model, question.version.name, found)
        return found

    async def _answer_together(
        self, question: Question, rows: list[dict[str, Any]]
    ) -> list[Answer]:
        return self.answer(question, question.version.manifest.columns.encode_rows(rows))

    async def _commit(self, _: None, records: list[Record]) -> Sequence[bool]:
        return await self._writer.run(lambda: self.ledger.add(records))

    def close(self) -> None:
        for lane in (self.intake.small, self.intake.large, self._writer, self._lookups, self.scans):
            lane.close()
        if "ledger" in vars(self):
            self.ledger.database.close()


async def _within(seconds: int, answer: Awaitable[Result]) -> Result:
    try:
        async with asyncio.timeout(seconds):
            return await answer
    except TimeoutError:
        raise UnavailableError(f"The records database gave no answer in {seconds} s.") from None


def service_of(request: Request) -> Service:
    return request.scope["loanmark"]
