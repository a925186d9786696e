"""The points table, read back from its file."""

import zipfile
from datetime import date

import polars as pl
import pytest

import loanmark
from loanmark.schema.text import unescaped
from tests.export import tables
from tests.support import ROOT, SAMPLE, Models, sample


def exported(models, path, *options):
    models.ok("export", "--format", "points", "--output", path, *options)
    if path.suffix == ".xlsx":
        return pl.read_excel(path, infer_schema_length=None).to_dicts()
    rows = pl.read_csv(path, infer_schema_length=None).to_dicts()
    return [{k: unescaped(v) if isinstance(v, str) else v for k, v in r.items()} for r in rows]


def fits(row, value):
    if row["kind"] == "blank" or value is None:
        return row["kind"] == "blank" and value is None
    if row["kind"] in ("category", "code"):
        return row["values"] == str(value)
    if row["kind"] == "other" or row["to"] is None:
        return True
    return float(value) < row["to"] or (float(value) == row["to"] and row["to_included"])


def score_by_hand(rows, applicant):
    total = rows[0]["points"]
    for name in dict.fromkeys(row["column"] for row in rows[1:]):
        row = next(row for row in rows if row["column"] == name and fits(row, applicant[name]))
        total += row["points"]
        if row["points_per_unit"]:
            total += row["points_per_unit"] * (float(applicant[name]) - row["start"])
    return total


@pytest.mark.parametrize("transform", ["curves", "standard"])
@pytest.mark.parametrize(("suffix", "model"), [(".csv", "logistic"), (".xlsx", "lda")])
def test_the_file_alone_gives_the_services_scores(models, tmp_path, transform, suffix, model):
    version = loanmark.save(tables.trained(transform=transform), models.folder)
    rows = exported(models, tmp_path / f"points{suffix}", "--model", model)
    frame = tables.book(300, seed=1).with_columns(
        Rate=pl.col("Rate").str.strip_suffix("%"), Job=pl.int_range(300) % 14 - 1
    )
    frame[0, "Home"], frame[1, "Amount"] = "tent", 10**7
    for applicant, expected in zip(frame.to_dicts(), version.predict(frame, model=model)["score"]):
        income, born = applicant[tables.INCOME], date.fromisoformat(applicant["Born"])
        applicant["Share"] = applicant["Amount"] / income if income else None
        applicant["Age"] = 2020 - born.year - (born.month > 5)
        assert score_by_hand(rows, applicant) == pytest.approx(expected, abs=0.00501)


def test_each_row_has_its_share_of_the_loans_and_their_default_rate(models, tmp_path):
    models.train(SAMPLE, "--target", "Status", "--positive", "bad", "--test-size", 0)
    rows = pl.DataFrame(exported(models, tmp_path / "points.csv")[1:], infer_schema_length=None)
    shares = rows.group_by("column").agg(pl.col("share_of_loans").sum())["share_of_loans"]
    assert shares.to_list() == pytest.approx([1] * 12, abs=1e-5)

    band = rows.filter(column="Income", kind="range").row(3, named=True)
    members = sample().filter(pl.col("Income").is_between(band["start"], band["to"], "left"))
    assert band["share_of_loans"] == pytest.approx(len(members) / len(sample()), abs=1e-7)
    assert band["default_rate"] == pytest.approx((members["Status"] == "bad").mean(), abs=1e-7)
    two_loans = rows.filter(column="Job", kind="blank").row(0, named=True)
    assert (round(two_loans["share_of_loans"] * 4454), two_loans["default_rate"]) == (2, None)


def test_text_that_a_spreadsheet_would_run_stays_text(models, tmp_path):
    loanmark.save(tables.trained(classifiers="logistic"), models.folder)
    assert "=1+1" in [row["values"] for row in exported(models, tmp_path / "points.xlsx")]
    with zipfile.ZipFile(tmp_path / "points.xlsx") as workbook:
        assert b"<f>" not in workbook.read("xl/worksheets/sheet1.xml")
    exported(models, tmp_path / "points.csv")
    text = (tmp_path / "points.csv").read_text()
    assert (",'=1+1," in text, ",'=Income," in text, ",=" in text) == (True, True, False)


def test_a_version_of_the_first_release_has_points_and_no_loans(tmp_path):
    models = Models(ROOT / "tests" / "saved" / "format-1")
    rows = exported(models, tmp_path / "points.csv")
    applicant = {"Income": 3174.37, "Age": 53, "Rate": 21.9, "Home": "own"}
    expected = models.store.load().predict(pl.DataFrame([applicant]))["score"].item()
    assert score_by_hand(rows, applicant) == pytest.approx(expected, abs=0.00501)
    assert {row["share_of_loans"] for row in rows} == {None}
