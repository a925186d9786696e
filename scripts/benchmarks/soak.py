"""A soak test: a million requests, some malformed. None may get a 500, and memory must be flat."""

import json
import sys
from collections import Counter
from dataclasses import dataclass
from typing import Any

import httpx2
import polars as pl
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.harness.environments import SAMPLE_LOANS
from benchmarks.harness.results import print_table
from benchmarks.harness.servers import Server, loanmark_serve_command, running_server
from benchmarks.harness.timing import run_loanmark
from benchmarks.harness.wrk import UNIQUE_ID, load_test

REQUEST_COUNT = 1_000_000
MAX_ROUNDS = 60
MAX_GROWTH_MEGABYTES = 15
APPLICANT_COUNT = 60


@dataclass(frozen=True)
class Workload:
    """The valid bodies for one route, and how long each round spends on it."""

    path: str
    bodies: list[Any]
    seconds: int


def make_workloads(applicants: list[dict[str, Any]]) -> list[Workload]:
    batches = [{"rows": applicants[start:]} for start in range(len(applicants))]
    decisions = [{"id": UNIQUE_ID, "applicant": applicant} for applicant in applicants]
    return [
        Workload("/predict", applicants, seconds=4),
        Workload("/predict?model=knn", applicants, seconds=1),
        Workload("/predict/batch", batches, seconds=1),
        Workload("/evaluate", batches, seconds=1),
        Workload("/decisions", decisions, seconds=1),
    ]


def malformed_bodies(valid_body: Any) -> list[str]:
    text = json.dumps(valid_body)
    return [
        text[: len(text) // 2],  # cut short
        "[" * 5000,  # deeply nested
        text.replace('"Age": ', '"Age": NaN, "x": '),  # not a number
        text.replace('"Age"', '"age"'),  # a field in the wrong case
        text.replace('"Time": ', '"Time": 1e9'),  # a number too large for a float
        text.replace('"no"', '"\\ud800"'),  # half of a surrogate pair
        text.replace('"no"', f'"{UNIQUE_ID}"'),  # a new category in each request
    ]


def run_round(server: Server, workloads: list[Workload]) -> int:
    """Send each workload once, and return the number of requests."""
    requests_sent = 0
    for workload in workloads:
        url = server.url + workload.path
        bodies = workload.bodies + malformed_bodies(workload.bodies[0])
        result = load_test(url, bodies, seconds=workload.seconds, allow_error_statuses=True)
        requests_sent += result.requests
    return requests_sent


def count_statuses(server: Server) -> Counter[str]:
    """The number of replies with each HTTP status, from the server's own metrics."""
    metrics = httpx2.get(f"{server.url}/metrics").text
    status_counts: Counter[str] = Counter()
    for family in text_string_to_metric_families(metrics):
        for sample in family.samples:
            if sample.name == "loanmark_requests_total":
                status_counts[sample.labels["status"]] += int(sample.value)
    return status_counts


def main() -> None:
    run_loanmark("train", SAMPLE_LOANS, "--target", "Status", "--positive", "bad")
    run_loanmark("policy", "--loss", "7", "--margin", "3", "--promote")
    applicants = pl.read_csv(SAMPLE_LOANS).head(APPLICANT_COUNT).to_dicts()
    workloads = make_workloads(applicants)

    requests_sent = 0
    megabytes_by_round: list[float] = []
    with running_server(loanmark_serve_command(), "/predict", applicants[0]) as server:
        while requests_sent < REQUEST_COUNT and len(megabytes_by_round) < MAX_ROUNDS:
            requests_sent += run_round(server, workloads)
            megabytes_by_round.append(server.megabytes())
        status_counts = count_statuses(server)

    first_megabytes = megabytes_by_round[0]
    last_megabytes = megabytes_by_round[-1]
    replies = ", ".join(f"{status}: {count:,}" for status, count in sorted(status_counts.items()))
    header = ["Requests", "Replies by status", "Memory after the first round, and the last"]
    row = [f"{requests_sent:,}", replies, f"{first_megabytes:.0f} MB, {last_megabytes:.0f} MB"]
    print_table("Soak", header, [row])

    too_slow = requests_sent < REQUEST_COUNT
    had_server_error = any(int(status) >= 500 for status in status_counts)
    memory_grew = last_megabytes > first_megabytes + MAX_GROWTH_MEGABYTES
    if too_slow or had_server_error or memory_grew:
        sys.exit("The soak failed.")


if __name__ == "__main__":
    main()
