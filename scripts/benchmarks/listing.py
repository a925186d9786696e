"""Speed of `GET /decisions` on a million records, under every combination of its filters.

It runs on SQLite and, if `BENCH_DATABASE_URL` names an empty PostgreSQL database, on that too.
"""

import os
import statistics
from contextlib import closing
from datetime import UTC, datetime
from itertools import product
from typing import Any

import httpx2
import sqlalchemy as sa

from benchmarks import german_credit
from benchmarks.harness.arguments import read_arguments
from benchmarks.harness.results import print_table
from benchmarks.harness.servers import loanmark_serve_command, post_json, running_server
from loanmark.records.database import Database
from loanmark.records.record import milliseconds
from loanmark.records.search import Position

RECORD_COUNT = 1_000_000
START_MS = milliseconds(datetime(2020, 1, 1, tzinfo=UTC))
MINUTE_MS = 60_000

# These copy the one stored decision, a minute apart. The matches that are hard to find are the
# oldest: version v1, and the only referrals without a review.
COPY_CONTENTS = f"""
    INSERT INTO loanmark_contents
        (number, id_hash, id, decided_at, risk, applicant, answer, context)
    WITH RECURSIVE copies (n) AS
        (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < {RECORD_COUNT})
    SELECT
        n, CAST(CAST(n AS TEXT) AS BYTEA), 'copy-' || n,
        decided_at, risk, applicant, answer, context
    FROM copies, loanmark_contents
"""
COPY_DECISIONS = f"""
    INSERT INTO loanmark_decisions (number, decided_ms, version, identity, decision, review)
    SELECT
        n, {START_MS} + n * {MINUTE_MS},
        CASE WHEN n < 1000 THEN 'v1' WHEN n < 500000 THEN 'v2' ELSE 'v3' END, identity,
        CASE n % 10 WHEN 0 THEN 'refer' WHEN 1 THEN 'decline' ELSE 'approve' END,
        CASE WHEN n % 10 > 0 OR n < 200 THEN NULL WHEN n % 20 = 0 THEN 'approve' ELSE 'decline' END
    FROM (SELECT number AS n FROM loanmark_contents WHERE number > 1) AS copies, loanmark_decisions
"""
ADD_REVIEWS = """
    INSERT INTO loanmark_reviews (decision_number, reviewed_at, decision, officer, note)
    SELECT number, '2022-01-01T00:00:00.000+00:00', review, 'A. Khan', 'Payslips confirm income.'
    FROM loanmark_decisions WHERE review IS NOT NULL
"""
FILTERS: dict[str, list[Any]] = {
    "decision": [None, "approve", "refer", "decline"],
    "reviewed": [None, True, False],
    "version": [None, "v1", "v2", "v3", "v9"],
    "since": [None, "2020-06-01", "2030-01-01"],
    "until": [None, "2020-01-02", "2021-06-01"],
    "cursor": [None, Position(START_MS + 300_000 * MINUTE_MS, 300_000).as_cursor()],
}


def fill_database(url: str) -> None:
    database = Database(url)
    with closing(database), database.transaction() as connection:
        if connection.scalar(sa.text("SELECT max(number) FROM loanmark_contents")) != 1:
            raise SystemExit("BENCH_DATABASE_URL must name an empty database.")
        for statement in (COPY_CONTENTS, COPY_DECISIONS, ADD_REVIEWS):
            connection.execute(
                sa.text(statement.replace("BYTEA", "BLOB") if database.file else statement)
            )
        if not database.file:
            connection.execute(sa.text("ANALYZE"))  # as autovacuum would have done along the way
    os.sync()  # so that the disk is not still busy with the copies


def all_queries() -> list[dict[str, Any]]:
    """Every combination of the filters, except periods that end before they begin."""
    queries = [
        {name: value for name, value in zip(FILTERS, values) if value is not None}
        for values in product(*FILTERS.values())
    ]
    return [query for query in queries if query.get("since", "0") < query.get("until", "9")]


def measure(name: str, url: str, applicant: dict[str, Any]) -> list[list[str]]:
    """Return a row of the table for each size of page."""
    command, variables = loanmark_serve_command(), {"LOANMARK_DATABASE_URL": url}
    with (
        running_server(command, "/predict", applicant, variables=variables) as server,
        httpx2.Client(base_url=server.url) as client,
    ):
        application = {"id": "first", "applicant": applicant, "context": {"branch": "Leeds"}}
        post_json(f"{server.url}/decisions", application)
        fill_database(url)
        rows = []
        for limit in (50, 1000):
            replies = (
                client.get("/decisions", params=query | {"limit": limit}) for query in all_queries()
            )
            times = [1000 * reply.raise_for_status().elapsed.total_seconds() for reply in replies]
            figures = [f"{statistics.median(times):.0f} ms", f"{max(times):.0f} ms"]
            rows.append([name, f"{limit:,}", str(len(times)), *figures])
        return rows


def main() -> None:
    file = read_arguments().data / german_credit.FILE_NAME
    german_credit.train_with_policy(file)
    applicant = german_credit.read_applicants(file)[0]
    rows = measure("SQLite", "sqlite:///models/records.db", applicant)
    if "BENCH_DATABASE_URL" in os.environ:
        rows += measure("PostgreSQL", os.environ["BENCH_DATABASE_URL"], applicant)
    print_table("Listing", ["Database", "`limit`", "Queries", "Median", "Slowest"], rows)


if __name__ == "__main__":
    main()
