import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import loanmark
from loanmark.sklearn import LoanmarkClassifier
from tests.support import SAMPLE, clouds, loans

MODELS = ("knn", "logistic", "lda")
CANNOT_APPLY = {
    "check_fit2d_1feature": "It has 3 rows of one class, and loanmark needs 5 of each.",
}


@parametrize_with_checks(
    [LoanmarkClassifier(model) for model in MODELS],
    expected_failed_checks=lambda _: CANNOT_APPLY,
    xfail_strict=True,
)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def book():
    frame = pd.read_csv(SAMPLE)
    return frame.drop(columns=["Status", "Marital"]), frame["Status"]


@pytest.mark.parametrize("model", MODELS)
def test_it_gives_the_probabilities_of_train(book, model):
    X, y = book
    version = loanmark.train(X.assign(Status=y), target="Status", positive="bad", test_size=0)
    fitted = LoanmarkClassifier(model).fit(X, y)
    expected = version.predict(X, model=model)
    assert (fitted.positive_, list(fitted.classes_)) == ("bad", ["bad", "good"])
    assert fitted.predict_proba(X)[:, 0] == pytest.approx(expected["probability_bad"], abs=1e-12)
    assert (fitted.predict(X) == expected["prediction"]).all()


def test_it_works_in_cross_validation_a_pipeline_and_a_search(book):
    X, y = book
    assert cross_val_score(LoanmarkClassifier(), X, y == "bad", scoring="roc_auc").mean() > 0.83
    pipeline = make_pipeline(StandardScaler(), LoanmarkClassifier(features_as="standard"))
    search = GridSearchCV(pipeline, {"loanmarkclassifier__model": ["logistic", "lda"]}, cv=2)
    assert search.fit(X.select_dtypes("number"), y).best_score_ > 0.72


def test_many_classes_keep_their_order_and_a_polars_frame_works():
    frame = clouds(12, 360)
    X, y = frame.drop("kind"), frame["kind"]
    fitted = LoanmarkClassifier("lda").fit(X, y)
    assert (fitted.classes_[fitted.predict_proba(X).argmax(axis=1)] == y.to_numpy()).mean() > 0.85


def test_the_config_of_the_columns_and_the_positive_label_apply():
    frame = loans(1000)
    columns = {"Rate": {"shape": "falling"}, "Age": {"role": "ignored"}}
    fitted = LoanmarkClassifier(positive="good", columns=columns).fit(
        frame.drop("Status"), frame["Status"]
    )
    shapes = {curve["feature"]: curve["shape"] for curve in fitted.learned_["curves"]}
    assert shapes == {"Income": "rising", "Rate": "falling", "Home": None}


def test_a_row_of_blanks_is_scored_in_its_place(book):
    X, y = book[0].select_dtypes("number").to_numpy(), book[1]
    X[5] = np.nan
    probabilities = LoanmarkClassifier().fit(X, y).predict_proba(X[4:7])
    assert (probabilities.shape, np.isfinite(probabilities).all()) == ((3, 2), True)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"positive": "late"}, "positive='late' needs"), ({"model": "svm"}, "not 'svm'")],
)
def test_a_bad_parameter_is_a_value_error_and_one_of_ours(book, parameters, message):
    with pytest.raises(ValueError, match=message) as raised:
        LoanmarkClassifier(**parameters).fit(*book)
    assert isinstance(raised.value, loanmark.LoanmarkError)
