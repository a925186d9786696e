import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loanmark.schema.policy_config import PolicyConfig
from loanmark.scoring import backtest, policy
from tests.support import ON_STATUS, SAMPLE, clouds, loans, sample


def from_costs(loss, margin, share, risks):
    return policy.from_config(
        PolicyConfig(loss=loss, margin=margin, refer_share=share), risks, None
    )


def from_cutoffs(low, high):
    return policy.Policy(approve_below=low, decline_from=high)


RISKS = np.random.default_rng(0).beta(2, 6, 2000)


def test_the_score_is_600_at_fifty_to_one_and_20_more_for_each_doubling():
    risks = np.array([1 / 51, 1 / 101, 0.03])
    assert policy.points(np.column_stack([risks, 1 - risks])).tolist() == [600, 620, 587.42]


def test_the_cutoffs_are_approve_below_and_decline_from():
    decided = from_cutoffs(0.1, 0.2).decide(np.array([0.09, 0.1, 0.2, 0, 1]), np.arange(5) > 2)
    assert [policy.DECISIONS[at] for at in decided] == [
        "approve",
        "refer",
        "decline",
        "refer",
        "refer",
    ]


@given(st.floats(1, 20), st.floats(0, 0.6))
def test_the_share_asked_for_is_referred_around_the_break_even_point(loss, share):
    chosen = from_costs(loss, 1, share, RISKS)
    assert chosen.approve_below <= 1 / (1 + loss) <= chosen.decline_from
    referred = chosen.decide(RISKS, np.zeros(2000, bool)) == policy.REFER
    assert referred.mean() == pytest.approx(share, abs=0.002)


def test_the_strategy_and_the_groups_on_rows_that_can_be_counted_by_eye():
    is_male = np.tile([0, 0, 1, 1], 5)
    risk, groups = np.tile([0.1, 0.4, 0.2, 0.9], 5), {"Sex": (["f", "m"], is_male)}
    rows = backtest.Backtest(risk, np.zeros(20, bool), is_male == 1, groups)
    chosen = from_costs(3, 1, 0, rows.risk)
    results = {"approved": 0.5, "default_rate": 0.5, "defaults_caught": 0.5, "profit": -0.5}
    assert {"cutoff": 0.25, **results, "held_out": None} in backtest.strategy(rows, None, chosen)
    assert [list(own.values()) for own in backtest.outcomes_by_group(rows, chosen)] == [
        ["Sex", "f", 10, 0, 0.5, 0.5, None],
        ["Sex", "m", 10, 10, 0.5, None, 0.5],
    ]


def test_the_strategy_and_the_groups_refer_flagged_rows_as_a_decision_does():
    groups = {"Sex": (["f"], np.zeros(2, int))}
    flagged, defaulted = np.array([True, False]), np.array([True, False])
    rows = backtest.Backtest(np.array([0.1, 0.1]), flagged, defaulted, groups)
    chosen = from_cutoffs(0.5, 0.5)
    assert backtest.strategy(rows, None, chosen)[-1]["approved"] == 0.5
    assert backtest.outcomes_by_group(rows, chosen)[0]["approval_rate"] == 0.5


def test_groups_line_up_with_their_own_rows_and_a_lone_person_is_pooled(models):
    found = models.train(SAMPLE, *ON_STATUS, "--test-size", 0).manifest.groups
    counts = (
        sample()
        .group_by(pl.col("Marital").fill_null("divorced").replace("divorced", "(others)"))
        .agg(pl.len(), (pl.col("Status") == "bad").sum())
    )
    assert {(own["group"], own["rows"], own["defaults"]) for own in found} == set(counts.rows())


def test_a_policy_is_a_new_version_of_the_same_models(lender_copy):
    assert "defaults caught" in lender_copy.ok("policy")
    assert lender_copy.store.names() == ["v1", "v2"]
    assert "v2 is still live" in lender_copy.ok(
        "policy", "--approve-below", 0.1, "--decline-from", 0.4
    )
    assert lender_copy.store.manifest("v3").policy.decline_from == 0.4
    before, after = (lender_copy.score(SAMPLE, "--version", name) for name in ("v1", "v3"))
    assert before["probability_bad"].equals(after["probability_bad"])


@pytest.mark.parametrize(
    "words",
    [
        "--loss 5",
        "--loss 5 --margin 0",
        "--loss nan --margin 1",
        "--approve-below 0.5 --decline-from 0.2",
        "--approve-below 5 --decline-from 20",
        "--loss 5 --margin 1 --decline-from 0.2",
    ],
)
def test_a_policy_that_makes_no_sense_is_refused(lender_copy, words):
    assert "--" in lender_copy.refused("policy", *words.split())
    assert lender_copy.store.names() == ["v1", "v2"]


def test_retraining_carries_the_policy_only_to_the_same_question(lender_copy):
    assert "policy of v2 is carried forward" in lender_copy.ok(
        "train", SAMPLE, *ON_STATUS, "--seed", 1
    )
    assert lender_copy.store.manifest("v3").policy.loss == 700
    assert "not carried forward" in lender_copy.ok(
        "train", SAMPLE, "--target", "Status", "--positive", "good"
    )
    assert lender_copy.store.manifest("v4").policy is None


def test_a_policy_needs_two_classes_and_a_model_that_gives_reasons(models, file):
    models.train(file(clouds(3, 90)), "--target", "kind")
    assert "two classes" in models.refused("policy", "--loss", 5, "--margin", 1)
    models.train(file(loans()), *ON_STATUS, "--default-model", "knn")
    assert "gives no reasons" in models.refused("policy", "--loss", 5, "--margin", 1)


@pytest.mark.parametrize(("feature", "warns"), [("Home", True), ("Rate", False)])
def test_only_tied_risks_bring_the_note_on_the_share_referred(feature, warns, models, file):
    models.train(file(loans()), *ON_STATUS, "--features", feature)
    printed = models.ok("policy", "--loss", 7, "--margin", 3, "--refer-share", 0.1)
    assert ("few different risks" in printed) == warns
