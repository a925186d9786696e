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

    from loanmark import workflow
    from loanmark.cli import views
    from loanmark.scoring import tables

    loaded = workflow.load(models_dir, version)
    if json:
        body = loaded.evaluate(
            file, model=model, threshold=threshold, encoding=encoding, decimal=decimal
        )
        sys.stdout.buffer.write(orjson.dumps(body, option=orjson.OPT_APPEND_NEWLINE))
        return
    evaluation, notes = tables.evaluate(loaded, file, model, threshold, encoding, decimal)
    for note in notes:
        warn(f"Note: {note}")
    views.evaluation(evaluation)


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
    from loanmark import workflow
    from loanmark.readers import writer
    from loanmark.scoring.tables import open_scorer

    writer.check_target(output, source=file)
    loaded = workflow.load(models_dir, version)
    model = loaded.choose(model, threshold)
    if reasons and not loaded.models[model].is_additive:
        warn(f"Note: {model} is not additive here, so it gives no reasons.")
    if reasons is None:
        reasons = loaded.default_reasons
    rows = flagged = 0

    def counted(frames: Iterator["pl.DataFrame"]) -> Iterator["pl.DataFrame"]:
        nonlocal rows, flagged
        for frame in frames:
            rows += frame.height
            flagged += frame["warnings"].count()
            advance(scorer.table.share_read)
            yield frame

    with open_scorer(loaded, file, encoding, decimal) as scorer, progress("Scoring") as advance:
        writer.write(output, counted(scorer.scored(model, threshold, reasons)))
    for note in scorer.notes:
        warn(f"Note: {note}")
    say(f"Wrote {rows:,} rows to {output}, by {model} of {loaded.name}. {flagged:,} have warnings.")
