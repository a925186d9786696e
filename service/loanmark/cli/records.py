"""`loanmark records export`, `prune` and `upgrade`."""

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
    from loanmark.records.record import Selection
    from loanmark.store import Store

app = Typer(help="Export, delete or upgrade recorded decisions.", no_args_is_help=True)
DAY = ["%Y-%m-%d"]


@contextmanager
def _ledger(models_dir: Path) -> Iterator["Ledger"]:
    from loanmark import settings
    from loanmark.records.ledger import Ledger
    from loanmark.store import Store

    ledger = Ledger(settings.load(models_dir=models_dir).records_url, Store(models_dir))
    if (file := ledger.database.file) and not file.exists():
        raise LoanmarkError(
            f"There are no records at {file}. Check --models-dir and LOANMARK_DATABASE_URL."
        )
    try:
        yield ledger
    finally:
        ledger.database.close()


def _selection_and_target(
    ledger: "Ledger", store: "Store", version: str | None
) -> tuple["Selection", str]:
    """Select a version's records by its identity or, if the folder has lost it, by its name."""
    from loanmark.records.export import recorded_target
    from loanmark.records.record import Selection

    try:
        manifest = store.manifest(version)
    except LoanmarkError:
        selection = Selection(version=version)
        target = recorded_target(ledger, selection)
        if target is None:
            raise
        return selection, target
    return Selection(manifest.identity if version else None), manifest.labels.target


@app.command()
def export(
    output: Annotated[Path, Option(metavar="OUT", help="A .csv or .parquet file to write.")],
    version: Annotated[str | None, Option(help="Only this version's decisions.")] = None,
    since: Annotated[datetime | None, Option(formats=DAY, help="From this day on, in UTC.")] = None,
    until: Annotated[datetime | None, Option(formats=DAY, help="Before this day.")] = None,
    context: Annotated[bool, Option(help="Give each context key a column.")] = True,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Write the recorded applicants, contexts and outcomes as a table to train on."""
    from loanmark.readers import writer
    from loanmark.records.export import export_frames

    rows = known = 0

    def counted() -> Iterator["pl.DataFrame"]:
        nonlocal rows, known
        for frame in export_frames(ledger, target, selection, with_context=context):
            rows, known = rows + frame.height, known + frame[target].count()
            yield frame

    with _ledger(models_dir) as ledger:
        selection, target = _selection_and_target(ledger, shared.open_store(models_dir), version)
        selection = selection._replace(since=since, until=until)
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


@app.command()
def upgrade(models_dir: shared.ModelsDir = shared.MODELS) -> None:
    """Bring the records to the latest format now, rather than on their first use."""
    from loanmark.records.tables import FORMAT

    with _ledger(models_dir) as ledger, ledger.database.connect():
        say(f"The records have format {FORMAT}.")
