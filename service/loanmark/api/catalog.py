"""The versions in memory: the live one, which follows the pointer, and a few earlier ones."""

import asyncio
import time
from collections import OrderedDict
from dataclasses import dataclass

from loanmark.api import logs
from loanmark.api.schemas import Schemas
from loanmark.errors import LoanmarkError, UnavailableError
from loanmark.scoring.version import Version
from loanmark.store import Store

RETRY_SECONDS = 5
EARLIER_VERSIONS = 3


@dataclass(frozen=True, eq=False)
class Served:
    """A request takes one of these at its start, and uses no other."""

    version: Version
    schemas: Schemas


class Catalog:
    def __init__(self, store: Store, most_rows: int) -> None:
        self.store, self._most_rows = store, most_rows
        self.live: Served | None = None
        self.refusal = ""
        self._earlier: OrderedDict[str, Served] = OrderedDict()
        self._loading = asyncio.Lock()
        self._seen: object = object()
        self._retry_at = float("inf")

    def _load(self, name: str | None) -> Served:
        """Loaded and tried, so that it is fit to answer before anyone waits for it."""
        version = self.store.load(name)
        columns = version.manifest.columns
        for model in version.models:
            version.score(columns.encode_rows([columns.example]), model)
        return Served(version, Schemas(version.manifest, self._most_rows))

    async def refresh(self) -> None:
        if (seen := self.store.pointer_state()) == self._seen and time.monotonic() < self._retry_at:
            return
        self._seen, self._retry_at = seen, float("inf")
        try:
            self.live = await asyncio.to_thread(self._load, None)
        except Exception as error:
            refusal = (
                str(error) if isinstance(error, LoanmarkError | OSError) else repr(type(error))
            )
            if refusal != self.refusal:
                logs.event("error", "version refused", cause=refusal)
            self.refusal, self._retry_at = refusal, time.monotonic() + RETRY_SECONDS
        else:
            self.refusal = ""
            self._earlier.clear()
            logs.event("info", "version live", version=self.live.version.name)

    async def get(self, name: str | None = None) -> Served:
        if self.live and name in (None, self.live.version.name):
            return self.live
        if name is None:
            raise UnavailableError(self.refusal)
        if name not in self._earlier:
            async with self._loading:
                if name not in self._earlier:
                    self._earlier[name] = await asyncio.to_thread(self._load, name)
                    if len(self._earlier) > EARLIER_VERSIONS:
                        self._earlier.popitem(last=False)
        self._earlier.move_to_end(name)
        return self._earlier[name]
