"""The deployment files against their schemas, and their shape for real."""

import subprocess
import time
from contextlib import ExitStack

import pytest
import yaml

from loanmark.settings import Settings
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
