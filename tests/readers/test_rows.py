"""Every applicant gets an answer, and every answer can be matched to its row."""

import gzip

import polars as pl
import pytest

from tests.support import CSV, ON_STATUS, as_text, loans, prepared, sample

FRAME = sample().head(3).drop("Status", "Marital")
HEADER, *ROWS = FRAME.write_csv().splitlines()
GAPS = "," * (FRAME.width - 1)


@pytest.mark.parametrize("empty", [GAPS, "", HEADER])
def test_an_empty_row_keeps_its_place_and_is_counted(lender_copy, api, file, empty):
    text = "\n".join([HEADER, ROWS[0], empty, ROWS[1], ROWS[2], "", GAPS, ""])
    expected = lender_copy.score(file(FRAME))["score"].to_list()
    assert lender_copy.score(file(text))["score"].to_list() == [expected[0], None, *expected[1:]]
    reply = api.post("/predict/batch", content=text, headers=CSV).json()
    answers = {answer["line"]: answer["score"] for answer in reply["predictions"]}
    assert answers == dict(zip([2, 4, 5], expected))
    assert reply["notes"] == ["Empty rows, which hold no applicant: 1. See line 3."]


@pytest.mark.parametrize("mark", ["-", "NA"])
@pytest.mark.parametrize("position", [0, 1, 3])
def test_a_row_of_marks_for_blank_is_an_applicant(lender_copy, file, mark, position):
    rows = [*ROWS[:position], ",".join([mark] * FRAME.width), *ROWS[position:]]
    scored = lender_copy.score(file("\n".join([HEADER, *rows])))
    assert (scored.height, scored["decision"][position]) == (4, "refer")


@pytest.mark.parametrize("name", ["ghi", "Jane Doe", "17", "Total Fitness"])
def test_a_last_row_with_only_an_id_is_an_applicant(lender_copy, file, name):
    scored = lender_copy.score(file(f"id,{HEADER}\nabc,{ROWS[0]}\n{name},{GAPS}\n"))
    assert scored["id"].to_list() == ["abc", name]


def test_a_last_row_that_is_cut_short_is_an_error(lender_copy, file):
    path = file(f"id,{HEADER}\nabc,{ROWS[0]}\nJane Doe,9\n")
    assert "line 3: 2 fields" in lender_copy.refused("score", path, "--output", file(""))


def test_a_row_with_an_amount_for_its_label_is_damaged(file):
    frame = loans()
    data = prepared(file(frame.with_columns(frame["Status"].scatter(5, "$5,000.00"))))
    assert "The first is line 7, Status: an amount stands among the labels" in data.notes[0]


def test_subtotals_are_named_in_training_and_scoring(models, file):
    lines = as_text(loans().with_columns(Branch=pl.Series(["North", "South"] * 200))).splitlines()
    lines.insert(100, "512000,,,,,North Total")
    path = file("\n".join(lines))
    assert "look like subtotals: line 101" in models.ok("train", path, *ON_STATUS)
    printed = models.run("score", path, "--output", file(""))
    assert "look like subtotals, and were scored all the same: 1. See line 101" in printed.err


def test_a_header_of_numbers_is_not_confused_with_a_row_of_data(models, file):
    frame = loans().with_columns(pl.col("Home") + "\n", pl.col("Age") % 5)
    frame.columns = ["", "1", "2", "3", "4"]
    version = models.train(file(frame), "--target", "4", "--positive", "bad")
    assert version.manifest.data.rows == 400


@pytest.mark.parametrize("name", ["Income", "Home", "Status"])
def test_a_line_break_inside_a_header_cell_is_a_space(models, file, name):
    frame = loans().rename({name: f"The\n{name}"})
    target = "The Status" if name == "Status" else "Status"
    version = models.train(file(frame), "--target", target, "--positive", "bad")
    assert f"The {name}" in [*version.manifest.inputs.names, version.manifest.labels.target]
    assert models.score(file(frame)).height == version.manifest.data.rows == 400


@pytest.mark.parametrize("name", ["^a.*$", "*"])
def test_a_name_that_polars_takes_for_a_pattern_is_a_name(models, file, name):
    for column in ("Income", "Home", "Status"):
        frame = loans().rename({column: name})
        target = name if column == "Status" else "Status"
        models.train(file(frame), "--target", target, "--positive", "bad", "--folds", 2)
        assert models.score(file(frame), "--reasons", 2).height == 400


def test_a_mark_for_blank_is_a_category_only_if_training_had_it(file):
    data = prepared(file(loans().with_columns(pl.col("Home").replace("free", "NA"))))
    codes = data.features.inputs.columns[3].codes
    assert codes["na"] == 0
    assert codes["NULL"] != codes["NULL"]


def test_the_wrong_curl_flag_or_a_compressed_body_is_explained(api):
    text = FRAME.write_csv()
    joined = api.post("/predict/batch", content=text.replace("\n", ""))
    form = api.post("/predict/batch", files={"file": text})
    zipped = api.post("/predict/batch", content=gzip.compress(text.encode()), headers=CSV)
    assert [reply.status_code for reply in (joined, form, zipped)] == [422, 415, 415]
    assert all("--data-binary" in reply.json()["detail"] for reply in (joined, form))
