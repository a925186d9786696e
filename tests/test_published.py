"""Published results, to their printed digits, through the command line and HTTP."""

import json
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from loanmark.evaluation.tally import Tally
from tests.support import CSV, public, serve

TEXTBOOK = ("--test-size", 0, "--penalty", 0, "--folds", 2)


def published(name):
    references = json.loads(public("references.json").read_text())
    return next(own for own in references if own["id"] == name)["published"]


def assert_printed(found, printed, slack=1):
    """Within half a unit of the last printed digit, times `slack`."""
    for value, text in zip(np.ravel(found), np.ravel(printed), strict=True):
        half = 10.0 ** Decimal(str(text)).as_tuple().exponent / 2
        assert value == pytest.approx(float(text), abs=half * slack * 1.0001)


@pytest.fixture
def default(file):
    return file(pl.read_csv(public("islr_default.csv")).with_columns(pl.col("income") / 1000))


# R reports standard errors from its last iteration but one, which can move their last digits.
@pytest.mark.parametrize(
    ("name", "table", "target", "features", "slack"),
    [
        ("islr_table_4_1", None, "default", "balance", 1),
        ("islr_table_4_2", None, "default", "student", 1),
        ("islr_table_4_3", None, "default", "balance,income,student", 3),
        ("esl_table_4_2", "saheart.csv", "chd", "sbp,tobacco,ldl,famhist,obesity,alcohol,age", 1),
        ("esl_table_4_3", "saheart.csv", "chd", "tobacco,ldl,famhist,age", 1),
        ("ucla_logit", "ucla_admissions.csv", "admit", "gre,gpa,rank", 1),
    ],
)
@pytest.mark.parametrize("transform", ["standard", "none"])
def test_logistic_coefficients(name, table, target, features, slack, transform, models, default):
    options = [
        "--features",
        features,
        "--transform",
        transform,
        "--positive",
        1 if table else "Yes",
    ]
    options += ["--categorical", "rank"] * ("rank" in features)
    models.train(public(table) if table else default, "--target", target, *options, *TEXTBOOK)
    with serve(models) as api:
        found, expected = api.get("/models/logistic").json(), published(name)
    assert_printed([own["estimate"] for own in found["coefficients"]], expected["coef"])
    assert_printed([own["standard_error"] for own in found["coefficients"]], expected["se"], slack)
    for key in {"deviance", "null_deviance", "aic"} & set(expected):
        assert_printed(found[key], expected[key])


def test_the_example_probabilities_of_isl(models, default):
    models.train(default, "--target", "default", "--positive", "Yes", *TEXTBOOK)
    rows = [{"balance": 1500, "income": 40, "student": student} for student in ("Yes", "No")]
    with serve(models) as api:
        found = [api.post("/predict", json=row).json()["probabilities"]["Yes"] for row in rows]
    expected = published("islr_table_4_3")
    assert_printed(found, [expected["p_student"], expected["p_nonstudent"]])


def test_the_lda_tables_of_isl(models, default):
    options = ["--positive", "Yes", "--features", "student,balance", *TEXTBOOK]
    models.train(default, "--target", "default", *options)
    with serve(models) as api:
        for name, threshold in {"islr_table_4_4": 0.5, "islr_table_4_5": 0.2}.items():
            path, cells = f"/evaluate?model=lda&threshold={threshold}", published(name)
            found = api.post(path, content=default.read_bytes(), headers=CSV).json()
            counts = [[cells["tp"], cells["fp"]], [cells["fn"], cells["tn"]]]
            assert found["confusion_matrix"]["counts"] == counts
            assert found == models.evaluate(default, "--model", "lda", "--threshold", threshold)
            assert_caret(found, published(f"caret_default_lda_{threshold}"))
        (axis,) = api.get("/models/lda").json()["axes"]
    delong = published("default_lda_auc_delong")
    assert_printed([found["auc"], *found["auc_interval"]], [delong["auc"], *delong["ci"]])
    assert_printed(list(axis["coefficients"].values()), published("default_lda_scalings")["ld1"])


def test_the_vowels_of_esl(models):
    training, test = public("vowel_train.csv"), public("vowel_test.csv")
    models.train(training, "--target", "y", "--transform", "none", "--k", 1, *TEXTBOOK)
    for model in ("lda", "logistic"):
        errors = [
            1 - models.evaluate(own, "--model", model)["accuracy"] for own in (training, test)
        ]
        assert_printed(errors, list(published(f"esl_table_4_1_{model}").values()))
    with serve(models) as api:
        found = api.post("/evaluate?model=knn", content=test.read_bytes(), headers=CSV).json()
    assert np.trace(found["confusion_matrix"]["counts"]) == published("vowel_1nn")["test_correct"]


def test_the_iris_axes(models):
    models.train(public("iris.csv"), "--target", "Species", *TEXTBOOK)
    with serve(models) as api:
        axes, expected = api.get("/models/lda").json()["axes"], published("iris_lda")
    assert_printed([axis["share"] for axis in axes], expected["trace"])
    for axis, name in zip(axes, ("ld1", "ld2"), strict=True):
        found = np.array(list(axis["coefficients"].values()))
        assert_printed(found * np.sign(found[0]), expected[name])


def test_the_rule_for_spam(models):
    options = [
        "--positive",
        "spam",
        "--features",
        "your",
        "--classifiers",
        "rule",
        "--test-size",
        0,
    ]
    models.train(public("spam.csv"), "--target", "type", *options)
    accuracy = models.evaluate(public("spam.csv"))["accuracy"]
    assert 0 <= accuracy - float(published("spam_your_rule")["accuracy"]) < 0.01


def assert_caret(found, expected):
    names = {
        "nir": "no_information_rate",
        "p_acc_gt_nir": "no_information_p_value",
        "mcnemar_p": "mcnemar_p_value",
        "ppv": "positive_predictive_value",
        "npv": "negative_predictive_value",
        "ci": "accuracy_interval",
    }
    for key, printed in expected.items():
        name = names.get(key, key)
        by_class = isinstance(printed, list) and key != "ci"
        assert_printed(
            [own[name] for own in found["per_class"]] if by_class else found[name], printed
        )


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("caret_help_example", [[231, 32], [27, 54]]),
        ("caret_snapshot_2class", [[8, 1], [2, 9]]),
        ("caret_snapshot_3class", [[5, 1, 0], [1, 4, 1], [1, 1, 6]]),
    ],
)
def test_the_outputs_of_caret(name, counts):
    predicted, actual = np.repeat(np.argwhere(np.ones_like(counts)), np.ravel(counts), axis=0).T
    tally = Tally(list("abc")[: len(counts)])
    tally.add(actual, predicted, np.eye(len(counts))[predicted])
    assert_caret(tally.figures(), published(name))
