"""Limits on what an ASGI app never sees: unfinished headers, and replies that nobody reads."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from loanmark.api.logs import log_event
from loanmark.api.memory_budget import TRANSFER_SECONDS, MemoryBudget, Reservation
from loanmark.api.problems import problem_reply
from loanmark.errors import UnavailableError
from loanmark.settings import MIB

MAX_HEADER_BYTES = 64 * 1024
HEADERS_BUDGET_BYTES = 32 * MIB


class _JoinedWrites:
    """A transport for one reply, which holds its headers back to send them with its body.

    uvicorn writes them apart. That is two packets, and wakes the client twice.
    """

    __slots__ = ("_headers", "_transport")

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._headers: bytes | None = None

    def write(self, data: bytes) -> None:
        if self._headers is None and not data.startswith(STATUS_LINE[100]):
            self._headers = data
        elif self._headers:
            self._transport.writelines([self._headers, data])
            self._headers = b""
        else:
            self._transport.write(data)

    def is_closing(self) -> bool:
        return self._transport.is_closing()

    def close(self) -> None:
        if self._headers:
            self._transport.write(self._headers)
        self._transport.close()


class LimitedHttpProtocol(HttpToolsProtocol):
    """uvicorn's HTTP connection, which by itself waits for ever and keeps headers of any size.

    A request whose headers arrive together sets no timer. `budget` is for the unfinished headers
    of all connections.
    """

    def __init__(self, receive_seconds: int, budget: MemoryBudget, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._receive_seconds = receive_seconds
        self._budget = budget
        self._reservation = Reservation()
        self._header_bytes = 0  # also counts the trailers of a chunked body
        self._read_timer: asyncio.TimerHandle | None = None
        self._timed_scope: object = None
        self._write_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # uvicorn closes an idle connection only after its first reply.
        self.timeout_keep_alive_task = self.loop.call_later(
            max(self.timeout_keep_alive, self._receive_seconds), self.timeout_keep_alive_handler
        )

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._unset_keepalive_if_required()
        self._stop_read_timer()
        self._stop_write_timer()
        self._reservation.release()

    def data_received(self, data: bytes) -> None:
        previous_cycle = self.cycle
        self._header_bytes += len(data)
        super().data_received(data)
        if self.cycle is not previous_cycle:
            self._header_bytes = 0
            if self.cycle.scope is self.scope and self._read_timer is None:
                return
        if not self.transport.is_closing():
            self._limit_memory()
            self._limit_time()

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        # A reply to HEAD has no body for its headers to wait for.
        if self._has_all_headers() and self.scope["method"] != "HEAD":
            self.cycle.transport = _JoinedWrites(self.transport)  # type: ignore[assignment]

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        if self._reservation.size:
            self._reservation.release()
        if self.cycle.body and self.cycle.response_complete:
            self.cycle.body.clear()  # what had arrived of a refused body
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._write_timer = self.loop.call_later(TRANSFER_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._stop_write_timer()

    def _limit_memory(self) -> None:
        if self._header_bytes > MAX_HEADER_BYTES:
            self._refuse(431, f"The headers may have at most {MAX_HEADER_BYTES:,} bytes.")
            return
        try:
            self._reservation.resize(self._budget, self._header_bytes)
        except UnavailableError:
            cause = "Too many requests have unfinished headers. Try again shortly."
            log_event("warning", "unavailable", cause=cause)
            self._refuse(503, cause)

    def _limit_time(self) -> None:
        """Keep a timer running, once for each request, while the app has no request to time."""
        if self._has_all_headers() and not self.cycle.response_complete:
            self._stop_read_timer()
        elif self._read_timer is None or self._timed_scope is not self.scope:
            self._stop_read_timer()
            self._timed_scope = self.scope
            # With all its headers in, this is the rest of a refused body, which is thrown away.
            seconds = TRANSFER_SECONDS if self._has_all_headers() else self._receive_seconds
            self._read_timer = self.loop.call_later(seconds, self._time_out)

    def _time_out(self) -> None:
        if self._is_answering() or self._has_all_headers():
            self.shutdown()
        else:
            self._refuse(408, f"The headers took over {self._receive_seconds} s to arrive.")

    def _has_all_headers(self) -> bool:
        """Whether the latest request's headers are complete."""
        return self.cycle is not None and self.cycle.scope is self.scope

    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _refuse(self, status: int, detail: str) -> None:
        """Close the connection, with an error unless it could be taken for another reply."""
        if not (self._is_answering() or self._has_all_headers() or self.transport.is_closing()):
            response = problem_reply(status, detail, headers={"Connection": "close"})
            headers = b"".join(b"%s: %s\r\n" % header for header in response.raw_headers)
            self.transport.write(STATUS_LINE[status] + headers + b"\r\n" + response.body)
        self.transport.close()

    def _stop_read_timer(self) -> None:
        if self._read_timer:
            self._read_timer.cancel()
            self._read_timer = None

    def _stop_write_timer(self) -> None:
        if self._write_timer:
            self._write_timer.cancel()
            self._write_timer = None
