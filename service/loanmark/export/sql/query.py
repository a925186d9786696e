"""The steps as one query, in a dialect."""

from collections.abc import Mapping, Sequence

import sqlglot
from sqlglot.dialects import DIALECT_MODULE_NAMES

from loanmark.errors import LoanmarkError, Option, TooLargeError, listed, quoted
from loanmark.export.sql import syntax
from loanmark.export.sql.inputs import TABLE_ALIAS, cells_step, input_steps
from loanmark.export.sql.reasons import ReasonSteps
from loanmark.export.sql.scores import ScoreSteps
from loanmark.export.sql.syntax import Step, indented
from loanmark.scoring.reasons import DEFAULT_REASONS
from loanmark.scoring.scorecard import Scorecard

# These read the query as it is written here.
PLAIN_DIALECTS = ("sqlite", "postgres")
# These can leave columns out of a `*`, and so need no join. They also have TRY_CAST.
STREAMING_DIALECTS = ("duckdb", "spark", "databricks", "snowflake", "bigquery")
# PostgreSQL allows 1,664 columns, and the query makes up to six for each input.
MAX_INPUTS = 250


def select(
    card: Scorecard, table: str, dialect: str | None = None, reasons: int = DEFAULT_REASONS
) -> str:
    """One SELECT that returns the columns of `table`, and then the scorecard's answers."""
    dialect = _known_dialect(dialect)
    manifest = card.version.manifest
    if len(manifest.inputs.columns) > MAX_INPUTS:
        raise TooLargeError(
            f"A version may have at most {MAX_INPUTS} columns to be written as SQL."
        )
    scores = ScoreSteps(card)
    explained = ReasonSteps(card, scores, reasons)
    inputs = input_steps(manifest.inputs, has_try_cast=dialect in STREAMING_DIALECTS)
    steps = [*inputs, *scores.steps(), *explained.steps()]
    steps = [step for step in steps if step.columns]
    results = scores.results() | explained.results() | scores.further_results()

    source = f"{_table_name(table)} AS {TABLE_ALIAS}"
    join_up = _streaming if dialect in STREAMING_DIALECTS else _joining
    query = join_up(source, cells_step(manifest.inputs), steps, results, dialect)
    if dialect not in (None, *PLAIN_DIALECTS, "duckdb"):
        (query,) = sqlglot.transpile(query, read="duckdb", write=dialect, pretty=True)
    title = f"The {card.model} model of loanmark version {card.version.name} ({manifest.identity})."
    return f"-- {title}\n{query}\n"


def _known_dialect(dialect: str | None) -> str | None:
    name = dialect and dialect.lower().replace("postgresql", "postgres")
    if name and name not in DIALECT_MODULE_NAMES:
        usual = listed([*PLAIN_DIALECTS, *STREAMING_DIALECTS])
        raise LoanmarkError(
            Option("dialect"), f" has no {quoted(dialect)}. It takes sqlglot's, such as {usual}."
        )
    return name


def _table_name(table: str) -> str:
    """The table's name, with any schema before a point."""
    parts = table.split(".")
    if not all(parts):
        raise LoanmarkError(Option("table"), " needs a name, such as loans or lending.loans.")
    return ".".join(map(syntax.identifier, parts))


def _joining(
    source: str, cells: Step, steps: Sequence[Step], results: Mapping[str, str], dialect: str | None
) -> str:
    """Scores each different applicant, and joins the answers back to the table by their cells.

    Standard SQL has no other way to return all of a table's columns without those of the steps.
    """
    first = _query(f"SELECT DISTINCT\n{_listed(cells.columns)}", source)
    # Otherwise SQLite and PostgreSQL copy each expression into every step that uses it.
    keyword = "AS MATERIALIZED" if dialect in (None, *PLAIN_DIALECTS) else "AS"
    chain = _chain(cells, first, steps, keyword)
    matches = "\nAND ".join(f"{cell} = answers.{name}" for name, cell in cells.columns.items())
    return (
        f"{chain}\nSELECT\n{_listed(results, f'{TABLE_ALIAS}.*')}\nFROM {source}\n"
        f"LEFT JOIN {_step_name(steps[-1])} AS answers\n{indented(f'ON {matches}')}"
    )


def _streaming(
    source: str, cells: Step, steps: Sequence[Step], results: Mapping[str, str], dialect: str | None
) -> str:
    """Carries each row through the steps, and leaves their columns out at the end."""
    first = _query(f"SELECT\n{_listed(cells.columns, f'{TABLE_ALIAS}.*')}", source)
    made_up = ",\n".join(name for step in [cells, *steps] for name in step.columns)
    star = f"* EXCLUDE (\n{indented(made_up)}\n)"
    last = _query(f"SELECT\n{_listed(results, star)}", _step_name(steps[-1]))
    return f"{_chain(cells, first, steps, 'AS')}\n{last}"


def _chain(cells: Step, first: str, steps: Sequence[Step], keyword: str) -> str:
    """The WITH clause, in which each step reads the one before it."""
    queries = [first] + [
        _query(f"SELECT\n{_listed(step.columns, '*')}", _step_name(before))
        for before, step in zip([cells, *steps], steps)
    ]
    parts = [
        f"-- {step.comment}\n{_step_name(step)} {keyword} (\n{indented(query)}\n)"
        for step, query in zip([cells, *steps], queries)
    ]
    return "WITH\n" + ",\n".join(parts)


def _query(select_clause: str, source: str) -> str:
    return f"{select_clause}\nFROM {source}"


def _step_name(step: Step) -> str:
    return f"{syntax.PREFIX}{step.name}_step"


def _listed(columns: Mapping[str, str], *first: str) -> str:
    named = [f"{expression} AS {name}" for name, expression in columns.items()]
    return indented(",\n".join([*first, *named]))
