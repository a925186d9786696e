"""Starting, measuring and stopping an HTTP server on loopback."""

import json
import socket
import time
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.harness.environments import LOANMARK, process_variables
from benchmarks.harness.timing import Command

ONE_CORE = "0"
BOTH_CORES = "0,1"
START_TIMEOUT_SECONDS = 120
STOP_TIMEOUT_SECONDS = 8
LOG_FILE = Path("server.log")


@dataclass(frozen=True)
class Server:
    """A running server, with the time from its launch to its first answer."""

    url: str
    process: psutil.Process
    seconds_to_ready: float

    def megabytes(self) -> float:
        """The resident memory of the server and all its child processes."""
        return sum(process.memory_info().rss for process in _process_tree(self.process)) / 2**20


def loanmark_serve_command(*options: str) -> Command:
    """The command that serves the folder `models`."""
    return [LOANMARK, "serve", "--models-dir", "models", "--port", "{port}", *options]


@contextmanager
def running_server(
    command: Command,
    probe_path: str,
    probe_body: Any,
    *,
    cores: str = ONE_CORE,
    variables: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    """Run a server, pinned to `cores`, for the length of the `with` block.

    It is ready once it has answered `probe_body`, posted to `probe_path`. A free port replaces
    `{port}` in the command and in the extra environment `variables`.
    """
    port = str(free_port())
    url = f"http://127.0.0.1:{port}"
    words = [str(word).replace("{port}", port) for word in command]
    environment = process_variables()
    for name, value in (variables or {}).items():
        environment[name] = value.replace("{port}", port)
    # Some servers start other programs of their virtual environment by name.
    environment["PATH"] = f"{Path(words[0]).parent}:{environment['PATH']}"

    started = time.perf_counter()
    with LOG_FILE.open("wb") as log:
        pinned_command = ["taskset", "-c", cores, *words]
        process = psutil.Popen(pinned_command, env=environment, stdout=log, stderr=log)
    try:
        while not _answers(url + probe_path, probe_body):
            has_exited = process.poll() is not None
            if has_exited or time.perf_counter() > started + START_TIMEOUT_SECONDS:
                raise RuntimeError(f"{words} did not start:\n{LOG_FILE.read_text()[-3000:]}")
            time.sleep(0.02)
        yield Server(url, process, seconds_to_ready=time.perf_counter() - started)
    finally:
        _stop(process)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def post_json(url: str, body: Any) -> Any:
    """Post `body` as JSON, and return the decoded reply."""
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, timeout=600) as reply:
        return json.load(reply)


def _answers(url: str, body: Any) -> bool:
    try:
        post_json(url, body)
    except OSError:
        return False
    return True


def _process_tree(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def _stop(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        tree = _process_tree(process)
        process.terminate()
        _, still_running = psutil.wait_procs(tree, timeout=STOP_TIMEOUT_SECONDS)
        for survivor in still_running:
            survivor.kill()
