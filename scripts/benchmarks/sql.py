"""The exported SQL on DuckDB, beside `loanmark score`: five million rows, Parquet to Parquet.

Both are timed as whole processes, with both cores, under the demo's config and with four reasons.
"""

import sys
from collections.abc import Iterator

import polars as pl

from benchmarks import synthetic
from benchmarks.harness.environments import SAMPLE_LOANS
from benchmarks.harness.results import print_table
from benchmarks.harness.timing import run_loanmark, run_process

ROWS = 5_000_000
DIALECTS = {"The `duckdb` dialect": ["--dialect", "duckdb"], "The default dialect": []}


def check_agreement() -> None:
    """Fail unless every decision and first reason is the same, and every probability to 1e-9."""
    names = ["id", "decision", "reason_1"]
    ours = pl.read_parquet("ours.parquet", columns=[*names, "probability_bad"])
    theirs = pl.read_parquet("duckdb.parquet", columns=[*names, "probability"]).sort("id")
    assert ours[names].cast(pl.String).equals(theirs[names].cast(pl.String))
    assert (ours["probability_bad"] - theirs["probability"]).abs().max() < 1e-9


def compare() -> Iterator[list[str]]:
    run_loanmark("train", SAMPLE_LOANS, "--config", SAMPLE_LOANS.with_name("loanmark.toml"))
    pl.scan_csv(synthetic.write_loans(ROWS)).sink_parquet("loans.parquet")
    ours = run_loanmark("score", "loans.parquet", "--output", "ours.parquet", repeats=2)
    yield ["`loanmark score`", ours.time_and_memory()]

    for name, options in DIALECTS.items():
        run_loanmark("export", "--format", "sql", "--table", "loans", "--output", "q.sql", *options)
        duckdb = run_process([sys.executable, "-m", "benchmarks.peers.duckdb_score"])
        check_agreement()
        yield [f"{name}, on DuckDB", duckdb.time_and_memory()]


def main() -> None:
    print_table(f"SQL, {ROWS:,} rows", ["Scored by", "Time and memory"], compare())


if __name__ == "__main__":
    main()
