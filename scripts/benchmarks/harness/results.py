"""Results: Markdown tables on standard output, and a log of ratios for the chart."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

# The runner names the log of ratios in this environment variable.
RATIO_LOG_VARIABLE = "BENCH_RATIOS"


class Ratio(NamedTuple):
    """How many times as fast as a peer loanmark was, and how many times it should be."""

    name: str
    value: float
    target: float


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a Markdown table. Rows from a generator appear as soon as each is measured."""
    print(f"\n### {title}\n")
    _print_row(header)
    print("|" + "---|" * len(header), flush=True)
    for row in rows:
        _print_row(row)


def record_ratio(name: str, value: float, target: float) -> str:
    """Log a ratio for the chart, and return its text for a table's cell."""
    with Path(os.environ[RATIO_LOG_VARIABLE]).open("a") as log:
        print(json.dumps(Ratio(name, value, target)), file=log)
    if value >= target:
        return f"{value:.1f}x"
    return f"{value:.1f}x (misses {target:g}x)"


def read_ratios(log: Path) -> list[Ratio]:
    return [Ratio(*json.loads(line)) for line in log.read_text().splitlines()]


def _print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
