"""Each middleware works without the others."""

from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient

from loanmark.api.middleware.auth import AuthMiddleware
from loanmark.settings import Settings


def test_authentication_reads_its_own_headers():
    app = AuthMiddleware(PlainTextResponse("passed"), Settings(api_key="key"))
    client = TestClient(app)
    assert client.get("/models").status_code == 401
    assert client.get("/models", headers={"Authorization": "Bearer key"}).text == "passed"
