"""The parts that the routes share."""

from typing import Any, NamedTuple

from starlette.requests import Request

from loanmark.api.async_ledger import AsyncLedger
from loanmark.api.body_reader import SMALL_BODY_BYTES, BodyReader
from loanmark.api.executors import Batcher, BoundedExecutor
from loanmark.api.memory_budget import MemoryBudget
from loanmark.api.metrics import Metrics
from loanmark.api.version_cache import LoadedVersion, VersionCache
from loanmark.arrays import Array
from loanmark.scoring.version import Version
from loanmark.settings import Settings
from loanmark.store import Store
from loanmark.threads import cores

SCOPE_KEY = "loanmark"
LARGE_JOB_SECONDS = 600


class ScoreOptions(NamedTuple):
    """All that an answer depends on, beside the applicant.

    Concurrent requests with equal options are scored as one batch.
    """

    loaded: LoadedVersion
    model: str
    threshold: float | None
    max_reasons: int

    @property
    def version(self) -> Version:
        return self.loaded.version


class Service:
    """One worker's state: its versions, its records, its executors and its metrics.

    `draining` turns true when the worker is told to stop.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.draining = False
        self.metrics = Metrics()
        self.versions = VersionCache(Store(settings.models_dir), settings.max_rows)
        self.ledger = AsyncLedger(settings.records_url, self.versions.store)

        self.memory_budget = MemoryBudget(max(settings.queue_bytes, settings.max_body_bytes))
        self.body_reader = BodyReader(settings, self.memory_budget)

        self.applicant_batcher = Batcher(self._score_applicants, idle_turns=1)
        # Two pools, so that a small job never waits behind a large one.
        self.small_jobs = BoundedExecutor(threads=4, max_jobs=512)
        self.large_jobs = BoundedExecutor(
            threads=min(2, cores()), max_jobs=64, timeout_seconds=LARGE_JOB_SECONDS
        )

    def executor_for(self, body: bytes) -> BoundedExecutor:
        """Return the executor that suits the size of a request's body."""
        return self.large_jobs if len(body) > SMALL_BODY_BYTES else self.small_jobs

    def answers(
        self, options: ScoreOptions, values: Array, separator: bytes, lines: Array | None = None
    ) -> bytes:
        """Return the answers for `values`, (inputs, rows), as JSON, and count them."""
        loaded, model, threshold, max_reasons = options
        scores = loaded.version.score(values, model, threshold, max_reasons)
        self.metrics.count_scores(model, loaded.version, scores)
        return loaded.writers[model].write(scores, separator, lines)

    async def _score_applicants(
        self, options: ScoreOptions, applicants: list[dict[str, Any]]
    ) -> list[bytes]:
        values = options.version.manifest.inputs.encode_rows(applicants)
        return self.answers(options, values, b"\n").split(b"\n")  # JSON has none of its own

    def close(self) -> None:
        self.small_jobs.close()
        self.large_jobs.close()
        self.ledger.close()


def service_of(request: Request) -> Service:
    """Return the service of the app that received the request."""
    return request.scope[SCOPE_KEY]
