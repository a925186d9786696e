"""What a frontend key may do, and what it may not."""

import re

import pytest

from loanmark.api.app import ROUTERS
from loanmark.api.middleware.auth import is_public_path
from tests.support import serve

FRONTEND = {"Authorization": "Bearer front"}
ALLOWED = {"POST /predict", "POST /predict/batch", "POST /decisions", "GET /models", "HEAD /models"}


@pytest.fixture(scope="module")
def keyed(lender, tmp_path_factory):
    models = lender.copy(tmp_path_factory.mktemp("frontend") / "models")
    with serve(models, api_key="admin", frontend_key="front, next") as server:
        yield server


@pytest.mark.parametrize("key", ["front", "next"])
def test_it_predicts_decides_and_reads_models(keyed, applicant, key):
    headers = {"Authorization": f"Bearer {key}"}
    assert keyed.get("/models?version=v1", headers=headers).status_code == 200
    for path, body in (
        ("/predict", applicant),
        ("/predict/batch", {"rows": [applicant]}),
        ("/decisions", {"id": key, "applicant": applicant}),
    ):
        assert keyed.post(path, json=body, headers=headers).is_success
    assert keyed.delete(f"/decisions/{key}", headers=headers).status_code == 403
    assert keyed.get(f"/decisions/{key}", headers={"Authorization": "Bearer admin"}).is_success


def test_every_other_request_is_403(keyed):
    paths = {re.sub("{.*?}", "lda", route.path) for router in ROUTERS for route in router.routes}
    for path in [*paths, "/a-later-route", "/models/", "/models%2F..%2Fmetrics"]:
        for method in ("GET", "HEAD", "POST", "PUT", "DELETE"):
            if f"{method} {path}" not in ALLOWED and not is_public_path(path):
                assert keyed.request(method, path, headers=FRONTEND).status_code == 403, path


def test_alone_it_closes_the_rest_even_to_loopback(lender_copy, applicant):
    with serve(lender_copy, frontend_key="front") as api:
        assert api.get("/health/live").json()["needs_key"]
        assert api.post("/predict", json=applicant, headers=FRONTEND).is_success
        assert api.post("/predict", json=applicant).status_code == 401
        assert api.get("/monitor").status_code == 401
        assert api.get("/monitor", headers=FRONTEND).status_code == 403


def test_one_key_in_both_settings_is_refused_and_not_printed(lender, monkeypatch):
    monkeypatch.setenv("LOANMARK_API_KEY", "admin,SECRET")
    monkeypatch.setenv("LOANMARK_FRONTEND_KEY", "SECRET")
    message = lender.refused("serve")
    assert "LOANMARK_FRONTEND_KEY: a key is also in LOANMARK_API_KEY" in message
    assert "SECRET" not in message
