"""Records stay with the model that made them."""

import shutil

import polars as pl

from tests.support import loans, serve

POLICY = ("policy", "--loss", 700, "--margin", 300, "--promote")


def decide(api, identifier, applicant):
    return api.post("/decisions", json={"id": identifier, "applicant": applicant})


def test_records_outlive_a_models_folder_that_is_rebuilt_with_other_columns_and_labels(
    lender_copy, models, database, applicant, file, tmp_path, monkeypatch
):
    with serve(lender_copy, database_url=database) as api:
        first = decide(api, "old", applicant).json()

    renamed = loans().with_columns(pl.col("Status").replace({"bad": "default", "good": "paid"}))
    models.train(
        file(renamed.rename({"Status": "Job"})), "--target", "Job", "--positive", "default"
    )
    models.ok(*POLICY)
    new_applicant = models.store.manifest("v2").inputs.example
    with serve(models, database_url=database) as api:
        assert decide(api, "new", new_applicant).json()["version"] == first["version"]
        assert api.get("/monitor").json()["decisions"]["total"] == 1
        again = decide(api, "old", applicant | {"Age": str(applicant["Age"])})
        assert (again.status_code, again.json()) == (200, first)
        assert decide(api, "old", applicant | {"Age": 61}).status_code == 409
        assert decide(api, "old", new_applicant).status_code == 409
        for label, status in (("default", 422), ("bad", 200)):
            reply = api.post("/outcomes", json={"rows": [{"id": "old", "outcome": label}]})
            assert reply.status_code == status

        monkeypatch.setenv("LOANMARK_DATABASE_URL", database)
        output = tmp_path / "records.csv"
        assert "Wrote 1 " in models.ok("records", "export", "--output", output, "--version", "v2")
        models.ok("records", "export", "--output", output)
        old = pl.read_csv(output).row(0, named=True)
        assert old.pop("Job") == "bad"
        old["Job"] = old.pop("applicant_Job")
        assert applicant.items() <= old.items()
        assert api.delete("/decisions/old").status_code == 204
        assert api.get("/decisions/old").status_code == 404


def test_a_deleted_version_is_exported_by_its_name(lender_copy, applicant, tmp_path):
    with serve(lender_copy) as api:
        decide(api, "a", applicant)
    lender_copy.ok(*POLICY)
    shutil.rmtree(lender_copy.folder / "v2")
    export = ("records", "export", "--output", tmp_path / "records.csv", "--version")
    assert "Wrote 1 " in lender_copy.ok(*export, "v2")
    assert "no version" in lender_copy.refused(*export, "v9")
