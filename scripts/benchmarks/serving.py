"""Throughput, latency, start-up time and memory of loanmark's server against the peer servers.

Each serves logistic regression on German credit's 20 columns from one core, with wrk on the other.
The four model servers may use wrk's core as well.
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
from benchmarks.harness.servers import BOTH_CORES, post_json
from benchmarks.harness.timing import run_loanmark, run_process
from benchmarks.harness.wrk import LoadResult, best_load_test, highest_throughput, load_test
from benchmarks.peers.servers import ADAPTERS, Rows, ServerAdapter, loanmark_server, peer_setups

RISK_TOLERANCE = 1e-5


@dataclass(frozen=True)
class ServerResult:
    """What is measured of every server. `single` has one row a request, and `batch` all rows."""

    single: LoadResult
    batch: LoadResult
    seconds_to_ready: float
    megabytes: float


@dataclass(frozen=True)
class LoanmarkResult:
    """What is measured of every server, and the further load tests of loanmark."""

    server: ServerResult
    batch_with_reasons: LoadResult
    evaluate: LoadResult
    one_connection: LoadResult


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


def measure_loanmark(file: Path, rows: Rows) -> LoanmarkResult:
    run_loanmark("score", file, "--output", "scored.csv")
    expected_risks = pl.read_csv("scored.csv")["probability_bad"].to_list()
    adapter = loanmark_server()
    server_result = measure_server(adapter, rows, expected_risks)

    labelled_batch = {"rows": pl.read_csv(file).to_dicts()}
    with adapter.start(rows[0]) as server:
        assert post_json(f"{server.url}/evaluate", labelled_batch)["rows"] == len(rows)
        return LoanmarkResult(
            server=server_result,
            batch_with_reasons=best_load_test(f"{server.url}/predict/batch", [{"rows": rows}]),
            evaluate=best_load_test(f"{server.url}/evaluate", [labelled_batch]),
            one_connection=load_test(f"{server.url}/predict", rows, connections=1),
        )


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


def measure_one_connection(adapter: ServerAdapter, rows: Rows) -> LoadResult:
    with adapter.start(rows[0]) as server:
        bodies = [adapter.make_body([row]) for row in rows]
        return load_test(server.url + adapter.single_path, bodies, connections=1)


def speedup(ours: LoadResult, peer: LoadResult) -> float:
    return ours.requests_per_second / peer.requests_per_second


def single_ratios_to_onnx(
    ours: LoanmarkResult, onnx: ServerResult, onnx_one_connection: LoadResult
) -> list[Ratio]:
    throughput = speedup(ours.server.single, onnx.single)
    latency = onnx.single.p99_ms / ours.server.single.p99_ms
    one_connection = speedup(ours.one_connection, onnx_one_connection)
    return [
        Ratio("/predict: ONNX Runtime", throughput, target=2),
        Ratio("/predict, p99: ONNX Runtime", latency, target=1),
        Ratio("/predict, one connection: ONNX Runtime", one_connection, target=1),
    ]


def batch_ratios_to_onnx(ours: LoanmarkResult, onnx: ServerResult) -> list[Ratio]:
    no_reasons = speedup(ours.server.batch, onnx.batch)
    with_reasons = speedup(ours.batch_with_reasons, onnx.batch)
    evaluate = speedup(ours.evaluate, onnx.batch)
    return [
        Ratio("/predict/batch, no reasons: ONNX Runtime", no_reasons, target=2),
        Ratio("/predict/batch, with reasons: ONNX Runtime", with_reasons, target=1),
        Ratio("/evaluate: ONNX Runtime's batches", evaluate, target=2),
    ]


def single_ratio_to_model_servers(ours: ServerResult, model_servers: list[ServerResult]) -> Ratio:
    smallest_speedup = min(speedup(ours.single, peer.single) for peer in model_servers)
    return Ratio("/predict: the best model server", smallest_speedup, target=50)


def start_ratio_to_model_servers(ours: ServerResult, model_servers: list[ServerResult]) -> Ratio:
    quickest_start = min(peer.seconds_to_ready for peer in model_servers)
    start_speedup = quickest_start / ours.seconds_to_ready
    return Ratio("Start to ready: the best model server", start_speedup, target=2)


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


def print_ratios(
    ours: LoanmarkResult, peers: dict[str, ServerResult], onnx_one_connection: LoadResult | None
) -> None:
    """Print the ratios to the peers that ran. Every peer but ONNX Runtime is a model server."""
    onnx = peers.get("onnx")
    model_servers = [result for name, result in peers.items() if name != "onnx"]
    ratios = []
    if onnx and onnx_one_connection:
        ratios += single_ratios_to_onnx(ours, onnx, onnx_one_connection)
    if model_servers:
        ratios.append(single_ratio_to_model_servers(ours.server, model_servers))
    if onnx:
        ratios += batch_ratios_to_onnx(ours, onnx)
    if model_servers:
        ratios.append(start_ratio_to_model_servers(ours.server, model_servers))
    table_rows = [[ratio.name, record_ratio(*ratio)] for ratio in ratios]
    print_table("Ratios", ["Work: peer", "Ratio"], table_rows)


def measure_workers(worker_count: int, rows: Rows) -> list[str]:
    """loanmark's throughput with this many workers, free to use both cores."""
    adapter = loanmark_server("--workers", str(worker_count))
    with adapter.start(rows[0], cores=BOTH_CORES) as server:
        single = best_load_test(server.url + adapter.single_path, rows)
        batch = best_load_test(server.url + adapter.batch_path, [adapter.make_body(rows)])
    rows_per_second = batch.requests_per_second * len(rows)
    return [str(worker_count), f"{single.requests_per_second:,.0f}", f"{rows_per_second:,.0f}"]


def main() -> None:
    arguments = read_arguments()
    file = arguments.data / german_credit.FILE_NAME
    german_credit.train_with_policy(file)
    rows = german_credit.read_applicants(file)

    ours = measure_loanmark(file, rows)
    peer_names = [name for name in ADAPTERS if name in arguments.peers]
    peers = {}
    onnx_one_connection = None
    for name in peer_names:
        peers[name] = measure_peer(name, file, rows)
        if name == "onnx":
            onnx_one_connection = measure_one_connection(ADAPTERS[name](), rows)

    print_servers({"loanmark": ours.server, **peers}, batch_size=len(rows))
    if peers:
        print_ratios(ours, peers, onnx_one_connection)
    print_table(
        "Workers, sharing two cores with wrk",
        ["Workers", "Requests a second", "Rows a second"],
        (measure_workers(worker_count, rows) for worker_count in (1, 2)),
    )


if __name__ == "__main__":
    main()
