"""A decision's context: stored and exported, and never scored, logged or shown by a repeat."""

import json

import polars as pl
import pytest

from tests.records.test_decisions import decide
from tests.support import ON_STATUS, SAMPLE, sample, serve, until


@pytest.fixture
def export(lender_copy, database, tmp_path, monkeypatch):
    """Exports the records, and returns the path of the file."""
    monkeypatch.setenv("LOANMARK_DATABASE_URL", database)

    def run(*options, name="records.csv"):
        lender_copy.ok("records", "export", "--output", tmp_path / name, *options)
        return tmp_path / name

    return run


def read_text(path):
    return pl.read_csv(path, infer_schema=False)


def test_a_context_is_stored_and_not_scored_and_a_repeat_ignores_it(recorder, applicant):
    context = {"Age": 18, "branch": "Málaga", "rate": 0.07, "staff": False, "broker": None}
    first = decide(recorder, "a", applicant, context=context).json()
    assert recorder.post("/predict", json=applicant).json().items() <= first.items()
    recorder.post("/decisions/a/reviews", json={"decision": "decline", "officer": "officer-7"})
    assert not {"context", "reviews", "final_decision"} & first.keys()
    for other in ({"branch": "Leeds"}, {"nested": {"a": 1}}, [], None):
        again = decide(recorder, "a", applicant, context=other)
        assert (again.status_code, again.json()) == (200, first)
    assert recorder.get("/decisions/a").json()["context"] == context


def test_a_context_must_be_flat_and_within_its_limits(lender_copy, applicant):
    with serve(lender_copy) as api:
        for context, field in (
            ({"address": {"town": "Leeds"}}, "context.address"),
            ({"tags": []}, "context.tags"),
            ({"rate": float("nan")}, "context.rate"),
            ({"note": "x" * 1001}, "context.note"),
            ({"note": "a\x00"}, "context.note"),
            ({" ": 1}, "context"),
            ({"k" * 201: 1}, "context"),
            ({f"k{number}": 1 for number in range(101)}, "context"),
            ("text", "context"),
        ):
            body = json.dumps({"id": "a", "applicant": applicant, "context": context})
            reply = api.post(
                "/decisions", content=body, headers={"Content-Type": "application/json"}
            )
            assert (reply.status_code, reply.json()["errors"][0]["field"]) == (422, field)
        largest = {f"{number:k>200}": "é" * 1000 for number in range(100)}
        assert decide(api, "a", applicant, context=largest).status_code == 201


def test_nothing_of_a_context_or_review_is_logged_or_left_after_erasure(lender_copy, applicant):
    review = {"decision": "approve", "officer": "SECRET-1", "note": "SECRET-2"}

    def files():
        return b"".join(path.read_bytes() for path in lender_copy.folder.glob("records.db*"))

    with serve(lender_copy) as api:
        decide(api, "SECRET-0", applicant, context={"SECRET-3": "SECRET-4"})
        decide(api, "b", applicant, context={"SECRET-5": ["SECRET-6"]})
        api.post("/decisions/SECRET-0/reviews", json=review)
        api.post("/decisions/SECRET-0/reviews", json=review | {"decision": "SECRET-7"})
        api.delete("/decisions/SECRET-0/outcome")
        assert all(b"SECRET-%d" % number in files() for number in range(5))
        api.delete("/decisions/SECRET-0")
        assert b"SECRET" not in files()
        metrics = api.get("/metrics").text
        until(lambda: '"/metrics"' in api.log())
        for text in (metrics, api.log()):
            assert "/decisions/{id}/reviews" in text
            assert "SECRET" not in text


def test_every_key_is_exported_and_no_name_overwrites_another(recorder, applicant, export):
    clashes = {"age": 1, "Status": "new", "id": "x", "decided_at": "y", "context_id": "z"}
    decide(recorder, "a", applicant, context=clashes | {"Income": applicant["Income"]})
    decide(
        recorder, "b", applicant, context={"Zip": "007", "zip": True, "=sum": "@cmd", "^a.*$": -1}
    )
    decide(recorder, "c", applicant, context={"ZIP": 1.5})
    recorder.post("/outcomes", json={"rows": [{"id": "a", "outcome": "bad", "date": "2020-01-31"}]})
    recorder.post("/decisions/a/reviews", json={"decision": "decline", "officer": "officer-7"})

    own_columns = ["id", "decided_at", *applicant, "Status"]
    plain, exported = read_text(export("--no-context")), read_text(export())
    assert plain.columns == own_columns
    assert exported.select(own_columns).equals(plain)
    assert exported.drop(own_columns).to_dict(as_series=False) == {
        "context_age": ["1", None, None],
        "context_Status": ["new", None, None],
        "context_context_id": ["x", None, None],
        "context_decided_at": ["y", None, None],
        "context_id": ["z", None, None],
        "Zip": [None, "007", "1.5"],
        "context_zip": [None, "true", None],
        "'=sum": [None, "'@cmd", None],
        "^a.*$": [None, "-1", None],
    }
    assert pl.read_parquet(export(name="records.parquet"))["=sum"][1] == "@cmd"


def test_a_key_that_a_later_version_scores_is_one_column_to_train_on(
    recorder, lender_copy, models, export
):
    loans = sample().head(300)
    rows = loans.to_dicts()
    for number, row in enumerate(rows[:200]):
        decide(recorder, number, row, context={"marital": row["Marital"]})
    lender_copy.train(SAMPLE, *ON_STATUS, "--keep", "Marital")
    until(lambda: recorder.get("/models").json()["version"] == "v3")
    for number, row in enumerate(rows[200:], 200):
        decide(recorder, number, row, context={"marital": row["Marital"]})
    outcomes = [
        {"id": n, "outcome": row["Status"], "date": "2020-01-31"} for n, row in enumerate(rows)
    ]
    recorder.post("/outcomes", json={"rows": outcomes})

    exported = read_text(export())
    assert sorted(exported.columns) == sorted(["id", "decided_at", *loans.columns])
    assert exported["Marital"].equals(loans["Marital"])
    trained = models.train(export(), *ON_STATUS, "--keep", "Marital")
    assert "Marital" in trained.manifest.inputs.names


def test_an_export_too_wide_to_train_on_is_refused(lender_copy, applicant, tmp_path):
    with serve(lender_copy) as api:
        for number in range(20):
            decide(api, number, applicant, context={f"k{number} {key}": 1 for key in range(100)})
    command = ("records", "export", "--output", tmp_path / "records.csv")
    assert "--no-context" in lender_copy.refused(*command)
    assert "Wrote 20 " in lender_copy.ok(*command, "--no-context")
