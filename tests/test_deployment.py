"""The deployment files against their schemas, and their shape for real."""

import os
import re
import subprocess
import time
from contextlib import ExitStack, chdir
from pathlib import Path

import pytest
import yaml

from loanmark.api.async_ledger import SCAN_TIMEOUT_SECONDS
from loanmark.errors import UnavailableError
from loanmark.records.ledger import Ledger
from loanmark.settings import Settings
from loanmark.store import packing
from tests.records.test_durability import asker, assert_stored
from tests.support import (
    LOANMARK,
    ROOT,
    clean_environment,
    free_port,
    more,
    program,
    serve,
    started,
    traffic,
)

DEPLOY = ROOT / "scripts" / "deploy"


@pytest.mark.parametrize(
    "command",
    [
        "kubernetes-validate --strict kubernetes.yaml",
        "check-jsonschema --builtin-schema vendor.compose-spec compose.yaml",
    ],
)
def test_a_file_fits_its_schema(command):
    name, *words = command.split()
    done = subprocess.run(
        [LOANMARK.with_name(name), *words], cwd=DEPLOY, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_pod_is_probed_on_real_routes_and_has_time_to_stop(api):
    pod = next(yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text()))["spec"]["template"][
        "spec"
    ]
    (container,) = pod["containers"]
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        assert api.get(container[probe]["httpGet"]["path"]).is_success
    given = {
        own["name"].removeprefix("LOANMARK_").lower(): own.get("value", "")
        for own in container["env"]
    }
    settings = Settings(**given)
    assert settings.drain_seconds + settings.shutdown_seconds < pod["terminationGracePeriodSeconds"]


def test_nginx_waits_longer_than_the_slowest_route():
    (seconds,) = re.findall(r"proxy_read_timeout (\d+)s;", (DEPLOY / "nginx.conf").read_text())
    assert int(seconds) > SCAN_TIMEOUT_SECONDS


def test_the_compose_instructions_keep_the_first_password(postgres, tmp_path, monkeypatch):
    page = (ROOT / "docs/containers.md").read_text()
    (script,) = re.findall(r"(?s)## Compose\n.*?```sh\n(.*?)```", page)
    secrets_file = tmp_path / "scripts/deploy/.env"
    secrets_file.parent.mkdir(parents=True)
    program("openssl")

    def follow_instructions():
        subprocess.run(["sh", "-ec", f"docker() {{ :; }}\n{script}"], cwd=tmp_path, check=True)
        return dict(line.split("=") for line in secrets_file.read_text().splitlines())

    first = follow_instructions()
    assert set(first) == set(re.findall(r"\$\{(\w+)", (DEPLOY / "compose.yaml").read_text()))
    assert secrets_file.stat().st_mode & 0o077 == 0
    user = postgres.new_user(first["POSTGRES_PASSWORD"])
    monkeypatch.setenv("PGPASSWORD", follow_instructions()["POSTGRES_PASSWORD"])
    ledger = Ledger(postgres.new_database().replace("tests@", f"{user}@"))
    assert ledger.get("a") is None
    ledger.database.close()


def test_a_version_that_the_user_may_not_read_says_how_to_mend_that(lender_copy):
    (lender_copy.folder / "v2" / packing.MANIFEST).chmod(0)
    user_id = os.geteuid()
    with chdir(lender_copy.folder), pytest.raises(UnavailableError) as refusal:
        os.seteuid(user_id or 12345)  # root may read anything
        try:
            packing.unpack(Path("v2"))
        finally:
            os.seteuid(user_id)
    assert "chmod -R g+rX" in str(refusal.value)
    assert "train again" not in str(refusal.value)


def test_two_replicas_behind_nginx_restart_in_turn_with_no_failed_request(
    lender_copy, postgres, applicant, tmp_path
):
    ports, database = {port: free_port() for port in (8000, 8001, 8002)}, postgres.new_database()
    site = (DEPLOY / "nginx.conf").read_text()
    for written, port in ports.items():
        site = site.replace(f":{written}", f":{port}")
    folders = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; pid pid; events {{}} http {{ {folders}\n{site} }}"
    )
    nginx = [program("nginx", "/usr/sbin"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
    with ExitStack() as stack:

        def replica(port):
            return stack.enter_context(
                serve(lender_copy, port=port, database_url=database, drain_seconds=1, api_key="key")
            )

        replicas = [replica(ports[8001]), replica(ports[8002])]
        front = stack.enter_context(started(nginx, ports[8000], clean_environment()))
        front.headers["Authorization"] = "Bearer key"
        redirect = front.post("/predict/", json=applicant)
        assert redirect.headers["Location"] == f"http://127.0.0.1:{front.port}/predict"
        with traffic(asker(front, applicant)) as replies:
            for old in replicas:
                more(replies)
                old.process.terminate()
                assert old.process.wait(timeout=30) == 0
                replica(old.port)
            lender_copy.ok("policy", "--loss", 2, "--margin", 1, "--promote")
            time.sleep(2)
            more(replies)
    assert {reply.status_code for reply in replies} <= {200, 201}
    assert {reply.json()["version"] for reply in replies[-90:]} == {"v3"}
    assert_stored(database, replies)
