"""Fresh installs. These download packages, so they run only on request: -m packaging."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, clean_environment, free_port, program, started

pytestmark = pytest.mark.packaging


def call(*words, **options):
    subprocess.run(words, check=True, **options)


@pytest.fixture
def checkout(tmp_path):
    """The tracked files as they are now, in a repository of their own."""
    folder, git = tmp_path / "checkout", program("git")
    for name in subprocess.check_output([git, "ls-files"], cwd=ROOT, text=True).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    for words in ("init -q", "add -A", "-c user.name=tests -c user.email=tests commit -qm copy"):
        call(git, *words.split(), cwd=folder)
    return folder


def assert_demo_works(command, folder):
    port = free_port()
    with started([*command, "--port", port], port, clean_environment(), cwd=folder) as demo:
        (line,) = re.findall("(?m)^curl .*", demo.log())
        assert json.loads(subprocess.check_output(line, shell=True))["decision"] == "approve"
        assert all(demo.get(path).is_success for path in ("/", "/report", "/static/charts.js"))
        demo.process.terminate()
        assert demo.process.wait(timeout=30) == 0


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_demo_outside_the_checkout(checkout, tmp_path, source):
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, package = tmp_path / "venv/bin/pip", f"git+{checkout.as_uri()}"
    if source == "wheel":
        call(pip, "wheel", "-q", "--no-deps", "--wheel-dir", tmp_path, checkout)
        (package,) = tmp_path.glob("*.whl")
    call(pip, "install", "-q", package)
    shutil.rmtree(checkout)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    assert_demo_works([pip.with_name("loanmark"), "demo"], elsewhere)
    assert list(elsewhere.iterdir()) == []


def test_the_run_script_needs_nothing_but_python(checkout):
    assert_demo_works([checkout / "scripts/run"], checkout)


def test_the_dockerfiles_own_commands_install_start_and_pass_its_health_check(
    checkout, tmp_path, lender, applicant
):
    text = (ROOT / "Dockerfile").read_text().replace("/opt/loanmark", str(tmp_path / "opt"))
    build, image = text.split("\nFROM ")
    (source := tmp_path / "source").mkdir()
    environment = clean_environment()
    environment["PATH"] = f"{tmp_path}/opt/bin:{Path(sys.executable).parent}:{environment['PATH']}"
    for verb, rest in re.findall(r"(?m)^(COPY|RUN) (.*)", build):
        *files, target = rest.split()
        copy = f"cp -r {' '.join(str(checkout / name) for name in files)} {target}"
        call("sh", "-c", rest if verb == "RUN" else copy, cwd=source, env=environment)
    environment |= dict(re.findall(r"(?m)^ENV (LOANMARK_\w+)=(.*)", image)) | {
        "LOANMARK_MODELS_DIR": str(lender.folder),
        "LOANMARK_DATABASE_URL": f"sqlite:///{tmp_path}/records.db",
        "PORT": str(port := free_port()),
    }
    check, entry, command = map(json.loads, re.findall(r"(?m)(?:CMD|ENTRYPOINT) (\[.*)", image))
    refused = subprocess.run([*entry, *command], env=environment, capture_output=True, text=True)
    assert "Set LOANMARK_API_KEY" in refused.stderr
    environment |= {"LOANMARK_API_KEY": "key", "LOANMARK_HOST": "127.0.0.1"}
    with started([*entry, *command], port, environment) as api:
        call(*check, env=environment)
        body = {"id": "a", "applicant": applicant}
        assert (
            api.post("/decisions", json=body, headers={"Authorization": "Bearer key"}).status_code
            == 201
        )
    assert subprocess.run(check, env=environment, capture_output=True).returncode == 1
