"""Recording, repeating, erasing and exporting decisions, and attaching their outcomes."""

import sqlite3
from contextlib import closing

import polars as pl
import pytest

from tests.support import CSV, ON_STATUS, SAMPLE, sample, serve, until


@pytest.fixture
def api(lender_copy, database):
    with serve(lender_copy, database_url=database) as server:
        yield server


def decide(api, identifier, applicant, **more):
    return api.post("/decisions", json={"id": identifier, "applicant": applicant, **more})


def test_a_decision_is_stored_with_only_its_scored_fields(api, lender, applicant):
    sent = applicant | {"Marital": "single", "Home": "Boat", "Job": " FIXED"}
    reply = decide(api, "2020/7 é", sent)
    assert reply.status_code == 201
    prediction = api.post("/predict", json=applicant | {"Home": "boat"}).json()
    assert prediction.items() <= reply.json().items()
    stored = {"applicant": applicant | {"Home": "Boat"}, "outcome": None, "outcome_at": None}
    stored |= {
        "context": {},
        "reviews": [],
        "outcome_date": None,
        "final_decision": prediction["decision"],
    }
    stored["identity"] = lender.store.manifest("v2").identity
    assert api.get("/decisions/2020%2F7%20é").json() == reply.json() | stored


def test_a_repeat_gets_the_stored_answer_and_another_applicant_a_conflict(api, applicant):
    first = decide(api, 7, applicant)
    again = decide(api, "7", applicant | {"Home": "OWNER", "Age": str(applicant["Age"])})
    assert (again.status_code, again.json()) == (200, first.json())
    assert decide(api, 7, applicant | {"Age": 61}).status_code == 409
    assert decide(api, "007", applicant | {"Age": 61}).status_code == 201


def test_a_repeat_outlives_a_version_with_other_columns_or_no_policy(api, lender_copy, applicant):
    first = decide(api, "a", applicant).json()
    lender_copy.ok("train", SAMPLE, *ON_STATUS, "--keep", "Marital")
    for name, status_of_new_id in (("v3", 422), ("v1", 409)):
        lender_copy.ok("promote", name, "--without-policy")
        until(lambda name=name: api.get("/models").json()["version"] == name)
        assert decide(api, "a", applicant).json() == first
        assert decide(api, "b", applicant).status_code == status_of_new_id


def test_an_id_must_be_usable(api, applicant):
    for identifier in ("", ".", "..", " a", "a\x00b", "a\n", "x" * 201, None, 1.5, True):
        assert decide(api, identifier, applicant).json()["errors"][0]["field"] == "id"
    assert api.get("/decisions/a%00b").status_code == 404


def test_an_erased_decision_is_gone_from_the_files_too(lender_copy, applicant):
    with serve(lender_copy) as api:
        decide(api, "a", applicant | {"Home": "ERASE-ME"})
        assert api.delete("/decisions/a").status_code == 204
        assert api.delete("/decisions/a").status_code == 404
        assert api.get("/decisions/a").status_code == 404
    for path in lender_copy.folder.glob("records.db*"):
        assert b"ERASE-ME" not in path.read_bytes()
        assert path.stat().st_mode & 0o077 == 0


def test_outcomes_are_attached_and_unknown_ids_named(api, applicant):
    for identifier in ("a", "b", "007"):
        decide(api, identifier, applicant)
    rows = [
        {"id": "a", "outcome": "BAD"},
        {"id": "zz", "outcome": "good"},
        {"id": "b", "outcome": None},
    ]
    reply = api.post("/outcomes", json={"rows": rows})
    assert reply.json() == {"attached": 1, "still_open": 1, "unknown_ids": ["zz"]}
    reply = api.post("/outcomes", content="ID;Outcome\r\n007 ;good\r\n", headers=CSV)
    assert reply.json()["attached"] == 1

    for bad_lines in ("b,good\nb,bad", "b,good\na,paid", "b,good\n,bad"):
        reply = api.post("/outcomes", content=f"id,outcome\n{bad_lines}", headers=CSV)
        assert reply.json()["errors"][0]["line"] == 3
    for identifier, outcome in {"a": "bad", "b": None, "007": "good"}.items():
        assert api.get(f"/decisions/{identifier}").json()["outcome"] == outcome


def test_the_export_trains_and_prune_deletes_only_the_old(
    api, lender_copy, models, database, tmp_path, monkeypatch
):
    frame = sample().head(300).with_columns(id=pl.format("=L{}", pl.int_range(pl.len())))
    for row in frame.to_dicts():
        decide(api, row.pop("id"), row)
    api.post("/outcomes", json={"rows": frame.head(250).select("id", outcome="Status").to_dicts()})
    monkeypatch.setenv("LOANMARK_DATABASE_URL", database)
    output = tmp_path / "records.csv"
    assert "250 have an outcome" in lender_copy.ok("records", "export", "--output", output)
    exported = pl.read_csv(output)
    scored = lender_copy.store.manifest("v1").inputs.names
    assert exported.select(scored).equals(frame.select(scored))
    assert exported["id"][0] == "'=L0"
    manifest = models.train(output, *ON_STATUS).manifest
    assert (manifest.inputs.names, manifest.data.unlabelled_rows) == (scored, 50)

    assert "--older-than" in lender_copy.refused("records", "prune")
    assert "Deleted 0 " in lender_copy.ok("records", "prune", "--older-than", 1)
    assert "Deleted 300 " in lender_copy.ok("records", "prune", "--older-than", 0)
    assert api.get("/monitor").json()["decisions"]["total"] == 0


def test_records_of_a_later_format_are_left_alone(lender_copy, applicant):
    with closing(sqlite3.connect(lender_copy.folder / "records.db")) as database:
        database.executescript(
            "CREATE TABLE loanmark_schema (format); INSERT INTO loanmark_schema VALUES (99)"
        )
    with serve(lender_copy) as api:
        assert "Upgrade loanmark" in decide(api, "a", applicant).json()["detail"]


def test_an_outcome_is_in_the_labels_of_the_version_that_decided(api, lender_copy, applicant, file):
    decide(api, "a", applicant)
    renamed = sample().with_columns(pl.col("Status").replace({"bad": "default", "good": "paid"}))
    lender_copy.ok("train", file(renamed), "--target", "Status", "--positive", "default")
    lender_copy.ok("promote", "v3", "--without-policy")
    until(lambda: api.get("/models").json()["version"] == "v3")
    for label, status in (("default", 422), ("bad", 200)):
        reply = api.post("/outcomes", json={"rows": [{"id": "a", "outcome": label}]})
        assert reply.status_code == status
    assert api.get("/monitor?version=v2").json()["outcomes"]["observed_defaults"] == 1


def test_a_query_that_would_be_ignored_or_misread_is_refused(api, applicant):
    reply = api.post("/decisions?model=knn", json={"id": "a", "applicant": applicant})
    assert reply.status_code == 422
    for query in ("since=2026", "sinse=2026-01-01", "since=2026-02-01&until=2026-01-01"):
        assert api.get(f"/monitor?{query}").status_code == 422
