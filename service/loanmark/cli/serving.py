"""`loanmark serve` and `loanmark demo`."""

import json
import os
import shlex
import signal
import socket
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Option

from loanmark.cli import options as shared
from loanmark.cli.terminal import progress, say, warn
from loanmark.errors import LoanmarkError

if TYPE_CHECKING:
    from loanmark.settings import Settings

SAMPLE = Path(__file__).parent.parent / "sample" / "credit_data.csv"
# Longer than the 60 idle seconds after which proxies commonly reuse a connection.
KEEP_ALIVE_SECONDS = 75
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"class": "loanmark.api.logs.JsonLogHandler"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
}

Host = Annotated[str | None, Option(help="The address to listen on.  [default: 127.0.0.1]")]
Port = Annotated[int | None, Option(help="The port to listen on.  [default: 8000]")]
NoAuth = Annotated[bool, Option("--no-auth", help="A gateway checks callers, so need no key.")]


def serve(
    host: Host = None,
    port: Port = None,
    workers: Annotated[int | None, Option(help="Processes to serve from.  [default: 1]")] = None,
    no_auth: NoAuth = False,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Serve the live version."""
    from loanmark.settings import load

    settings = load(
        host=host, port=port, workers=workers, no_auth=no_auth or None, models_dir=models_dir
    )
    with ExitStack() as cleanup:
        if settings.workers > 1:  # they add up their metrics through files
            scratch = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="loanmark-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = scratch
        _run(_checked(settings))
    _exit()


def demo(host: Host = None, port: Port = None, no_auth: NoAuth = False) -> None:
    """Train on the bundled loans and serve them. Nothing is kept afterwards."""
    from loanmark import workflow
    from loanmark.cli import views
    from loanmark.settings import load

    os.environ.pop("LOANMARK_DATABASE_URL", None)
    with tempfile.TemporaryDirectory(prefix="loanmark-demo-") as folder:
        given = {"host": host, "port": port, "no_auth": no_auth or None}
        settings = _checked(load(**given, workers=1, models_dir=folder))
        with progress("Training") as advance:
            version = workflow.train(SAMPLE, target="Status", positive="bad", on_progress=advance)
        version = workflow.set_policy(version, loss=700, margin=300, refer_share=0.1)
        workflow.save(version, folder)
        views.training(version.manifest)
        address, example = _address(settings), json.dumps(version.manifest.inputs.example)
        headers = "-H 'Content-Type: application/json'"
        if settings.api_keys:
            headers += ' -H "Authorization: Bearer ${LOANMARK_API_KEY%%,*}"'
        say(f"\nThe console is at {address}/ and the API reference at {address}/docs. Try:\n")
        say(f"curl {address}/predict {headers} -d {shlex.quote(example)}\n")
        _run(settings)
    _exit()


def _address(settings: "Settings") -> str:
    """The URL at which this machine reaches the service."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    if ":" in host:
        host = f"[{host}]"
    return f"http://{host}:{settings.port}"


def _checked(settings: "Settings") -> "Settings":
    """The settings, unless serving with them would fail or be unsafe. Port 0 becomes a free one."""
    from loanmark.api.middleware.auth import is_loopback

    if not (settings.api_keys or settings.no_auth or is_loopback(settings.host)):
        raise LoanmarkError(
            f"Serving on {settings.host} would let anyone ask. Set LOANMARK_API_KEY, or give "
            "--no-auth if a gateway checks callers."
        )
    if settings.database_url:
        from loanmark.records.database import Database

        Database(settings.records_url).close()
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        with socket.create_server((settings.host, settings.port), family=family) as trial:
            return settings.model_copy(update={"port": trial.getsockname()[1]})
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise LoanmarkError(
            f"Cannot listen on {settings.host}:{settings.port}: {cause}. "
            "Give another --port or --host."
        ) from None


def _run(settings: "Settings") -> None:
    import uvicorn

    from loanmark.api.logs import log_event

    # Each worker builds its app from the environment.
    os.environ["LOANMARK_MODELS_DIR"] = str(settings.models_dir)
    os.environ["LOANMARK_NO_AUTH"] = str(settings.no_auth)
    if not shared.open_store(settings.models_dir).names():
        warn(
            f"{settings.models_dir} has no versions. The service will be ready once one is trained."
        )
    log_event("info", "listening", address=_address(settings), workers=settings.workers)
    try:
        uvicorn.run(
            "loanmark.asgi:app",
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            ws="none",
            access_log=False,
            server_header=False,
            log_config=LOGGING,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_lame_duck=settings.drain_seconds,
            timeout_graceful_shutdown=settings.shutdown_seconds,
            timeout_worker_healthcheck=60,
        )
    except SystemExit as stop:  # uvicorn passes on the SIGTERM that it has dealt with
        if stop.code != 128 + signal.SIGTERM:
            raise


def _exit() -> NoReturn:
    """Ends the process without waiting for a request that outlived the time for shutdown."""
    sys.stderr.flush()
    os._exit(0)
