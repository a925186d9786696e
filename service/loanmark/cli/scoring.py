"""`loanmark evaluate` and `loanmark score`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from loanmark.cli import options as shared
from loanmark.cli.terminal import progress, say, warn

if TYPE_CHECKING:
    import polars as pl


def evaluate(
    file: shared.File,
    model: shared.Model = None,
    threshold: shared.Threshold = None,
    json: Annotated[bool, Option("--json", help="Print the body that /evaluate gives.")] = False,
    version: shared.VersionName = None,
    encoding: shared.Encoding = "utf-8",
    decimal: shared.Decimal = None,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Measure a model on a labelled table."""
    import orjson

    from loanmark.cli import views
    from loanmark.scoring.assessment import Assessment
    from loanmark.scoring.files import Reading
    from loanmark.tables.reader import open_table

    loaded = shared.open_store(models_dir).load(version)
    name = loaded.choose(model, threshold)
    with open_table(file, loaded.manifest.columns.names, encoding) as table:
        rows = Reading(loaded, table, decimal).labelled()
        found = Assessment(loaded, [name], threshold).add(rows).evaluation(name)
    if json:
        body = {**found, **table.noted()}
        sys.stdout.buffer.write(orjson.dumps(body, option=orjson.OPT_APPEND_NEWLINE))
        return
    for note in table.notes:
        warn(f"Note: {note}")
    views.evaluation(found)


def score(
    file: shared.File,
    output: Annotated[Path, Option(metavar="OUT", help="A .csv or .parquet file to write.")],
    model: shared.Model = None,
    reasons: Annotated[
        int | None, Option(min=0, help="Reasons for each row. By default 4 under a policy, else 0.")
    ] = None,
    threshold: shared.Threshold = None,
    version: shared.VersionName = None,
    encoding: shared.Encoding = "utf-8",
    decimal: shared.Decimal = None,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Score a table of any size: one row out for each row in."""
    from loanmark.scoring.answers import DEFAULT_REASONS
    from loanmark.scoring.files import Reading
    from loanmark.tables import writer
    from loanmark.tables.reader import open_table

    writer.check_target(output, source=file)
    loaded = shared.open_store(models_dir).load(version)
    name = loaded.choose(model, threshold)
    if reasons and loaded.models[name].best is None:
        warn(f"Note: {name} is not additive here, so it gives no reasons.")
    if reasons is None:
        reasons = DEFAULT_REASONS if loaded.manifest.policy else 0
    rows = flagged = 0

    def frames() -> Iterator["pl.DataFrame"]:
        nonlocal rows, flagged
        for frame in Reading(loaded, table, decimal).scored(name, threshold, reasons):
            rows, flagged = rows + frame.height, flagged + frame["warnings"].count()
            advance(table.done)
            yield frame

    with (
        open_table(file, loaded.manifest.columns.names, encoding) as table,
        progress("Scoring") as advance,
    ):
        writer.write(output, frames())
    for note in table.notes:
        warn(f"Note: {note}")
    say(f"Wrote {rows:,} rows to {output}, by {name} of {loaded.name}. {flagged:,} have warnings.")
