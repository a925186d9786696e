"""Running uvicorn, in this process or in several workers that are replaced when they die."""

import sys
from contextlib import suppress

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from loanmark.api.logs import log_event
from loanmark.settings import Settings

# Longer than the 60 idle seconds after which proxies commonly reuse a connection.
KEEP_ALIVE_SECONDS = 75
# A worker that is alive but silent for this long is killed. Starting on a busy machine is slow.
HUNG_WORKER_SECONDS = 60
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"class": "loanmark.api.logs.JsonLogHandler"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
}


class Supervisor(Multiprocess):
    """uvicorn's parent process, made to notice a worker's death at once and to log it."""

    def keep_subprocess_alive(self) -> None:
        workers = list(self.processes)
        for worker in workers:
            # While the parent holds the worker's end of their pipe too, a health check of a
            # worker that dies waits out its whole timeout.
            worker.child_conn.close()
        super().keep_subprocess_alive()
        for old, new in zip(workers, self.processes):
            if new is not old:
                log_event(
                    "error", "worker replaced", pid=old.pid, exit_code=old.exitcode, new_pid=new.pid
                )


def run_workers(settings: Settings) -> None:
    """Serve until told to stop. The app sets the times for stopping, in `api.server_hooks`."""
    config = uvicorn.Config(
        "loanmark.asgi:app",
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        http="httptools",
        ws="none",
        access_log=False,
        server_header=False,
        log_config=LOGGING,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_worker_healthcheck=HUNG_WORKER_SECONDS,
    )
    if settings.workers > 1:
        Supervisor(config, [config.bind_socket()]).run()
        return

    config.load_app()
    server = uvicorn.Server(config)
    # An IPv6 socket that the event loop opens for itself takes no IPv4 connections.
    sockets = [config.bind_socket()] if ":" in settings.host else None
    with suppress(KeyboardInterrupt):
        server.run(sockets)
    if not server.started:
        sys.exit(STARTUP_FAILURE)
