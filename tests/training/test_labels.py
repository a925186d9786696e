"""Open loans, and codes that hold for later files."""

import polars as pl

from tests.support import ON_STATUS, loans


def test_open_loans_and_blank_labels_are_never_counted_as_good(models, file):
    frame = loans()
    path = file(
        frame.with_columns(frame["Status"].scatter(range(50), ["Current"] * 40 + [None] * 10))
    )
    assert "--negative good" in models.refused("train", path, *ON_STATUS)
    data = models.train(path, *ON_STATUS, "--negative", "good").manifest.data
    assert (data.unlabelled_rows, data.training_rows + data.test_rows) == (50, 350)
    found = models.evaluate(path)
    assert (found["unlabelled_rows"], found["rows"]) == (50, 350)


def test_codes_and_unknowns_hold_for_later_files(models, file):
    frame = loans().with_columns(pl.col("Income").fill_null(-9), Home=pl.col("Home").rank("dense"))
    version = models.train(file(frame), *ON_STATUS, "--categorical", "Home", "--missing", "-9,99")
    assert version.manifest.inputs.columns[3].categories == ["1", "2", "3"]
    scored = models.score(file("Income,Age,Rate,Home\n-9,30,5,2\n,30,5,2.0\n-9.0,30,5,02\n"))
    assert scored.n_unique() == 1


def test_open_loans_are_not_taken_as_the_other_class_unasked(models, file):
    path = file(loans().with_columns(pl.col("Status").replace("good", "Current")))
    assert "Open loans may yet default" in models.refused("train", path, *ON_STATUS)
