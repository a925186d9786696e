"""loanmark's server against the fastest way to serve such a model: FastAPI with ONNX Runtime.

All serve logistic regression on German credit's 20 columns. They run at the same time and take
turns under load, so that a slow moment of the machine falls on each alike. Before that, each must
give the probabilities that its own model gave offline, for all 1,000 applicants.
"""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from benchmarks import german_credit
from benchmarks.harness.arguments import read_arguments
from benchmarks.harness.environments import peer_program
from benchmarks.harness.results import print_table, record_ratio
from benchmarks.harness.servers import BOTH_CORES, ONE_CORE
from benchmarks.harness.timing import run_loanmark, run_process
from benchmarks.harness.wrk import load_test
from benchmarks.peers.servers import Rows, ServerAdapter, loanmark_server, onnx_server
from benchmarks.serving import check_risks

ROUNDS = 3
SECONDS = 2
OURS, VALIDATING, BARE, FLOOR = "loanmark", "ONNX, validating", "ONNX, bare", "The floor"


class Work(NamedTuple):
    """One kind of load. The peers give no reasons, whatever loanmark's `query` asks for."""

    name: str
    path: str
    query: str
    connections: int
    target: float


WORKS = [
    Work("`/predict`, one connection", "/predict", "", 1, 2),
    Work("`/predict`, 16 connections", "/predict", "", 16, 3.5),
    Work("1,000 rows, no reasons", "/predict/batch", "?reasons=0", 16, 3),
    Work("1,000 rows, with reasons", "/predict/batch", "", 16, 2.5),
]


def adapters(workers: int) -> dict[str, ServerAdapter]:
    options = ["--workers", str(workers)]
    onnx = onnx_server()

    def on_uvicorn(module: str) -> ServerAdapter:
        uvicorn, _, *rest = onnx.command
        return replace(onnx, command=[uvicorn, f"benchmarks.peers.{module}:app", *rest, *options])

    return {
        OURS: loanmark_server(*options),
        VALIDATING: on_uvicorn("onnx_validating_app"),
        BARE: on_uvicorn("onnx_app"),
        FLOOR: on_uvicorn("floor_app"),
    }


def best_rates(urls: Mapping[str, str], work: Work, rows: Rows) -> dict[str, float]:
    """Each server's requests a second, in the best of its turns."""
    bodies: list[Any] = rows if work.path == "/predict" else [{"rows": rows}]
    rates = dict.fromkeys(urls, 0.0)
    for _ in range(ROUNDS):
        for name, url in urls.items():
            address = url + work.path + (work.query if name == OURS else "")
            result = load_test(address, bodies, seconds=SECONDS, connections=work.connections)
            rates[name] = max(rates[name], result.requests_per_second)
    return rates


def table_row(work: Work, rates: Mapping[str, float], *, has_target: bool) -> list[str]:
    ratios = {peer: rates[OURS] / rates[peer] for peer in (VALIDATING, BARE)}
    cells = [f"{ratio:.1f}x" for ratio in ratios.values()]
    if has_target:
        name = work.name.replace("`", "")
        cells = [
            record_ratio(f"{name}: {peer}", ratio, work.target) for peer, ratio in ratios.items()
        ]
    return [work.name, *(f"{rate:,.0f}" for rate in rates.values()), *cells]


def compare(rows: Rows, expected_risks: Mapping[str, list[float]], workers: int) -> None:
    cores, works = (ONE_CORE, WORKS) if workers == 1 else (BOTH_CORES, WORKS[1:3])
    with ExitStack() as running:
        urls = {}
        for name, adapter in adapters(workers).items():
            urls[name] = running.enter_context(adapter.start(rows[0], cores)).url
            if name in expected_risks:
                check_risks(adapter, urls[name] + adapter.batch_path, rows, expected_risks[name])
        title = "One core" if workers == 1 else "Two workers, sharing two cores with wrk"
        header = ["Requests a second", *urls, "Against validating", "Against bare"]
        results = (table_row(w, best_rates(urls, w, rows), has_target=workers == 1) for w in works)
        print_table(title, header, results)


def main() -> None:
    file = read_arguments().data / german_credit.FILE_NAME
    german_credit.train_with_policy(file)
    run_loanmark("score", file, "--output", "scored.csv")
    export_model = [peer_program("onnx"), "-m", "benchmarks.peers.export_model"]
    run_process([*export_model, "onnx", file, german_credit.TARGET])
    peer_risks = json.loads(Path("expected.json").read_text())
    our_risks = pl.read_csv("scored.csv")["probability_bad"].to_list()
    expected_risks = {OURS: our_risks, VALIDATING: peer_risks, BARE: peer_risks}
    for workers in (1, 2):
        compare(german_credit.read_applicants(file), expected_risks, workers)


if __name__ == "__main__":
    main()
