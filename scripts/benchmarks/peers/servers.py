"""One adapter for each server in the `serving` benchmark, loanmark's among them.

The model servers batch the requests that arrive together, with the settings that did best under the
load test's 16 connections. MLflow's server has no request batching.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from benchmarks.harness.environments import peer_program
from benchmarks.harness.servers import (
    BOTH_CORES,
    ONE_CORE,
    Server,
    free_port,
    loanmark_serve_command,
    running_server,
)
from benchmarks.harness.timing import Command

Row = dict[str, Any]
Rows = list[Row]

LOOPBACK_OPTIONS = ["--host", "127.0.0.1", "--port", "{port}"]


@dataclass(frozen=True)
class ServerAdapter:
    """How to start a server and call it.

    `make_body` wraps rows as the server takes them. `read_risks` takes each row's probability of
    "bad" from the reply. `variables` are added to the server's environment. A server with more
    `cores` than one shares the second with the load generator.
    """

    command: Command
    single_path: str
    batch_path: str
    make_body: Callable[[Rows], Any]
    read_risks: Callable[[Any], list[float]]
    variables: dict[str, str] = field(default_factory=dict)
    cores: str = ONE_CORE

    def start(self, probe_row: Row, cores: str | None = None) -> AbstractContextManager[Server]:
        """Run the server for a `with` block, which begins once it has scored `probe_row`."""
        probe_body = self.make_body([probe_row])
        return running_server(
            self.command,
            self.single_path,
            probe_body,
            cores=cores or self.cores,
            variables=self.variables,
        )


def loanmark_server(*options: str) -> ServerAdapter:
    return ServerAdapter(
        command=loanmark_serve_command(*options),
        single_path="/predict",
        batch_path="/predict/batch?reasons=0",
        make_body=_row_or_batch_body,
        read_risks=_risks_by_class_name,
    )


def onnx_server() -> ServerAdapter:
    uvicorn = peer_program("onnx", "uvicorn")
    return ServerAdapter(
        command=[uvicorn, "benchmarks.peers.onnx_app:app", *LOOPBACK_OPTIONS, "--no-access-log"],
        single_path="/predict",
        batch_path="/predict/batch",
        make_body=_row_or_batch_body,
        read_risks=_risks_by_class_name,
    )


def mlserver_server() -> ServerAdapter:
    """One process, since passing each batch to inference workers costs more than it saves."""
    return ServerAdapter(
        command=[peer_program("mlserver", "mlserver"), "start", "mlserver"],
        single_path="/v2/models/loans/infer",
        batch_path="/v2/models/loans/infer",
        make_body=_inference_protocol_body,
        read_risks=_risks_from_flat_tensor,
        variables={
            "MLSERVER_HOST": "127.0.0.1",
            "MLSERVER_HTTP_PORT": "{port}",
            "MLSERVER_GRPC_PORT": str(free_port()),
            "MLSERVER_METRICS_PORT": str(free_port()),
            "MLSERVER_PARALLEL_WORKERS": "0",
            "MLSERVER_DEBUG": "false",
            "MLSERVER_GZIP_ENABLED": "false",
        },
        cores=BOTH_CORES,
    )


def bentoml_server(workers: int = 1) -> ServerAdapter:
    bentoml = peer_program("bentoml", "bentoml")
    return ServerAdapter(
        command=[bentoml, "serve", "benchmarks.peers.bentoml_app:Loans", *LOOPBACK_OPTIONS],
        single_path="/predict",
        batch_path="/predict_batch",
        make_body=_batch_body,
        read_risks=_risks_from_matrix,
        variables={"WORKERS": str(workers)},
        cores=BOTH_CORES,
    )


def mlflow_server(workers: int = 1) -> ServerAdapter:
    mlflow = peer_program("mlflow", "mlflow")
    model_options = ["-m", "mlflow-model", "--env-manager", "local", "--workers", workers]
    return ServerAdapter(
        command=[mlflow, "models", "serve", *model_options, *LOOPBACK_OPTIONS],
        single_path="/invocations",
        batch_path="/invocations",
        make_body=_split_frame_body,
        read_risks=lambda reply: _risks_from_matrix(reply["predictions"]),
        variables={"UVICORN_ACCESS_LOG": "false"},
        # One worker is slower when its threads may move between the cores.
        cores=ONE_CORE if workers == 1 else BOTH_CORES,
    )


def litserve_server() -> ServerAdapter:
    return ServerAdapter(
        command=[peer_program("litserve"), "-m", "benchmarks.peers.litserve_app", "{port}"],
        single_path="/predict",
        batch_path="/predict",
        make_body=_batch_body,
        read_risks=_risks_from_matrix,
        cores=BOTH_CORES,
    )


# These are functions, so that a peer is installed only when it is chosen. Each name is also that
# of the peer's environment, and goes in `SERVING_PEERS`, in harness/arguments.py.
ADAPTERS: dict[str, Callable[[], ServerAdapter]] = {
    "onnx": onnx_server,
    "mlserver": mlserver_server,
    "bentoml": bentoml_server,
    "mlflow": mlflow_server,
    "litserve": litserve_server,
}


def peer_setups(name: str) -> list[ServerAdapter]:
    """The ways to run a peer. There are two where a second worker helps with only some work."""
    if name == "bentoml":
        return [bentoml_server(workers=1), bentoml_server(workers=2)]
    if name == "mlflow":
        return [mlflow_server(workers=1), mlflow_server(workers=2)]
    return [ADAPTERS[name]()]


def _batch_body(rows: Rows) -> dict[str, Any]:
    return {"rows": rows}


def _row_or_batch_body(rows: Rows) -> dict[str, Any]:
    return rows[0] if len(rows) == 1 else _batch_body(rows)


def _split_frame_body(rows: Rows) -> dict[str, Any]:
    """A request that names the columns once, which MLflow reads faster than a record a row."""
    frame = {"columns": list(rows[0]), "data": [list(row.values()) for row in rows]}
    return {"dataframe_split": frame}


def _inference_protocol_body(rows: Rows) -> dict[str, Any]:
    """A request in the Open Inference Protocol, with one tensor for each column."""
    tensors = []
    for name, first_value in rows[0].items():
        tensor = {"name": name, "shape": [len(rows), 1], "data": [row[name] for row in rows]}
        if isinstance(first_value, str):
            tensor["datatype"] = "BYTES"
            tensor["parameters"] = {"content_type": "str"}
        else:
            tensor["datatype"] = "FP64"
        tensors.append(tensor)
    return {
        "inputs": tensors,
        "parameters": {"content_type": "pd"},
        "outputs": [{"name": "predict_proba"}],
    }


def _risks_by_class_name(reply: dict[str, Any]) -> list[float]:
    """Read a reply that is either one prediction or a batch of them."""
    predictions = reply.get("predictions", [reply])
    return [prediction["probabilities"]["bad"] for prediction in predictions]


def _risks_from_matrix(probabilities: list[list[float]]) -> list[float]:
    return [bad for bad, _good in probabilities]


def _risks_from_flat_tensor(reply: dict[str, Any]) -> list[float]:
    """Read a tensor that runs bad, good, bad, good and so on."""
    return reply["outputs"][0]["data"][::2]
