"""Officers' reviews, and the paths that have a decision's ID in them."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import sqlalchemy as sa

from loanmark.records.tables import decisions, reviews
from tests.records.test_decisions import decide
from tests.support import serve

APPROVAL = {"decision": "approve", "officer": "officer-7"}


def test_the_latest_review_is_final_and_the_answer_is_kept(recorder, applicant):
    answer = decide(recorder, "a", applicant).json()
    added = []
    for sent in (APPROVAL, {"decision": "decline", "officer": "Zoë", "note": "Two\nlines"}):
        reply = recorder.post("/decisions/a/reviews", json=sent)
        assert reply.status_code == 201
        assert reply.json().items() >= ({"note": None} | sent).items()
        added.append(reply.json())
        stored = recorder.get("/decisions/a").json()
        assert (stored["reviews"], stored["final_decision"]) == (added, sent["decision"])
        assert stored.items() >= answer.items()
    assert decide(recorder, "a", applicant).json() == answer


def test_a_faulty_review_is_refused_and_not_stored(recorder, applicant):
    decide(recorder, "a", applicant)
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
        [fault] = recorder.post("/decisions/a/reviews", json=APPROVAL | {field: value}).json()[
            "errors"
        ]
        assert fault["field"] == field
        assert cause in fault["message"]
    assert recorder.post("/decisions/a/reviews", json={"decision": "approve"}).status_code == 422
    assert recorder.post("/decisions/a/reviews?x=1", json=APPROVAL).status_code == 422
    assert recorder.post("/decisions/a/reviews", data=APPROVAL).status_code == 415
    for unknown in ("b", "a%00", ""):
        assert recorder.post(f"/decisions/{unknown}/reviews", json=APPROVAL).status_code == 404
    assert recorder.get("/decisions/a").json()["reviews"] == []


def test_concurrent_reviews_leave_the_latest_on_the_decision(recorder, ledger, applicant):
    decide(recorder, "a", applicant)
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


def test_no_review_outlives_an_erasure_that_races_it(recorder, ledger, applicant):
    with ThreadPoolExecutor(4) as pool:
        for _ in range(30):
            decide(recorder, "a", applicant)
            jobs = [pool.submit(ledger.add_review, "a", "approve", "officer-7") for _ in range(3)]
            assert ledger.erase("a")
            for job in jobs:
                job.result()
    assert ledger.add_review("a", "approve", "officer-7") is None
    with ledger.database.connect() as connection:
        assert "officer-7" not in connection.scalars(sa.select(reviews.c.officer)).all()
    decide(recorder, "a", applicant)
    assert recorder.get("/decisions/a").json()["reviews"] == []


def test_an_id_that_ends_like_a_route_is_kept_apart_from_it(recorder, applicant):
    lookalikes = ["x/y/outcome", "x/y/reviews", "outcome", "reviews"]
    for decision_id in ["x/y", *lookalikes]:
        decide(recorder, decision_id, applicant)
        recorder.post("/outcomes", json={"rows": [{"id": decision_id, "outcome": "bad"}]})

    assert recorder.delete("/decisions/x/y/outcome").status_code == 204
    assert recorder.delete("/decisions/x/y/reviews").status_code == 405
    assert recorder.post("/decisions/x%2Fy%2Freviews", json=APPROVAL).status_code == 405
    for decision_id in lookalikes:
        path = f"/decisions/{quote(decision_id, safe='')}"
        stored = recorder.get(path).json()
        assert (stored["id"], stored["outcome"]) == (decision_id, "bad")
        assert recorder.post(f"{path}/reviews", json=APPROVAL).status_code == 201
        assert recorder.delete(f"{path}/outcome").status_code == 204
        stored = recorder.get(path).json()
        assert (stored["outcome"], len(stored["reviews"])) == (None, 1)
        assert recorder.delete(path).status_code == 204
        assert recorder.get(path).status_code == 404
    stored = recorder.get("/decisions/x/y").json()
    assert (stored["outcome"], stored["reviews"]) == (None, [])

    decide(recorder, "gone/outcome", applicant)
    assert recorder.delete("/decisions/gone/outcome").status_code == 404
    assert recorder.get("/decisions/gone%2Foutcome").status_code == 200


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
