import polars as pl
import pytest

from tests.support import CSV, SAMPLE, loans, sample, serve


@pytest.mark.parametrize("model", ["knn", "logistic", "lda"])
def test_the_held_out_rows_give_exactly_what_training_reported(api, lender, model):
    reported = api.get(f"/models/{model}").json()["test"]
    found = api.post(
        f"/evaluate?model={model}", json={"rows": pl.read_csv(lender.held_out).to_dicts()}
    ).json()
    assert {key: found[key] for key in reported} == reported
    assert found == lender.evaluate(lender.held_out, "--model", model)
    assert found["training_rows"] <= 2  # the table has two pairs of equal rows


def test_rows_from_training_are_counted(api, lender):
    found = api.post("/evaluate", content=SAMPLE.read_bytes(), headers=CSV).json()
    assert 3563 <= found["training_rows"] <= 3565
    assert "any more flatter the model" in lender.ok("evaluate", SAMPLE)


def test_only_good_loans_give_the_full_matrix_with_nulls(api):
    rows = sample().filter(Status="good").head(20).to_dicts()
    found = api.post("/evaluate", json={"rows": rows}).json()
    assert found["confusion_matrix"]["labels"] == ["bad", "good"]
    assert [row[0] for row in found["confusion_matrix"]["counts"]] == [0, 0]
    assert (found["sensitivity"], found["auc"], found["roc"]) == (None, None, None)
    assert api.post("/evaluate/compare", json={"rows": rows[:1]}).status_code == 200


def test_decisions_are_set_against_outcomes_and_costed(api):
    body = {"rows": sample().head(500).to_dicts()}
    decided = [
        own["decision"] for own in api.post("/predict/batch", json=body).json()["predictions"]
    ]
    pairs = list(zip(decided, sample()["Status"]))
    found = api.post("/evaluate", json=body).json()["decisions"]
    assert (found["refer"]["rows"], found["refer"]["defaults"]) == (
        decided.count("refer"),
        pairs.count(("refer", "bad")),
    )
    assert found["cost"] == 700 * pairs.count(("approve", "bad")) + 300 * pairs.count(
        ("decline", "good")
    )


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
    with serve(models) as api:
        rows = [row | {"Status": label} for label in (1, "1", 1.0, None)]
        found = api.post("/evaluate", json={"rows": rows}).json()
        assert (
            found["positive"],
            found["prevalence"],
            found["rows"],
            found["unlabelled_rows"],
        ) == ("1", 1, 3, 1)
        (fault,) = api.post("/evaluate", json={"rows": [*rows, row | {"Status": 2}]}).json()[
            "errors"
        ]
        assert (fault["row"], fault["field"]) == (4, "Status")
        assert api.post("/evaluate", json={"rows": rows[3:]}).status_code == 422
