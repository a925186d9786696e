import subprocess

from tests.support import LOANMARK, serve


def test_the_schema_has_this_lenders_fields_and_examples_that_work(own):
    with serve(own) as api:
        document = api.get("/openapi.json").json()
        schemas = document["components"]["schemas"]
        assert "rent" in schemas["Applicant"]["properties"]["Home"]["anyOf"][0]["enum"]
        assert schemas["Applicant"]["required"] == list(api.get("/models").json()["example"])
        posts = {path: own["post"] for path, own in document["paths"].items() if "post" in own}
        assert len(posts) == 6
        for path, operation in posts.items():
            name = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].split(
                "/"
            )[-1]
            assert api.post(path, json=schemas[name]["examples"][0]).is_success


def test_models_lists_the_columns_the_figures_and_what_was_left_out(api):
    found = api.get("/models").json()
    assert (found["versions"], found["classes"], found["positive"]) == (
        ["v1", "v2"],
        ["bad", "good"],
        "bad",
    )
    assert [own["name"] for own in found["left_out"]] == ["Marital"]
    assert [own["name"] for own in found["models"] if own["test"]["auc"] > 0.8] == [
        "knn",
        "logistic",
        "lda",
    ]
    assert len(api.get("/models/logistic").json()["curves"]) == len(found["features"])
    assert api.get("/models/svm").json()["status"] == api.get("/nothing").json()["status"] == 404


def test_no_request_gives_a_500_or_a_reply_outside_the_schema(own, tmp_path):
    conforming = [
        f"{part}_conformance" for part in ("status_code", "content_type", "response_schema")
    ]
    checks = ",".join(["not_a_server_error", *conforming])
    with serve(own) as api:
        command = [
            LOANMARK.with_name("schemathesis"),
            "run",
            f"{api.base_url}/openapi.json",
            "--checks",
            checks,
        ]
        options = ["--max-examples", "25", "--seed", "1", "--phases", "examples,coverage,fuzzing"]
        done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-6000:]
        assert '"level":"error"' not in api.log()
