"""The OpenAPI document, and the routes that describe a version."""

import subprocess

from loanmark.api.schemas.requests import EXAMPLE_ID
from tests.support import LOANMARK, serve


def test_the_schema_has_this_lenders_fields_and_examples_that_work(lender_copy):
    with serve(lender_copy) as api:
        document = api.get("/openapi.json").json()
        schemas = document["components"]["schemas"]
        assert "rent" in schemas["Applicant"]["properties"]["Home"]["anyOf"][0]["enum"]
        assert schemas["Applicant"]["required"] == list(api.get("/models").json()["example"])

        post_paths = [path for path, methods in document["paths"].items() if "post" in methods]
        assert len(post_paths) == 8
        for path in post_paths:
            content = document["paths"][path]["post"]["requestBody"]["content"]
            schema_name = content["application/json"]["schema"]["$ref"].split("/")[-1]
            example = schemas[schema_name]["examples"][0]
            assert api.post(path.format(id=EXAMPLE_ID), json=example).is_success


def test_models_lists_the_columns_the_figures_and_what_was_left_out(api):
    overview = api.get("/models").json()
    assert overview["versions"] == ["v1", "v2"]
    assert overview["classes"] == ["bad", "good"]
    assert overview["positive"] == "bad"
    assert [column["name"] for column in overview["left_out"]] == ["Marital"]
    good_models = [model["name"] for model in overview["models"] if model["test"]["auc"] > 0.8]
    assert good_models == ["knn", "logistic", "lda"]
    assert len(api.get("/models/logistic").json()["curves"]) == len(overview["features"])
    assert api.get("/models/svm").json()["status"] == api.get("/nothing").json()["status"] == 404


def test_no_request_gives_a_500_or_a_reply_outside_the_schema(lender_copy, tmp_path):
    checks = [
        "not_a_server_error",
        "status_code_conformance",
        "content_type_conformance",
        "response_schema_conformance",
    ]
    options = ["--max-examples", "25", "--seed", "1", "--phases", "examples,coverage,fuzzing"]
    with serve(lender_copy) as api:
        command = [LOANMARK.with_name("schemathesis"), "run", f"{api.base_url}/openapi.json"]
        command += ["--checks", ",".join(checks), *options]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout[-6000:]
        assert '"level":"error"' not in api.log()
