"""Shapes, blanks, limits and age on real loans, tried as a head of credit risk would try them."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import loanmark
from tests.support import SAMPLE, public, sample

# Many probes repeat one applicant, blanks and all.
pytestmark = pytest.mark.filterwarnings("ignore:Far more blanks")

MODELS = ("logistic", "lda")
BUREAU_COLUMNS = ["DEROG", "DELINQ", "NINQ"]
# Each public table's target, its label for a default, and the columns that are not scored.
LOAN_TABLES = {
    "credit_data.csv": ("Status", "bad", []),
    "german_credit.csv": ("class", "bad", []),
    "hmeq.csv": ("BAD", "1", []),
    "heloc.csv": ("RiskPerformance", "Bad", []),
    "lending_club_2011.csv": ("loan_status", "Charged Off", ["zip_code"]),
    "thomas.csv": ("BAD", "1", []),
}


def train(table, target, positive, exclude=()):
    version = loanmark.train(
        table, target=target, positive=positive, exclude=exclude, classifiers=MODELS, folds=2
    )
    return loanmark.set_policy(version, loss=700, margin=300, refer_share=0.1)


@cache
def demo():
    return train(SAMPLE, "Status", "bad")


@cache
def trained_on(name):
    return train(public(name), *LOAN_TABLES[name])


def applicants(name):
    return pl.read_csv(public(name), infer_schema_length=None).sample(300, seed=0)


def answers(version, frame, model="logistic", **changes):
    changed = frame.with_columns(**{name: pl.lit(value) for name, value in changes.items()})
    return version.predict(changed, model=model)


def risk(version, frame, model, **changes):
    """The probability of default, which is the first of the two."""
    return answers(version, frame, model, **changes).select("^probability_.*$").to_numpy()[:, 0]


def assert_all_warned_and_referred(version, frame, **change):
    result = answers(version, frame, **change)
    assert result["warnings"].str.contains(*change).fill_null(False).all()
    assert set(result["decision"]) == {"refer"}


@pytest.mark.parametrize("model", MODELS)
def test_more_public_records_never_lower_the_risk(model):
    version, frame = trained_on("lending_club_2011.csv"), applicants("lending_club_2011.csv")
    risks = [risk(version, frame, model, pub_rec=count) for count in range(5)]
    assert np.diff(risks, axis=0).min() >= 0
    assert (risks[1] > risks[0]).all()


@pytest.mark.parametrize("model", MODELS)
def test_earning_a_little_less_than_a_round_sum_never_lowers_the_risk(model):
    version, frame = trained_on("lending_club_2011.csv"), applicants("lending_club_2011.csv")
    incomes = np.add.outer(np.arange(20_000, 150_001, 5000), [-100, 0, 100]).ravel()
    same_person = frame[[0] * len(incomes)].with_columns(annual_inc=incomes)
    risks = risk(version, same_person, model)
    assert np.diff(risks).max() <= 0
    assert risks[-1] < risks[0]


@pytest.mark.parametrize("model", MODELS)
def test_a_failed_bureau_lookup_scores_no_better_than_the_average_record(model):
    version = trained_on("hmeq.csv")
    records = pl.read_csv(public("hmeq.csv"), infer_schema_length=None).drop_nulls(BUREAU_COLUMNS)
    one = applicants("hmeq.csv").drop_nulls().head(1)
    with_each_record = one.drop(BUREAU_COLUMNS).join(records[BUREAU_COLUMNS], how="cross")
    known = risk(version, with_each_record, model)
    blank = risk(version, one, model, **dict.fromkeys(BUREAU_COLUMNS))
    clean = risk(version, one, model, **dict.fromkeys(BUREAU_COLUMNS, 0))
    assert blank > clean
    # The records here include the held-out ones, so their average is not quite training's.
    assert np.log(blank / (1 - blank)) > np.log(known / (1 - known)).mean() - 0.05


def test_a_blank_that_training_saw_only_once_is_flagged():
    loans = sample().drop_nulls("Home")
    once = loans.with_columns(loans["Home"].clone().scatter(0, None))
    version = loanmark.train(
        once, target="Status", positive="bad", classifiers="logistic", folds=2, test_size=0
    )
    assert answers(version, loans.head(5), Home=None)["warnings"].str.contains("Home").sum() == 5


@pytest.mark.parametrize(
    "change", [{"Age": 0}, {"Age": 5}, {"Age": 115}, {"Amount": -200}, {"Time": 0}], ids=str
)
def test_an_impossible_applicant_is_warned_of_and_referred(change):
    assert_all_warned_and_referred(demo(), sample().head(100), **change)


@pytest.mark.parametrize("change", [{"annual_inc": -50_000}, {"loan_amnt": 69_000}], ids=str)
def test_a_loan_unlike_any_in_training_is_warned_of_and_referred(change):
    name = "lending_club_2011.csv"
    assert_all_warned_and_referred(trained_on(name), applicants(name), **change)


@pytest.mark.parametrize("model", MODELS)
def test_age_never_counts_against_an_applicant_of_62_or_more(model):
    older = sample().filter(pl.col("Age") >= 62)
    result = answers(demo(), older, model)
    for age in range(18, 62):
        assert (risk(demo(), older, model) <= risk(demo(), older, model, Age=age)).all()
    reasons = result.select(pl.col("^reason.*$").cast(pl.String)).to_numpy().ravel().tolist()
    assert any(reasons)
    assert not any("Age" in reason for reason in reasons if reason)


def test_negative_bureau_codes_stand_apart_from_the_curve():
    curves = trained_on("heloc.csv").manifest.models["logistic"].learned["curves"]
    (curve,) = (curve for curve in curves if curve["feature"] == "MSinceMostRecentDelq")
    assert curve["special_values"] == [-9, -8, -7]
    assert min(curve["values"]) >= 0


@pytest.mark.parametrize("name", LOAN_TABLES)
def test_under_one_in_a_hundred_honest_held_out_loans_is_out_of_range(name):
    version = trained_on(name)
    scores = version.score(
        version.past_loans().values[:, -version.manifest.data.test_rows :], "logistic"
    )
    assert (scores.flags & ~np.isnan(scores.values)).any(axis=0).mean() < 0.01
