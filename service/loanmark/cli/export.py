"""`loanmark export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from loanmark.cli import options as shared
from loanmark.cli.terminal import say
from loanmark.errors import LoanmarkError


def export(
    format: Annotated[
        Literal["sql", "points"], Option(help="One SELECT, or a table of points as CSV or xlsx.")
    ],
    output: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    table: Annotated[str | None, Option(metavar="NAME", help="The table to score.")] = None,
    dialect: Annotated[
        str | None,
        Option(help="Such as duckdb or spark. The default runs on SQLite, PostgreSQL and DuckDB."),
    ] = None,
    reasons: Annotated[int | None, Option(min=0, help="Reasons in the SQL.  [default: 4]")] = None,
    model: shared.Model = None,
    version: shared.VersionName = None,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Write a logistic or LDA model as SQL, or as a table of points."""
    from loanmark import workflow
    from loanmark.readers.writer import replacing
    from loanmark.scoring.reasons import DEFAULT_REASONS
    from loanmark.scoring.scorecard import scorecard

    if format == "points" and (table, dialect, reasons) != (None, None, None):
        raise LoanmarkError("--table, --dialect and --reasons are only for --format sql.")
    if format == "sql" and table is None:
        raise LoanmarkError("--format sql needs --table, the name of the table to score.")
    card = scorecard(workflow.load(models_dir, version), model)
    if table is None:
        from loanmark.export.points import write_points
        from loanmark.scoring.points_table import points_table

        write_points(output, points_table(card))
    else:
        from loanmark.export.sql import select

        query = select(card, table, dialect, DEFAULT_REASONS if reasons is None else reasons)
        with replacing(output) as file:
            file.write(query.encode())
    say(f"Wrote {card.model} of {card.version.name} to {output}.")
