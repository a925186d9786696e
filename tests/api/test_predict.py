import json
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from tests.support import CSV, ON_STATUS, as_text, clouds, loans, sample, serve

ROUTES = ("/predict", "/predict/batch", "/evaluate", "/evaluate/compare")


def post(api, path, text):
    """`text` is one row's JSON. A route of many rows gets it as the second of two."""
    if path != "/predict":
        text = f'{{"rows": [{json.dumps(sample().row(0, named=True))}, {text}]}}'
    return api.post(path, content=text)


def test_the_example_gets_a_whole_answer(api):
    found = api.post("/predict", json=api.get("/models").json()["example"]).json()
    fields = "model version prediction probabilities decision score reasons warnings"
    assert list(found) == fields.split()
    assert (found["model"], found["version"], found["warnings"]) == ("logistic", "v2", [])
    assert sum(found["probabilities"].values()) == pytest.approx(1)


@pytest.mark.parametrize("model", ["knn", "logistic", "lda"])
def test_an_answer_is_the_same_alone_at_once_in_a_batch_and_after_a_restart(api, lender, model):
    frame, path = sample().head(80), f"/predict/batch?model={model}"
    batch = api.post(path, json={"rows": frame.to_dicts()}).json()
    with ThreadPoolExecutor(8) as pool:
        alone = list(
            pool.map(
                lambda row: api.post(f"/predict?model={model}", json=row).json(), frame.to_dicts()
            )
        )
    assert alone == [{"model": model, "version": "v2", **own} for own in batch["predictions"]]
    with serve(lender) as again:
        assert again.post(path, content=frame.write_csv(), headers=CSV).json() == batch


def test_order_case_spaces_numeric_text_and_unscored_columns_change_nothing(api, applicant):
    odd = dict(reversed(applicant.items())) | {"Home": " OWNER ", "Age": f"{applicant['Age']:g}"}
    odd |= {"Marital": "single", "Status": {"any": "thing"}}
    assert api.post("/predict", json=odd).json() == api.post("/predict", json=applicant).json()


def test_whole_and_fractional_ages_are_one_type(api, applicant):
    a, b, c = (
        api.post("/predict", json=applicant | {"Age": age}).json() for age in (41, 41.0, 41.5)
    )
    assert a == b != c
    assert c["warnings"] == []


@pytest.mark.parametrize("path", ROUTES)
@pytest.mark.parametrize(
    "value",
    [
        '"abc"',
        "true",
        "NaN",
        "-Infinity",
        "1e999",
        '"nan"',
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
    assert (
        api.post(path, content=body, headers={"Content-Type": "application/json"}).status_code
        == 422
    )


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
    found = api.post(f"/predict?model={model}", json=applicant | change).json()
    assert [(own["feature"], own["code"]) for own in found["warnings"]] == [(*change, code)]
    assert found["decision"] == "refer"


def test_a_blank_that_training_had_is_scored_without_a_warning(api, applicant):
    blank, empty, usual = (
        api.post("/predict", json=applicant | {"Income": v}).json() for v in (None, "", 120)
    )
    assert blank == empty
    assert blank["warnings"] == []
    assert (blank["reasons"][0]["feature"], blank["reasons"][0]["value"]) == ("Income", None)
    assert blank["probabilities"]["bad"] > usual["probabilities"]["bad"]


def test_the_query_picks_the_version_the_threshold_and_the_reasons(api, applicant):
    def ask(query):
        return api.post(f"/predict?{query}", json=applicant).json()

    earlier, risk = ask("version=v1"), ask("")["probabilities"]["bad"]
    assert (earlier["version"], earlier["decision"], earlier["score"]) == ("v1", None, None)
    assert [ask(f"threshold={at}")["prediction"] for at in (risk - 1e-9, risk)] == ["bad", "good"]
    assert [len(ask(f"reasons={most}")["reasons"]) for most in (0, 1)] == [0, 1]
    assert ask("model=knn")["reasons"] is None
    refused = [
        "threshold=2",
        "threshold=nan",
        "treshold=0.2",
        "reasons=-1",
        "model=svm",
        "version=../v1",
    ]
    assert [ask(query)["status"] for query in refused] == [422, 422, 422, 422, 404, 404]


def test_curl_without_a_content_type_works_for_json_and_csv(api, applicant):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.post("/predict", content=json.dumps(applicant), headers=form).status_code == 200
    assert api.post("/evaluate", content=sample().write_csv(), headers=form).json()["rows"] == 4454


def test_a_csv_body_may_have_extra_columns_and_its_faults_name_their_line(api):
    text = sample().head(3).with_columns(Extra=1).write_csv()
    assert len(api.post("/predict/batch", content=text, headers=CSV).json()["predictions"]) == 3
    for bad in ("inf", "NaN", "true"):
        (fault,) = api.post(
            "/predict/batch", content=text.replace(",58,", f",{bad},"), headers=CSV
        ).json()["errors"]
        assert (fault["line"], fault["field"]) == (3, "Age")


def test_any_column_name_works_and_a_unit_from_training_is_understood(models, file):
    names = {"Income": "model_config", "Age": "_id2", "Home": "a/b c,d"}
    models.train(
        file(as_text(loans().rename(names), Rate="{}%".format)),
        *ON_STATUS,
        "--keep",
        "_id2,a/b c,d",
    )
    with serve(models) as api:
        example = api.get("/models").json()["example"]
        assert set(example) == {*names.values(), "Rate"}
        plain, spelled = (
            api.post("/predict", json=example | {"Rate": v}).json() for v in (12.5, "12.5%")
        )
        assert plain == spelled
        assert plain["prediction"]
        assert api.get("/openapi.json").status_code == 200


def test_many_classes_have_a_probability_each_and_no_threshold(models, file):
    frame = clouds(5, 200)
    models.train(file(frame), "--target", "kind")
    with serve(models) as api:
        found = api.post("/predict", json=frame.row(3, named=True)).json()
        assert (found["prediction"], len(found["probabilities"]), found["reasons"]) == (
            "k3",
            5,
            None,
        )
        assert api.post("/predict?threshold=0.5", json=frame.row(3, named=True)).status_code == 422
        evaluation = api.post(
            "/evaluate", json={"rows": frame.filter(pl.col("kind") == "k1").to_dicts()}
        ).json()
        assert [own["sensitivity"] is None for own in evaluation["per_class"]] == [
            True,
            False,
            True,
            True,
            True,
        ]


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
