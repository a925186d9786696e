"""Derived columns, missing codes, weights and repeat borrowers."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import loanmark
from loanmark.features.terms import FORMULAS
from loanmark.training import split
from tests.support import CSV, ON_STATUS, loans, prepared, serve

HEAD = 'target = "Status"\npositive = ["bad"]\n'


def train(table, **options):
    return loanmark.train(table, target="Status", positive="bad", **options)


def with_status(frame, log_odds, seed=1):
    is_bad = np.random.default_rng(seed).logistic(size=frame.height) < log_odds
    return frame.with_columns(Status=np.where(is_bad, "bad", "good"))


@given(st.dates(date(1900, 1, 1), date(2050, 1, 1)), st.integers(0, 30_000))
def test_years_are_completed_years(start, days):
    end = start + timedelta(days)
    expected = end.year - start.year - ((end.month, end.day) < (start.month, start.day))
    values = (np.array([float(f"{day:%Y%m%d}")]) for day in (start, end))
    assert FORMULAS["years_between"](*values) == [expected]


def test_callers_send_the_sources_and_records_keep_them(models, file, tmp_path):
    frame = loans(600).with_columns(Applied=date(2020, 6, 15), Debt=pl.col("Rate") * 100)
    born = pl.date(2020 - pl.col("Age"), 1, 13 + pl.col("Age") % 15).dt.strftime("%d/%m/%Y")
    frame = frame.with_columns(Born=born).drop("Rate")
    config = """
        [columns.Years]
        years_between = ["Born", "Applied"]
        [columns.DTI]
        ratio = ["Debt", "Income"]
        label = "Debt to income"
        [columns.Debt]
        role = "ignored"
        [policy]
        loss = 2
        margin = 1
    """
    version = models.train(file(frame.drop("Age")), "--config", file(HEAD + config))
    by_hand = frame.select("Income", "Home", "Status", "Age", DTI=pl.col("Debt") / pl.col("Income"))
    expected = train(by_hand).predict(by_hand)["probability_bad"].to_numpy()
    np.testing.assert_allclose(models.score(file(frame))["probability_bad"], expected)

    applicant = {
        "Income": 0,
        "Home": "own",
        "Born": "1990-06-16",
        "Applied": "2020-06-15",
        "Debt": 9,
    }
    values = version.terms.evaluate(version.manifest.inputs.encode_rows([applicant]))
    np.testing.assert_array_equal(values[2:, 0], [29, np.nan])
    with serve(models) as api:
        about = api.get("/models").json()
        assert set(about["example"]) == set(applicant)
        assert about["derived"][1]["label"] == "Debt to income"
        sent = applicant | {"Born": "16/06/1990"}
        assert api.post("/decisions", json={"id": "a", "applicant": sent}).status_code == 201
        assert api.get("/decisions/a").json()["applicant"] == applicant
        refused = api.post("/predict", json=applicant | {"Born": "1990-02-30"}).json()
        assert refused["detail"] == "Born: is not a date such as 2020-01-31"
        assert all(api.get(path).is_success for path in ("/monitor", "/report", "/openapi.json"))
    models.ok("records", "export", "--output", tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv").select(list(applicant)).to_dicts() == [applicant]


@pytest.mark.parametrize("transform", ["curves", "standard"])
@pytest.mark.parametrize("codes", [["-1", "-2"], ["XNA", "50"]])
@pytest.mark.parametrize("for_one_column", [True, False])
def test_each_missing_code_keeps_its_own_effect(file, transform, codes, for_one_column):
    random = np.random.default_rng(0)
    kind = random.integers(3, size=6000)
    months = np.choose(kind, [*codes, random.uniform(1, 99, 6000).round(2).astype(str)])
    frame = with_status(pl.DataFrame({"Months": months}), np.choose(kind, [-3, 1, -1]))
    given_codes = (
        {"columns": {"Months": {"missing": codes}}} if for_one_column else {"missing": codes}
    )
    version = train(file(frame), transform=transform, classifiers="logistic", **given_codes)
    answers = version.predict(pl.DataFrame({"Months": [*codes, "49.99", "50.01"]}), reasons=1)
    np.testing.assert_allclose(answers["probability_bad"], [0.05, 0.73, 0.27, 0.27], atol=0.04)
    assert answers["warnings"].null_count() == 4
    assert answers["reason_1_value"][1] == codes[1]
    assert f"{codes[0]} in {(kind == 0).sum():,} cells" in " ".join(version.manifest.notes)


def test_a_code_that_is_a_word_is_served_recorded_and_monitored(models, file):
    frame = loans().with_columns(pl.col("Income").cast(str).fill_null("XNA"))
    config = '[columns.Income]\nmissing = ["XNA"]\n[policy]\nloss = 2\nmargin = 1'
    models.train(file(frame), "--config", file(HEAD + config))
    applicant = frame.drop("Status").row(3, named=True)
    with serve(models) as api:
        answer = api.post("/decisions", json={"id": "a", "applicant": applicant}).json()
        assert answer["probabilities"]["bad"] == models.score(file(frame))["probability_bad"][3]
        assert api.get("/decisions/a").json()["applicant"]["Income"] == "XNA"
        assert api.get("/monitor").json()["decisions"]["total"] == 1


def test_a_code_for_one_column_leaves_the_others_alone(file):
    frame = loans().with_columns(pl.col("Income").fill_null(0), Arrears=pl.col("Age") % 3)
    data = prepared(file(frame), columns={"Income": {"missing": [0, -9]}})
    assert [bool(getattr(term, "codes", None)) for term in data.rows.terms] == [1, 0, 0, 0, 0]
    assert "No cell of Income holds the missing code -9." in data.notes


def test_a_missing_flag_that_matches_nothing_is_an_error(models, file):
    assert "No scored column holds '-99'" in models.refused(
        "train", file(loans()), *ON_STATUS, "--missing", "-99"
    )


def oversampled():
    """A book with 7% defaults, in which only one good loan in six was kept."""
    x = np.random.default_rng(0).normal(size=24_000).round(3)
    book = with_status(pl.DataFrame({"x": x}), x - 3)
    kept = book.filter((pl.col("Status") == "bad") | (pl.int_range(pl.len()) % 6 == 0))
    return book, kept.with_columns(w=pl.when(Status="bad").then(10).otherwise(60))


def test_weights_undo_the_oversampling_in_the_models_the_figures_and_the_policy():
    book, kept = oversampled()
    version = train(kept, columns={"w": {"role": "weight"}})
    version = loanmark.set_policy(version, loss=9, margin=1, refer_share=0.1)
    true_rate = (book["Status"] == "bad").mean()
    for model, results in version.manifest.models.items():
        risk = version.predict(book, model=model)["probability_bad"]
        assert risk.mean() == pytest.approx(true_rate, abs=0.01)
        assert results.test["prevalence"] == pytest.approx(true_rate, abs=0.005)
    assert (version.predict(book)["decision"] == "refer").mean() == pytest.approx(0.1, abs=0.02)
    assert version.manifest.strategy[-1]["default_rate"] == pytest.approx(true_rate, abs=0.005)


def test_evaluating_uses_the_weights_where_the_rows_have_them(models, file):
    _, kept = oversampled()
    config, held_out = file(f'{HEAD}[columns.w]\nrole = "weight"'), file("")
    version = models.train(file(kept), "--config", config, "--save-held-out", held_out)
    rows = pl.read_csv(held_out)
    with serve(models) as api:
        from_json = api.post("/evaluate", json={"rows": rows.to_dicts()}).json()
        assert from_json == api.post("/evaluate", content=rows.write_csv(), headers=CSV).json()
        unweighted = api.post("/evaluate", json={"rows": rows.drop("w").to_dicts()}).json()
        zero = api.post("/evaluate", json={"rows": rows.with_columns(w=0).to_dicts()})
    assert from_json["auc"] == version.manifest.models["logistic"].test["auc"]
    assert (from_json["weighted_by"], unweighted["weighted_by"], zero.status_code) == (
        "w",
        None,
        422,
    )
    assert unweighted["prevalence"] > 0.25


def test_a_weight_that_is_blank_is_named(file):
    with pytest.raises(loanmark.LoanmarkError, match="must be a number above 0, but line 5"):
        prepared(file(loans()), columns={"Income": {"role": "weight"}})


def repeat_borrowers(name):
    """Each borrower has five loans with one outcome, which nothing predicts."""
    people = with_status(
        loans(300).with_columns(pl.format("C{}", pl.int_range(300)).alias(name)), -0.5
    )
    days = pl.date(2020, 1, 1) + pl.duration(days=pl.int_range(1500) // 5)
    return pl.concat([people] * 5).sample(1500, shuffle=True, seed=0).with_columns(Issued=days)


@pytest.mark.parametrize("name", ["customer_id", "c7"])
def test_a_model_cannot_score_well_by_remembering_borrowers(name):
    manifest = train(repeat_borrowers(name)).manifest
    assert [column.role for column in manifest.left_out if column.name == name] == ["borrower"]
    for results in manifest.models.values():
        assert results.cross_validation["auc"] < 0.6
        assert results.test["auc"] < 0.68


def test_a_split_by_date_says_how_many_borrowers_were_seen_before(file):
    data = prepared(file(repeat_borrowers("customer_id")), date="Issued")
    held_out = set(data.block.column("customer_id").filter(~data.is_training))
    seen = held_out & set(data.block.column("customer_id").filter(data.is_training))
    assert f"Of the {len(held_out)} held out, {len(seen)} were seen before" in " ".join(data.notes)


@given(st.integers(0, 999))
def test_a_borrower_is_never_on_two_sides(seed):
    random = np.random.default_rng(seed)
    classes, borrowers = random.integers(3, size=200), random.integers(60, size=200)
    for sides in (
        split.stratified(classes, 0.2, seed, borrowers),
        split.folds(classes, 5, seed, borrowers),
    ):
        assert len(set(zip(borrowers, sides))) == len(set(borrowers))
        assert len(set(sides)) > 1


def test_copies_of_a_borrowers_loan_add_no_confidence():
    once = loans(300).with_row_index("Customer")
    options = {"columns": {"Customer": {"role": "borrower"}}, "test_size": 0, "penalty": 0}

    def standard_errors(frame):
        learned = (
            train(frame, classifiers="logistic", **options).manifest.models["logistic"].learned
        )
        return [coefficient["standard_error"] for coefficient in learned["coefficients"]]

    assert standard_errors(pl.concat([once] * 5)) == pytest.approx(standard_errors(once), rel=1e-3)
