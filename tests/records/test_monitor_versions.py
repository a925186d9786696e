"""Which versions the monitor covers, and replaying their applicants through a challenger."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from loanmark.records.monitor import monitor_version
from tests.records.decided import record
from tests.support import ON_STATUS, SAMPLE, sample, serve, until


def counts(versions):
    return {each["version"]: each["decisions"] for each in versions}


def promoted(api, models):
    until(lambda: api.get("/models").json()["version"] == models.store.live())
    return models.store.load()


def test_the_monitor_covers_the_live_model_and_says_where_other_decisions_are(
    recorder, lender_copy, ledger
):
    record(ledger, lender_copy.store.load(), sample().head(30), "a")
    lender_copy.ok("policy", "--loss", 700, "--margin", 310, "--promote")
    record(ledger, promoted(recorder, lender_copy), sample().head(5), "b")

    report = recorder.get("/monitor").json()
    assert (report["version"], report["decisions"]["total"]) == ("v3", 35)
    assert (counts(report["versions"]), report["other_versions"]) == ({"v2": 30, "v3": 5}, [])
    report = recorder.get("/monitor?version=v3").json()
    assert (report["decisions"]["total"], counts(report["other_versions"])) == (5, {"v2": 30})

    lender_copy.train(SAMPLE, *ON_STATUS, "--seed", 7)
    promoted(recorder, lender_copy)
    report = recorder.get("/monitor").json()
    assert (report["decisions"]["total"], counts(report["versions"])) == (0, {"v4": 0})
    assert counts(report["other_versions"]) == {"v2": 30, "v3": 5}
    assert recorder.get("/monitor?until=2020-01-01").json()["other_versions"] == []


def assert_replays_as_predict(api, name, frame, decisions):
    """Check a challenger against `/predict/batch` on `frame`, whose approvals have outcomes."""
    replay = api.get(f"/monitor?challenger={name}").json()["challenger"]
    body = {"rows": frame.to_dicts()}
    answers = api.post(f"/predict/batch?version={name}", json=body).json()["predictions"]
    pairs = [(old, answer["decision"]) for old, answer in zip(decisions, answers)]
    is_known, is_bad = decisions == "approve", (frame["Status"] == "bad").to_numpy()
    defaults = Counter(pair for pair, bad in zip(pairs, is_known & is_bad) if bad)

    assert len(replay["table"]) == 9
    for cell in replay["table"]:
        pair = cell["recorded"], cell["challenger"]
        assert (cell["decisions"], cell["defaults"]) == (pairs.count(pair), defaults[pair])
        assert cell["outcomes_known"] == cell["decisions"] * (pair[0] == "approve")
    for field, decision in (("newly_approved", "approve"), ("newly_declined", "decline")):
        assert replay[field]["decisions"] == sum(new == decision != old for old, new in pairs)
    risks = pl.Series([answer["probabilities"]["bad"] for answer in answers]).filter(is_known)
    assert replay["challenger_auc"] == pytest.approx(roc_auc_score(is_bad[is_known], risks))
    return replay


def lend(ledger, frame, decisions):
    approved = frame.with_row_index("id").filter(decisions == "approve")
    ledger.set_outcomes({str(row["id"]): row["Status"] for row in approved.to_dicts()})


def test_a_stricter_policy_is_replayed(recorder, lender_copy, ledger):
    frame = sample().head(400)
    decisions = record(ledger, lender_copy.store.load(), frame)
    lend(ledger, frame, decisions)
    lender_copy.ok("policy", "--approve-below", 0.1, "--decline-from", 0.15)
    replay = assert_replays_as_predict(recorder, "v3", frame, decisions)
    assert replay["newly_declined"]["defaults"] > 0
    assert replay["recorded_auc"] == replay["challenger_auc"]
    assert recorder.get("/monitor").json()["challenger"] is None


def test_a_challengers_new_column_comes_from_the_context(recorder, lender_copy, ledger, file):
    noise = pl.Series(np.random.default_rng(0).normal(0, 60, sample().height).astype(int))
    table = sample().with_columns(Bureau=600 + noise - 50 * (pl.col("Status") == "bad"))
    frame, version = table.head(300), lender_copy.store.load()
    contexts = [{"Bureau": str(n) if n % 2 else n, "Income": "ignored"} for n in frame["Bureau"]]
    decisions = record(ledger, version, frame, contexts=contexts)
    lend(ledger, frame, decisions)
    record(ledger, version, frame.head(7), "without")
    record(ledger, version, frame.head(2), "unreadable", contexts=[{"Bureau": "high"}] * 2)
    lender_copy.ok("train", file(table), *ON_STATUS)

    replay = assert_replays_as_predict(recorder, "v3", frame, decisions)
    assert (replay["replayed"], replay["not_replayed"]) == (300, 9)
    assert replay["not_replayed_reasons"] == [
        {"column": "Bureau", "reason": "missing", "records": 7},
        {"column": "Bureau", "reason": "unreadable", "records": 2},
    ]
    assert replay["challenger_auc"] > replay["recorded_auc"]
    assert replay["training_rows"] > 0.5 * replay["outcomes_known"]


def test_a_challenger_that_cannot_be_compared_is_refused(lender_copy):
    lender_copy.ok("train", SAMPLE, "--target", "Status", "--positive", "good")
    with serve(lender_copy) as api:
        for name, status, words in (
            ("v1", 409, "has no policy"),
            ("v3", 409, "same target and classes"),
            ("v9", 404, "v9"),
        ):
            reply = api.get(f"/monitor?challenger={name}")
            assert reply.status_code == status
            assert words in reply.json()["detail"]
        replay = api.get("/monitor?challenger=v2").json()["challenger"]
    assert (replay["replayed"], replay["challenger_auc"]) == (0, None)


RULES = """
[policy]
loss = 700
margin = 300

[[policy.rules]]
decision = "decline"
column = "{column}"
one_of = ["{value}"]
reason = "The rule"
"""


def with_rule(models, column, value):
    config = models.folder.parent / "loanmark.toml"
    config.write_text(RULES.format(column=column, value=value))
    models.ok("policy", "--config", config, "--promote")
    return models.store.load()


def test_versions_whose_rules_need_other_columns_are_covered_together(
    recorder, lender_copy, ledger
):
    frame = sample().head(60).with_columns(Sex=pl.Series(["f", "m", "x"] * 20))
    record(ledger, lender_copy.store.load(), frame, "a", [{"Sex": "f"}] * 60, outcome="good")
    record(ledger, with_rule(lender_copy, "Sex", "x"), frame, "b", outcome="bad")
    promoted(recorder, lender_copy)
    report = recorder.get("/monitor?challenger=v3").json()
    assert counts(report["versions"]) == {"v2": 60, "v3": 60}
    assert report["outcomes"]["evaluation"]["rows"] == report["challenger"]["replayed"] == 120
    sizes = {group["group"]: group["decisions"] for group in report["groups"]}
    assert sizes == {"f": 80, "m": 20, "x": 20}
    assert report["groups"][-1]["approval_rate"] == 0


def test_a_category_that_one_versions_rule_added_is_not_taken_for_anothers(lender_copy, ledger):
    frame = sample().head(20).with_columns(Home=pl.lit("boat"))
    assert set(record(ledger, with_rule(lender_copy, "Home", "boat"), frame, outcome="good")) == {
        "decline"
    }
    live = with_rule(lender_copy, "Home", "tent")
    report = monitor_version(ledger, live, None, None, whole_model=True)
    assert report["outcomes"]["evaluation"]["decisions"]["refer"]["rows"] == 20
