"""What happens when a worker starts, while it runs, and when it stops."""

import asyncio
import gc
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import FrameType

from fastapi import FastAPI
from starlette.types import Lifespan

from loanmark.api.logs import AccessLog
from loanmark.api.service import Service
from loanmark.threads import single_threaded_blas

POLL_SECONDS = 0.2


def create_lifespan(service: Service, access_log: AccessLog) -> Lifespan[FastAPI]:
    """Make the lifespan that loads the live version at the start and closes `service` after."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with single_threaded_blas():
            await service.versions.refresh()
            _drain_on_sigterm(service)
            _tune_interpreter()
            polling = asyncio.create_task(_poll(service, access_log))
            yield
            polling.cancel()
            access_log.flush()
            service.close()

    return lifespan


async def _poll(service: Service, access_log: AccessLog) -> None:
    """Write out the access log and look for a promotion, a few times a second."""
    while True:
        await asyncio.sleep(POLL_SECONDS)
        access_log.flush()
        await service.versions.refresh()


def _tune_interpreter() -> None:
    """Set the garbage collector and the thread switch interval for serving."""
    # A batch makes many small objects and no cycles, so collecting often only costs time.
    gc.freeze()
    gc.set_threshold(100_000)
    # The event loop waits this long for a busy thread each time that it needs the GIL.
    sys.setswitchinterval(0.001)


def _drain_on_sigterm(service: Service) -> None:
    """Make SIGTERM turn readiness off, then let the server's own handler begin the shutdown."""
    server_handler = signal.getsignal(signal.SIGTERM)
    if not callable(server_handler) or threading.current_thread() is not threading.main_thread():
        return

    def drain(signal_number: int, frame: FrameType | None) -> None:
        service.draining = True
        server_handler(signal_number, frame)

    signal.signal(signal.SIGTERM, drain)
