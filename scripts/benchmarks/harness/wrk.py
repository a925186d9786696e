"""HTTP load tests with wrk, which runs on core 1."""

import json
import shutil
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.harness.timing import run_process

# wrk.lua replaces this text in a body with a new ID for each request.
UNIQUE_ID = "@serial@"
LUA_SCRIPT = Path(__file__).with_name("wrk.lua")

WARM_UP_SECONDS = 1
TRIAL_SECONDS = 4
TRIALS = 3


@dataclass(frozen=True)
class LoadResult:
    """The throughput and the 99th percentile of latency in one load test."""

    requests: int
    requests_per_second: float
    p99_ms: float


def load_test(
    url: str,
    bodies: Sequence[Any],
    *,
    seconds: int = 5,
    connections: int = 16,
    allow_error_statuses: bool = False,
) -> LoadResult:
    """Post `bodies` in turn for `seconds`. A string is sent as it is, and anything else as JSON."""
    if not shutil.which("wrk"):
        sys.exit("The load tests need wrk. On Debian: apt-get install wrk")
    bodies_file = _write_bodies(bodies)
    id_prefix = time.time_ns()
    options = [f"-d{seconds}s", f"-c{connections}", "-t1", "--timeout", "60s", "-s", LUA_SCRIPT]
    command = ["taskset", "-c", "1", "wrk", *options, url, "--", bodies_file, id_prefix]
    output = run_process(command).output

    figures = output.split("RESULT")[1].split()
    requests, microseconds, p99_microseconds, error_statuses, socket_errors = map(int, figures)
    if socket_errors or (error_statuses and not allow_error_statuses):
        raise RuntimeError(f"{url} failed requests:\n{output}")
    return LoadResult(requests, requests / microseconds * 1e6, p99_microseconds / 1000)


def best_load_test(url: str, bodies: Sequence[Any]) -> LoadResult:
    """Warm the server up, run several load tests, and return that with the highest throughput."""
    load_test(url, bodies, seconds=WARM_UP_SECONDS)
    return highest_throughput(load_test(url, bodies, seconds=TRIAL_SECONDS) for _ in range(TRIALS))


def highest_throughput(results: Iterable[LoadResult]) -> LoadResult:
    return max(results, key=lambda result: result.requests_per_second)


def _write_bodies(bodies: Sequence[Any]) -> Path:
    path = Path("bodies")
    with path.open("w") as file:
        for body in bodies:
            print(body if isinstance(body, str) else json.dumps(body), file=file)
    return path
