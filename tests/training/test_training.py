import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from loanmark.training import cross_validation, split
from tests.support import ON_STATUS, ROOT, SAMPLE, clouds, loans, prepared


def model_files(models, name):
    return {path.name: path.read_bytes() for path in (models.folder / name).glob("*.joblib")}


def test_the_script_prints_the_comparison_and_gives_the_same_models_again(models, lender):
    command = [
        sys.executable,
        ROOT / "scripts/train.py",
        SAMPLE,
        *ON_STATUS,
        "--models-dir",
        models.folder,
    ]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    for expected in (
        "knn (k=",
        "logistic *",
        "lda",
        "always 'good'",
        "predicted \\ actual",
        "Marital",
    ):
        assert expected in done.stdout
    assert "100%" in done.stderr
    assert model_files(models, "v1") == model_files(lender, "v1")


@pytest.mark.parametrize("transform", ["curves", "standard"])
def test_the_held_out_rows_choose_nothing(models, file, transform):
    frame = loans()
    held = pl.Series(~prepared(file(frame)).is_training)
    changes = {"Age": None, "Rate": 1e6, "Home": pl.lit("boat")}
    spoiled = frame.with_columns(
        pl.when(held).then(new).otherwise(name).alias(name) for name, new in changes.items()
    )
    one, other = (
        models.train(file(own), *ON_STATUS, "--transform", transform) for own in (frame, spoiled)
    )
    first, second = model_files(models, "v1"), model_files(models, "v2")
    with_held_out_rows = ["past_loans.joblib", "training.joblib"]
    assert [name for name in first if first[name] != second[name]] == with_held_out_rows
    assert one.backtest.risk.tolist() == other.backtest.risk.tolist()
    assert one.manifest.inputs == other.manifest.inputs


def test_cross_validation_finds_nothing_in_noise(models, file):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(400, 40))).with_columns(
        Status=random.choice(["bad", "good"], 400)
    )
    for own in models.train(file(frame), *ON_STATUS).manifest.models.values():
        assert own.cross_validation["auc"] < 0.58


@given(st.lists(st.integers(5, 60), min_size=2, max_size=9), st.integers(0, 99))
def test_the_split_and_the_folds_are_stratified(sizes, seed):
    classes = np.repeat(np.arange(len(sizes)), sizes)
    held = np.bincount(classes, split.stratified(classes, 0.2, seed))
    assert np.abs(held - np.array(sizes) / 5).max() < 1
    folds = split.folds(classes, 5, seed)
    assert all(
        np.ptp(np.bincount(folds[classes == at], minlength=5)) <= 1 for at in range(len(sizes))
    )


def test_k_has_the_best_brier_score_unless_it_is_given(models, file):
    knn = models.train(file(loans()), *ON_STATUS).manifest.models["knn"]
    best = min(knn.learned["accuracy_by_k"], key=lambda row: row["brier_score"])
    assert (knn.parameters["k"], knn.cross_validation["accuracy"]) == (best["k"], best["accuracy"])
    assert models.train(file(loans()), *ON_STATUS, "--k", 4).manifest.models["knn"].parameters == {
        "k": 4
    }


def test_hundreds_of_classes_train_and_the_most_accurate_model_is_the_default(models, file):
    manifest = models.train(file(clouds(200, 3000)), "--target", "kind", "--folds", 2).manifest
    accuracies = {name: own.cross_validation["accuracy"] for name, own in manifest.models.items()}
    assert accuracies[manifest.default_model] == max(accuracies.values())
    assert min(accuracies.values()) > 0.3
    assert np.shape(manifest.models["lda"].test["confusion_matrix"]["counts"]) == (200, 200)


def test_a_cap_on_the_rows_that_validate_knn_is_stated(models, file, monkeypatch):
    monkeypatch.setattr(cross_validation, "rows_to_scan", lambda *_: 100)
    assert "knn was validated on 100 of the training rows" in models.ok(
        "train", file(loans()), *ON_STATUS
    )
    assert models.store.load().manifest.models["lda"].cross_validation["rows"] == 320


def test_a_new_version_is_compared_with_the_live_one_on_rows_new_to_both(models, file):
    models.train(file(loans(2000).drop_nulls()), *ON_STATUS, "--features", "Income,Rate")
    printed = models.ok(
        "train", file(loans(2000, seed=1).with_columns(pl.col("Age") + 0.5)), *ON_STATUS
    )
    assert "on 400 held-out rows that neither was trained on" in printed
    assert "Better than v1" in printed
    assert "v1 is still live" in printed


def with_dates(pattern, days):
    dates = pl.Series(np.datetime64("1995-01-01") + np.array(days))
    return loans(len(days)).with_columns(Issued=dates.dt.strftime(pattern))


@pytest.mark.parametrize(
    "pattern", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d-%b-%y", "%b-%Y", "%Y%m%d", "%F 09:30"]
)
def test_date_holds_out_the_latest_loans(file, pattern):
    days = np.random.default_rng(0).permutation(200) * 32
    data = prepared(file(with_dates(pattern, days)), date="issued")
    assert_array_equal(data.is_training, days < 160 * 32)
    assert "Issued" not in data.features.inputs.names


def test_a_day_and_a_month_that_could_swap_are_asked_about(models, file):
    path = file(
        with_dates("%d/%m/%Y", [day + 31 * month for day in range(10) for month in range(2)] * 10)
    )
    assert "--date-format %d/%m/%Y or" in models.refused(
        "train", path, *ON_STATUS, "--date", "Issued"
    )
    models.train(path, *ON_STATUS, "--date", "Issued", "--date-format", "%d/%m/%Y")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--target Status", "--positive bad or --positive good"),
        ("--target Status --positive dab", "No row has the label 'dab'"),
        ("--target status --positive bad --exclude Incom", "Did you mean 'Income'?"),
        ("--target Status --positive bad --features Status", "is the target"),
        ("--target Status --positive bad --classifiers svm", "--classifiers takes"),
        ("--target Status --positive bad --test-size 20", "--test-size"),
        ("--target Status --positive bad --k 9999", "--k cannot"),
        ("--target Home --transform curves", "Curves are for two classes"),
        ("--target Age", "Too few rows of a class"),
    ],
)
def test_a_wrong_option_is_named_and_nothing_is_saved(models, file, words, message):
    assert message in models.refused("train", file(loans()), *words.split())
    assert models.store.names() == []


@pytest.mark.parametrize("pattern", ["%d%m%Y", "%m.%Y", "%y-%m-%d"])
def test_dates_whose_order_is_in_doubt_need_their_pattern(models, file, pattern):
    days = 9500 + np.arange(200) * 3
    path = file(with_dates(pattern, days))
    assert "--date-format" in models.refused("train", path, *ON_STATUS, "--date", "Issued")
    data = prepared(path, date="Issued", date_format=pattern)
    assert days[data.is_training].max() < days[~data.is_training].min()


def test_rows_that_are_equal_by_chance_do_not_skew_the_comparison(models, file):
    one, other = (file(loans(2000, seed).select("Home", "Status")) for seed in (0, 1))
    models.train(one, *ON_STATUS)
    assert "on 400 held-out rows (some may have trained v1)" in models.ok(
        "train", other, *ON_STATUS
    )
    found = models.evaluate(other)
    assert found["training_rows"] == found["training_rows_by_chance"] == 2000


@pytest.mark.parametrize("transform", ["curves", "standard", "none"])
def test_one_value_among_blanks_and_tiny_numbers_do_no_harm(models, file, transform):
    odd = {"Fee": pl.Series([19.99, None, 19.99] * 200), "Tiny": pl.col("Age") % 7 * 1e-200}
    options = [*ON_STATUS, "--transform", transform, "--penalty", 1e-18]
    frames = loans(600), loans(600).with_columns(**odd)
    plain, padded = (models.train(file(frame), *options).manifest.models for frame in frames)
    for name, own in plain.items():
        assert padded[name].cross_validation["auc"] > own.cross_validation["auc"] - 0.04


def test_separation_by_two_columns_together_is_reported(models, file):
    frame = loans(2000).with_columns(
        Status=pl.when(pl.col("Age") > 2 * pl.col("Rate") + 17)
        .then(pl.lit("bad"))
        .otherwise(pl.lit("good"))
    )
    assert "separate the classes almost perfectly" in models.ok(
        "train", file(frame), *ON_STATUS, "--penalty", 0, "--no-lending"
    )


def test_too_many_curves_are_refused_before_any_fit(models, file):
    X = np.random.default_rng(0).normal(size=(200, 900)).round(3)
    frame = pl.DataFrame(X, [f"c{n}" for n in range(900)]).with_columns(loans(200)["Status"])
    refusal = models.refused("train", file(frame), *ON_STATUS)
    assert "the limit is 3,000" in refusal
    assert "--transform standard" in refusal
