"""`loanmark train` and `loanmark score` beside scikit-learn scripts, as whole processes."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks import made
from benchmarks.harness import LOANMARK, SAMPLE, Run, python_of, ratio, run, table


def row(work: str, ours: Run, theirs: Run, target: float | None) -> list[str]:
    times = theirs.seconds / ours.seconds
    shown = (
        ratio(f"{work}: scikit-learn".replace("`", ""), times, target)
        if target
        else f"{times:.1f}x"
    )
    return [
        work,
        *(f"{own.seconds:.1f} s, {own.megabytes:,.0f} MB" for own in (ours, theirs)),
        shown,
    ]


def rows(folder: Path) -> Iterator[list[str]]:
    peer, taiwan, target = (
        [python_of("sklearn"), "-m"],
        folder / "taiwan.csv",
        "default payment next month",
    )
    ours = []
    for _ in range(3):
        ours.append(
            run(
                [
                    LOANMARK,
                    "train",
                    taiwan,
                    "--target",
                    target,
                    "--positive",
                    "1",
                    "--keep",
                    "SEX,MARRIAGE",
                ]
            )
        )
        shutil.rmtree("models")
    theirs = run([*peer, "benchmarks.peers.train", taiwan, target, "ID"], 3)
    assert "v1 is now live" in ours[0].output
    assert all(float(auc) > 0.7 for auc in theirs.output.split()[1::2])
    yield row("`train` on taiwan", min(ours), theirs, 2)

    run([LOANMARK, "train", SAMPLE, "--target", "Status", "--positive", "bad"])
    run([*peer, "benchmarks.peers.prepare", "sklearn", SAMPLE, "Status", "Marital"])
    for count, goal in ((1000, None), (500_000, None), (5_000_000, 5)):
        file = made.loans(count)
        scored = run([LOANMARK, "score", file, "--output", "ours.csv"], 3)
        theirs = run([*peer, "benchmarks.peers.score", file, "theirs.csv"], 2)
        a, b = pl.read_csv("ours.csv"), pl.read_csv("theirs.csv")
        assert a["id"].equals(b["id"]) and (a["prediction"] == b["prediction"]).mean() > 0.85
        yield row(f"`score`, {count:,} rows", scored, theirs, goal)
    explained = run([LOANMARK, "score", file, "--output", "ours.csv", "--reasons", "4"], 2)
    yield row("The same, and we add four reasons", explained, theirs, None)
    pl.scan_csv(file).sink_parquet("loans.parquet")
    columnar = run([LOANMARK, "score", "loans.parquet", "--output", "ours.parquet"], 2)
    yield [
        "The same, Parquet to Parquet",
        f"{columnar.seconds:.1f} s, {columnar.megabytes:,.0f} MB",
        "",
        "",
    ]


if __name__ == "__main__":
    table("Commands", ["Work", "loanmark", "scikit-learn", "Ratio"], rows(Path(sys.argv[1])))
