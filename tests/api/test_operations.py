"""Promotion, limits, metrics and shutdown, on real processes."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import CSV, ON_STATUS, SAMPLE, loans, more, sample, serve, traffic, until


def begin_post(api, path, length):
    connection = socket.create_connection(("127.0.0.1", api.port), timeout=20)
    connection.sendall(
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()
    )
    return connection


def test_an_empty_folder_is_not_ready_until_a_version_is_trained(models, file):
    with serve(models) as api:
        assert api.get("/health/live").status_code == 200
        assert api.get("/health/ready").status_code == 503
        assert "loanmark train" in api.post("/predict", json={}).json()["detail"]
        models.train(file(loans()), *ON_STATUS)
        until(lambda: api.get("/health/ready").is_success)


def test_both_workers_switch_with_no_failed_or_mixed_reply(own, applicant):
    own.ok("train", SAMPLE, *ON_STATUS, "--exclude", "Price")
    with serve(own, workers=2) as api:
        expected = {
            name: api.post(f"/predict?version={name}", json=applicant).json()
            for name in ("v2", "v3")
        }
        with traffic(lambda *_: api.fresh("POST", "/predict", json=applicant).json()) as replies:
            more(replies)
            own.ok("promote", "v3")
            time.sleep(2)
            settled = len(replies)
            more(replies)
        assert all(reply == expected[reply["version"]] for reply in replies)
        assert {reply["version"] for reply in replies[settled:]} == {"v3"}
        assert api.log().count('"version":"v3"') == 2
        for _ in range(6):
            assert (
                "Price"
                not in api.fresh("GET", "/openapi.json").json()["components"]["schemas"][
                    "Applicant"
                ]["required"]
            )


def test_a_version_that_does_not_load_is_refused_and_the_old_one_serves_on(own, applicant):
    with serve(own) as api:
        (own.folder / "v1" / "knn.joblib").write_bytes(b"")
        (own.folder / "LIVE").write_text("v1")
        until(lambda: "v1/knn.joblib is damaged" in api.log())
        assert api.post("/predict", json=applicant).json()["version"] == "v2"
        assert api.get("/health/ready").status_code == 200
        assert "is damaged" in api.post("/predict?version=v1", json=applicant).json()["detail"]


def test_many_earlier_versions_stay_reachable(own, applicant):
    names = [own.store.save(own.store.load()).name for _ in range(6)] * 3
    with serve(own) as api, ThreadPoolExecutor(6) as pool:
        replies = pool.map(
            lambda name: api.post(f"/predict?version={name}", json=applicant).json(), names
        )
        assert [reply["version"] for reply in replies] == names


def test_metrics_add_up_across_workers(own, applicant):
    with serve(own, workers=2) as api, ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda _: api.fresh("POST", "/predict", json=applicant | {"Home": "boat"}),
                range(100),
            )
        )
        expected = {
            'loanmark_predictions_total{model="logistic",version="v2"} 100.0',
            'loanmark_decisions_total{decision="refer",model="logistic",version="v2"} 100.0',
            'loanmark_flagged_inputs_total{feature="Home",model="logistic",version="v2"} 100.0',
            'loanmark_requests_total{method="POST",route="/predict",status="200"} 100.0',
            'loanmark_request_duration_seconds_count{method="POST",route="/predict"} 100.0',
        }
        until(lambda: expected <= set(api.get("/metrics").text.splitlines()))
        for _ in range(10):
            assert expected <= set((text := api.fresh("GET", "/metrics").text).splitlines())
        assert list(text_string_to_metric_families(text))


def test_bodies_past_the_limits_are_refused_chunked_or_not(own):
    with serve(own, max_rows=10, max_body_bytes=900_000) as api:
        for rows, status in ((10, 200), (11, 413)):
            assert (
                api.post("/evaluate", json={"rows": sample().head(rows).to_dicts()}).status_code
                == status
            )
            assert (
                api.post(
                    "/evaluate", content=sample().head(rows).write_csv(), headers=CSV
                ).status_code
                == status
            )
        assert api.post("/predict/batch", content=iter([b" " * 100_000] * 10)).status_code == 413
        assert (
            api.post(
                "/predict/batch", content=b'{"rows":[' + b"[]," * 200_000 + b"[]]}"
            ).status_code
            == 413
        )
        with begin_post(api, "/predict/batch", 10**9) as connection:
            assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_hundred_thousand_bad_rows_get_a_short_error(api):
    frame = pl.concat([sample()] * 23).head(100_000).with_columns(Age=pl.lit("old"))
    for body in (
        {"json": {"rows": frame.to_dicts()}},
        {"content": frame.write_csv(), "headers": CSV},
    ):
        reply = api.post("/predict/batch", **body)
        assert reply.status_code == 422
        assert len(reply.content) < 3000


def test_probes_and_single_predictions_go_on_during_the_largest_knn_evaluation(api, applicant):
    body = pl.concat([sample()] * 23).head(100_000).write_csv()
    with ThreadPoolExecutor(3) as pool:
        large = [
            pool.submit(api.post, "/evaluate?model=knn", content=body, headers=CSV)
            for _ in range(3)
        ]
        answered = 0
        while not any(future.done() for future in large):
            assert api.get("/health/ready").is_success
            assert api.post("/predict?model=knn", json=applicant).is_success
            answered += 1
    assert answered > 5
    assert [future.result().json()["rows"] for future in large] == [100_000] * 3


def test_a_full_queue_answers_503_and_frees_itself(own, applicant):
    body = SAMPLE.read_bytes()
    with serve(own, max_body_bytes=400_000, queue_bytes=400_000) as api:
        with begin_post(api, "/evaluate", 400_000) as stalled:
            stalled.sendall(b" " * 300_000)
            time.sleep(0.5)
            busy = api.post("/evaluate", content=body, headers=CSV)
            assert (busy.status_code, busy.headers["retry-after"]) == (503, "2")
            assert api.post("/predict/batch", json={"rows": [applicant]}).is_success
        until(lambda: api.post("/evaluate", content=body, headers=CSV).is_success)


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_turns_readiness_off_finishes_requests_and_exits(own, applicant, workers):
    body = json.dumps(applicant).encode()
    with (
        serve(own, workers=workers, drain_seconds=2, shutdown_seconds=2) as api,
        ExitStack() as stack,
    ):
        slow, never = (stack.enter_context(begin_post(api, "/predict", len(body))) for _ in "12")
        api.process.terminate()
        until(lambda: api.fresh("GET", "/health/ready").status_code == 503)
        assert api.fresh("POST", "/predict", json=applicant).is_success
        slow.sendall(body)
        assert slow.recv(100).startswith(b"HTTP/1.1 200")
        assert api.process.wait(timeout=15) == 0
        assert never.recv(100).startswith(b"HTTP/1.1 503")


def test_an_idle_connection_outlasts_uvicorns_five_seconds(api):
    with socket.create_connection(("127.0.0.1", api.port), timeout=10) as connection:
        for pause in (6, 0):
            connection.sendall(b"HEAD /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert connection.recv(999).startswith(b"HTTP/1.1 200")
            time.sleep(pause)


def test_threads_follow_the_cpu_quota():
    code = (
        "import loanmark.arrays as a, threadpoolctl as t\n"
        "print(a.cores(), {pool['num_threads'] for pool in t.threadpool_info()})"
    )
    # joblib takes the least of the container's quota, the affinity and this variable.
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1", "OPENBLAS_NUM_THREADS": "8"}
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
        == "1 {1}\n"
    )


def test_a_server_that_answers_json_loads_no_table_or_chart_library(models, file):
    models.train(file(loans()), *ON_STATUS, "--classifiers", "knn,logistic,forest", "--folds", 2)
    with serve(models) as api:
        assert api.post("/evaluate/compare", json={"rows": loans().to_dicts()}).is_success
        loaded = " ".join(own.path for own in api.process.memory_maps())
    assert "numpy" in loaded
    assert not [name for name in ("polars", "sklearn", "sqlalchemy") if name in loaded]


def test_replies_that_nobody_reads_count_against_the_queue(own):
    body = pl.concat([sample()] * 15).write_csv().encode()
    with serve(own, max_body_bytes=5_000_000, queue_bytes=5_000_000) as api:
        with begin_post(api, "/predict/batch", len(body)) as stalled:
            stalled.sendall(body)
            assert stalled.recv(12) == b"HTTP/1.1 200"
            assert api.post("/evaluate", content=SAMPLE.read_bytes()).status_code == 503
        whole = until(lambda: api.post("/predict/batch", content=body).json().get("predictions"))
    assert len(whole) == 15 * 4454
