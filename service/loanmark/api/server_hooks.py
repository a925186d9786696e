"""What the app asks of the server that runs it, whether `loanmark serve` or plain uvicorn."""

import multiprocessing
import signal
import threading
from functools import partial
from types import FrameType

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from loanmark.api.http_protocol import HEADERS_BUDGET_BYTES, LimitedHttpProtocol
from loanmark.api.logs import log_event
from loanmark.api.memory_budget import MemoryBudget
from loanmark.api.service import Service
from loanmark.settings import Settings


def attach_to_server(service: Service) -> None:
    """Make SIGTERM turn readiness off, then let the server's own handler begin the shutdown.

    ASGI gives an app no way to reach its server, but that handler is a method of uvicorn's.
    """
    server_handler = signal.getsignal(signal.SIGTERM)
    if not callable(server_handler) or threading.current_thread() is not threading.main_thread():
        return
    server = getattr(server_handler, "__self__", None)
    if isinstance(server, uvicorn.Server):
        _configure(server.config, service.settings)

    def drain(signal_number: int, frame: FrameType | None) -> None:
        service.draining = True
        server_handler(signal_number, frame)

    signal.signal(signal.SIGTERM, drain)


def stop_if_orphaned(service: Service) -> None:
    """Shut a worker down once its parent is gone, or it would hold the port for ever."""
    parent = multiprocessing.parent_process()
    if parent is not None and not service.draining and not parent.is_alive():
        log_event("error", "parent process gone", parent=parent.pid)
        signal.raise_signal(signal.SIGTERM)


def _configure(config: uvicorn.Config, settings: Settings) -> None:
    """Apply the settings for stopping and for slow clients, where uvicorn was given no other."""
    if not config.timeout_lame_duck:
        config.timeout_lame_duck = settings.drain_seconds
    if config.timeout_graceful_shutdown is None:
        config.timeout_graceful_shutdown = settings.shutdown_seconds
    if config.http_protocol_class is HttpToolsProtocol:
        budget = MemoryBudget(HEADERS_BUDGET_BYTES)
        protocol = partial(LimitedHttpProtocol, settings.receive_seconds, budget)
        config.http_protocol_class = protocol  # type: ignore[assignment]  # it is only called
