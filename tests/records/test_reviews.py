"""Officers' reviews, and the paths that have a decision's ID in them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest
import sqlalchemy as sa

from loanmark.records.ledger import Ledger
from loanmark.records.tables import decisions, reviews
from tests.records.test_decisions import decide
from tests.support import serve

APPROVAL = {"decision": "approve", "officer": "A. Khan"}


@pytest.fixture
def api(lender_copy, database):
    with serve(lender_copy, database_url=database) as server:
        yield server


@pytest.fixture
def ledger(database):
    ledger = Ledger(database)
    with closing(ledger.database):
        yield ledger


def test_the_latest_review_is_final_and_the_answer_is_kept(api, applicant):
    answer = decide(api, "a", applicant).json()
    added = []
    for sent in (APPROVAL, {"decision": "decline", "officer": "Zoë", "note": "Two\nlines"}):
        reply = api.post("/decisions/a/reviews", json=sent)
        assert reply.status_code == 201
        assert reply.json().items() >= ({"note": None} | sent).items()
        added.append(reply.json())
        stored = api.get("/decisions/a").json()
        assert (stored["reviews"], stored["final_decision"]) == (added, sent["decision"])
        assert stored.items() >= answer.items()
    assert decide(api, "a", applicant).json() == answer


def test_a_faulty_review_is_refused_and_not_stored(api, applicant):
    decide(api, "a", applicant)
    for field, value, cause in (
        ("decision", "refer", "'approve' or 'decline'"),
        ("officer", " ", "blank"),
        ("officer", None, "string"),
        ("officer", "x" * 201, "200"),
        ("officer", "a\x00", "NUL"),
        ("note", "a\x00", "NUL"),
        ("note", "x" * 10_001, "10000"),
        ("notes", "", "Did you mean 'note'"),
    ):
        [fault] = api.post("/decisions/a/reviews", json=APPROVAL | {field: value}).json()["errors"]
        assert fault["field"] == field
        assert cause in fault["message"]
    assert api.post("/decisions/a/reviews", json={"decision": "approve"}).status_code == 422
    assert api.post("/decisions/a/reviews?x=1", json=APPROVAL).status_code == 422
    assert api.post("/decisions/a/reviews", data=APPROVAL).status_code == 415
    for unknown in ("b", "a%00", ""):
        assert api.post(f"/decisions/{unknown}/reviews", json=APPROVAL).status_code == 404
    assert api.get("/decisions/a").json()["reviews"] == []


def test_concurrent_reviews_leave_the_latest_on_the_decision(api, ledger, applicant):
    decide(api, "a", applicant)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(15):
            list(
                pool.map(lambda kind: ledger.add_review("a", kind, "x"), ["approve", "decline"] * 2)
            )
            with ledger.database.connect() as connection:
                latest = connection.scalar(sa.select(decisions.c.review))
            assert latest == ledger.get_reviewed("a").final_decision
    times = [review["reviewed_at"] for review in ledger.get_reviewed("a").reviews]
    assert (len(times), times) == (60, sorted(times))


def test_no_review_outlives_an_erasure_that_races_it(api, ledger, applicant):
    with ThreadPoolExecutor(4) as pool:
        for _ in range(30):
            decide(api, "a", applicant)
            jobs = [pool.submit(ledger.add_review, "a", "approve", "Khan") for _ in range(3)]
            assert ledger.erase("a")
            for job in jobs:
                job.result()
    assert ledger.add_review("a", "approve", "Khan") is None
    with ledger.database.connect() as connection:
        assert "Khan" not in connection.scalars(sa.select(reviews.c.officer)).all()
    decide(api, "a", applicant)
    assert api.get("/decisions/a").json()["reviews"] == []


def test_an_id_that_ends_like_a_route_is_kept_apart_from_it(api, applicant):
    lookalikes = ["x/y/outcome", "x/y/reviews", "outcome", "reviews"]
    for decision_id in ["x/y", *lookalikes]:
        decide(api, decision_id, applicant)
        api.post("/outcomes", json={"rows": [{"id": decision_id, "outcome": "bad"}]})

    assert api.delete("/decisions/x/y/outcome").status_code == 204
    assert api.delete("/decisions/x/y/reviews").status_code == 405
    assert api.post("/decisions/x%2Fy%2Freviews", json=APPROVAL).status_code == 405
    for decision_id in lookalikes:
        path = f"/decisions/{quote(decision_id, safe='')}"
        stored = api.get(path).json()
        assert (stored["id"], stored["outcome"]) == (decision_id, "bad")
        assert api.post(f"{path}/reviews", json=APPROVAL).status_code == 201
        assert api.delete(f"{path}/outcome").status_code == 204
        stored = api.get(path).json()
        assert (stored["outcome"], len(stored["reviews"])) == (None, 1)
        assert api.delete(path).status_code == 204
        assert api.get(path).status_code == 404
    stored = api.get("/decisions/x/y").json()
    assert (stored["outcome"], stored["reviews"]) == (None, [])

    decide(api, "gone/outcome", applicant)
    assert api.delete("/decisions/gone/outcome").status_code == 404
    assert api.get("/decisions/gone%2Foutcome").status_code == 200


def test_each_path_names_its_own_methods(lender_copy):
    with serve(lender_copy) as api:
        for path, methods in {
            "/decisions": "GET, HEAD, POST",
            "/decisions/a": "DELETE, GET, HEAD",
            "/decisions/a%2Foutcome": "DELETE, GET, HEAD",
            "/decisions/a/outcome": "DELETE",
            "/decisions/a/reviews": "POST",
        }.items():
            for method in {"GET", "POST", "PUT", "DELETE"} - set(methods.split(", ")):
                reply = api.request(method, path)
                assert (reply.status_code, reply.headers["Allow"]) == (405, methods)
        assert api.head("/decisions").status_code == 200
