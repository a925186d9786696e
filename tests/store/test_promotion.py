"""Promotions are logged, and the documented steps never put the wrong version live."""

import getpass

import pytest

import loanmark
from tests.support import ON_STATUS, SAMPLE, serve

COSTS = ("--loss", 500, "--margin", 300)


def test_a_policy_asks_which_version_is_meant_while_a_newer_model_waits(lender_copy):
    lender_copy.ok("train", SAMPLE, *ON_STATUS, "--exclude", "Price")
    assert "--version v3 or --version v2" in lender_copy.refused("policy", *COSTS, "--promote")
    assert lender_copy.store.names() == ["v1", "v2", "v3"]
    lender_copy.ok("policy", *COSTS, "--promote", "--version", "v3")
    assert "Price" not in lender_copy.store.load().terms.names
    lender_copy.ok("policy", "--loss", 400, "--margin", 300)
    lender_copy.ok("policy", "--loss", 300, "--margin", 300)


def test_a_rollback_that_would_drop_the_policy_names_the_version_to_use(lender_copy):
    lender_copy.train(SAMPLE, *ON_STATUS, "--exclude", "Price")
    refusal = lender_copy.refused("promote", "v1")
    assert "The same model with a policy is v2" in refusal
    assert "--without-policy" in refusal
    with pytest.raises(loanmark.LoanmarkError, match="without_policy=True"):
        loanmark.promote(lender_copy.folder, "v1")
    assert lender_copy.store.live() == "v3"
    lender_copy.ok("promote", "v1", "--without-policy")
    assert lender_copy.store.live() == "v1"


def test_training_saves_but_does_not_promote_a_version_that_would_drop_the_policy(lender_copy):
    printed = lender_copy.run(
        "train", SAMPLE, "--target", "Status", "--positive", "good", "--promote"
    )
    assert printed.code == 1
    assert "v2 is still live" in printed.out
    assert "loanmark policy and --version v3" in printed.err
    assert (lender_copy.store.names()[-1], lender_copy.store.live()) == ("v3", "v2")


def test_each_promotion_is_logged_with_its_user_and_its_note(lender_copy):
    with (lender_copy.folder / "HISTORY").open("a") as log:
        log.write('\n{"time": "cut short by a cra')
    lender_copy.ok("promote", "v1", "--without-policy", "--note", "Back\nfor the audit")
    with serve(lender_copy) as api:
        history = api.get("/versions").json()["history"]
    assert [(row["version"], row["previous"], row["note"]) for row in history] == [
        ("v1", None, None),
        ("v2", "v1", None),
        ("v1", "v2", "Back\nfor the audit"),
    ]
    assert {row["user"] for row in history} == {getpass.getuser()}
    assert "for the audit" in lender_copy.ok("models")
