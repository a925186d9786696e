"""Time and memory of `loanmark train` on a large table, against a table a tenth of its size."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import synthetic
from benchmarks.harness.results import print_table
from benchmarks.harness.timing import ProcessRun, run_loanmark

# The targets: ten times the rows may take twelve times as long, and 3 GB.
MAX_GROWTH = 12
MAX_MEGABYTES = 3000


@dataclass(frozen=True)
class Case:
    """A synthetic table at its full size, and the options to train on it."""

    name: str
    write_table: Callable[[int], Path]
    row_count: int
    options: list[str]


CASES = [
    Case(
        name="A million loans",
        write_table=synthetic.write_loans,
        row_count=1_000_000,
        options=["--target", "Status", "--positive", "bad"],
    ),
    Case(
        name="Two million rows, 300 classes",
        write_table=synthetic.write_blobs,
        row_count=2_000_000,
        options=["--target", "kind"],
    ),
]


def train(case: Case, row_count: int) -> ProcessRun:
    file = case.write_table(row_count)
    return run_loanmark("train", file, *case.options, "--models-dir", f"models-{row_count}")


def measure_growth(case: Case) -> list[str]:
    tenth = train(case, case.row_count // 10)
    full = train(case, case.row_count)
    growth = full.seconds / tenth.seconds
    misses_target = growth > MAX_GROWTH or full.megabytes > MAX_MEGABYTES
    return [
        case.name,
        f"{tenth.seconds:.1f} s",
        f"{full.seconds:.1f} s",
        f"{growth:.1f}x (misses)" if misses_target else f"{growth:.1f}x",
        f"{full.megabytes:,.0f} MB",
    ]


def main() -> None:
    header = ["Table", "A tenth of the rows", "All rows", "Growth", "Memory"]
    print_table("Training at scale", header, (measure_growth(case) for case in CASES))


if __name__ == "__main__":
    main()
