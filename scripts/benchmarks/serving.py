"""Logistic regression on German credit's 20 columns: one server core, and wrk on another."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from benchmarks.harness import (
    LOANMARK,
    Command,
    Load,
    free_port,
    load,
    loanmark_server,
    post,
    python_of,
    ratio,
    run,
    serve,
    table,
)

Rows = list[dict[str, Any]]


class Peer(NamedTuple):
    """`body` wraps rows as the peer takes them, and `risks` reads its reply."""

    command: Command
    path: str
    body: Callable[[Rows], Any]
    risks: Callable[[Any], list[float]]
    environment: dict[str, str] = {}
    batch_path: str | None = None


class Result(NamedTuple):
    single: Load
    batch: Load
    seconds_to_ready: float
    megabytes: float

    def cells(self, rows: int) -> list[str]:
        return [
            f"{self.single.rate:,.0f}",
            f"{self.single.p99_ms:.1f} ms",
            f"{self.batch.rate * rows:,.0f}",
            f"{self.seconds_to_ready:.2f} s",
            f"{self.megabytes:.0f} MB",
        ]


def flat(rows: Rows) -> Any:
    return rows[0] if len(rows) == 1 else {"rows": rows}


def named_risks(reply: Any) -> list[float]:
    return [own["probabilities"]["bad"] for own in reply.get("predictions", [reply])]


def firsts(pairs: list[list[float]]) -> list[float]:
    return [pair[0] for pair in pairs]


def tensors(rows: Rows) -> Any:
    inputs = [
        {"name": name, "shape": [len(rows), 1], "data": [row[name] for row in rows]}
        | (
            {"datatype": "BYTES", "parameters": {"content_type": "str"}}
            if isinstance(value, str)
            else {"datatype": "FP64"}
        )
        for name, value in rows[0].items()
    ]
    return {
        "inputs": inputs,
        "parameters": {"content_type": "pd"},
        "outputs": [{"name": "predict_proba"}],
    }


def peers() -> dict[str, Peer]:
    def tool(peer: str, name: str, words: str) -> Command:
        return [python_of(peer).with_name(name), *words.split()]

    local = "--host 127.0.0.1 --port {port}"
    mlserver = {
        "HOST": "127.0.0.1",
        "HTTP_PORT": "{port}",
        "PARALLEL_WORKERS": "0",
        "DEBUG": "false",
    }
    mlserver |= {"GRPC_PORT": str(free_port()), "METRICS_PORT": str(free_port())}
    return {
        "onnx": Peer(
            tool("onnx", "uvicorn", f"benchmarks.peers.onnx_app:app {local} --no-access-log"),
            "/predict", flat, named_risks, batch_path="/predict/batch",
        ),
        "mlserver": Peer(
            tool("mlserver", "mlserver", "start mlserver"), "/v2/models/loans/infer", tensors,
            lambda reply: reply["outputs"][0]["data"][::2],
            {f"MLSERVER_{name}": value for name, value in mlserver.items()},
        ),
        "bentoml": Peer(
            tool("bentoml", "bentoml", f"serve benchmarks.peers.bentoml_app:Loans {local}"),
            "/predict", lambda rows: {"rows": rows}, firsts,
        ),
        "mlflow": Peer(
            tool("mlflow", "mlflow", f"models serve -m mlflow-model --env-manager local {local}"),
            "/invocations", lambda rows: {"dataframe_records": rows},
            lambda reply: firsts(reply["predictions"]),
        ),
        "litserve": Peer(
            tool("litserve", "python", "-m benchmarks.peers.litserve_app {port}"),
            "/predict", lambda rows: {"rows": rows}, firsts,
        ),
    }  # fmt: skip


def best(url: str, bodies: list[Any]) -> Load:
    load(url, bodies, 1)
    return max(load(url, bodies, 4) for _ in range(3))


def measure(peer: Peer, rows: Rows, expected: list[float]) -> Result:
    with serve(peer.command, peer.path, peer.body(rows[:1]), **peer.environment) as server:
        one, many = server.url + peer.path, server.url + (peer.batch_path or peer.path)
        np.testing.assert_allclose(
            peer.risks(post(one, peer.body(rows[:1]))), expected[:1], atol=1e-5
        )
        np.testing.assert_allclose(peer.risks(post(many, peer.body(rows))), expected, atol=1e-5)
        single, batch = best(one, [peer.body([row]) for row in rows]), best(many, [peer.body(rows)])
        return Result(single, batch, server.seconds_to_ready, server.megabytes())


def train(file: Path) -> tuple[Rows, Rows]:
    """With all 20 columns and a policy, into `models`. Gives the rows without and with labels."""
    frame = pl.read_csv(file)
    features = ",".join(frame.drop("class").columns)
    run([LOANMARK, "train", file, "--target", "class", "--positive", "bad", "--features", features])
    run([LOANMARK, "policy", "--loss", "5", "--margin", "1", "--refer-share", "0.1", "--promote"])
    return frame.drop("class").to_dicts(), frame.to_dicts()


def main(file: Path) -> None:
    rows, labelled = train(file)
    run([LOANMARK, "score", file, "--output", "scored.csv"])
    us = Peer(
        loanmark_server("models"),
        "/predict",
        flat,
        named_risks,
        batch_path="/predict/batch?reasons=0",
    )
    ours = measure(us, rows, pl.read_csv("scored.csv")["probability_bad"].to_list())
    with serve(us.command, us.path, rows[0]) as server:
        assert post(f"{server.url}/evaluate", flat(labelled))["rows"] == len(rows)
        explained = best(f"{server.url}/predict/batch", [flat(rows)])
        evaluated = best(f"{server.url}/evaluate", [flat(labelled)])
        alone = load(f"{server.url}/predict", rows, connections=1)
    results = {}
    for name, peer in peers().items():
        run([python_of(name), "-m", "benchmarks.peers.prepare", name, file, "class"])
        results[name] = measure(peer, rows, json.loads(Path("expected.json").read_text()))
        if name == "onnx":
            with serve(peer.command, peer.path, rows[0]) as server:
                their_alone = load(f"{server.url}/predict", rows, connections=1)
    table(
        "Servers",
        ["Server", "Requests a second", "p99", "Rows a second", "Start to ready", "Memory"],
        ([name, *own.cells(len(rows))] for name, own in {"loanmark": ours, **results}.items()),
    )
    onnx = results.pop("onnx")
    server_rate, server_start = (
        max(own.single.rate for own in results.values()),
        min(own.seconds_to_ready for own in results.values()),
    )
    comparisons = {
        "/predict: ONNX Runtime": (ours.single.rate / onnx.single.rate, 2),
        "/predict, p99: ONNX Runtime": (onnx.single.p99_ms / ours.single.p99_ms, 1),
        "/predict, one connection: ONNX Runtime": (alone.rate / their_alone.rate, 1),
        "/predict: the best model server": (ours.single.rate / server_rate, 50),
        "/predict/batch, no reasons: ONNX Runtime": (ours.batch.rate / onnx.batch.rate, 2),
        "/predict/batch, with reasons: ONNX Runtime": (explained.rate / onnx.batch.rate, 1),
        "/evaluate: ONNX Runtime's batches": (evaluated.rate / onnx.batch.rate, 2),
        "Start to ready: the best model server": (server_start / ours.seconds_to_ready, 2),
    }
    table(
        "Ratios",
        ["Work: peer", "Ratio"],
        ([name, ratio(name, *own)] for name, own in comparisons.items()),
    )

    def on_both_cores(workers: int) -> list[str]:
        with serve(
            loanmark_server("models", "--workers", str(workers)), "/predict", rows[0], cores="0,1"
        ) as server:
            single, batch = (
                best(f"{server.url}/predict", rows),
                best(server.url + str(us.batch_path), [flat(rows)]),
            )
        return [str(workers), f"{single.rate:,.0f}", f"{batch.rate * len(rows):,.0f}"]

    table(
        "Workers, sharing two cores with wrk",
        ["Workers", "Requests a second", "Rows a second"],
        map(on_both_cores, (1, 2)),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1], "german_credit.csv"))
