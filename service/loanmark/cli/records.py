"""`loanmark records export` and `loanmark records prune`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from loanmark.cli import options as shared
from loanmark.cli.terminal import say
from loanmark.errors import LoanmarkError

if TYPE_CHECKING:
    import polars as pl

    from loanmark.records.ledger import Ledger

app = Typer(help="Export or delete recorded decisions.", no_args_is_help=True)
DAY = ["%Y-%m-%d"]


@contextmanager
def _ledger(models_dir: Path) -> Iterator["Ledger"]:
    from loanmark import settings
    from loanmark.records.ledger import Ledger

    ledger = Ledger(settings.load(models_dir=models_dir).records_url)
    if (file := ledger.database.file) and not file.exists():
        raise LoanmarkError(
            f"There are no records at {file}. Check --models-dir and LOANMARK_DATABASE_URL."
        )
    try:
        yield ledger
    finally:
        ledger.database.close()


@app.command()
def export(
    output: Annotated[Path, Option(metavar="OUT", help="A .csv or .parquet file to write.")],
    version: Annotated[str | None, Option(help="Only this version's decisions.")] = None,
    since: Annotated[datetime | None, Option(formats=DAY, help="From this day on, in UTC.")] = None,
    until: Annotated[datetime | None, Option(formats=DAY, help="Before this day.")] = None,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Write the recorded applicants and their outcomes as a table to train on."""
    from loanmark.readers import writer
    from loanmark.records.export import export_frames

    target = shared.open_store(models_dir).manifest(version).labels.target
    rows = known = 0

    def counted() -> Iterator["pl.DataFrame"]:
        nonlocal rows, known
        for frame in export_frames(ledger, target, version, since, until):
            rows, known = rows + frame.height, known + frame[target].count()
            yield frame

    with _ledger(models_dir) as ledger:
        writer.check_target(output, source=ledger.database.file)
        writer.write(output, counted())
    say(f"Wrote {rows:,} decisions to {output}. {known:,} have an outcome, under {target}.")


@app.command()
def prune(
    before: Annotated[datetime | None, Option(formats=DAY, help="Before this day, in UTC.")] = None,
    older_than: Annotated[
        int | None, Option(min=0, max=100_000, metavar="DAYS", help="Older than this many days.")
    ] = None,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Delete old decisions for good."""
    if (before is None) == (older_than is None):
        raise LoanmarkError("Say which to delete, with either --before DATE or --older-than DAYS.")
    if before and before.date() > datetime.now(UTC).date() + timedelta(days=1):
        raise LoanmarkError(
            f"--before {before:%Y-%m-%d} is in the future. To delete all: --older-than 0"
        )
    before = before or datetime.now(UTC) - timedelta(days=older_than or 0)
    with _ledger(models_dir) as ledger:
        say(f"Deleted {ledger.prune(before):,} decisions made before {before:%Y-%m-%d %H:%M} UTC.")
