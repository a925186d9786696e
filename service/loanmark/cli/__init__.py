"""The command line: arguments, progress and printing.

Each command imports what it needs when it runs, so that none waits for another's libraries.
"""

import atexit
import gc
import os
import signal
import sys

import typer

from loanmark.cli import export, records, scoring, serving, training, versions
from loanmark.cli.terminal import escape_unencodable_output, warn
from loanmark.errors import LoanmarkError, Message, os_errors_explained

app = typer.Typer(
    help="Learns from past loans which applicants will default, and explains every answer.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serving.demo,
    training.train,
    serving.serve,
    scoring.evaluate,
    scoring.score,
    versions.models,
    versions.promote,
    versions.policy,
    versions.config,
    versions.report,
    export.export,
):
    app.command()(command)
app.add_typer(records.app, name="records")


def main(arguments: list[str] | None = None) -> None:
    """Runs a command, and turns a failure into a message and an exit status."""
    # Work is spread over threads by `threads.parallel`. BLAS would start one for each core too.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On its way out Python would search every loaded library for garbage, for a sixth of a second.
    atexit.register(gc.freeze)
    # As an exception, so that half-written files are removed on the way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    escape_unencodable_output()
    try:
        with os_errors_explained():
            app(arguments, prog_name="loanmark")
    except LoanmarkError as error:
        warn(Message("Error: ", error.message))
        sys.exit(1)
    except MemoryError:
        warn("Error: There is not enough memory.")
        sys.exit(1)
