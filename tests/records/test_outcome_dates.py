"""The dates of outcomes, and clearing a mistaken outcome."""

from datetime import UTC, datetime, timedelta

import pytest

from loanmark.records.outcome_dates import parse_outcome_date
from tests.records.test_decisions import decide
from tests.support import CSV


@pytest.mark.parametrize(
    "text",
    [
        "2020-02-01",
        " 2020/2/1 ",
        "20200201",
        "2020-02-01T23:30:00-05:00",
        "1-Feb-2020",
        "Feb 1, 2020",
    ],
)
def test_a_date_that_has_one_reading_is_read(text):
    assert parse_outcome_date(text) == "2020-02-01"


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("01/02/2020", "can be confused"),
        ("20-02-01", "can be confused"),
        ("2021-02-29", "not a date"),
        ("2020-02", "not a date"),
        ("Feb 2020", "not a date"),
        ("0001-01-01", "not a date"),
        ("43862", "not a date"),
        (20200201, "as text"),
        (f"{datetime.now(UTC) + timedelta(days=3):%Y-%m-%d}", "in the future"),
    ],
)
def test_any_other_date_is_refused_with_the_cause(value, cause):
    with pytest.raises(ValueError, match=cause):
        parse_outcome_date(value)


def test_a_date_is_kept_until_the_outcome_changes_or_is_cleared(recorder, applicant):
    def send(outcome, **date):
        reply = recorder.post("/outcomes", json={"rows": [{"id": "a", "outcome": outcome, **date}]})
        assert reply.status_code == 200
        return recorder.get("/decisions/a").json()

    decide(recorder, "a", applicant)
    open_loan = recorder.get("/decisions/a").json()
    first = send("bad", date="2020-01-31")
    assert first["outcome_date"] == "2020-01-31"
    assert send("bad") == send("bad", date=None) == send(None, date="2020-03-01") == first
    assert send("bad", date="2020-02-01") == first | {"outcome_date": "2020-02-01"}
    assert send("good")["outcome_date"] is None

    send("bad", date=f"{datetime.now(UTC):%Y-%m-%d}")
    for _ in range(2):
        assert recorder.delete("/decisions/a/outcome").status_code == 204
        assert recorder.get("/decisions/a").json() == open_loan
    assert recorder.delete("/decisions/b/outcome").status_code == 404


def test_one_faulty_date_is_named_and_nothing_is_stored(recorder, applicant):
    for decision_id in "abc":
        decide(recorder, decision_id, applicant)
    table = "Date;ID;Outcome\n2020-01-31;a;bad\n"
    for line, field in (("01/02/2020;b;bad", "date"), ("2020-02-01;a;bad", "id")):
        [fault] = recorder.post("/outcomes", content=table + line, headers=CSV).json()["errors"]
        assert (fault["line"], fault["field"]) == (3, field)
    rows = [{"id": "a", "outcome": "bad"}, {"id": "b", "outcome": "bad", "date": ["2020-01-31"]}]
    [fault] = recorder.post("/outcomes", json={"rows": rows}).json()["errors"]
    assert (fault["row"], fault["field"]) == (1, "date")
    assert recorder.get("/decisions/a").json()["outcome"] is None

    misnamed = recorder.post(
        "/outcomes", content=table.replace("Date", "outcome_date"), headers=CSV
    )
    assert "'outcome_date' is ignored" in misnamed.json()["notes"][0]

    recorder.post("/outcomes", content=f"{table};b;good\nNA;c;good", headers=CSV)
    stored = [recorder.get(f"/decisions/{decision_id}").json() for decision_id in "abc"]
    assert [(loan["outcome"], loan["outcome_date"]) for loan in stored] == [
        ("bad", "2020-01-31"),
        ("good", None),
        ("good", None),
    ]
