"""One rule for numbers: on every route, in every format, and whatever the other rows hold."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import loanmark
from loanmark.readers import delimited
from tests.support import CSV, ON_STATUS, as_text, loans, prepared, sample

texts = st.one_of(
    st.sampled_from(["NA", "nan", "$129", "(12)", "12%", "12k", "USD 5", " 7 ", "1e2", "inf", "-"]),
    st.sampled_from(["2.125", "2,125", "12,5", "12.5", "1.234,5", "1,234.5", "1 200", "0,125"]),
    st.text("0129.,-$ ", min_size=1, max_size=6),
)


@pytest.fixture
def applicant():
    """One whose other numbers are whole, and so show no decimal mark."""
    return sample().drop("Status").row(0, named=True)


def rows_with(applicant, incomes):
    return pl.DataFrame([applicant | {"Income": income} for income in incomes])


def risks(version, table):
    """Each row's probability of default, or None if the table is refused."""
    try:
        return version.predict(table)["probability_bad"].to_list()
    except loanmark.LoanmarkError:
        return None


def served_risks(reply):
    if reply.status_code == 422:
        return None
    answers = reply.json().get("predictions", [reply.json()])
    return [answer["probabilities"]["bad"] for answer in answers]


@settings(max_examples=120)
@given(text=texts)
def test_a_text_gives_one_result_on_every_route_and_in_every_format(
    api, lender, applicant, tmp_path, text
):
    frame, version = rows_with(applicant, [text]), loanmark.load(lender.folder)
    frame.write_csv(tmp_path / "a.csv")
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_excel(tmp_path / "a.xlsx")
    results = [
        served_risks(api.post("/predict", json=frame.row(0, named=True))),
        served_risks(api.post("/predict/batch", json={"rows": frame.to_dicts()})),
        served_risks(api.post("/predict/batch", content=frame.write_csv(), headers=CSV)),
        risks(version, frame),
        *(risks(version, tmp_path / f"a.{suffix}") for suffix in ("csv", "parquet", "xlsx")),
    ]
    assert results == [results[0]] * len(results)


@pytest.fixture(scope="module", params=["none", ".", ","])
def version(request, tmp_path_factory):
    """Trained on a file that shows no decimal mark, the point or the comma."""
    frame = loans().drop("Rate")
    if request.param == "none":
        frame = frame.with_columns(pl.col("Income").cast(int))
    path = tmp_path_factory.mktemp("marks") / "loans.csv"
    path.write_text(as_text(frame, ";").replace(".", request.param))
    return loanmark.train(path, target="Status", positive="bad", classifiers="logistic")


@settings(max_examples=80)
@given(text=texts, neighbours=st.lists(st.lists(texts, max_size=3), min_size=3, max_size=3))
def test_a_rows_answer_never_changes_with_the_other_rows(version, file, text, neighbours):
    answers = set()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "LOOK_AHEAD", 1)
        for others in [[], ["12,5"], ["12.5"], *neighbours]:
            frame = rows_with({"Age": 30, "Home": "own"}, [*others, text])
            for separator in ",;":
                answers.add((risks(version, file(as_text(frame, separator))) or [None])[-1])
    assert len(answers - {None}) <= 1


@pytest.mark.parametrize(("first", "last"), [("2.125", "12,5"), ("12,5", "2.125"), ("1.5", "1,5")])
def test_two_decimal_marks_are_refused_with_both_lines_however_far_apart(
    lender, api, applicant, file, monkeypatch, first, last
):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 2000)
    monkeypatch.setattr(delimited, "LOOK_AHEAD", 100)
    frame = rows_with(applicant, [first, *["129"] * 300, last])
    message = lender.refused("score", file(frame), "--output", file(""))
    assert f"line 2, Income: '{first}'" in message
    assert f"line 303, Income: '{last}'" in message
    reply = api.post("/predict/batch", json={"rows": frame.to_dicts()}).json()
    assert {fault["row"] for fault in reply["errors"]} == {0, 301}
    assert "?decimal=," in reply["detail"]
    assert api.post("/predict/batch?decimal=,", json={"rows": frame.to_dicts()}).is_success


def test_training_asks_about_two_decimal_marks(models, file):
    path = file(as_text(loans(), ";", Rate=lambda rate: str(rate).replace(".", ",")))
    message = models.refused("train", path, *ON_STATUS)
    assert "line 2, Income" in message
    assert "line 2, Rate" in message


@pytest.mark.parametrize(
    ("text", "value"), [("NA", None), ("NaN", None), ("$129", 129), ("(12)", -12)]
)
def test_a_written_number_is_scored_as_its_value(api, applicant, text, value):
    written, plain = (api.post("/predict", json=applicant | {"Income": v}) for v in (text, value))
    assert written.json() == plain.json()


@pytest.mark.parametrize(("text", "unit"), [("12%", "%"), ("12k", "k"), ("5 lakh", "lakh")])
def test_a_unit_that_could_change_the_size_is_refused_by_name(api, applicant, text, unit):
    reply = api.post("/predict", json=applicant | {"Income": text})
    assert f"has the unit '{unit}'" in reply.json()["detail"]


@pytest.mark.parametrize(
    "pattern", ["Rs. {:,}", "KSh {}", "₫{}", "{} shillings", "R{:,}.00", "{}kr", "ر.س {:,}"]
)
def test_a_number_with_a_unit_that_its_column_shares_is_a_number(file, pattern):
    frame = loans().with_columns(pl.col("Income").cast(int))
    data = prepared(file(as_text(frame, Income=pattern.format)))
    np.testing.assert_array_equal(data.features.input_values[0], frame["Income"].to_numpy())


@pytest.mark.parametrize("pattern", ["Branch {}", "A{}", "{:03}xx", "Zone {}0"])
def test_a_numbered_name_stays_a_category(file, pattern):
    frame = loans().with_columns(pl.col("Age") % 9 + 1)
    data = prepared(file(as_text(frame, Age=pattern.format)), keep="Age")
    assert data.features.inputs.columns[1].type == "category"


@pytest.mark.parametrize(
    ("spellings", "values"),
    [
        (["< 1 year", "1 year", "2 years", "10+ years"], [0.5, 1, 2, 10]),
        (["0yrs 3mon", "1yrs 6mon", "2yrs 0mon", "11yrs 9mon"], [0.25, 1.5, 2, 11.75]),
    ],
)
def test_periods_are_ordered_quantities(file, spellings, values):
    data = prepared(file(loans().with_columns(Employed=pl.Series(spellings * 100))))
    assert data.features.input_values[-1, :4].tolist() == values


def test_bands_that_are_not_read_in_order_get_a_note(file):
    bands = pl.Series(["0-1 years", "2-5 years", "6-9 years", "10+ years"] * 100)
    data = prepared(file(loans().with_columns(Employed=bands)))
    assert "Employed looks like ordered bands, but is read as unordered categories." in data.notes


def test_codes_that_differ_in_a_last_zero_stay_apart(file):
    codes = pl.Series(["1.1", "1.10", "1", "1.0", "01"] * 80)
    data = prepared(file(loans().with_columns(Product=codes)), categorical="Product")
    assert data.features.inputs.columns[-1].categories == ["1", "1.1", "1.10"]


def test_a_fraction_where_training_had_no_percentage_so_small_gets_a_warning(models, file):
    models.train(file(as_text(loans(), Rate="{}%".format)), *ON_STATUS)
    scored = models.score(file("Income,Age,Rate,Home\n3000,40,0.24,own\n3000,40,24,own\n"))
    assert scored["warnings"].to_list() == ["Rate", None]


def test_numbers_too_small_to_divide_by_train(models, file):
    frame = loans().with_columns(Tiny=pl.Series([1e-310, 1e-320, 0, 3e-315] * 100))
    version = models.train(file(frame), *ON_STATUS)
    assert version.manifest.models["logistic"].cross_validation["auc"] > 0.6
