"""The routes that evaluate a version on labelled rows."""

from collections import Counter

import polars as pl
import pytest

from tests.support import CSV, ON_STATUS, SAMPLE, loans, sample, serve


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


def test_flagged_columns_are_the_warnings_of_the_same_rows_counted(api, lender, file):
    frame = sample().head(200).with_columns(pl.col("Records").replace("yes", "Y"))
    frame = frame.with_columns(frame["Age"].scatter([0, 1], None).scatter(2, 900))
    body = {"rows": frame.to_dicts()}
    answers = api.post("/predict/batch", json=body).json()["predictions"]
    warnings = Counter(
        (warning["feature"], warning["code"]) for each in answers for warning in each["warnings"]
    )

    columns = api.post("/evaluate", json=body).json()["flagged_columns"]
    assert {(each["feature"], each["code"]): each["rows"] for each in columns} == warnings
    assert columns[0]["feature"] == "Records"
    printed = lender.ok("evaluate", file(frame))
    assert columns[0]["message"] in printed
    assert "In 2 rows, Age is blank." in printed
    assert "In 1 row, Age is outside the limits" in printed


def test_two_versions_are_tested_on_the_same_rows_unless_their_labels_differ(lender, lender_copy):
    lender_copy.ok("train", SAMPLE, *ON_STATUS, "--features", "Age,Time")
    lender_copy.ok("train", SAMPLE, "--target", "Status", "--positive", "good", "--features", "Age")
    table = {"content": lender.held_out.read_bytes(), "headers": CSV}
    with serve(lender_copy) as api:
        comparison = api.post("/evaluate/versions?version=v3", **table).json()
        weak, live = comparison["evaluation"], comparison["against"]
        assert weak == api.post("/evaluate?version=v3", **table).json()
        assert live == api.post("/evaluate", **table).json()
        assert comparison["difference"]["auc_difference"] == pytest.approx(
            weak["auc"] - live["auc"]
        )
        assert comparison["difference"]["verdict"].startswith("Worse than v2")

        same_model = api.post("/evaluate/versions?version=v2&against=v1", **table).json()
        assert not same_model["difference"]["differs"]
        for query, status in {"version=v4": 409, "version=v9": 404, "decimal=x": 422}.items():
            assert api.post(f"/evaluate/versions?{query}", **table).status_code == status
