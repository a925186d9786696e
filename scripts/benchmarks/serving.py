"""Throughput, latency, start-up time and memory of loanmark's server against the peer servers.

Each serves logistic regression on German credit's 20 columns from one core, with wrk on the other.
The four model servers may use wrk's core as well. `onnx_runtime` has the closer comparison.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import german_credit
from benchmarks.harness.arguments import read_arguments
from benchmarks.harness.environments import peer_program
from benchmarks.harness.results import Ratio, print_table, record_ratio
from benchmarks.harness.servers import post_json
from benchmarks.harness.timing import run_loanmark, run_process
from benchmarks.harness.wrk import LoadResult, best_load_test, highest_throughput
from benchmarks.peers.servers import ADAPTERS, Rows, ServerAdapter, loanmark_server, peer_setups

RISK_TOLERANCE = 1e-5


@dataclass(frozen=True)
class ServerResult:
    """What is measured of every server. `single` has one row a request, and `batch` all rows."""

    single: LoadResult
    batch: LoadResult
    seconds_to_ready: float
    megabytes: float


def check_risks(adapter: ServerAdapter, url: str, rows: Rows, expected_risks: list[float]) -> None:
    """Fail unless the server gives the risks that its own model gave offline."""
    reply = post_json(url, adapter.make_body(rows))
    np.testing.assert_allclose(adapter.read_risks(reply), expected_risks, atol=RISK_TOLERANCE)


def measure_server(adapter: ServerAdapter, rows: Rows, expected_risks: list[float]) -> ServerResult:
    with adapter.start(rows[0]) as server:
        single_url = server.url + adapter.single_path
        batch_url = server.url + adapter.batch_path
        check_risks(adapter, single_url, rows[:1], expected_risks[:1])
        check_risks(adapter, batch_url, rows, expected_risks)
        single = best_load_test(single_url, [adapter.make_body([row]) for row in rows])
        batch = best_load_test(batch_url, [adapter.make_body(rows)])
        return ServerResult(single, batch, server.seconds_to_ready, server.megabytes())


def measure_loanmark(file: Path, rows: Rows) -> ServerResult:
    run_loanmark("score", file, "--output", "scored.csv")
    expected_risks = pl.read_csv("scored.csv")["probability_bad"].to_list()
    return measure_server(loanmark_server(), rows, expected_risks)


def measure_peer(name: str, file: Path, rows: Rows) -> ServerResult:
    """Fit and export the peer's model in its own environment, and then measure its server.

    Each figure is the best of those that the peer's setups give.
    """
    export_model = [peer_program(name), "-m", "benchmarks.peers.export_model"]
    run_process([*export_model, name, file, german_credit.TARGET])
    expected_risks = json.loads(Path("expected.json").read_text())
    results = [measure_server(adapter, rows, expected_risks) for adapter in peer_setups(name)]
    return ServerResult(
        single=highest_throughput(result.single for result in results),
        batch=highest_throughput(result.batch for result in results),
        seconds_to_ready=min(result.seconds_to_ready for result in results),
        megabytes=min(result.megabytes for result in results),
    )


def print_servers(results: dict[str, ServerResult], batch_size: int) -> None:
    header = ["Server", "Requests a second", "p99", "Rows a second", "Start to ready", "Memory"]
    table_rows = [
        [
            name,
            f"{result.single.requests_per_second:,.0f}",
            f"{result.single.p99_ms:.1f} ms",
            f"{result.batch.requests_per_second * batch_size:,.0f}",
            f"{result.seconds_to_ready:.2f} s",
            f"{result.megabytes:.0f} MB",
        ]
        for name, result in results.items()
    ]
    print_table("Servers", header, table_rows)


def print_ratios(ours: ServerResult, model_servers: list[ServerResult]) -> None:
    """Print each ratio to the model server that is best at that work."""
    single = max(peer.single.requests_per_second for peer in model_servers)
    batch = max(peer.batch.requests_per_second for peer in model_servers)
    start = min(peer.seconds_to_ready for peer in model_servers)
    ratios = [
        Ratio("/predict: the best model server", ours.single.requests_per_second / single, 50),
        Ratio("1,000 rows: the best model server", ours.batch.requests_per_second / batch, 2),
        Ratio("Start to ready: the best model server", start / ours.seconds_to_ready, 2),
    ]
    table_rows = [[ratio.name, record_ratio(*ratio)] for ratio in ratios]
    print_table("Ratios", ["Work: peer", "Ratio"], table_rows)


def main() -> None:
    arguments = read_arguments()
    file = arguments.data / german_credit.FILE_NAME
    german_credit.train_with_policy(file)
    rows = german_credit.read_applicants(file)

    ours = measure_loanmark(file, rows)
    peer_names = [name for name in ADAPTERS if name in arguments.peers]
    peers = {name: measure_peer(name, file, rows) for name in peer_names}
    print_servers({"loanmark": ours, **peers}, batch_size=len(rows))
    model_servers = [result for name, result in peers.items() if name != "onnx"]
    if model_servers:
        print_ratios(ours, model_servers)


if __name__ == "__main__":
    main()
