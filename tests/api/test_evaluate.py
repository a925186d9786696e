"""The routes that evaluate a version on labelled rows."""

from collections import Counter

import polars as pl
import pytest

from tests.support import CSV, SAMPLE, loans, sample, serve


@pytest.mark.parametrize("model", ["knn", "logistic", "lda"])
def test_the_held_out_rows_give_exactly_what_training_reported(api, lender, model):
    reported = api.get(f"/models/{model}").json()["test"]
    rows = pl.read_csv(lender.held_out).to_dicts()
    evaluation = api.post(f"/evaluate?model={model}", json={"rows": rows}).json()
    assert {key: evaluation[key] for key in reported} == reported
    assert evaluation == lender.evaluate(lender.held_out, "--model", model)
    assert evaluation["training_rows"] <= 2


def test_rows_from_training_are_counted(api, lender):
    evaluation = api.post("/evaluate", content=SAMPLE.read_bytes(), headers=CSV).json()
    assert 3563 <= evaluation["training_rows"] <= 3565
    assert "any more flatter the model" in lender.ok("evaluate", SAMPLE)


def test_only_good_loans_give_the_full_matrix_with_nulls(api):
    rows = sample().filter(Status="good").head(20).to_dicts()
    evaluation = api.post("/evaluate", json={"rows": rows}).json()
    assert evaluation["confusion_matrix"]["labels"] == ["bad", "good"]
    assert [row[0] for row in evaluation["confusion_matrix"]["counts"]] == [0, 0]
    assert (evaluation["sensitivity"], evaluation["auc"], evaluation["roc"]) == (None, None, None)
    assert api.post("/evaluate/compare", json={"rows": rows[:1]}).status_code == 200


def test_decisions_are_set_against_outcomes_and_costed(api):
    body = {"rows": sample().head(500).to_dicts()}
    answers = api.post("/predict/batch", json=body).json()["predictions"]
    decisions = [answer["decision"] for answer in answers]
    counts = Counter(zip(decisions, sample()["Status"]))

    outcomes = api.post("/evaluate", json=body).json()["decisions"]
    assert outcomes["refer"]["rows"] == decisions.count("refer")
    assert outcomes["refer"]["defaults"] == counts["refer", "bad"]
    assert outcomes["cost"] == 700 * counts["approve", "bad"] + 300 * counts["decline", "good"]


def test_compare_says_that_thirty_defaults_cannot_tell_the_models_apart(api, lender):
    body = {"rows": pl.read_csv(lender.held_out).head(110).to_dicts()}
    knn, logistic, lda = api.post("/evaluate/compare", json=body).json()["evaluations"]
    assert logistic == api.post("/evaluate", json=body).json() | {"against_default": None}
    assert knn["against_default"]["auc_difference"] == pytest.approx(knn["auc"] - logistic["auc"])
    assert lda["against_default"]["verdict"].startswith("No real difference from logistic")


def test_labels_are_one_in_any_spelling_and_the_stated_class_is_positive(models, file):
    frame = loans().with_columns(Status=(pl.col("Status") == "bad").cast(int))
    models.train(file(frame), "--target", "Status", "--positive", "1.0")
    row = frame.row(0, named=True)
    rows = [row | {"Status": label} for label in (1, "1", 1.0, None)]
    with serve(models) as api:
        evaluation = api.post("/evaluate", json={"rows": rows}).json()
        assert evaluation["positive"] == "1"
        assert evaluation["prevalence"] == 1
        assert evaluation["rows"] == 3
        assert evaluation["unlabelled_rows"] == 1

        refusal = api.post("/evaluate", json={"rows": [*rows, row | {"Status": 2}]})
        (fault,) = refusal.json()["errors"]
        assert (fault["row"], fault["field"]) == (4, "Status")
        assert api.post("/evaluate", json={"rows": rows[3:]}).status_code == 422
