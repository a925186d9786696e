import numpy as np
import polars as pl
import pytest

import loanmark
from loanmark.training.decision_changes import DecisionChanges
from tests.support import ON_STATUS, SAMPLE, sample, serve

COSTS = "[policy]\nloss = 700\nmargin = 300\nrefer_share = 0.1\n"
RULE = '[[policy.rules]]\ndecision = "refer"\ncolumn = "Age"\nabove = 65\nreason = "Age"\n'


@pytest.fixture
def recorded(lender_copy, file):
    """The sample as an export of decisions: only the approved applicants have an outcome."""
    is_approved = lender_copy.score(SAMPLE)["decision"] == "approve"
    return file(sample().with_columns(Status=pl.when(is_approved).then("Status")))


def test_training_on_approved_loans_keeps_the_cutoffs_and_is_not_promoted(lender_copy, recorded):
    printed = lender_copy.run("train", recorded, *ON_STATUS, "--promote")
    assert (printed.code, lender_copy.store.live()) == (1, "v2")
    assert "decides very differently" in printed.err
    assert "The table holds only approved loans" in printed.out
    live, new = (lender_copy.store.manifest(name) for name in ("v2", "v3"))
    assert new.policy == live.policy

    assert "Decisions on all 4,454 rows" in printed.out
    for shown, name in (("v2", "v2"), ("new", "v3")):
        decisions = lender_copy.score(recorded, "--version", name)["decision"]
        counts = [f"{d} {(decisions == d).sum():,}" for d in ("approve", "refer", "decline")]
        assert f"{shown}: {', '.join(counts)}" in printed.out
    lender_copy.ok("promote", "v3")


def test_a_table_with_no_declined_applicant_cannot_show_the_change(lender_copy, recorded, file):
    funded = file(pl.read_csv(recorded).drop_nulls("Status"))
    refusal = lender_copy.refused("train", funded, *ON_STATUS, "--promote")
    assert (
        "too few declined applicants to tell. If that is meant, run: loanmark promote v3" in refusal
    )


def test_python_refuses_that_promotion_too(lender_copy, recorded):
    version = loanmark.train(recorded, target="Status", positive="bad")
    with (
        pytest.warns(UserWarning, match="only approved loans"),
        pytest.raises(loanmark.LoanmarkError, match="v3 is saved, but not promoted"),
    ):
        loanmark.save(version, lender_copy.folder, promote=True)
    assert lender_copy.store.live() == "v2"


def test_adding_a_rule_does_not_work_the_cutoffs_out_afresh(lender_copy, recorded, file):
    cutoffs = lender_copy.store.manifest("v2").policy.cutoffs
    lender_copy.ok("train", recorded, *ON_STATUS, "--config", file(COSTS + RULE))
    lender_copy.ok("policy", "--version", "v3", "--config", file(COSTS))
    lender_copy.ok("policy", "--version", "v3", "--config", file(RULE))
    for name in ("v3", "v4", "v5"):
        assert lender_copy.store.manifest(name).policy.cutoffs == cutoffs


def test_an_ordinary_retraining_is_promoted_without_a_caution(lender_copy, file):
    later = file(sample().sample(fraction=0.5, seed=1))
    printed = lender_copy.ok("train", later, *ON_STATUS, "--promote")
    assert ("v3 is now live" in printed, "only approved" in printed) == (True, False)
    assert lender_copy.store.manifest("v3").policy == lender_copy.store.manifest("v2").policy


def test_a_policy_that_the_lender_changed_is_meant_to_decide_differently(lender_copy, file):
    config = file("[policy]\nloss = 2000\nmargin = 100")
    assert lender_copy.train(SAMPLE, *ON_STATUS, "--config", config).name == "v3"


def test_a_bad_cell_in_a_row_without_an_outcome_does_not_stop_the_check(
    lender_copy, recorded, file
):
    table = pl.read_csv(recorded, infer_schema=False)
    table[int(table["Status"].is_null().arg_max()), "Income"] = "twelve"
    assert "very differently" in lender_copy.refused("train", file(table), *ON_STATUS, "--promote")


@pytest.mark.parametrize("kind", ["frame", "parquet"])
def test_the_live_version_gets_a_column_that_the_new_one_excludes(lender, tmp_path, kind):
    sample().write_parquet(path := tmp_path / "loans.parquet")
    comparisons = [
        loanmark.compare(
            loanmark.train(table, target="Status", positive="bad", exclude=["Price", "Home"]),
            loanmark.load(lender.folder),
        )
        for table in (SAMPLE, sample() if kind == "frame" else path)
    ]
    assert str(comparisons[0]) == str(comparisons[1])


def test_rules_are_carried_even_where_the_table_lacks_their_column(lender_copy, file):
    lender_copy.ok("policy", "--config", file(RULE.replace("Age", "Enquiries")), "--promote")
    printed = lender_copy.ok("train", SAMPLE, *ON_STATUS, "--promote")
    assert "Changed: none." in printed
    assert "Enquiries" in lender_copy.store.manifest(None).inputs.names


@pytest.mark.parametrize(
    ("counts", "is_large"),
    [
        ([[580, 15, 5], [15, 70, 15], [5, 15, 280]], False),
        ([[600, 0, 0], [50, 50, 0], [10, 110, 180]], True),
        ([[540, 0, 60], [0, 100, 0], [60, 0, 240]], True),
        ([[985, 0, 0], [0, 0, 0], [10, 0, 5]], False),
    ],
)
def test_what_counts_as_deciding_very_differently(counts, is_large):
    assert bool(DecisionChanges(np.array(counts)).large_change()) == is_large


def test_a_second_table_of_approved_loans_is_recognised_too(lender_copy, recorded, file):
    lender_copy.ok("train", recorded, *ON_STATUS)
    lender_copy.ok("promote", "v3")
    is_approved = lender_copy.score(SAMPLE)["decision"] == "approve"
    again = file(sample().filter(is_approved).head(800))
    printed = lender_copy.run("train", again, *ON_STATUS, "--promote")
    assert (printed.code, "learned from such a table itself" in printed.out) == (1, True)
    assert "only approved" not in lender_copy.ok("train", SAMPLE, *ON_STATUS)


def test_callers_may_go_on_sending_what_the_live_version_took(lender_copy, file, applicant):
    lender_copy.ok("policy", "--config", file(RULE.replace("Age", "Enquiries")), "--promote")
    lender_copy.ok("policy", "--config", file(COSTS), "--promote")
    lender_copy.train(file(sample().drop("Marital")), *ON_STATUS)
    with serve(lender_copy) as api:
        assert api.post("/predict", json=applicant | {"Marital": "x", "Enquiries": 1}).is_success
        assert api.post("/predict", json=applicant | {"Other": 1}).status_code == 422


def test_a_live_rule_is_never_dropped_in_silence(lender_copy, file):
    dropped = "drops the rule to refer if Age is above 65"
    lender_copy.ok("policy", "--config", file(RULE), "--promote")
    assert dropped in lender_copy.ok("policy", "--version", "v1", "--loss", 5, "--margin", 1)
    without_rules = loanmark.set_policy(loanmark.load(lender_copy.folder), rules=[])
    with pytest.warns(UserWarning, match=dropped):
        loanmark.save(without_rules, lender_copy.folder)
    assert dropped in lender_copy.ok("promote", "v2")
    loanmark.promote(lender_copy.folder, "v3")
    with pytest.warns(UserWarning, match=dropped):
        loanmark.promote(lender_copy.folder, "v2")


def test_a_column_that_is_empty_or_gone_does_not_lift_the_check(lender_copy, recorded, file):
    table = pl.read_csv(recorded)
    printed = lender_copy.run("train", file(table.with_columns(Debt=None)), *ON_STATUS, "--promote")
    assert (printed.code, "Decisions on all 4,454 rows" in printed.out) == (1, True)
    refusal = lender_copy.refused("train", file(table.drop("Debt")), *ON_STATUS, "--promote")
    assert "as if it saw only approved loans" in refusal
    assert lender_copy.train(file(sample().drop("Debt")), *ON_STATUS).name == "v5"
