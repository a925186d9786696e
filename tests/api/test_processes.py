"""How the service starts, listens, and outlives its own processes."""

import socket
import subprocess
import sys
import time

import psutil
import pytest

from tests.support import (
    LOANMARK,
    ON_STATUS,
    clean_environment,
    free_port,
    loans,
    serve,
    started,
    until,
)

TRACED_SERVER = """
import uvicorn, sys
from opentelemetry import trace

class Tracer(trace.NoOpTracer):
    def start_span(self, name, *arguments, **options):
        print(name, options, flush=True)
        return super().start_span(name)

class Provider(trace.TracerProvider):
    def get_tracer(self, *arguments, **options):
        return Tracer()

trace.set_tracer_provider(Provider())
uvicorn.run("loanmark.asgi:app", port=int(sys.argv[1]), access_log=False)
"""


def workers_of(server):
    return [child for child in server.process.children() if "spawn_main" in str(child.cmdline())]


def is_refused(port):
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) != 0


def test_a_killed_worker_is_replaced_and_workers_do_not_outlive_the_parent(lender_copy):
    with serve(lender_copy, workers=2) as api:
        paused = workers_of(api)[0]
        paused.suspend()
        time.sleep(1)
        paused.kill()
        until(lambda: f'"worker replaced","pid":{paused.pid},"exit_code":-9' in api.log(), 5)
        until(lambda: api.log().count('"version live"') == 3)

        workers = workers_of(api)
        api.process.kill()
        try:
            until(lambda: is_refused(api.port), 10)
            assert api.log().count("parent process gone") == 2
        except AssertionError:
            for worker in filter(psutil.Process.is_running, workers):
                worker.kill()
            raise


@pytest.mark.parametrize("source", ["PORT", "LOANMARK_PORT", "--port"])
def test_port_is_followed_unless_another_is_given(lender, source):
    port = free_port()
    environment = clean_environment(PORT="no number")
    command = [LOANMARK, "serve", "--models-dir", lender.folder]
    if source == "--port":
        command += [source, port]
    else:
        environment[source] = str(port)
    with started(command, port, environment) as api:
        assert api.get("/models").is_success


def test_a_port_that_is_no_number_is_named(lender, monkeypatch):
    monkeypatch.setenv("PORT", "http")
    assert "Error: PORT must be a number" in lender.refused("serve")


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="this machine has no IPv6")
def test_one_worker_on_every_address_takes_ipv4_too_and_a_frontend_key_suffices(lender):
    with serve(lender, host="::", frontend_key="front") as api:
        assert api.get("/health/ready").is_success
        assert api.get(f"http://[::1]:{api.port}/health/ready").is_success


def test_plain_uvicorn_drains_and_has_the_deadlines(lender, applicant):
    port = free_port()
    command = [LOANMARK.with_name("uvicorn"), "loanmark.asgi:app", "--port", port]
    environment = clean_environment(
        LOANMARK_MODELS_DIR=str(lender.folder),
        LOANMARK_DRAIN_SECONDS="3",
        LOANMARK_RECEIVE_SECONDS="1",
    )
    with started(command, port, environment) as api:
        with socket.create_connection(("127.0.0.1", port), timeout=10) as connection:
            connection.sendall(b"GET /mod")
            assert connection.recv(100).startswith(b"HTTP/1.1 408")
        api.process.terminate()
        time.sleep(1)
        assert api.fresh("GET", "/health/ready").status_code == 503
        assert api.fresh("POST", "/predict", json=applicant).is_success
        api.process.wait(timeout=15)


def test_tracing_records_no_decision_id(lender_copy):
    port = free_port()
    environment = clean_environment(LOANMARK_MODELS_DIR=str(lender_copy.folder))
    with started([sys.executable, "-c", TRACED_SERVER, port], port, environment) as api:
        assert api.get("/decisions/SECRET").status_code == 404
        assert "SECRET" not in api.log()


def test_the_demo_says_that_it_keeps_no_records(tmp_path):
    port, database = free_port(), tmp_path / "records.db"
    environment = clean_environment(
        LOANMARK_DATABASE_URL=f"sqlite:///{database}", TMPDIR=str(tmp_path)
    )
    with started([LOANMARK, "demo", "--port", port], port, environment) as api:
        assert "records are not kept" in api.log()
        assert "ignores LOANMARK_DATABASE_URL" in api.log()
        assert api.get("/monitor").is_success
    assert not database.exists()


def test_a_name_that_the_output_encoding_lacks_is_spelled_out(models, file):
    table = file(loans().rename({"Rate": "Staż"}))
    command = [LOANMARK, "train", table, *ON_STATUS, "--models-dir", models.folder]
    printed = subprocess.run(
        command, env=clean_environment(PYTHONIOENCODING="cp1252"), capture_output=True
    )
    assert printed.returncode == 0, printed.stderr
    assert rb"Sta\u017c" in printed.stdout
