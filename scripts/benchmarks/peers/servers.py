"""One adapter for each server in the `serving` benchmark, loanmark's among them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from benchmarks.harness.environments import peer_program
from benchmarks.harness.servers import (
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
    "bad" from the reply. `variables` are added to the server's environment.
    """

    command: Command
    single_path: str
    batch_path: str
    make_body: Callable[[Rows], Any]
    read_risks: Callable[[Any], list[float]]
    variables: dict[str, str] = field(default_factory=dict)

    def start(self, probe_row: Row, cores: str = ONE_CORE) -> AbstractContextManager[Server]:
        """Run the server for a `with` block, which begins once it has scored `probe_row`."""
        probe_body = self.make_body([probe_row])
        return running_server(
            self.command, self.single_path, probe_body, cores=cores, variables=self.variables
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
        },
    )


def bentoml_server() -> ServerAdapter:
    bentoml = peer_program("bentoml", "bentoml")
    return ServerAdapter(
        command=[bentoml, "serve", "benchmarks.peers.bentoml_app:Loans", *LOOPBACK_OPTIONS],
        single_path="/predict",
        batch_path="/predict",
        make_body=_batch_body,
        read_risks=_risks_from_matrix,
    )


def mlflow_server() -> ServerAdapter:
    mlflow = peer_program("mlflow", "mlflow")
    model_options = ["-m", "mlflow-model", "--env-manager", "local"]
    return ServerAdapter(
        command=[mlflow, "models", "serve", *model_options, *LOOPBACK_OPTIONS],
        single_path="/invocations",
        batch_path="/invocations",
        make_body=lambda rows: {"dataframe_records": rows},
        read_risks=lambda reply: _risks_from_matrix(reply["predictions"]),
    )


def litserve_server() -> ServerAdapter:
    return ServerAdapter(
        command=[peer_program("litserve"), "-m", "benchmarks.peers.litserve_app", "{port}"],
        single_path="/predict",
        batch_path="/predict",
        make_body=_batch_body,
        read_risks=_risks_from_matrix,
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


def _batch_body(rows: Rows) -> dict[str, Any]:
    return {"rows": rows}


def _row_or_batch_body(rows: Rows) -> dict[str, Any]:
    return rows[0] if len(rows) == 1 else _batch_body(rows)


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
