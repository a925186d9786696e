"""Speed of the decision records on SQLite.

`/decisions` is measured against `/predict`, which stores nothing. Then `/monitor`, erasure,
`records export` and `records prune` are timed on a million records.
"""

import sqlite3
import statistics
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import httpx2

from benchmarks import german_credit
from benchmarks.harness.arguments import read_arguments
from benchmarks.harness.results import print_table
from benchmarks.harness.servers import Server, loanmark_serve_command, running_server
from benchmarks.harness.timing import run_loanmark
from benchmarks.harness.wrk import UNIQUE_ID, best_load_test, load_test
from loanmark.records.record import hash_id

RECORD_COUNT = 1_000_000
ERASURE_COUNT = 100

# Copy the first records under new numbers and IDs, each with an outcome drawn from its risk.
# SQLite's random() is a 64-bit integer, so dividing by 9.2e18 gives a number from 0 to 1.
COPY_CONTENTS = """
    INSERT INTO loanmark_contents
        (number, id_hash, id, decided_at, risk, applicant, answer, context, packed_values)
    SELECT
        number + :stored, hash_id('copy-' || (number + :stored)), 'copy-' || (number + :stored),
        decided_at, risk, applicant, answer, context, packed_values
    FROM loanmark_contents
    WHERE number <= :count
"""
COPY_DECISIONS = """
    INSERT INTO loanmark_decisions (number, decided_ms, version, identity, decision, outcome)
    SELECT
        number + :stored, decided_ms, version, identity, decision,
        iif(abs(random()) / 9.2e18 < CAST(risk AS REAL), 'bad', 'good')
    FROM loanmark_decisions JOIN loanmark_contents USING (number)
    WHERE number <= :count
"""


@dataclass(frozen=True)
class MonitorResult:
    """The cost of one `/monitor` request, and the worst p99 of `/predict` while it ran."""

    seconds: float
    added_megabytes: float
    worst_predict_p99_ms: float


def fill_database() -> None:
    """Copy the stored decisions until there are `RECORD_COUNT` of them."""
    with closing(sqlite3.connect("models/records.db")) as database:
        database.create_function("hash_id", 1, hash_id)
        (stored_count,) = database.execute("SELECT count(*) FROM loanmark_decisions").fetchone()
        while stored_count < RECORD_COUNT:
            count = min(stored_count, RECORD_COUNT - stored_count)
            parameters = {"stored": stored_count, "count": count}
            database.execute(COPY_CONTENTS, parameters)
            stored_count += database.execute(COPY_DECISIONS, parameters).rowcount
        database.commit()


def measure_monitor(server: Server, applicants: list[dict[str, Any]]) -> MonitorResult:
    """Request `/monitor`, and keep sending predictions until it has answered."""
    megabytes_before = server.megabytes()
    peak_megabytes = 0.0
    predict_p99s = []
    with ThreadPoolExecutor(1) as executor:
        pending_reply = executor.submit(httpx2.get, f"{server.url}/monitor", timeout=600)
        while not pending_reply.done():
            predict = load_test(f"{server.url}/predict", applicants, seconds=1, connections=1)
            predict_p99s.append(predict.p99_ms)
            peak_megabytes = max(peak_megabytes, server.megabytes())

    reply = pending_reply.result()
    assert reply.json()["decisions"]["total"] >= RECORD_COUNT
    return MonitorResult(
        seconds=reply.elapsed.total_seconds(),
        added_megabytes=peak_megabytes - megabytes_before,
        worst_predict_p99_ms=max(predict_p99s),
    )


def median_erasure_ms(server: Server) -> float:
    """Erase some of the copies, one at a time."""
    numbers = range(RECORD_COUNT, 0, -1000)[:ERASURE_COUNT]
    replies = [httpx2.delete(f"{server.url}/decisions/copy-{number}") for number in numbers]
    assert all(reply.status_code == 204 for reply in replies)
    return 1000 * statistics.median(reply.elapsed.total_seconds() for reply in replies)


def main() -> None:
    file = read_arguments().data / german_credit.FILE_NAME
    german_credit.train_with_policy(file)
    applicants = german_credit.read_applicants(file)
    decisions = [{"id": UNIQUE_ID, "applicant": applicant} for applicant in applicants]

    with running_server(loanmark_serve_command(), "/predict", applicants[0]) as server:
        predict_rate = best_load_test(f"{server.url}/predict", applicants).requests_per_second
        decision_rate = best_load_test(f"{server.url}/decisions", decisions).requests_per_second
        fill_database()
        monitor = measure_monitor(server, applicants)
        erasure_ms = median_erasure_ms(server)
    export = run_loanmark("records", "export", "--output", "records.csv")
    prune = run_loanmark("records", "prune", "--older-than", "0")

    share = f"{decision_rate / predict_rate:.0%} of `/predict`'s {predict_rate:,.0f}"
    monitor_cost = f"{monitor.seconds:.1f} s, {monitor.added_megabytes:+.0f} MB"
    rows = [
        ["`/decisions` on SQLite, 16 connections", f"{decision_rate:,.0f} a second: {share}"],
        ["`/monitor` on a million records", monitor_cost],
        ["`/predict` meanwhile, worst p99", f"{monitor.worst_predict_p99_ms:.0f} ms"],
        ["`DELETE /decisions/{id}`, median", f"{erasure_ms:.0f} ms"],
        ["`records export`", export.time_and_memory()],
        ["`records prune`", prune.time_and_memory()],
    ]
    print_table("Records", ["Work", "Result"], rows)


if __name__ == "__main__":
    main()
