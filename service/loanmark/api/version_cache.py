"""The versions in memory: the live one, which follows the store's pointer, and a few others."""

import asyncio
import math
import time
from collections import OrderedDict
from dataclasses import dataclass

from loanmark.api.logs import log_event
from loanmark.api.schemas.requests import RequestSchemas
from loanmark.errors import LoanmarkError, UnavailableError, flag_spelling
from loanmark.scoring.answer_writer import AnswerWriter
from loanmark.scoring.version import Version
from loanmark.store import Store
from loanmark.store.versions import FileState

RETRY_SECONDS = 5
MAX_OTHER_VERSIONS = 3
_NEVER_READ = object()

# A name, with the state of its files: a deleted or replaced version must not answer from memory.
_Key = tuple[str, FileState]


@dataclass(frozen=True, eq=False)
class LoadedVersion:
    """A version that is ready to answer, with its request schemas and each model's writer.

    A request takes one of these at its start and uses no other, so a promotion cannot split it.
    """

    version: Version
    schemas: RequestSchemas
    writers: dict[str, AnswerWriter]


class VersionCache:
    """The live version, and the others that were most recently asked for by name."""

    def __init__(self, store: Store, max_rows: int) -> None:
        self.store = store
        self.live: LoadedVersion | None = None
        self._max_rows = max_rows
        self._others: OrderedDict[_Key, LoadedVersion] = OrderedDict()
        self._load_lock = asyncio.Lock()
        self._pointer_state: object = _NEVER_READ
        self._load_failure = ""
        self._retry_time = math.inf

    async def get(self, name: str | None = None) -> LoadedVersion:
        """Return the version of that name, loading it if need be. None means the live one."""
        if self.live and (name is None or name == self.live.version.name):
            return self.live
        if name is None:
            raise UnavailableError(self._load_failure)
        key = (name, self.store.version_state(name))
        if key not in self._others:
            await self._load_other(key)
        self._others.move_to_end(key)
        return self._others[key]

    async def refresh(self) -> None:
        """Load the live version if the pointer has changed, or a failed load is due another try.

        If it does not load, the version that was live serves on.
        """
        pointer_state = self.store.pointer_state()
        if pointer_state == self._pointer_state and time.monotonic() < self._retry_time:
            return
        self._pointer_state = pointer_state
        self._retry_time = math.inf
        try:
            self.live = await asyncio.to_thread(self._load, None)
        except Exception as error:
            self._note_failure(error)
        else:
            self._load_failure = ""
            self._others.clear()
            log_event("info", "version live", version=self.live.version.name)

    def _note_failure(self, error: Exception) -> None:
        """Keep the cause of a failed load, log it if it is new, and set the next try."""
        if isinstance(error, LoanmarkError):
            cause = error.message.spelled(flag_spelling)
        else:
            cause = str(error) if isinstance(error, OSError) else repr(type(error))
        if cause != self._load_failure:
            log_event("error", "version refused", cause=cause)
        self._load_failure = cause
        self._retry_time = time.monotonic() + RETRY_SECONDS

    async def _load_other(self, key: _Key) -> None:
        """Add a version to the cache, and drop the least recently used if it is then too full."""
        async with self._load_lock:
            if key in self._others:  # another request loaded it while this one waited
                return
            name, _ = key
            self._others[key] = await asyncio.to_thread(self._load, name)
            if len(self._others) > MAX_OTHER_VERSIONS:
                self._others.popitem(last=False)

    def _load(self, name: str | None) -> LoadedVersion:
        """Load a version and try each model, so that it is fit to answer before anyone waits."""
        version = self.store.load(name)
        inputs = version.manifest.inputs
        for model in version.models:
            version.score(inputs.encode_rows([inputs.example]), model)
        writers = {model: AnswerWriter(version, model) for model in version.models}
        return LoadedVersion(version, RequestSchemas(version.manifest, self._max_rows), writers)
