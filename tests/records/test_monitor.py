"""The monitor's counts, drift alarms and outcomes."""

from contextlib import closing

import numpy as np
import polars as pl
import pytest

from loanmark.records.ledger import Ledger
from loanmark.records.monitor import monitor_version
from loanmark.records.record import new_record
from loanmark.scoring.answers import answers
from tests.support import sample, serve


def record(ledger, version, frame, id_prefix="", **changes):
    """Store a decision for each row, with `changes` to its record, and return the decisions."""
    applicants = frame.to_dicts()
    values = version.manifest.inputs.encode_rows(applicants)
    row_answers = answers(version, values, "logistic", None, 4)
    records = [
        new_record(f"{id_prefix}{row}", version, applicant, answer)._replace(**changes)
        for row, (applicant, answer) in enumerate(zip(applicants, row_answers))
    ]
    ledger.add(records)
    return np.array([answer["decision"] for answer in row_answers])


def alarms(lender, path, frame):
    """Return the monitor's alarms for a new database that holds these applicants."""
    ledger = Ledger(f"sqlite:///{path}")
    version = lender.store.load()
    with closing(ledger.database):
        record(ledger, version, frame)
        return monitor_version(ledger, version, since=None, until=None)["alarms"]


@pytest.mark.parametrize("rows", [3, 30, 100, 1000])
def test_a_sample_with_no_real_change_raises_no_alarm(lender, tmp_path, rows):
    false_alarms = 0
    for seed in range(25):
        if alarms(lender, tmp_path / f"{seed}.db", sample().sample(rows, seed=seed)):
            false_alarms += 1
    assert false_alarms <= 1


def test_incomes_that_turn_yearly_raise_an_alarm_that_names_the_column(lender, tmp_path):
    frame = sample().sample(100, seed=0).with_columns(pl.col("Income") * 12)
    assert alarms(lender, tmp_path / "records.db", frame)[0].startswith("Income has drifted")


def test_the_monitor_counts_by_month_and_evaluates_what_is_known(
    lender_copy, database, monkeypatch
):
    monkeypatch.setattr("loanmark.records.ledger.PAGE_SIZE", 70)
    frame = sample().head(300)
    version = lender_copy.store.load()
    ledger = Ledger(database)
    with closing(ledger.database):
        decisions = record(ledger, version, frame, decided_at="2020-01-31T23:59:59.000+00:00")
        record(ledger, version, frame.head(10), "later", decided_at="2020-02-01T00:00:00.000+00:00")
        lent = frame.with_row_index("id").filter(decisions != "decline")
        ledger.set_outcomes({str(row["id"]): row["Status"] for row in lent.to_dicts()})
        in_small_pages = monitor_version(ledger, version, since=None, until=None)

    with serve(lender_copy, database_url=database) as api:
        report = api.get("/monitor").json()
        body = {"rows": lent.drop("id").to_dicts()}
        evaluation = api.post("/evaluate", json=body).json()
        predictions = api.post("/predict/batch", json=body).json()["predictions"]
        totals = {"since=2020-02-01": 10, "until=2020-02-01": 300, "version=v1": 0}
        for query, total in totals.items():
            assert api.get(f"/monitor?{query}").json()["decisions"]["total"] == total

    assert in_small_pages["months"] == report["months"]
    assert in_small_pages["drift"] == report["drift"]
    january, february = report["months"]
    assert (january["month"], january["total"]) == ("2020-01", 300)
    assert (february["month"], february["total"]) == ("2020-02", 10)
    assert january["decline"] == (decisions == "decline").sum()

    outcomes = report["outcomes"]
    for key in ("confusion_matrix", "auc", "roc", "decisions"):
        assert outcomes["evaluation"][key] == evaluation[key]
    assert outcomes["observed_defaults"] == (lent["Status"] == "bad").sum()
    total_risk = sum(answer["probabilities"]["bad"] for answer in predictions)
    assert outcomes["expected_defaults"] == pytest.approx(total_risk)
    assert outcomes["note"].startswith(f"{lent.height} of 310 decisions have an outcome")
    assert "Declined applicants" in outcomes["note"]
