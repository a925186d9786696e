"""What a release stored opens, whole, in every later one. Add to `saved/`; never rewrite it."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import Models, assert_holds, serve

SAVED = sorted(Path(__file__).with_name("saved").iterdir())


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
        added = api.post("/decisions", json={"id": "new", "applicant": body["rows"][0]})
        assert added.status_code == 201
        assert api.get("/monitor").json()["outcomes"]["known"] == 2
        assert api.get("/report").is_success
    assert "[columns.Income]" in models.ok("config")
    assert "Outcomes by group" in models.ok("policy", "--loss", 5, "--margin", 1)
