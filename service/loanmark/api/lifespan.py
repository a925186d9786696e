"""What happens when a worker starts, while it runs, and when it stops."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from starlette.types import Lifespan

from loanmark.api.logs import AccessLog
from loanmark.api.server_hooks import attach_to_server, stop_if_orphaned
from loanmark.api.service import Service
from loanmark.threads import single_threaded_blas

POLL_SECONDS = 0.2


def create_lifespan(service: Service, access_log: AccessLog) -> Lifespan[FastAPI]:
    """Make the lifespan that loads the live version at the start and closes `service` after."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with single_threaded_blas():
            await service.versions.refresh()
            attach_to_server(service)
            _tune_interpreter()
            polling = asyncio.create_task(_poll(service, access_log))
            watching = asyncio.create_task(_watch(service))
            yield
            polling.cancel()
            watching.cancel()
            access_log.flush()
            service.close()

    return lifespan


async def _poll(service: Service, access_log: AccessLog) -> None:
    """Write out the access log and look for a promotion, a few times a second."""
    while True:
        await asyncio.sleep(POLL_SECONDS)
        access_log.flush()
        await service.versions.refresh()


async def _watch(service: Service) -> None:
    """Look for overdue bodies and a dead parent. Unlike `_poll`, this never waits for a load."""
    while True:
        await asyncio.sleep(POLL_SECONDS)
        service.body_reader.cancel_overdue()
        stop_if_orphaned(service)


def _tune_interpreter() -> None:
    """Set the garbage collector and the thread switch interval for serving."""
    # A batch makes many small objects and no cycles, so collecting often only costs time.
    gc.freeze()
    gc.set_threshold(100_000)
    # The event loop waits this long for a busy thread each time that it needs the GIL.
    sys.setswitchinterval(0.001)
