import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import loanmark
from loanmark.cli.serving import SAMPLE_CONFIG
from loanmark.scoring import offer
from tests.support import SAMPLE, Models, sample, serve

ROWS = sample().drop("Status").to_dicts()
DECLINED = ROWS[0] | {"Seniority": 1, "Amount": 2400, "Price": 2500, "Job": "fixed"}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    models = Models(tmp_path_factory.mktemp("demo") / "models")
    models.held_out = models.folder.parent / "held-out.csv"
    models.version = models.train(
        SAMPLE, "--config", SAMPLE_CONFIG, "--save-held-out", models.held_out
    )
    return models


@pytest.fixture(scope="module")
def server(demo):
    with serve(demo) as server:
        yield server


def test_the_expected_loss_is_the_probability_times_the_share_of_the_amount(server, demo):
    answer = server.post("/predict", json=DECLINED).json()
    assert answer["expected_loss"] == pytest.approx(answer["probabilities"]["bad"] * 0.7 * 2400)
    assert server.post("/predict", json=DECLINED | {"Amount": None}).json()["expected_loss"] is None
    scored = demo.version.predict(pl.DataFrame([DECLINED]))
    assert scored["expected_loss"].item() == answer["expected_loss"]


def test_evaluate_and_the_strategy_table_count_money(demo):
    loans = pl.read_csv(demo.held_out).hstack(demo.score(demo.held_out).select("decision"))

    def lent(decision, status):
        return loans.filter(decision=decision, Status=status)["Amount"].sum()

    profit = 0.3 * lent("approve", "good") - 0.7 * lent("approve", "bad")
    outcomes = demo.evaluate(demo.held_out)["decisions"]
    assert outcomes["profit"] == pytest.approx(profit)
    assert outcomes["cost"] == pytest.approx(
        0.7 * lent("approve", "bad") + 0.3 * lent("decline", "good")
    )
    assert outcomes["refer"]["amount_defaulted"] == lent("refer", "bad")
    manifest = demo.version.manifest
    (row,) = [row for row in manifest.strategy if row["cutoff"] == manifest.policy.approve_below]
    assert row["held_out"]["profit"] == pytest.approx(profit / len(loans))


def test_the_offer_is_approved_and_one_more_is_not(server):
    def ask(amount, query=""):
        return server.post(f"/predict{query}", json=DECLINED | {"Amount": amount}).json()

    best = ask(2400, "?offer=true")["max_amount"]
    assert [ask(amount)["decision"] for amount in (best, best + 1)] == ["approve", "refer"]
    assert "max_amount" not in ask(2400)
    assert ask(best, "?offer=true")["max_amount"] is None
    assert ask(None, "?offer=true")["max_amount"] is None
    assert ask(1e300, "?offer=true")["max_amount"] == best
    minor = server.post("/predict?offer=true", json=DECLINED | {"Age": 17}).json()
    assert minor["max_amount"] is None


@pytest.fixture(scope="module")
def uneven():
    """Free curves on the amount and on a ratio that divides by it, with rules on the amount."""
    columns = {
        "Amount": {"shape": "free"},
        "Cover": {"ratio": ["Assets", "Amount"], "shape": "free"},
    }
    version = loanmark.train(SAMPLE, target="Status", positive="bad", columns=columns)
    rules = [
        {"decision": "refer", "column": "Amount", "above": 1850.5, "reason": "Large"},
        {"decision": "decline", "column": "Amount", "one_of": [1850, 1849], "reason": "Odd"},
    ]
    return loanmark.set_policy(
        version, approve_below=0.2, decline_from=0.4, amount="Amount", rules=rules
    )


@given(st.sampled_from(ROWS), st.floats(2, 6000))
def test_the_offer_is_the_one_that_trying_every_amount_finds(uneven, row, asked):
    inputs = uneven.manifest.inputs
    amounts = np.arange(1, np.ceil(asked))
    every = inputs.encode_rows([row | {"Amount": amount} for amount in amounts])
    approved = amounts[uneven.score(every, "logistic").decisions == 0]
    found = offer.max_amount(
        uneven, inputs.encode_rows([row | {"Amount": asked}])[:, 0], "logistic"
    )
    assert found == (approved.max() if len(approved) else None)


def test_an_offer_needs_the_amount_column_and_one_applicant(api, server, applicant):
    refused = api.post("/predict?offer=true", json=applicant)
    assert (refused.status_code, "amount" in refused.text) == (409, True)
    assert server.post("/predict/batch?offer=true", json={"rows": [DECLINED]}).status_code == 422


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--loss-share 0.7 --margin-share 0.3", "Shares need --amount"),
        ("--amount Amount --loss-share 70 --margin-share 30", "Write 70% as 0.7"),
        ("--amount Amount --loss-share 0.7", "A policy needs"),
        ("--amount Amount --loss-share 0.7 --margin 300", "A policy needs"),
        ("--amount Home --loss-share 0.7 --margin-share 0.3", "Home cannot be the amount"),
    ],
)
def test_shares_that_make_no_sense_are_refused(lender_copy, words, message):
    assert message in lender_copy.refused("policy", *words.split())


def test_cutoffs_by_hand_keep_the_shares_and_flat_sums_replace_them(demo):
    by_hand = loanmark.set_policy(demo.version, approve_below=0.1, decline_from=0.2).manifest.policy
    assert (by_hand.cutoffs, by_hand.loss_share, len(by_hand.rules)) == ((0.1, 0.2), 0.7, 1)
    flat = loanmark.set_policy(demo.version, loss=3, margin=1).manifest.policy
    assert (flat.cutoffs, flat.loss_share, flat.amount) == ((0.25, 0.25), None, "Amount")
