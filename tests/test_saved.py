"""What a release stored opens, whole, in every later one. Add to `saved/`; never rewrite it."""

import json
import shutil
import tomllib
from pathlib import Path

import polars as pl
import pytest

from tests.support import Models, assert_holds, serve

SAVED = sorted(Path(__file__).with_name("saved").iterdir())
FORMAT_2 = Path(__file__).with_name("saved") / "format-2"


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: folder.name)
def test_a_saved_version_and_its_records_give_the_answers_that_they_gave(folder, tmp_path):
    models = Models(shutil.copytree(folder, tmp_path / "models"))
    expected = json.loads((folder / "expected.json").read_text())
    body = {"rows": expected["rows"]}
    with serve(models) as api:
        for model, answers in expected["answers"].items():
            assert_holds(api.post(f"/predict/batch?model={model}", json=body).json(), answers)
        assert api.post("/evaluate", json=body).json()["training_rows"] == expected["training_rows"]
        for stored in expected["decisions"]:
            assert_holds(api.get(f"/decisions/{stored['id']}").json(), stored)
        for path, reply in expected.get("replies", {}).items():
            assert_holds(api.get(path).json(), reply)
        added = api.post("/decisions", json={"id": "new", "applicant": body["rows"][0]})
        assert added.status_code == 201
        assert api.get("/monitor").json()["outcomes"]["known"] == 2
        assert api.get("/report").is_success
    config = tomllib.loads(models.ok("config"))
    assert "Income" in config["columns"]
    assert_holds(config, expected.get("config", {}))
    assert "Outcomes by group" in models.ok("policy", "--loss", 5, "--margin", 1)


def test_the_past_loans_of_format_2_test_a_new_rule_on_an_unscored_column(tmp_path):
    models = Models(shutil.copytree(FORMAT_2, tmp_path / "models"))
    (config := tmp_path / "rule.toml").write_text(
        '[[policy.rules]]\ndecision = "refer"\ncolumn = "Channel"\none_of = ["branch"]\n'
        'reason = "A branch sent the application"\n'
    )
    printed = models.ok("policy", "--config", config)
    assert "would have caught 114 of 300, of which 28 defaulted" in printed


def test_the_records_of_format_2_export_with_their_context(tmp_path):
    models = Models(shutil.copytree(FORMAT_2, tmp_path / "models"))
    models.ok("records", "export", "--output", output := tmp_path / "decided.csv")
    assert pl.read_csv(output).select("Channel", "Sex", "Status").rows() == [
        ("web", "female", "bad"),
        ("broker", "male", "good"),
        ("branch", "female", None),
        ("web", None, None),
    ]
