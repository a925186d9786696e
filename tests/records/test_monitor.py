"""The monitor's counts, drift alarms and outcomes."""

import shutil
from contextlib import closing

import polars as pl
import pytest
from scipy import stats

from loanmark.records.ledger import Ledger
from loanmark.records.monitor import monitor_version
from loanmark.records.packed import unpack
from loanmark.records.tables import contents
from tests.records.decided import record
from tests.records.format_1 import released_models
from tests.support import ROOT, sample, serve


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
    monkeypatch.setattr("loanmark.records.monitor.reading.FIRST_PAGE_ROWS", 7)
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


def test_a_few_decisions_are_too_few_to_judge_and_a_sound_book_is_clear(recorder, lender, ledger):
    def statuses():
        checks = recorder.get("/monitor").json()["checks"]
        return checks["drift"]["status"], checks["defaults"]["status"]

    version, frame = lender.store.load(), sample().sample(2000, seed=0)
    assert statuses() == ("too_few", "too_few")
    record(ledger, version, frame.head(20), "first")
    assert statuses() == ("too_few", "too_few")
    decisions = record(ledger, version, frame)
    assert statuses() == ("clear", "too_few")

    lent = frame.with_row_index("id").filter(decisions != "decline")
    outcomes = {str(row["id"]): row["Status"] for row in lent.to_dicts()}
    ledger.set_outcomes({name: label for name, label in outcomes.items() if label == "bad"})
    report = recorder.get("/monitor").json()
    assert report["alarms"] == []
    assert report["checks"]["defaults"]["status"] == "too_few"
    assert report["outcomes"]["observed_defaults"] > 3 * report["outcomes"]["expected_defaults"]
    assert report["outcomes"]["p_value"] > 0.05
    assert "still open" in report["outcomes"]["note"]

    ledger.set_outcomes(outcomes)
    assert statuses() == ("clear", "clear")

    ledger.set_outcomes(dict.fromkeys(list(outcomes)[::5], "bad"))
    report = recorder.get("/monitor").json()
    assert report["checks"]["defaults"]["status"] == "alarm"
    assert report["alarms"] == [report["checks"]["defaults"]["note"]]
    assert report["outcomes"]["p_value"] < 0.01


def test_the_p_value_of_a_finished_book_is_the_exact_binomial_tail(lender, ledger):
    version = lender.store.load()
    record(ledger, version, sample().head(40), decision="approve", risk=0.02, outcome="good")
    ledger.set_outcomes(dict.fromkeys(["0", "1", "2"], "bad"))
    outcomes = monitor_version(ledger, version, None, None)["outcomes"]
    assert outcomes["p_value"] == pytest.approx(2 * stats.binom.sf(2, 40, 0.02))
    assert "still open" not in outcomes["note"]


def test_vintages_and_overrides_follow_the_latest_review(recorder, lender, ledger):
    version, frame = lender.store.load(), sample().head(4)
    january, april = "2021-01-31T23:59:59.999+00:00", "2021-04-01T00:00:00.000+00:00"
    record(ledger, version, frame, "a", decision="approve", risk=0.1, decided_at=january)
    record(ledger, version, frame, "d", decision="decline", risk=0.5, decided_at=january)
    record(ledger, version, frame, "r", decision="refer", risk=0.25, decided_at=april)
    reviews = "a0 decline, a1 decline, a1 approve, d0 approve, d1 approve, r0 approve, r1 decline"
    for decision_id, decision in map(str.split, reviews.split(", ")):
        review = {"decision": decision, "officer": "Ada"}
        assert recorder.post(f"/decisions/{decision_id}/reviews", json=review).status_code == 201
    ledger.set_outcomes({"a1": "good", "d0": "bad", "d2": "good", "r2": "bad"})

    report = recorder.get("/monitor").json()
    january, february, march, april = report["vintages"]
    assert january == {"month": "2021-01", **loan_figures(6, 3, 1, 1.8)}
    assert april == {"month": "2021-04", **loan_figures(2, 1, 1, 0.5)}
    assert (february["month"], march["month"]) == ("2021-02", "2021-03")
    assert (march["loans"], march["default_rate"], march["known_share"]) == (0, None, None)
    assert report["overrides"] == {
        "decisions": 8,
        "reviewed": 4,
        "overridden": 3,
        "rate": 3 / 8,
        "approvals_declined": 1,
        "declines_approved": 2,
        "overridden_loans": loan_figures(2, 1, 1, 1.0),
        "referrals": {
            "total": 4,
            "approved": 1,
            "declined": 1,
            "waiting": 2,
            "waiting_with_outcome": 1,
            "approved_loans": loan_figures(1, 0, 0, 0.25),
        },
    }


def loan_figures(loans, known, defaults, expected):
    return {
        "loans": loans,
        "outcomes_known": known,
        "known_share": known / loans,
        "defaults": defaults,
        "default_rate": defaults / loans,
        "expected_defaults": pytest.approx(expected),
        "expected_rate": pytest.approx(expected / loans),
    }


def test_the_packed_values_give_what_the_json_gives(lender, ledger):
    version, frame = lender.store.load(), sample().head(300)
    frame = frame.with_columns(frame["Home"].scatter(0, "houseboat"))
    record(ledger, version, frame)
    ledger.set_outcomes({str(row): label for row, label in enumerate(frame["Status"])})
    from_packed = monitor_version(ledger, version, None, None)
    with ledger.database.transaction() as connection:
        connection.execute(contents.update().values(applicant="{}").where(contents.c.number > 250))
        connection.execute(
            contents.update().values(packed_values=None).where(contents.c.number == 9)
        )
    # The first page is now read from its JSON, and the second could not be.
    assert monitor_version(ledger, version, None, None) == from_packed


def test_packed_values_are_made_by_the_upgrade_and_erased_with_their_record(tmp_path):
    models = released_models(tmp_path / "released")
    shutil.copy(ROOT / "tests/saved/format-1/records.db", models.folder)
    ledger = Ledger(f"sqlite:///{models.folder}/records.db", models.store)
    with closing(ledger.database):
        [[(decision_id, risk, packed), *_]] = ledger.pages(["id", "risk", "packed_values"])
        risks, _ = unpack(packed, len(models.store.manifest("v2").inputs.columns))
        assert risks.tolist() == [float(risk)]
        assert packed in ledger.database.file.read_bytes()
        ledger.erase(decision_id)
    assert all(packed not in file.read_bytes() for file in models.folder.glob("records.db*"))
