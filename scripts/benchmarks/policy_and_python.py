"""The `workflow` benchmark: a policy's routes and commands, the exports, and the Python API.

Each is timed under the demo's config, on a small table and on a large one, with no peer.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx2
import polars as pl

import loanmark
from benchmarks import synthetic
from benchmarks.harness.environments import SAMPLE_LOANS
from benchmarks.harness.results import print_table
from benchmarks.harness.servers import BOTH_CORES, loanmark_serve_command, running_server
from benchmarks.harness.timing import run_loanmark, time_call
from benchmarks.routes_and_commands import csv_body, json_body, time_command, time_request

CONFIG = SAMPLE_LOANS.with_name("loanmark.toml")
ROW_COUNTS = (1000, 100_000)
RISKY_CHANGES = {"Seniority": 1, "Amount": 2400, "Price": 2500}

Timings = dict[str, str]


def milliseconds(work: Callable[[], object], repeats: int) -> str:
    return f"{time_call(work, repeats) * 1000:,.1f}"


def time_python(loans: pl.DataFrame) -> Timings:
    version = loanmark.load("models")
    train = partial(loanmark.train, loans, config=CONFIG)
    return {
        "`loanmark.train`": milliseconds(train, 1),
        "`loanmark.load`": milliseconds(loanmark.load, 3),
        "`version.predict`, one row": milliseconds(partial(version.predict, loans.head(1)), 20),
        "`version.predict`, every row": milliseconds(partial(version.predict, loans), 3),
        "`version.evaluate`": milliseconds(partial(version.evaluate, loans), 3),
    }


def time_commands(file: Path) -> Timings:
    sql = ["--format", "sql", "--table", "loans", "--output", "score.sql"]
    retraining = run_loanmark("train", file, "--config", CONFIG)
    return {
        "`train`, beside a live version": f"{retraining.seconds * 1000:,.0f}",
        "`policy --config`": time_command("policy", "--config", CONFIG, "--version", "v1"),
        "`config`": time_command("config"),
        "`export --format sql`": time_command("export", *sql),
        "`export --format points`": time_command(
            "export", "--format", "points", "--output", "p.xlsx"
        ),
        "`report`": time_command("report", "--output", "report.html"),
    }


def time_routes(loans: pl.DataFrame) -> Timings:
    applicant = loans.row(0, named=True) | RISKY_CHANGES
    application = json_body({"id": "a", "applicant": applicant, "context": {"Channel": "web"}})
    review = json_body({"decision": "approve", "officer": "officer-7"})
    with (
        running_server(loanmark_serve_command(), "/predict", applicant, cores=BOTH_CORES) as server,
        httpx2.Client(base_url=server.url, timeout=600) as client,
    ):
        timed = partial(time_request, client)
        return {
            "`/predict?offer=true`": timed("/predict?offer=true", json_body(applicant)),
            "The same for KNN": timed("/predict?offer=true&model=knn", json_body(applicant)),
            "`/decisions`, a repeat": timed("/decisions", application),
            "`/decisions/{id}/reviews`": timed("/decisions/a/reviews", review),
            "`/evaluate/versions`": timed("/evaluate/versions?version=v2", csv_body(loans)),
        }


def time_all(row_count: int) -> Timings:
    file = synthetic.write_loans(row_count)
    run_loanmark("train", file, "--config", CONFIG)
    loans = pl.read_csv(file)
    timings = time_python(loans) | time_commands(file) | time_routes(loans)
    Path("models").rename(f"models-{row_count}")
    return timings


def main() -> None:
    columns = [time_all(row_count) for row_count in ROW_COUNTS]
    header = ["Work", *(f"{row_count:,} loans" for row_count in ROW_COUNTS)]
    rows = ([work, *(column[work] for column in columns)] for work in columns[0])
    print_table("The workflow, in ms", header, rows)


if __name__ == "__main__":
    main()
