from contextlib import closing

import numpy as np
import polars as pl
import pytest

from loanmark.records import ledger as ledgers
from loanmark.records.ledger import Ledger
from loanmark.records.monitor import monitor
from loanmark.records.record import new_record
from loanmark.scoring.answers import answers
from tests.support import sample, serve


def record(ledger, version, frame, prefix="", **changes):
    rows = frame.to_dicts()
    found = answers(version, version.manifest.columns.encode_rows(rows), "logistic", None, 4)
    records = [
        new_record(f"{prefix}{at}", version, *own) for at, own in enumerate(zip(rows, found))
    ]
    ledger.add([own._replace(**changes) for own in records])
    return np.array([own["decision"] for own in found])


def alarms(lender, path, frame):
    ledger, version = Ledger(f"sqlite:///{path}"), lender.store.load()
    with closing(ledger.database):
        record(ledger, version, frame)
        return monitor(ledger, version, None, None)["alarms"]


@pytest.mark.parametrize("rows", [3, 30, 100, 1000])
def test_a_sample_with_no_real_change_raises_no_alarm(lender, tmp_path, rows):
    raised = [
        alarms(lender, tmp_path / f"{seed}.db", sample().sample(rows, seed=seed))
        for seed in range(25)
    ]
    assert sum(map(bool, raised)) <= 1


def test_incomes_that_turn_yearly_raise_an_alarm_that_names_the_column(lender, tmp_path):
    frame = sample().sample(100, seed=0).with_columns(pl.col("Income") * 12)
    assert alarms(lender, tmp_path / "records.db", frame)[0].startswith("Income has drifted")


def test_the_monitor_counts_by_month_and_evaluates_what_is_known(own, database, monkeypatch):
    monkeypatch.setattr(ledgers, "PAGE", 70)
    frame, ledger = sample().head(300), Ledger(database)
    with closing(ledger.database):
        decided = record(
            ledger, own.store.load(), frame, decided_at="2020-01-31T23:59:59.000+00:00"
        )
        record(
            ledger,
            own.store.load(),
            frame.head(10),
            "later",
            decided_at="2020-02-01T00:00:00.000+00:00",
        )
        lent = frame.with_row_index("id").filter(decided != "decline")
        ledger.attach({str(row["id"]): row["Status"] for row in lent.to_dicts()})
        paged = monitor(ledger, own.store.load(), None, None)
    with serve(own, database_url=database) as api:
        found, body = api.get("/monitor").json(), {"rows": lent.drop("id").to_dicts()}
        evaluation, predicted = (
            api.post("/evaluate", json=body).json(),
            api.post("/predict/batch", json=body).json(),
        )
        periods = ["since=2020-02-01", "until=2020-02-01", "version=v1"]
        assert [api.get(f"/monitor?{own}").json()["decisions"]["total"] for own in periods] == [
            10,
            300,
            0,
        ]
    assert (paged["months"], paged["drift"]) == (found["months"], found["drift"])
    assert [(own["month"], own["total"]) for own in found["months"]] == [
        ("2020-01", 300),
        ("2020-02", 10),
    ]
    assert found["months"][0]["decline"] == (decided == "decline").sum()
    outcomes = found["outcomes"]
    for key in ("confusion_matrix", "auc", "roc", "decisions"):
        assert outcomes["evaluation"][key] == evaluation[key]
    assert outcomes["observed_defaults"] == (lent["Status"] == "bad").sum()
    assert outcomes["expected_defaults"] == pytest.approx(
        sum(own["probabilities"]["bad"] for own in predicted["predictions"])
    )
    assert outcomes["note"].startswith(f"{lent.height} of 310 decisions have an outcome")
    assert "Declined applicants" in outcomes["note"]
