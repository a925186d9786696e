"""The parts that the routes share."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from starlette.requests import Request

from loanmark.api import work
from loanmark.api.catalog import Catalog
from loanmark.api.metrics import Metrics
from loanmark.api.work import Intake, Lane, Result, Together
from loanmark.arrays import Array
from loanmark.records.record import Record
from loanmark.scoring.answers import Answer, answers
from loanmark.scoring.version import Version
from loanmark.settings import Settings
from loanmark.store import Store

if TYPE_CHECKING:
    from loanmark.records.ledger import Ledger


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
        self.commits = Together(self._commit, turns=10)
        # The database has threads of its own, so that nothing else waits when it hangs.
        self._writer, self.lookups, self.scans = Lane(1, 1), Lane(4, 256), Lane(1, 8)

    @cached_property
    def ledger(self) -> "Ledger":
        from loanmark.records.ledger import Ledger  # 20 MB that a server without records can spare

        return Ledger(self.settings.records_url)

    async def on_ledger(self, lane: Lane, job: Callable[["Ledger"], Result]) -> Result:
        return await lane.run(lambda: job(self.ledger))

    async def one_body(self, request: Request) -> bytes:
        return await work.read(request, min(work.ONE_APPLICANT_BYTES, self.settings.max_body_bytes))

    def answer(self, question: Question, values: Array) -> list[Answer]:
        found = answers(question.version, values, *question[1:])
        self.metrics.answered(question.model, question.version.name, found)
        return found

    async def _answer_together(
        self, question: Question, rows: list[dict[str, Any]]
    ) -> list[Answer]:
        return self.answer(question, question.version.manifest.columns.encode_rows(rows))

    async def _commit(self, _: None, records: list[Record]) -> Sequence[bool]:
        return await self.on_ledger(self._writer, lambda ledger: ledger.add(records))

    def close(self) -> None:
        for lane in (self.intake.small, self.intake.large, self._writer, self.lookups, self.scans):
            lane.close()
        if "ledger" in vars(self):
            self.ledger.database.close()


def service_of(request: Request) -> Service:
    return request.scope["loanmark"]
