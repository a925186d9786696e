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
SAMPLE_CONFIG = SAMPLE.with_name("loanmark.toml")
DEMO_NOTICE = (
    "The demo's records are not kept: they are deleted when it stops, and it ignores "
    "LOANMARK_DATABASE_URL. To keep them, use loanmark train and loanmark serve."
)

Host = Annotated[str | None, Option(help="The address to listen on.  [default: 127.0.0.1]")]
Port = Annotated[int | None, Option(help="The port to listen on.  [default: $PORT, or 8000]")]
NoAuth = Annotated[bool, Option("--no-auth", help="A gateway checks callers, so need no key.")]


def serve(
    host: Host = None,
    port: Port = None,
    workers: Annotated[int | None, Option(help="Processes to serve from.  [default: 1]")] = None,
    no_auth: NoAuth = False,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Serve the live version."""
    from loanmark.settings import load_for_serving

    settings = load_for_serving(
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
    from loanmark.settings import load_for_serving

    os.environ.pop("LOANMARK_DATABASE_URL", None)
    with tempfile.TemporaryDirectory(prefix="loanmark-demo-") as folder:
        given = {"host": host, "port": port, "no_auth": no_auth or None}
        settings = _checked(load_for_serving(**given, workers=1, models_dir=folder))
        with progress("Training") as advance:
            version = workflow.train(SAMPLE, config=SAMPLE_CONFIG, on_progress=advance)
        workflow.save(version, folder)
        views.training(version.manifest)
        address, example = _address(settings), json.dumps(version.manifest.inputs.example)
        headers = "-H 'Content-Type: application/json'"
        if settings.needs_key:
            variable = "LOANMARK_API_KEY" if settings.api_keys else "LOANMARK_FRONTEND_KEY"
            headers += f' -H "Authorization: Bearer ${{{variable}%%,*}}"'
        say(f"\nIts labels, reason sentences and policy come from {SAMPLE_CONFIG}")
        say(f"\n{DEMO_NOTICE}")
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

    if not (settings.needs_key or settings.no_auth or is_loopback(settings.host)):
        raise LoanmarkError(
            f"Serving on {settings.host} would let anyone ask. Set LOANMARK_API_KEY or "
            "LOANMARK_FRONTEND_KEY, or give --no-auth if a gateway checks callers."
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
    from loanmark.api.logs import log_event
    from loanmark.cli.workers import run_workers

    # Each worker builds its app from the environment.
    os.environ["LOANMARK_MODELS_DIR"] = str(settings.models_dir)
    os.environ["LOANMARK_NO_AUTH"] = str(settings.no_auth)
    if not shared.open_store(settings.models_dir).names():
        warn(
            f"{settings.models_dir} has no versions. The service will be ready once one is trained."
        )
    log_event("info", "listening", address=_address(settings), workers=settings.workers)
    try:
        run_workers(settings)
    except SystemExit as stop:  # uvicorn passes on the SIGTERM that it has dealt with
        if stop.code != 128 + signal.SIGTERM:
            raise


def _exit() -> NoReturn:
    """Ends the process without waiting for a request that outlived the time for shutdown."""
    sys.stderr.flush()
    os._exit(0)
