"""Promotion, limits, metrics and shutdown, on real processes."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import CSV, ON_STATUS, SAMPLE, loans, more, sample, serve, traffic, until


def begin_post(api, path, length):
    """Send only a request's headers, and return the open connection."""
    headers = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    connection = socket.create_connection(("127.0.0.1", api.port), timeout=20)
    connection.sendall(headers.encode())
    return connection


def test_an_empty_folder_is_not_ready_until_a_version_is_trained(models, file):
    with serve(models) as api:
        assert api.get("/health/live").status_code == 200
        assert api.get("/health/ready").status_code == 503
        assert "loanmark train" in api.post("/predict", json={}).json()["detail"]
        models.train(file(loans()), *ON_STATUS)
        until(lambda: api.get("/health/ready").is_success)


def test_both_workers_switch_with_no_failed_or_mixed_reply(lender_copy, applicant):
    lender_copy.ok("train", SAMPLE, *ON_STATUS, "--exclude", "Price")
    with serve(lender_copy, workers=2) as api:
        expected = {
            name: api.post(f"/predict?version={name}", json=applicant).json()
            for name in ("v2", "v3")
        }
        with traffic(lambda *_: api.fresh("POST", "/predict", json=applicant).json()) as replies:
            more(replies)
            lender_copy.ok("promote", "v3")
            time.sleep(2)
            settled = len(replies)
            more(replies)
        assert all(reply == expected[reply["version"]] for reply in replies)
        assert {reply["version"] for reply in replies[settled:]} == {"v3"}
        assert api.log().count('"version":"v3"') == 2
        for _ in range(6):
            schemas = api.fresh("GET", "/openapi.json").json()["components"]["schemas"]
            assert "Price" not in schemas["Applicant"]["required"]


def test_a_version_that_does_not_load_is_refused_and_the_old_one_serves_on(lender_copy, applicant):
    with serve(lender_copy) as api:
        (lender_copy.folder / "v1" / "knn.joblib").write_bytes(b"")
        (lender_copy.folder / "LIVE").write_text("v1")
        until(lambda: "v1/knn.joblib is damaged" in api.log())
        assert api.post("/predict", json=applicant).json()["version"] == "v2"
        assert api.get("/health/ready").status_code == 200
        assert "is damaged" in api.post("/predict?version=v1", json=applicant).json()["detail"]


def test_many_earlier_versions_stay_reachable(lender_copy, applicant):
    names = [lender_copy.store.save(lender_copy.store.load()).name for _ in range(6)] * 3
    with serve(lender_copy) as api, ThreadPoolExecutor(6) as pool:

        def version_that_answers(name):
            return api.post(f"/predict?version={name}", json=applicant).json()["version"]

        assert list(pool.map(version_that_answers, names)) == names


def test_metrics_add_up_across_workers(lender_copy, applicant):
    with serve(lender_copy, workers=2) as api, ThreadPoolExecutor(8) as pool:
        applicants = [applicant | {"Home": "boat"}] * 100
        list(pool.map(lambda body: api.fresh("POST", "/predict", json=body), applicants))
        expected = {
            'loanmark_predictions_total{model="logistic",version="v2"} 100.0',
            'loanmark_decisions_total{decision="refer",model="logistic",version="v2"} 100.0',
            'loanmark_flagged_inputs_total{feature="Home",model="logistic",version="v2"} 100.0',
            'loanmark_requests_total{method="POST",route="/predict",status="200"} 100.0',
            'loanmark_request_duration_seconds_count{method="POST",route="/predict"} 100.0',
        }
        until(lambda: expected <= set(api.get("/metrics").text.splitlines()))
        for _ in range(10):
            text = api.fresh("GET", "/metrics").text
            assert expected <= set(text.splitlines())
        assert list(text_string_to_metric_families(text))


def test_bodies_past_the_limits_are_refused_chunked_or_not(lender_copy):
    with serve(lender_copy, max_rows=10, max_body_bytes=900_000) as api:
        for row_count, status in ((10, 200), (11, 413)):
            frame = sample().head(row_count)
            json_reply = api.post("/evaluate", json={"rows": frame.to_dicts()})
            csv_reply = api.post("/evaluate", content=frame.write_csv(), headers=CSV)
            assert json_reply.status_code == csv_reply.status_code == status

        chunks = iter([b" " * 100_000] * 10)
        assert api.post("/predict/batch", content=chunks).status_code == 413
        brackets = b'{"rows":[' + b"[]," * 200_000 + b"[]]}"
        assert api.post("/predict/batch", content=brackets).status_code == 413
        with begin_post(api, "/predict/batch", 10**9) as connection:
            assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_hundred_thousand_bad_rows_get_a_short_error(api):
    frame = pl.concat([sample()] * 23).head(100_000).with_columns(Age=pl.lit("old"))
    json_reply = api.post("/predict/batch", json={"rows": frame.to_dicts()})
    csv_reply = api.post("/predict/batch", content=frame.write_csv(), headers=CSV)
    for reply in (json_reply, csv_reply):
        assert reply.status_code == 422
        assert len(reply.content) < 3000


def test_probes_and_single_predictions_go_on_during_the_largest_knn_evaluation(api, applicant):
    body = pl.concat([sample()] * 23).head(100_000).write_csv()
    with ThreadPoolExecutor(3) as pool:
        evaluations = [
            pool.submit(api.post, "/evaluate?model=knn", content=body, headers=CSV)
            for _ in range(3)
        ]
        answered = 0
        while not any(future.done() for future in evaluations):
            assert api.get("/health/ready").is_success
            assert api.post("/predict?model=knn", json=applicant).is_success
            answered += 1
    assert answered > 5
    assert [future.result().json()["rows"] for future in evaluations] == [100_000] * 3


def test_a_full_queue_answers_503_and_frees_itself(lender_copy, applicant):
    body = SAMPLE.read_bytes()
    with serve(lender_copy, max_body_bytes=400_000, queue_bytes=400_000) as api:
        with begin_post(api, "/evaluate", 400_000) as stalled:
            stalled.sendall(b" " * 300_000)
            time.sleep(0.5)
            busy = api.post("/evaluate", content=body, headers=CSV)
            assert (busy.status_code, busy.headers["retry-after"]) == (503, "2")
            assert api.post("/predict/batch", json={"rows": [applicant]}).is_success
        until(lambda: api.post("/evaluate", content=body, headers=CSV).is_success)


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_turns_readiness_off_finishes_requests_and_exits(lender_copy, applicant, workers):
    body = json.dumps(applicant).encode()
    with (
        serve(lender_copy, workers=workers, drain_seconds=2, shutdown_seconds=2) as api,
        begin_post(api, "/predict", len(body)) as slow,
        begin_post(api, "/predict", len(body)) as never_finished,
    ):
        api.process.terminate()
        until(lambda: api.fresh("GET", "/health/ready").status_code == 503)
        assert api.fresh("POST", "/predict", json=applicant).is_success
        slow.sendall(body)
        assert slow.recv(100).startswith(b"HTTP/1.1 200")
        assert api.process.wait(timeout=15) == 0
        assert never_finished.recv(100).startswith(b"HTTP/1.1 503")


def test_an_idle_connection_outlasts_uvicorns_five_seconds(api):
    with socket.create_connection(("127.0.0.1", api.port), timeout=10) as connection:
        for pause in (6, 0):
            connection.sendall(b"HEAD /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert connection.recv(999).startswith(b"HTTP/1.1 200")
            time.sleep(pause)


def test_threads_follow_the_cpu_quota():
    code = (
        "import loanmark.threads as threads, threadpoolctl\n"
        "with threads.single_threaded_blas():\n"
        "    pools = threadpoolctl.threadpool_info()\n"
        "print(threads.cores(), {pool['num_threads'] for pool in pools})"
    )
    # joblib takes the least of the container's quota, the affinity and this variable.
    environment = os.environ | {"LOKY_MAX_CPU_COUNT": "1", "OPENBLAS_NUM_THREADS": "8"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert output == "1 {1}\n"


def test_a_server_that_answers_json_loads_no_table_or_chart_library(models, file):
    models.train(file(loans()), *ON_STATUS, "--classifiers", "knn,logistic,forest", "--folds", 2)
    with serve(models) as api:
        assert api.post("/evaluate/compare", json={"rows": loans().to_dicts()}).is_success
        loaded = " ".join(mapping.path for mapping in api.process.memory_maps())
    assert "numpy" in loaded
    for library in ("polars", "sklearn", "sqlalchemy"):
        assert library not in loaded


def test_replies_that_nobody_reads_count_against_the_queue(lender_copy):
    body = pl.concat([sample()] * 15).write_csv().encode()
    with serve(lender_copy, max_body_bytes=5_000_000, queue_bytes=5_000_000) as api:
        with begin_post(api, "/predict/batch", len(body)) as stalled:
            stalled.sendall(body)
            assert stalled.recv(12) == b"HTTP/1.1 200"
            assert api.post("/evaluate", content=SAMPLE.read_bytes()).status_code == 503
        answers = until(lambda: api.post("/predict/batch", content=body).json().get("predictions"))
    assert len(answers) == 15 * 4454
