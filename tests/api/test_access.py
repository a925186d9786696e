"""Who may call the service, and what its log gives away."""

import json
import socket

import pytest
from starlette.testclient import TestClient

from loanmark.api.app import create_app
from loanmark.scoring.version import Version
from loanmark.settings import Settings
from tests.support import CSV, LOANMARK, clean_environment, free_port, serve, started, until

ORIGIN = "https://loans.example"
ALLOW_ORIGIN = "access-control-allow-origin"


@pytest.fixture(scope="module")
def keyed(lender):
    with serve(lender, api_key="old, new", cors_origins=ORIGIN, max_body_bytes=5000) as server:
        yield server


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.mark.parametrize(
    "path", ["/models", "/metrics", "/report", "/openapi.json", "/monitor", "/decisions/1", "/x"]
)
def test_a_route_needs_one_of_the_keys(keyed, path):
    for headers in ({}, bearer("ol"), bearer("old, new"), {"Authorization": "Basic old"}):
        assert keyed.get(path, headers=headers).json()["status"] == 401
    for key in ("old", "new"):
        assert keyed.get(path, headers=bearer(key)).status_code in (200, 404)


def test_the_probes_and_the_page_files_need_no_key(keyed):
    for path in ("/health/live", "/health/ready", "/", "/docs", "/static/console.js"):
        assert keyed.get(path).status_code == 200
    assert keyed.get("/static/..%2Fapp.py").status_code == 404


def test_the_key_is_checked_before_the_body_is_read(keyed):
    headers_only = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900\r\n\r\n"
    with socket.create_connection(("127.0.0.1", keyed.port), timeout=10) as connection:
        connection.sendall(headers_only)
        assert connection.recv(100).startswith(b"HTTP/1.1 401")


def test_serving_beyond_loopback_needs_a_key(lender):
    assert "Set LOANMARK_API_KEY" in lender.refused("serve", "--host", "0.0.0.0")


def test_plain_uvicorn_without_a_key_answers_only_to_loopback_names(lender, applicant):
    port = free_port()
    command = [LOANMARK.with_name("uvicorn"), "loanmark.asgi:app", "--port", port]
    statuses = {"localhost:1": 200, "[::1]:80": 200, "127.0.0.1": 200, "localhost.example": 403}
    with started(command, port, clean_environment(LOANMARK_MODELS_DIR=str(lender.folder))) as api:
        for host, status in statuses.items():
            reply = api.post("/predict", json=applicant, headers={"Host": host})
            assert reply.status_code == status, host
        assert api.get("/models", headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 403


@pytest.mark.parametrize(("no_auth", "status"), [(False, 403), (True, 200)])
def test_a_connection_to_another_address_is_refused_unless_a_gateway_checks(no_auth, status):
    app = create_app(Settings(no_auth=no_auth))
    # In this process: the address is only written into the request's scope.
    client = TestClient(app, "http://192.0.2.1", client=("127.0.0.1", 1))
    assert client.get("/health/live", headers={"Host": "localhost"}).status_code == status


@pytest.mark.parametrize("path", ["/decisions", "/outcomes"])
@pytest.mark.parametrize(
    "media_type",
    [
        None,
        "text/plain",
        "application/x-www-form-urlencoded",
        "multipart/form-data",
        "text/plain; application/json",
    ],
)
def test_routes_that_store_refuse_what_a_foreign_page_can_send(api, applicant, path, media_type):
    body = json.dumps({"id": "a", "applicant": applicant})
    headers = {"Content-Type": media_type} if media_type else {}
    assert api.post(path, content=body, headers=headers).status_code == 415


def test_cors_is_off_until_an_origin_is_listed_and_then_covers_errors(api, keyed):
    origin = {"Origin": ORIGIN}
    other_origin = {"Origin": "https://other.example"}
    assert ALLOW_ORIGIN not in api.get("/models", headers=origin).headers
    assert ALLOW_ORIGIN not in keyed.get("/models", headers=other_origin).headers

    preflight = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    replies = [
        keyed.options("/predict", headers=origin | preflight),
        keyed.post("/predict", headers=origin),
        keyed.post("/predict/batch", content="x" * 6000, headers=origin | bearer("old")),
    ]
    assert [reply.status_code for reply in replies] == [200, 401, 413]
    for reply in replies:
        assert reply.headers[ALLOW_ORIGIN] == ORIGIN


def test_a_500_has_cors_headers_and_its_log_line_no_values(lender, applicant, monkeypatch, capfd):
    def fail(*_):
        raise ValueError("a secret income")

    app = create_app(Settings(models_dir=lender.folder, cors_origins=ORIGIN, no_auth=True))
    with TestClient(app, headers={"Origin": ORIGIN}) as client:
        monkeypatch.setattr(Version, "score_terms", fail)
        for reply in (client.post("/predict", json=applicant), client.get("/models/lda")):
            assert reply.json()["status"] == 500
            assert reply.headers[ALLOW_ORIGIN] == ORIGIN
            assert "secret" not in reply.text
    logged = capfd.readouterr().out
    assert logged.count('"error":"ValueError"') == 2
    assert "secret" not in logged


def test_no_value_reaches_the_log_or_the_metrics(lender_copy, applicant):
    marked = applicant | {"Home": "SECRET", "Income": 98765.4321}
    with serve(lender_copy) as api:
        api.post("/predict?SECRET=1", json=marked)
        api.post("/predict", json=marked | {"Age": "SECRET", "SECRET": 1})
        api.post("/evaluate", content="SECRET\n1", headers=CSV)
        api.post("/decisions", json={"id": "SECRET", "applicant": marked})
        api.get("/SECRET")
        reply = api.get("/decisions/SECRET", headers={"X-Request-ID": "trace-7"})
        until(lambda: "trace-7" in api.log())
        published = api.log() + api.get("/metrics").text
        log_lines = api.log().splitlines()
    assert "SECRET" not in published
    assert "98765.4" not in published
    entries = [json.loads(line) for line in log_lines]
    assert entries[-1]["request_id"] == reply.headers["x-request-id"]
    assert entries[-1]["route"] == "/decisions/{id}"
