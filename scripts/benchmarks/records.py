"""`/decisions` on SQLite against `/predict`, and `/monitor` on a million records."""

import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx2

from benchmarks.harness import LOANMARK, load, loanmark_server, run, serve, table
from benchmarks.serving import best, train

RECORDS = 1_000_000


def multiply_records() -> None:
    """Copies the stored decisions up to a million, each with an outcome drawn from its risk."""
    copied = "decided_at, version, decision, risk, applicant, answer"
    outcome = "iif(abs(random()) / 9.2e18 < risk, 'bad', 'good')"
    with closing(sqlite3.connect("models/records.db")) as database, database:
        (stored,) = database.execute("SELECT count(*) FROM loanmark_decisions").fetchone()
        while stored < RECORDS:
            stored += database.execute(
                f"INSERT INTO loanmark_decisions (id, outcome, {copied}) "
                f"SELECT id || '+{stored}', {outcome}, {copied} FROM loanmark_decisions LIMIT ?",
                [RECORDS - stored],
            ).rowcount


def main(file: Path) -> None:
    rows, _ = train(file)
    with serve(loanmark_server("models"), "/predict", rows[0]) as server:
        predict = best(f"{server.url}/predict", rows)
        decide = best(
            f"{server.url}/decisions", [{"id": "@serial@", "applicant": row} for row in rows]
        )
        multiply_records()
        before, peak, beside = server.megabytes(), 0.0, []
        with ThreadPoolExecutor(1) as thread:
            watching = thread.submit(httpx2.get, f"{server.url}/monitor", timeout=600)
            while not watching.done():
                beside.append(load(f"{server.url}/predict", rows, seconds=1, connections=1))
                peak = max(peak, server.megabytes())
        seconds = watching.result().elapsed.total_seconds()
        assert watching.result().json()["decisions"]["total"] >= RECORDS
    export = run([LOANMARK, "records", "export", "--output", "records.csv"])
    prune = run([LOANMARK, "records", "prune", "--older-than", "0"])
    share = f"{decide.rate / predict.rate:.0%} of `/predict`'s {predict.rate:,.0f}"
    table("Records", ["Work", "Result"], [
        ["`/decisions` on SQLite, 16 connections", f"{decide.rate:,.0f} a second: {share}"],
        ["`/monitor` on a million records", f"{seconds:.1f} s, {peak - before:+.0f} MB"],
        ["`/predict` meanwhile, worst p99", f"{max(own.p99_ms for own in beside):.0f} ms"],
        ["`records export`", f"{export.seconds:.1f} s, {export.megabytes:.0f} MB"],
        ["`records prune`", f"{prune.seconds:.1f} s, {prune.megabytes:.0f} MB"],
    ])  # fmt: skip


if __name__ == "__main__":
    main(Path(sys.argv[1], "german_credit.csv"))
