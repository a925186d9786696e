"""The routes that predict, and how they refuse bad input."""

import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from tests.support import CSV, ON_STATUS, as_text, clouds, loans, sample, serve

ROUTES = ("/predict", "/predict/batch", "/evaluate", "/evaluate/compare")


def post(api, path, row_json):
    """Post one row's JSON. A route of many rows gets it as the second of two."""
    if path == "/predict":
        return api.post(path, content=row_json)
    good_row_json = json.dumps(sample().row(0, named=True))
    return api.post(path, content=f'{{"rows": [{good_row_json}, {row_json}]}}')


def test_the_example_gets_a_whole_answer(api):
    answer = api.post("/predict", json=api.get("/models").json()["example"]).json()
    fields = (
        "model version prediction probabilities decision score reasons warnings rules expected_loss"
    )
    assert list(answer) == fields.split()
    assert (answer["model"], answer["version"], answer["warnings"]) == ("logistic", "v2", [])
    assert sum(answer["probabilities"].values()) == pytest.approx(1)


@pytest.mark.parametrize("model", ["knn", "logistic", "lda"])
def test_an_answer_is_the_same_alone_at_once_in_a_batch_and_after_a_restart(api, lender, model):
    def predict_alone(row):
        return api.post(f"/predict?model={model}", json=row).json()

    frame = sample().head(80)
    batch_path = f"/predict/batch?model={model}"
    batch = api.post(batch_path, json={"rows": frame.to_dicts()}).json()
    with ThreadPoolExecutor(8) as pool:
        alone = list(pool.map(predict_alone, frame.to_dicts()))
    assert alone == [{"model": model, "version": "v2", **answer} for answer in batch["predictions"]]
    with serve(lender) as restarted:
        from_csv = restarted.post(batch_path, content=frame.write_csv(), headers=CSV).json()
    assert [answer.pop("line") for answer in from_csv["predictions"]] == list(range(2, 82))
    assert from_csv == batch


def test_order_case_spaces_numeric_text_and_unscored_columns_change_nothing(api, applicant):
    odd = dict(reversed(applicant.items())) | {"Home": " OWNER ", "Age": f"{applicant['Age']:g}"}
    odd |= {"Marital": "single", "Status": {"any": "thing"}}
    assert api.post("/predict", json=odd).json() == api.post("/predict", json=applicant).json()


def test_whole_and_fractional_ages_are_one_type(api, applicant):
    integer = api.post("/predict", json=applicant | {"Age": 41}).json()
    whole_float = api.post("/predict", json=applicant | {"Age": 41.0}).json()
    fractional = api.post("/predict", json=applicant | {"Age": 41.5}).json()
    assert integer == whole_float != fractional
    assert fractional["warnings"] == []


@pytest.mark.parametrize("path", ROUTES)
@pytest.mark.parametrize(
    "value",
    [
        '"abc"',
        "true",
        "NaN",
        "-Infinity",
        "1e999",
        '"1e999"',
        '"1_000"',
        '"1,234"',
        "[1]",
        "9" * 400,
    ],
)
def test_what_is_no_number_is_refused_by_row_and_field(api, applicant, path, value):
    text = json.dumps(applicant | {"Status": "bad", "Age": "?"}).replace('"?"', value)
    reply = post(api, path, text)
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    (fault,) = reply.json()["errors"]
    assert (fault["field"], fault["row"]) == ("Age", None if path == "/predict" else 1)


@pytest.mark.parametrize("path", ROUTES)
def test_a_misspelt_field_is_refused_with_both_names(api, applicant, path):
    reply = post(api, path, json.dumps(applicant | {"Status": "bad"}).replace("Income", "incom"))
    assert reply.status_code == 422
    assert "incom: is not a known field. Did you mean 'Income'?" in reply.json()["detail"]
    assert "Income: is missing" in reply.json()["detail"]
    assert post(api, path, json.dumps(applicant | {"Status": "bad", "Extra": 1})).status_code == 422


@pytest.mark.parametrize("path", ROUTES)
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"null",
        b'{"rows": []}',
        b'{"rows": [[]]}',
        b'{"rows": "a"}',
        b'{"Home": "\\ud800"}',
        b"\xff",
        b"[" * 9999,
    ],
)
def test_a_broken_body_is_a_422(api, path, body):
    reply = api.post(path, content=body, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"Home": "boat"}, "unseen_category"),
        ({"Age": None}, "unexpected_blank"),
        ({"Records": ""}, "unexpected_blank"),
        ({"Income": 1e308}, "out_of_range"),
        ({"Age": -30}, "out_of_range"),
    ],
)
@pytest.mark.parametrize("model", ["knn", "logistic"])
def test_what_training_never_saw_is_named_and_referred(api, applicant, change, code, model):
    answer = api.post(f"/predict?model={model}", json=applicant | change).json()
    (changed_field,) = change
    (warning,) = answer["warnings"]
    assert (warning["feature"], warning["code"]) == (changed_field, code)
    assert answer["decision"] == "refer"


def test_a_blank_that_training_had_is_scored_without_a_warning(api, applicant):
    blank = api.post("/predict", json=applicant | {"Income": None}).json()
    empty = api.post("/predict", json=applicant | {"Income": ""}).json()
    usual = api.post("/predict", json=applicant | {"Income": 120}).json()
    assert blank == empty
    assert blank["warnings"] == []
    assert (blank["reasons"][0]["feature"], blank["reasons"][0]["value"]) == ("Income", None)
    assert blank["probabilities"]["bad"] > usual["probabilities"]["bad"]


def test_the_query_picks_the_version_the_threshold_and_the_reasons(api, applicant):
    def ask(query):
        return api.post(f"/predict?{query}", json=applicant).json()

    earlier = ask("version=v1")
    assert (earlier["version"], earlier["decision"], earlier["score"]) == ("v1", None, None)

    risk = ask("")["probabilities"]["bad"]
    assert ask(f"threshold={risk - 1e-9}")["prediction"] == "bad"
    assert ask(f"threshold={risk}")["prediction"] == "good"

    assert len(ask("reasons=0")["reasons"]) == 0
    assert len(ask("reasons=1")["reasons"]) == 1
    assert ask("model=knn")["reasons"] is None

    for query in ("threshold=2", "threshold=nan", "treshold=0.2", "reasons=-1"):
        assert ask(query)["status"] == 422
    for query in ("model=svm", "version=../v1"):
        assert ask(query)["status"] == 404


def test_curl_without_a_content_type_works_for_json_and_csv(api, applicant):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.post("/predict", content=json.dumps(applicant), headers=form).status_code == 200
    assert api.post("/evaluate", content=sample().write_csv(), headers=form).json()["rows"] == 4454


def test_a_csv_body_may_have_extra_columns_and_its_faults_name_their_line(api):
    text = sample().head(3).with_columns(Extra=1).write_csv()
    assert len(api.post("/predict/batch", content=text, headers=CSV).json()["predictions"]) == 3
    for bad_age in ("inf", "12%", "true"):
        bad_text = text.replace(",58,", f",{bad_age},")
        (fault,) = api.post("/predict/batch", content=bad_text, headers=CSV).json()["errors"]
        assert (fault["line"], fault["field"]) == (3, "Age")


def test_any_column_name_works_and_a_unit_from_training_is_understood(models, file):
    names = {"Income": "model_config", "Age": "_id2", "Home": "a/b c,d"}
    table = file(as_text(loans().rename(names), Rate="{}%".format))
    models.train(table, *ON_STATUS, "--keep", "_id2,a/b c,d")
    with serve(models) as api:
        example = api.get("/models").json()["example"]
        assert set(example) == {*names.values(), "Rate"}
        plain = api.post("/predict", json=example | {"Rate": 12.5}).json()
        with_unit = api.post("/predict", json=example | {"Rate": "12.5%"}).json()
        assert plain == with_unit
        assert plain["prediction"]
        assert api.get("/openapi.json").status_code == 200


def test_many_classes_have_a_probability_each_and_no_threshold(models, file):
    frame = clouds(5, 200)
    models.train(file(frame), "--target", "kind")
    row = frame.row(3, named=True)
    with serve(models) as api:
        answer = api.post("/predict", json=row).json()
        assert answer["prediction"] == "k3"
        assert len(answer["probabilities"]) == 5
        assert answer["reasons"] is None
        assert api.post("/predict?threshold=0.5", json=row).status_code == 422

        rows_of_one_class = frame.filter(pl.col("kind") == "k1").to_dicts()
        evaluation = api.post("/evaluate", json={"rows": rows_of_one_class}).json()
        has_sensitivity = [rates["sensitivity"] is not None for rates in evaluation["per_class"]]
        assert has_sensitivity == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("charset", "status"), [("=utf-16", 200), ("=klingon", 422), ("=hex", 422), ("*=%00''a", 422)]
)
def test_a_csv_body_is_decoded_by_its_charset(api, charset, status):
    headers = {"Content-Type": f"text/csv; charset{charset}"}
    body = sample().head(2).write_csv().encode("utf-16")
    assert api.post("/predict/batch", content=body, headers=headers).status_code == status


@pytest.mark.parametrize("path", ROUTES)
def test_a_flood_of_unknown_fields_gets_a_short_refusal(api, path):
    reply = post(api, path, json.dumps(dict.fromkeys(map(str, range(60_000)), 1)))
    assert reply.json()["detail"].endswith("It has over 10,000 fields.")
