"""Training on ten times the rows: it may take twelve times as long, and 3 GB."""

from collections.abc import Callable
from pathlib import Path

from benchmarks import made
from benchmarks.harness import LOANMARK, run, table


def measure(name: str, make: Callable[[int], Path], rows: int, *options: str) -> list[str]:
    tenth, whole = (
        run([LOANMARK, "train", make(count), *options, "--models-dir", f"models-{count}"])
        for count in (rows // 10, rows)
    )
    growth = whole.seconds / tenth.seconds
    missed = " (misses)" if growth > 12 or whole.megabytes > 3000 else ""
    return [
        name,
        f"{tenth.seconds:.1f} s",
        f"{whole.seconds:.1f} s",
        f"{growth:.1f}x{missed}",
        f"{whole.megabytes:,.0f} MB",
    ]


if __name__ == "__main__":
    cases = [
        ("A million loans", made.loans, 1_000_000, "--target", "Status", "--positive", "bad"),
        ("Two million rows, 300 classes", made.classes, 2_000_000, "--target", "kind"),
    ]
    header = ["Table", "A tenth of the rows", "All rows", "Growth", "Memory"]
    table("Training at scale", header, (measure(*case) for case in cases))
