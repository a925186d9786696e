"""Real parts for the tests: the command line, servers, and tables."""

import csv
import io
import json
import os
import shutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Event
from typing import NamedTuple

import httpx2
import numpy as np
import polars as pl
import psutil
import pytest

from loanmark.cli import main
from loanmark.cli.serving import SAMPLE
from loanmark.schema.config import Config
from loanmark.scoring.answer_writer import AnswerWriter
from loanmark.store import Store
from loanmark.training.prepare import prepare

ROOT = Path(__file__).parent.parent
TABLES = Path(os.environ.get("LOANMARK_TABLES", ROOT.parent / "shared" / "data"))
LOANMARK = Path(sys.executable).with_name("loanmark")
ON_STATUS = ("--target", "Status", "--positive", "bad")
CSV = {"Content-Type": "text/csv"}


def public(name):
    if not (TABLES / name).exists():
        pytest.skip(
            f"{name} may not be redistributed. Set LOANMARK_TABLES to a folder that has it."
        )
    return TABLES / name


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(
        f"{name} is not installed"
    )


class Printed(NamedTuple):
    code: int
    out: str
    err: str


def run(*words):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in "12")
    with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        main([str(word) for word in words])
    return Printed(stop.value.code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


class Models:
    """A models folder, and the commands that use it."""

    def __init__(self, folder):
        self.folder, self.store = folder, Store(folder)

    def run(self, *words):
        return run(*words, "--models-dir", self.folder)

    def ok(self, *words):
        printed = self.run(*words)
        assert printed.code == 0, printed.err
        return printed.out

    def refused(self, *words):
        printed = self.run(*words)
        assert printed.code == 1, printed
        return printed.err

    def train(self, file, *options):
        self.ok("train", file, *options, "--promote")
        return self.store.load()

    def evaluate(self, file, *options):
        return json.loads(self.ok("evaluate", file, "--json", *options))

    def score(self, file, *options):
        self.ok("score", file, "--output", output := self.folder / "scored.csv", *options)
        return pl.read_csv(output, infer_schema_length=None)

    def copy(self, folder):
        return Models(
            shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("records*"))
        )


def prepared(table, **options):
    """A table whose Status is bad or good, read and made ready to fit."""
    return prepare(table, Config.from_options(target="Status", positive="bad", **options))


def assert_holds(found, expected):
    """`found` may have more fields than `expected`, and other machines may round differently."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == pytest.approx(expected, abs=1e-9)


def answers(version, applicants, model="logistic"):
    """The answers, with four reasons, that the routes would give."""
    scores = version.score(version.manifest.inputs.encode_rows(applicants), model, reasons=4)
    return json.loads(b"[%b]" % AnswerWriter(version, model).write(scores, b","))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while True:
        with suppress(httpx2.TransportError):
            if found := condition():
                return found
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def clean_environment(**more):
    return {k: v for k, v in os.environ.items() if not k.startswith("LOANMARK_")} | more


class Server(httpx2.Client):
    """A client that also knows its server's process and log."""

    def log(self):
        return Path(self.log_file).read_text()

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            for process in [self.process, *self.process.children(recursive=True)]:
                process.kill()
        self.process.wait()

    def fresh(self, method, path, **options):
        """On a connection of its own, which any worker may take."""
        return self.request(method, path, headers={"Connection": "close"}, **options)


@contextmanager
def started(command, port, environment, **options):
    with (
        NamedTemporaryFile() as log,
        Server(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as server,
    ):
        words, server.log_file, server.port = list(map(str, command)), log.name, port
        server.process = psutil.Popen(words, env=environment, stdout=log, stderr=log, **options)

        def is_up():
            assert server.process.poll() is None, server.log()
            return server.fresh("GET", "/health/live")

        try:
            until(is_up, 120)
            yield server
        finally:
            server.kill()


@contextmanager
def serve(models, *, port=None, workers=1, **settings):
    port = port or free_port()
    given = {"drain_seconds": 0, **settings}
    environment = clean_environment(**{f"LOANMARK_{k.upper()}": str(v) for k, v in given.items()})
    environment["TMPDIR"] = str(models.folder.parent)
    command = [
        LOANMARK,
        "serve",
        "--models-dir",
        models.folder,
        "--port",
        port,
        "--workers",
        workers,
    ]
    with started(command, port, environment) as server:
        until(lambda: server.log().count('"message":"version ') >= workers)
        yield server


@contextmanager
def traffic(ask, threads=4, most=20_000):
    """Calls `ask(thread, count)` over and over while the block runs, and lists the results."""
    results, stop = [], Event()

    def loop(thread):
        for count in range(most):
            if stop.is_set():
                return
            results.append(ask(thread, count))

    with ThreadPoolExecutor(threads) as pool:
        running = [pool.submit(loop, thread) for thread in range(threads)]
        try:
            yield results
        finally:
            stop.set()
    for future in running:
        future.result()


def more(results, count=100):
    """Waits until `traffic` has that many more results."""
    goal = len(results) + count
    until(lambda: len(results) >= goal)


def sample():
    return pl.read_csv(SAMPLE)


def loans(rows=400, seed=0):
    """Made-up loans, with a real signal in each column."""
    random = np.random.default_rng(seed)
    income, age = random.lognormal(8, 0.5, rows).round(2), random.integers(18, 80, rows)
    rate, home = random.uniform(2, 30, rows).round(1), random.choice(["own", "rent", "free"], rows)
    logit = 8 - np.log(income) - age / 40 + rate / 20 + (home == "rent") - 1
    status = np.where(random.logistic(size=rows) < logit, "bad", "good")
    frame = pl.DataFrame(
        {"Income": income, "Age": age, "Rate": rate, "Home": home, "Status": status}
    )
    return frame.with_columns(frame["Income"].scatter(np.arange(3, rows, 10), None))


def clouds(classes, rows, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = 3 * random.normal(size=(classes, 4))[y] + random.normal(size=(rows, 4))
    return pl.DataFrame(X, list("abcd")).with_columns(kind=pl.Series([f"k{n}" for n in y]))


def as_text(frame, separator=",", **formats):
    """The frame as CSV, with a function for each column whose cells are to be spelled otherwise."""
    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n")
    writer.writerow(frame.columns)
    for row in frame.iter_rows(named=True):
        writer.writerow("" if v is None else formats.get(k, str)(v) for k, v in row.items())
    return text.getvalue()
