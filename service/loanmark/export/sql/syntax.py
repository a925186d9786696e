"""Pieces of SQL text that SQLite, PostgreSQL and DuckDB all read alike.

Users' text enters a query only through `identifier` and `text`.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlglot import exp

from loanmark.errors import LoanmarkError, quoted

INDENT = "  "
# Every name that the query makes up begins with this, so that none is a name of the table's.
PREFIX = "lm_"


class Step(NamedTuple):
    """One stage of the query, which adds `columns`, each an expression, to those before it."""

    name: str
    comment: str
    columns: dict[str, str]


def identifier(name: str) -> str:
    return exp.to_identifier(_without_nul(name), quoted=True).sql()


def text(value: str | None) -> str:
    if value is None:
        return "NULL"
    # Spark would replace ${...} even inside quotes.
    parts = re.split(r"(?<=\$)(?=\{)", _without_nul(value))
    literal = " || ".join(exp.Literal.string(part).sql() for part in parts)
    return f"({literal})" if len(parts) > 1 else literal


def _without_nul(value: str) -> str:
    if "\0" in value:
        raise LoanmarkError(f"SQL cannot hold {quoted(value)}, since it has a NUL character.")
    return value


def number(value: float) -> str:
    """A number to the last bit. Without an exponent, DuckDB and Spark would read a decimal."""
    if not math.isfinite(value):
        return "1e308" if value > 0 else "-1e308"
    if value == int(value) and abs(value) < 1e9:
        return str(int(value))
    digits = repr(float(value))
    return digits if "e" in digits else f"{digits}e0"


def plus(value: float) -> str:
    """A number with its sign as the operator, as in "- 3"."""
    return f"{'-' if value < 0 else '+'} {number(abs(value))}"


def double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def without(expression: str, codes: Iterable[float]) -> str:
    """The expression, with NULL in place of each of these numbers."""
    for code in codes:
        expression = f"NULLIF({expression}, {number(code)})"
    return expression


def is_in(expression: str, literals: Iterable[str]) -> str:
    choices = list(dict.fromkeys(literals))
    if len(choices) == 1:
        return f"{expression} = {choices[0]}"
    return f"{expression} IN ({', '.join(choices)})"


def any_of(conditions: Sequence[str]) -> str:
    return " OR ".join(conditions) or "1 = 0"


def case(branches: Sequence[tuple[str, str]], otherwise: str = "NULL") -> str:
    """A CASE for these pairs of a condition and a result, with a line for each."""
    if not branches:
        return otherwise
    lines = [f"WHEN {condition} THEN {result}" for condition, result in branches]
    lines += [] if otherwise == "NULL" else [f"ELSE {otherwise}"]
    if len(branches) == 1 and "\n" not in lines[0]:
        return f"CASE {' '.join(lines)} END"
    return "\n".join(["CASE", *map(indented, lines), "END"])


def one_line_case(branches: Sequence[tuple[str, str]], otherwise: str) -> str:
    """A CASE on one line. Its parts must hold no text of a user's, whose spaces would be lost."""
    return " ".join(case(branches, otherwise).split())


def one_if(condition: str) -> str:
    """1 or 0. A condition that is unknown gives 0."""
    return case([(condition, "1")], "0")


def joined(parts: Sequence[tuple[str, str]]) -> str:
    """The texts whose conditions hold, with "; " between, or NULL if none does."""
    if not parts:
        return "CAST(NULL AS VARCHAR)"
    pieces = [case([(condition, text(f"; {part}"))], "''") for condition, part in parts]
    concatenation = indented("\n|| ".join(pieces))
    return f"NULLIF(SUBSTR(\n{concatenation}, 3), '')"


def indented(block: str) -> str:
    """The block, one level deeper. A line break inside quotes is part of a value, and stays."""
    outside_quotes = re.compile(r"""('[^']*'|"[^"]*")|\n""")
    return INDENT + outside_quotes.sub(lambda match: match[1] or f"\n{INDENT}", block)


def column_names(kind: str, names: Sequence[str]) -> list[str]:
    """A plain name for each of these columns at one step, such as `lm_effect_3_income`."""
    slugs = [re.sub(r"[^a-z0-9]+", "_", name.lower())[:30].strip("_") for name in names]
    return [f"{PREFIX}{kind}_{n}_{slug}".rstrip("_") for n, slug in enumerate(slugs, 1)]
