import re
import shlex

import numpy as np
import polars as pl
import pytest

from loanmark.training import guards
from tests.support import ON_STATUS, loans, prepared, public

RANDOM = np.random.default_rng(0)
BAD = (loans()["Status"] == "bad").to_numpy()
UNIQUE = RANDOM.choice(900_000, 400, replace=False) + 1000


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("LoanID", UNIQUE, "an ID"),
        ("Account No", UNIQUE, "an ID"),
        ("n", RANDOM.permutation(400), "an ID"),
        ("ref", [f"LP{n}" for n in UNIQUE], "an ID"),
        ("Borrower name", [f"Name {n % 50}" for n in UNIQUE], "a name"),
        ("Remarks", [f"called {n} times" for n in UNIQUE], "free text"),
        ("Opened", [f"2020-{n % 12 + 1:02}-15" for n in UNIQUE], "a raw date"),
        ("Opened", 20200101 + UNIQUE % 28, "a raw date"),
        ("Branch", ["north"] * 400, "constant"),
        ("Spare", [None] * 400, "constant"),
        ("Monthly", (loans()["Income"] / 12).round(2), "collinear: Income"),
        ("CUSTID", UNIQUE // 5000, "an ID"),
        ("Post code", UNIQUE % 50, "a postcode"),
        ("Amount", UNIQUE, None),
        ("Revenue", UNIQUE * 1000 + 10**8, None),
        ("Sales to date", UNIQUE + 20_000, None),
        ("ID verification score", UNIQUE % 100, None),
        ("Product name", [f"product {n % 25}" for n in UNIQUE], None),
        ("Principal", np.sort(UNIQUE), None),
        ("NumberOfLoans", UNIQUE % 9, None),
    ],
)
def test_a_column_is_left_out_for_its_reason_unless_it_is_kept(file, name, values, reason):
    path = file(loans().with_columns(pl.Series(name, values)))
    left_out = prepared(path).selection.left_out
    assert [(own.name, reason in own.reason) for own in left_out] == [(name, True)] * bool(reason)
    assert prepared(path, keep=[name]).selection.left_out == []


def test_protected_traits_are_known_by_whole_words():
    traits = "SEX Gender co_sex MaritalStatus maritalstatus Married race_1 Religion NationalOrigin"
    assert {guards.by_name(name) for name in traits.split()} == {guards.PROTECTED}
    assert {guards.by_name(name) for name in ["Age", "Essex", "grace_days", "origination"]} == {
        None
    }


def test_constant_and_collinear_columns_train_when_forced(models, file):
    path = file(loans().with_columns(One=1, Months=pl.col("Age") / 12))
    printed = models.ok("train", path, *ON_STATUS, "--features", "Age,Months,One", "--penalty", 0)
    assert "Months is kept by name, but is collinear: Age" in printed
    assert "One is kept by name, but is constant" in printed


@pytest.mark.parametrize(
    "leak",
    [
        np.where(BAD, "yes", "no"),
        np.where(BAD & (RANDOM.random(400) < 0.85), 90 + UNIQUE % 90, UNIQUE % 3 * 10),
        BAD * 100 + RANDOM.normal(0, 20, 400),
        np.where(BAD & (RANDOM.random(400) < 0.4), RANDOM.uniform(1, 99, 400), 0),
        [f"2020-01-{n % 28 + 1:02}" if bad else None for n, bad in enumerate(BAD)],
        [None if bad else n % 7 for n, bad in enumerate(BAD)],
    ],
)
def test_a_leak_stops_training_until_it_is_excluded_or_kept(models, file, leak):
    path = file(loans().with_columns(Later=pl.Series(leak)))
    assert "--exclude Later" in models.refused("train", path, *ON_STATUS)
    assert "Was each one known" in models.ok("train", path, *ON_STATUS, "--exclude", "Later")
    assert "gives the outcome away" in models.ok("train", path, *ON_STATUS, "--keep", "Later")


def test_the_target_forced_in_gives_finite_coefficients_and_says_so(models, file):
    path = file(loans().with_columns(Copy=BAD * 1))
    printed = models.ok("train", path, *ON_STATUS, "--features", "Copy,Age", "--penalty", 0)
    assert "Copy is kept by name, but gives the outcome away" in printed
    learned = models.store.load().manifest.models["logistic"].learned
    assert all(abs(own["estimate"]) < 100 for own in learned["coefficients"])


def test_open_loans_and_blank_labels_are_never_counted_as_good(models, file):
    frame = loans()
    path = file(
        frame.with_columns(frame["Status"].scatter(range(50), ["Current"] * 40 + [None] * 10))
    )
    assert "--negative good" in models.refused("train", path, *ON_STATUS)
    data = models.train(path, *ON_STATUS, "--negative", "good").manifest.data
    assert (data.unlabelled_rows, data.training_rows + data.test_rows) == (50, 350)
    found = models.evaluate(path)
    assert (found["unlabelled_rows"], found["rows"]) == (50, 350)


def test_codes_and_unknowns_hold_for_later_files(models, file):
    frame = loans().with_columns(pl.col("Income").fill_null(-9), Home=pl.col("Home").rank("dense"))
    version = models.train(file(frame), *ON_STATUS, "--categorical", "Home", "--missing", "-9,99")
    assert version.manifest.inputs.columns[3].categories == ["1", "2", "3"]
    scored = models.score(file("Income,Age,Rate,Home\n-9,30,5,2\n,30,5,2.0\n-9.0,30,5,02\n"))
    assert scored.n_unique() == 1


@pytest.mark.parametrize(
    ("name", "target", "labels", "leaks"),
    [
        ("credit_data.csv", "Status", "--positive bad", ""),
        ("german_credit.csv", "class", "--positive bad", ""),
        ("taiwan.csv", "default payment next month", "--positive 1", ""),
        ("hmeq.csv", "BAD", "--positive 1", ""),
        ("heloc.csv", "RiskPerformance", "--positive Bad", ""),
        ("give_me_some_credit.csv", "SeriousDlqin2yrs", "--positive 1", ""),
        ("lending_club_2011.csv", "loan_status", "--positive 'Charged Off'", ""),
        ("thomas.csv", "BAD", "--positive 1", ""),
        ("islr_default.csv", "default", "--positive Yes", ""),
        ("taiwan_two_headers.csv", "default payment next month", "--positive default", ""),
        ("credit_data_coded.csv", "Status", "--positive 2 --negative 1", ""),
        ("south_german.asc", "credit_risk", "--positive 0", ""),
        ("loan_approvals.csv", "Loan_Status", "--positive N", ""),
        ("cleveland.csv", "Target", "", ""),
        ("letter.csv", "lettr", "", ""),
        ("ckd.csv", "Class", "--positive 1", "Albumin"),
        ("sba_export.csv", "MIS_Status", "--positive CHGOFF", "ChgOffDate ChgOffPrinGr"),
        ("lending_club_export.csv", "loan_status", "", "recoveries total_rec_prncp total_pymnt"),
    ],
)
def test_a_real_table_trains_with_the_flags_that_one_message_asks_for(
    models, name, target, labels, leaks
):
    words = ["train", public(name), "--target", target, *shlex.split(labels), "--folds", 2]
    if leaks:
        asked = shlex.split(
            " ".join(re.findall(r"(?:Perhaps:|Otherwise add) (.*)", models.refused(*words)))
        )
        assert set(leaks.split()) <= set(asked[-1].split(","))
        words += asked
    models.ok(*words)
    assert models.store.load().manifest.models["logistic"].cross_validation["auc"] > 0.5


def test_open_loans_are_not_taken_as_the_other_class_unasked(models, file):
    path = file(loans().with_columns(pl.col("Status").replace("good", "Current")))
    assert "Open loans may yet default" in models.refused("train", path, *ON_STATUS)
