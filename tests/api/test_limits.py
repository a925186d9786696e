"""Slow clients, long values and careless requests, on real servers."""

import json
import socket
import time
from contextlib import ExitStack, suppress

import pytest

from loanmark.settings import MIB
from tests.support import CSV, sample, serve, until

PREDICT = b"POST /predict HTTP/1.1\r\nHost: localhost\r\n"
# Accents in the reverse of their canonical order, which is the slowest to sort.
ACCENTS = "a" + "\u0301" * 40_000 + "\u0316" * 40_000


@pytest.fixture(scope="module")
def impatient(lender):
    with serve(lender, receive_seconds=1) as server:
        yield server


def connect(server, first_bytes):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    with suppress(ConnectionError):
        connection.sendall(first_bytes)
    return connection


def causes_of_503(server):
    lines = server.log().splitlines()
    return [json.loads(line) for line in lines if '"message":"unavailable"' in line]


@pytest.mark.parametrize(
    "sent",
    [
        b"\r\n",
        b"POST /pre",
        PREDICT + b"X-Slow: a",
        PREDICT + b"Content-Length: 9\r\n\r\n",
        PREDICT + b"Content-Length: 9\r\n\r\n{",
        PREDICT + b"Transfer-Encoding: chunked\r\n\r\n1\r\n{\r\n",
    ],
)
def test_a_request_that_stalls_gets_408_and_is_closed(impatient, sent):
    with connect(impatient, sent) as connection, connection.makefile("rb") as reply:
        assert reply.read().startswith(b"HTTP/1.1 408")


def test_headers_that_trickle_do_not_put_off_the_deadline(impatient):
    with connect(impatient, PREDICT) as connection, pytest.raises(ConnectionError):
        for _ in range(100):
            connection.sendall(b"X-Slow: a\r\n")
            time.sleep(0.1)


def test_requests_that_arrive_in_pieces_share_a_connection_past_the_deadline(impatient):
    with connect(impatient, b"") as connection:
        for _ in range(2):
            connection.sendall(b"HEAD /health/live HTTP/1.1\r\n")
            time.sleep(0.1)
            connection.sendall(b"Host: localhost\r\n\r\n")
            assert connection.recv(999).startswith(b"HTTP/1.1 200")
            time.sleep(1.2)


def test_headers_have_a_size_limit(api):
    with connect(api, PREDICT + b"X-Long: " + b"a" * 66_000) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 431")


def test_unfinished_headers_share_a_budget(lender, applicant):
    with serve(lender) as api, ExitStack() as stack:
        for _ in range(600):
            stack.enter_context(connect(api, PREDICT + b"X-Long: " + b"a" * 60_000))
        assert "unfinished headers" in until(lambda: causes_of_503(api))[0]["cause"]
        assert api.post("/predict", json=applicant).is_success


def test_stalled_bodies_stay_within_the_budget_and_give_it_back(lender, applicant):
    stalled = PREDICT + b"Content-Length: %d\r\n\r\n" % MIB + b" " * (MIB - 1)
    settings = {"queue_bytes": 32 * MIB, "max_body_bytes": MIB, "receive_seconds": 5}
    with serve(lender, **settings) as api, ExitStack() as stack:
        memory_before = api.process.memory_info().rss
        connections = [stack.enter_context(connect(api, stalled)) for _ in range(600)]
        assert api.post("/predict", json=applicant).is_success
        assert api.process.memory_info().rss - memory_before < 150 * MIB
        assert {connection.recv(12)[-3:] for connection in connections} == {b"408", b"503"}
        assert "memory budget" in causes_of_503(api)[0]["cause"]
        padded = json.dumps(applicant).ljust(MIB)
        for _ in range(40):
            assert api.post("/predict", content=padded).is_success


def test_each_503_has_its_cause_in_the_log_even_without_the_access_log(models):
    with serve(models, access_log=False) as api:
        replies = [api.post("/predict", json={}), api.get("/models"), api.get("/health/ready")]
        until(lambda: len(causes_of_503(api)) == 3)
        assert [(entry["request_id"], entry["cause"]) for entry in causes_of_503(api)] == [
            (reply.headers["x-request-id"], reply.json()["detail"]) for reply in replies
        ]


def test_a_long_value_gets_a_quick_422_wherever_it_is(api, applicant):
    table = sample().head(1).write_csv()
    api.post("/evaluate", content=table, headers=CSV)  # loads the table library
    start = time.monotonic()
    replies = [
        api.post("/predict", json=applicant | {"Home": ACCENTS}),
        api.post("/predict", json=applicant | {"Age": ACCENTS}),
        api.post("/predict", json=applicant | {ACCENTS: 1}),
        api.post("/predict/batch", json={"rows": [applicant | {"Home": ACCENTS}]}),
        api.post("/evaluate", json={"rows": [applicant | {"Status": ACCENTS}]}),
        api.post("/decisions", json={"id": ACCENTS, "applicant": applicant}),
        api.post("/outcomes", json={"rows": [{"id": "a", "outcome": ACCENTS}]}),
        api.post("/outcomes", content=f"id,outcome\n{ACCENTS},bad\n", headers=CSV),
        api.post("/evaluate", content=table.replace("rent", ACCENTS), headers=CSV),
        api.post("/evaluate", content=table.replace("good", ACCENTS), headers=CSV),
        api.post("/evaluate", content=table.replace("Home", ACCENTS), headers=CSV),
    ]
    assert time.monotonic() - start < 3
    assert [reply.status_code for reply in replies] == [422] * len(replies)
    assert max(len(reply.content) for reply in replies) < 5000
    assert "32,767 characters" in replies[0].json()["detail"]


def test_the_longest_values_allowed_are_quick_too(api, applicant):
    longest = "a" + "\u0301" * 16_383 + "\u0316" * 16_383
    rows = [applicant | {"Home": longest}] * 30
    start = time.monotonic()
    assert api.post("/predict/batch", json={"rows": rows}).is_success
    assert time.monotonic() - start < 3


def test_every_route_refuses_an_unknown_or_repeated_query_name(api):
    for path, operations in api.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            parameters = operation.get("parameters", [])
            names = [parameter["name"] for parameter in parameters if parameter["in"] == "query"]
            queries = {"verison": "verison=v1"} | {name: f"{name}=1&{name}=1" for name in names}
            for name, query in queries.items():
                reply = api.request(method, f"{path}?{query}")
                assert reply.status_code == 422, (method, path, query)
                assert reply.json()["errors"][0]["field"] == name
                assert ("more than once" in reply.text) == (name in names)
    assert "Did you mean 'version'?" in api.get("/models?verison=v1").json()["detail"]
    assert api.get("/?from=mail").is_success


@pytest.mark.parametrize("home", ["rent", "12:30", 'a":b'])
@pytest.mark.parametrize("colon", [":", " : "])
def test_a_repeated_json_key_is_refused(api, applicant, home, colon):
    once = json.dumps(applicant | {"Home": home})
    twice = f'{{"Age"{colon}20, {once[1:]}'
    assert api.post("/predict", content=once).is_success
    for path, body in (
        ("/predict", twice),
        ("/predict/batch", f'{{"rows": [{once}, {twice}]}}'),
        ("/decisions", f'{{"id": "a", "applicant": {twice}}}'),
    ):
        reply = api.post(path, content=body, headers={"Content-Type": "application/json"})
        assert reply.json()["detail"] == "Age: is given more than once"


def test_allow_lists_every_method(api):
    assert api.put("/decisions/1").headers["allow"] == "DELETE, GET, HEAD"
    assert api.get("/predict").headers["allow"] == "POST"
