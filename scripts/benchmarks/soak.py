"""A million requests, some malformed. None may get a 500, and memory must stay flat."""

import json
import sys
from collections import Counter

import httpx2
import polars as pl
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.harness import LOANMARK, SAMPLE, load, loanmark_server, run, serve, table

REQUESTS, MOST_ROUNDS = 1_000_000, 60


def spoiled(text: str) -> list[str]:
    """Cut short, nested deep, and with a number, a field or a category gone wrong."""
    swaps = [
        ('"Age": ', '"Age": NaN, "x": '),
        ('"Age"', '"age"'),
        ('"Time": ', '"Time": 1e9'),
        ('"no"', '"\\ud800"'),
        ('"no"', '"@serial@"'),
    ]
    return [text[: len(text) // 2], "[" * 5000, *(text.replace(*swap) for swap in swaps)]


def main() -> None:
    run([LOANMARK, "train", SAMPLE, "--target", "Status", "--positive", "bad"])
    run([LOANMARK, "policy", "--loss", "7", "--margin", "3", "--promote"])
    rows = pl.read_csv(SAMPLE).head(60).to_dicts()
    batches = [{"rows": rows[at:]} for at in range(60)]
    plan = {
        "/predict": (rows, 4),
        "/predict?model=knn": (rows, 1),
        "/predict/batch": (batches, 1),
        "/evaluate": (batches, 1),
        "/decisions": ([{"id": "@serial@", "applicant": row} for row in rows], 1),
    }
    sent, memory = 0, []
    with serve(loanmark_server("models"), "/predict", rows[0]) as server:
        while sent < REQUESTS and len(memory) < MOST_ROUNDS:
            for path, (bodies, seconds) in plan.items():
                sent += load(
                    server.url + path,
                    [*bodies, *spoiled(json.dumps(bodies[0]))],
                    seconds,
                    refusals=True,
                ).requests
            memory.append(server.megabytes())
        families = text_string_to_metric_families(httpx2.get(f"{server.url}/metrics").text)
    statuses: Counter[str] = Counter()
    for sample in (sample for family in families for sample in family.samples):
        if sample.name == "loanmark_requests_total":
            statuses[sample.labels["status"]] += int(sample.value)
    replies = ", ".join(f"{status}: {count:,}" for status, count in sorted(statuses.items()))
    table("Soak", ["Requests", "Replies by status", "Memory after the first round, and the last"], [
        [f"{sent:,}", replies, f"{memory[0]:.0f} MB, {memory[-1]:.0f} MB"]
    ])  # fmt: skip
    if (
        sent < REQUESTS
        or any(status >= "500" for status in statuses)
        or memory[-1] > memory[0] + 15
    ):
        sys.exit("The soak failed.")


if __name__ == "__main__":
    main()
