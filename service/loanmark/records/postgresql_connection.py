"""A psycopg connection that gives up on a silent server. Importing this module needs psycopg."""

import time
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen

from loanmark.errors import UnavailableError

Result = TypeVar("Result")

CANCEL_TIMEOUT_SECONDS = 1
# SQL_ASCII stores whatever bytes it is given, so UTF-8 text comes back whole.
USABLE_ENCODINGS = ("UTF8", "SQL_ASCII")


class SilentServerError(psycopg.OperationalError):
    """The server sent nothing for too long."""


class WatchedConnection(psycopg.Connection[Any]):
    """A connection that closes itself after waiting `silence_seconds` without a byte moving.

    Neither `statement_timeout` nor TCP can notice a backend that is paused: it runs no timers, and
    its kernel still acknowledges every packet.
    """

    silence_seconds: float | None = None
    _is_committing = False

    def commit(self) -> None:
        self._is_committing = True
        try:
            super().commit()
        finally:
            self._is_committing = False

    def wait(self, gen: PQGen[Result], *arguments: Any, **options: Any) -> Result:
        """Run one exchange with the server. psycopg does all of its waiting here."""
        if self.silence_seconds is None:
            return super().wait(gen, *arguments, **options)
        try:
            return super().wait(_until_silent(gen, self.silence_seconds), *arguments, **options)
        except SilentServerError:
            # Cancel, or a backend that waits for a lock outlives its connection. But not a commit:
            # that would reveal a decision which a synchronous standby has not yet confirmed.
            if not self._is_committing:
                with suppress(psycopg.Error):
                    self.cancel_safe(timeout=CANCEL_TIMEOUT_SECONDS)
            self.close()
            raise


def _until_silent(exchange: PQGen[Result], seconds: float) -> PQGen[Result]:
    """Relay an exchange's steps. psycopg resumes it several times a second, ready or not."""
    deadline = time.monotonic() + seconds
    try:
        awaited_event = next(exchange)
        while True:
            ready = yield awaited_event
            if ready:
                deadline = time.monotonic() + seconds
            elif time.monotonic() > deadline:
                raise SilentServerError("the server went silent")
            awaited_event = exchange.send(ready)
    except StopIteration as finished:
        result: Result = finished.value
        return result


def open_connection(options: dict[str, Any], silence_seconds: float) -> WatchedConnection:
    """Connect with libpq's `options`, and refuse a database that cannot hold every applicant."""
    # Nothing is prepared, since a pooler may give each transaction another backend.
    options = options | {"client_encoding": "utf8", "prepare_threshold": None}
    connection = WatchedConnection.connect(**options)
    connection.silence_seconds = silence_seconds
    encoding = connection.info.parameter_status("server_encoding")
    if encoding is not None and encoding not in USABLE_ENCODINGS:
        connection.close()
        raise UnavailableError(
            f"The records database has the encoding {encoding}, which cannot hold every "
            "applicant's text. Make one with createdb --encoding=UTF8 --template=template0, and "
            "move any records into it with pg_dump."
        )
    return connection
