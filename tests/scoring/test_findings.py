"""The figures are honest: they say when a model cannot be trusted, and what it does not promise."""

import shutil

import numpy as np
import polars as pl
import pytest

import loanmark
from loanmark.scoring.findings import cautions, guarantees
from tests.support import ON_STATUS, ROOT, Models, clouds, loans


def train(frame, **options):
    options = {"target": "Status", "positive": "bad", "classifiers": "logistic", **options}
    return loanmark.train(frame, **options)


def shuffled(frame, target):
    return frame.with_columns(frame[target].shuffle(0))


def dated(frame):
    days = np.datetime64("2015-01-01") + np.arange(frame.height)
    return frame.with_columns(Issued=pl.Series(days))


def test_a_model_that_is_no_better_than_chance_is_called_so(models, file):
    noise = file(shuffled(loans(), "Status"))
    assert "logistic is no better than chance" in models.ok("train", noise, *ON_STATUS)
    assert "no better than chance" in models.ok("policy", "--loss", 3, "--margin", 1)
    assert "no better than chance" in repr(models.store.load())


def test_chance_is_judged_for_any_number_of_classes():
    frame = clouds(3, 300)
    assert cautions(loanmark.train(frame, target="kind").manifest) == []
    (caution,) = cautions(loanmark.train(shuffled(frame, "kind"), target="kind").manifest)
    assert "no better than chance" in caution


def test_a_model_that_fails_on_the_latest_loans_is_called_so():
    frame = dated(pl.concat([loans(2400), shuffled(loans(600, seed=1), "Status")]))
    assert (
        "On the held-out rows, logistic is no" in cautions(train(frame, date="Issued").manifest)[0]
    )


@pytest.mark.parametrize("seed", range(8))
def test_held_out_loans_like_the_others_bring_no_caution(seed):
    version = loanmark.set_policy(train(loans(1000, seed)), loss=3, margin=1, refer_share=0.1)
    assert cautions(version.manifest) == []


def test_worse_later_loans_stand_beside_the_out_of_fold_results(models, file, tmp_path):
    later = loans(500, seed=1)
    later = later.with_columns(later["Status"].scatter(np.arange(0, 500, 4), "bad"))
    path, held_out = file(dated(pl.concat([loans(2000), later]))), tmp_path / "held-out.csv"
    models.train(path, *ON_STATUS, "--date", "Issued", "--save-held-out", held_out)
    printed = models.ok("policy", "--loss", 3, "--margin", 1, "--refer-share", 0.1, "--promote")

    defaults = (later["Status"] == "bad").sum()
    expected = round(models.score(held_out)["probability_bad"].sum())
    assert f"{defaults} loans defaulted where {expected} were expected" in printed
    results = models.store.load().manifest.policy_results["held_out"]["decisions"]
    evaluated = models.evaluate(held_out)["decisions"]
    assert results["approved"] == evaluated["approve"]["rows"] / 500
    assert results["referred"] == evaluated["refer"]["rows"] / 500
    assert results["default_rate"] == pytest.approx(evaluated["approve"]["default_rate"])
    assert results["profit"] == pytest.approx(evaluated["profit"] / 500)


def test_training_leads_with_gini_and_prints_each_shape(models, file):
    x = np.random.default_rng(0).uniform(-2, 2, 3000)
    is_bad = np.random.default_rng(1).logistic(size=3000) < x**2 - 2
    frame = pl.DataFrame({"x": x, "Status": np.where(is_bad, "bad", "good")})
    printed = models.ok("train", file(frame), *ON_STATUS)
    assert printed.index("Gini") < printed.index("accuracy")
    assert "valley: x" in printed
    assert "which have a turn: x." in printed
    assert "# Shape: valley." in models.ok("config")


def test_the_list_of_versions_says_which_lack_the_guarantees(tmp_path, file):
    models = Models(shutil.copytree(ROOT / "tests/saved/format-1", tmp_path / "models"))
    for options in [(), ("--no-lending",), ("--transform", "standard")]:
        models.ok("train", file(loans()), *ON_STATUS, *options)
    lacking = [line for line in models.ok("models").splitlines() if "lacks" in line]
    assert [line.partition(". ")[0] for line in lacking] == [
        "v2 lacks these guarantees: shape, support, blanks, age, range",
        "v4 lacks these guarantees: shape, blanks, age",
        "v5 lacks these guarantees: shape, support, blanks, age, range",
    ]


def test_a_guarantee_names_the_columns_that_the_config_exempts():
    columns = {"Income": {"blank": "learned"}, "Age": {"protect_from": False, "shape": "free"}}
    stated = guarantees(train(loans(), columns=columns).manifest)
    exceptions = {each["name"]: each["exceptions"] for each in stated if each["exceptions"]}
    assert exceptions == {"shape": ["Age"], "blanks": ["Income"], "age": ["Age"]}


def test_training_names_the_columns_where_a_failed_lookup_would_pass():
    (note,) = [note for note in train(loans()).manifest.notes if "failed lookup" in note]
    assert note.startswith("A blank gets no warning in Income, so")
    referring = train(loans(), columns={"Income": {"blank": "refer"}})
    assert not [note for note in referring.manifest.notes if "failed lookup" in note]


def test_a_table_with_far_more_blanks_than_training_gets_a_note():
    version, applicants = train(loans()), loans(100, seed=1)
    version.predict(applicants)  # a warning would be an error
    with pytest.warns(
        UserWarning, match=r"Far more blanks than in training: Income \(100% against"
    ):
        version.predict(applicants.with_columns(Income=None))


def test_out_of_fold_results_refer_as_many_new_categories_as_new_applicants_bring():
    banks = np.minimum(np.random.default_rng(0).zipf(1.4, 3000), 10_000)
    frame = loans(3000).with_columns(Bank=pl.Series([f"B{bank}" for bank in banks]))
    version = loanmark.set_policy(train(frame, keep="Bank"), loss=3, margin=1)
    results = version.manifest.policy_results
    held_out = results["held_out"]["decisions"]["referred"]
    assert held_out > 0.02
    assert results["out_of_fold"]["decisions"]["referred"] == pytest.approx(held_out, abs=0.02)
