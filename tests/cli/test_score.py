import subprocess

import polars as pl
import pytest

from loanmark.readers import columns, delimited
from tests.support import LOANMARK, ON_STATUS, SAMPLE, loans, sample, until


@pytest.mark.parametrize("model", ["logistic", "knn"])
def test_a_file_gets_the_answers_of_predict_in_order_behind_its_ids(
    lender_copy, api, file, monkeypatch, model
):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 20_000)
    monkeypatch.setattr(delimited, "LOOK_AHEAD", 100)
    frame = sample().with_columns(sample()["Home"].scatter(2, "boat"))
    path = file(frame.with_columns(loan_id=pl.format("A{}", pl.int_range(pl.len()))))
    scored = lender_copy.score(path, "--model", model).to_dicts()
    served = api.post(f"/predict/batch?model={model}", json={"rows": frame.to_dicts()}).json()
    assert [row["warnings"] for row in scored[:4]] == [None, None, "Home", None]
    for at, (row, answer) in enumerate(zip(scored, served["predictions"], strict=True)):
        assert row["loan_id"] == f"A{at}"
        assert row["probability_bad"] == answer["probabilities"]["bad"]
        assert all(row[key] == answer[key] for key in ("prediction", "decision", "score"))
        assert (row["warnings"] or "") == "; ".join(flag["feature"] for flag in answer["warnings"])
        written = [
            [row.get(f"reason_{n}{part}") for part in ("", "_value", "_effect", "_text", "_code")]
            for n in range(1, 5)
        ]
        assert [own for own in written if own[0]] == [
            [
                r["feature"],
                f"{r['value']:g}" if isinstance(r["value"], float) else r["value"],
                r["effect"],
                r["text"],
                r["code"],
            ]
            for r in answer["reasons"] or []
        ]


def test_parquet_in_and_out_gives_what_csv_does(lender_copy, tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_CELLS", 1)
    sample().write_parquet(tmp_path / "in.parquet")
    lender_copy.ok("score", tmp_path / "in.parquet", "--output", tmp_path / "out.parquet")
    assert (
        pl.read_parquet(tmp_path / "out.parquet").to_dicts() == lender_copy.score(SAMPLE).to_dicts()
    )


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_late_fault_leaves_the_earlier_output_as_it_was(
    lender_copy, file, tmp_path, monkeypatch, name
):
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 5000)
    monkeypatch.setattr(delimited, "LOOK_AHEAD", 100)
    path = file(sample().with_columns(sample()["Age"].cast(str).scatter(4000, "old")))
    (output := tmp_path / name).write_text("earlier")
    assert "line 4002, Age: 'old'" in lender_copy.refused("score", path, "--output", output)
    assert output.read_text() == "earlier"
    assert not list(tmp_path.glob(".loanmark-*"))


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_run_that_is_stopped_leaves_no_file(lender_copy, file, tmp_path, name):
    words = [
        "score",
        file(pl.concat([sample()] * 100)),
        "--output",
        tmp_path / name,
        "--model",
        "knn",
    ]
    with subprocess.Popen([LOANMARK, *words, "--models-dir", lender_copy.folder]) as process:
        until(lambda: list(tmp_path.glob(".loanmark-*")))
        process.terminate()
    assert process.returncode
    assert [*tmp_path.glob(".loanmark-*"), *tmp_path.glob("out.*")] == []


def test_the_input_is_never_overwritten(lender_copy, file):
    path = file(sample())
    assert "is the input" in lender_copy.refused("score", path, "--output", path)


def test_text_that_a_spreadsheet_would_run_stays_text(models, file):
    frame = loans().with_columns(
        pl.col("Home").replace("rent", "@rent"), pl.col("Status").replace("good", "+ok")
    )
    frame = frame.rename({"Home": "-Home"}).with_columns(
        pl.Series("=id", ["=1+1", "-7", "\t=x", "007"] * 100)
    )
    models.train(file(frame), *ON_STATUS, "--exclude", "=id")
    scored = models.score(file(frame), "--reasons", 4)
    assert scored["'=id"].to_list()[:4] == ["'=1+1", "-7", "'\t=x", "007"]
    assert set(scored["prediction"]) == {"bad", "'+ok"}
    assert "'-Home" in scored["reason_1"]
    assert "'@rent" in scored["reason_1_value"]


def test_percent_signs_are_refused_where_training_had_fractions(models, file):
    models.train(file(loans().with_columns(pl.col("Rate") / 100)), *ON_STATUS)
    later = file("Income,Age,Rate,Home,Status\n2000,30,0.2%,own,bad\n")
    assert "line 2, Rate: '0.2%' has the unit '%'" in models.refused("evaluate", later)
