"""Peers' environments, timed processes, servers, load, and tables of results."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[2]
PEERS = ROOT / ".peers"
LOANMARK = ROOT / ".venv" / "bin" / "loanmark"
SAMPLE = ROOT / "service" / "loanmark" / "sample" / "credit_data.csv"
REQUIREMENTS = {
    "libraries": f"--editable={ROOT} catboost faiss-cpu interpret-core lightgbm optbinning",
    "sklearn": "",
    "onnx": "fastapi httptools onnxruntime skl2onnx uvicorn uvloop",
    "mlserver": "mlserver mlserver-sklearn",
    "bentoml": "bentoml httptools uvloop",
    "mlflow": "mlflow httptools uvloop",
    "litserve": "litserve",
}
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith("LOANMARK_")
} | {
    "DO_NOT_TRACK": "true",
    "BENTOML_DO_NOT_TRACK": "true",
    "BENTOML_HOME": str(PEERS / "bentoml-home"),
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "ORT_DISABLE_TELEMETRY": "1",
}
Command = Sequence[Any]


def python_of(peer: str) -> Path:
    """The Python of the peer's own environment, which is installed on first use."""
    home, uv = PEERS / peer, LOANMARK.with_name("uv")
    if not (home / "installed").exists():
        subprocess.run([uv, "venv", "-q", "--clear", "--python", sys.executable, home], check=True)
        packages = [*REQUIREMENTS[peer].split(), "pandas", "scikit-learn"]
        install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", home, *packages]
        subprocess.run(install, check=True)
        (home / "installed").touch()
    return home / "bin" / "python"


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(command: Command, repeats: int = 1) -> Run:
    """The fastest of some runs of a whole process, with its peak memory."""
    runs = []
    for _ in range(repeats):
        # Through time(1): a child of this process would inherit its peak memory.
        timed = ["/usr/bin/time", "--format=%M", "--output=peak", *map(str, command)]
        started = time.perf_counter()
        done = subprocess.run(timed, env=ENVIRONMENT, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr[-3000:]}")
        runs.append(Run(seconds, int(Path("peak").read_text()) / 1024, done.stdout))
    return min(runs)


def fastest(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def post(url: str, body: Any) -> Any:
    request = urllib.request.Request(
        url, json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.urlopen(request, timeout=600) as reply:
        return json.load(reply)


class Server(NamedTuple):
    url: str
    process: Any
    seconds_to_ready: float

    def megabytes(self) -> float:
        family = [self.process, *self.process.children(recursive=True)]
        return sum(own.memory_info().rss for own in family) / 2**20


@contextmanager
def serve(
    command: Command, path: str, body: Any, *, cores: str = "0", **more: str
) -> Iterator[Server]:
    """Ready means that `body`, posted to `path`, got an answer. `{port}` is filled in."""
    import psutil

    port = str(free_port())
    words = [str(word).replace("{port}", port) for word in command]
    environment = ENVIRONMENT | {
        name: value.replace("{port}", port) for name, value in more.items()
    }
    environment["PATH"] = f"{Path(words[0]).parent}:{environment['PATH']}"
    url, started = f"http://127.0.0.1:{port}", time.perf_counter()
    with Path("server.log").open("wb") as log:
        process = psutil.Popen(
            ["taskset", "-c", cores, *words], env=environment, stdout=log, stderr=log
        )
    try:
        while True:
            with suppress(OSError):
                post(url + path, body)
                break
            if process.poll() is not None or time.perf_counter() > started + 120:
                raise RuntimeError(
                    f"{words} did not start:\n{Path('server.log').read_text()[-3000:]}"
                )
            time.sleep(0.02)
        yield Server(url, process, time.perf_counter() - started)
    finally:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            process.terminate()
            for straggler in psutil.wait_procs(family, timeout=8)[1]:
                straggler.kill()


def loanmark_server(models: str, *options: str) -> Command:
    return [LOANMARK, "serve", "--models-dir", models, "--port", "{port}", *options]


class Load(NamedTuple):
    rate: float
    p99_ms: float
    requests: int
    refused: int


def load(
    url: str,
    bodies: Iterable[Any],
    seconds: int = 5,
    connections: int = 16,
    *,
    refusals: bool = False,
) -> Load:
    """wrk on core 1, sending `bodies` in turn. `@serial@` in one becomes a new ID each time."""
    if not shutil.which("wrk"):
        sys.exit("The load tests need wrk. On Debian: apt-get install wrk")
    lines = (body if isinstance(body, str) else json.dumps(body) for body in bodies)
    Path("bodies").write_text("".join(f"{line}\n" for line in lines))
    script = Path(__file__).with_name("load.lua")
    options = [f"-d{seconds}s", f"-c{connections}", "-t1", "--timeout", "60s", "-s", script]
    output = run(
        ["taskset", "-c", "1", "wrk", *options, url, "--", "bodies", time.time_ns()]
    ).output
    requests, microseconds, p99, refused, broken = map(int, output.split("RESULT")[1].split())
    if broken or (refused and not refusals):
        raise RuntimeError(f"{url} failed requests:\n{output}")
    return Load(requests / microseconds * 1e6, p99 / 1000, requests, refused)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def ratio(name: str, value: float, target: float) -> str:
    """For a table's cell. It is also kept for the chart."""
    with Path(os.environ["BENCH_RATIOS"]).open("a") as file:
        print(json.dumps([name, value, target]), file=file)
    return f"{value:.1f}x" + ("" if value >= target else f" (misses {target:g}x)")
