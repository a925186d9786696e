"""The manual's examples, run as they are written."""

import doctest
import json
import re
import shutil
import subprocess

import pytest

import loanmark
from loanmark.classifiers import CLASSIFIERS
from loanmark.settings import Settings
from tests.support import (
    LOANMARK,
    ON_STATUS,
    ROOT,
    SAMPLE,
    assert_holds,
    clean_environment,
    free_port,
    loans,
    program,
    started,
)

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"(?s)```sh\n(.*?)```\n(?:```(text|json)\n(.*?)```)?")


def shell(script, folder):
    environment = clean_environment()
    environment["PATH"] = f"{LOANMARK.parent}:{environment['PATH']}"
    strict = f'curl() {{ command curl -sS --fail-with-body "$@"; }}\n{script}'
    return subprocess.run(
        ["bash", "-ec", strict], cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def demo():
    program("curl")
    port = free_port()
    with started([LOANMARK, "demo", "--port", port], port, clean_environment()) as server:
        yield server
        server.process.terminate()
        server.process.wait()


def test_the_demo_prints_a_curl_line_that_gets_a_decision(demo):
    (line,) = re.findall("(?m)^curl .*", demo.log())
    assert json.loads(shell(line, ROOT).stdout)["decision"] == "approve"


@pytest.mark.parametrize(
    "page", ["README.md", "docs/api.md", "docs/decisions.md", "docs/records.md"]
)
def test_the_requests_work_against_the_demo(demo, page):
    examples = EXAMPLE.findall((ROOT / page).read_text())
    assert examples
    for script, _, shown in examples:
        done = shell(script.replace(":8000", f":{demo.port}"), ROOT)
        assert done.returncode == 0, done
        if shown:
            rounded = json.loads(done.stdout, parse_float=lambda n: round(float(n), 2))
            assert_holds(rounded, json.loads(shown))


def run_examples(page, folder):
    for script, _, shown in EXAMPLE.findall((ROOT / page).read_text()):
        done = shell(script, folder)
        assert done.returncode == shown.startswith("Error"), done
        assert " ".join(shown.split()) in " ".join((done.stdout + done.stderr).split())


def test_the_config_loop_runs(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "loans.csv")
    run_examples("docs/config.md", tmp_path)
    assert "LoanToPrice" in loanmark.load(tmp_path / "models").terms.names


def test_the_policy_page_prints_what_it_shows(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "loans.csv")
    run_examples("docs/policy.md", tmp_path)
    assert len(loanmark.load(tmp_path / "models").manifest.policy.rules) == 2


def test_the_report_page_writes_a_report(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "loans.csv")
    run_examples("docs/report.md", tmp_path)
    assert "What needs attention" in (tmp_path / "report.html").read_text()


def test_the_exports_are_written(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "loans.csv")
    run_examples("docs/export.md", tmp_path)
    assert {"score.sql", "points.xlsx"} <= {path.name for path in tmp_path.iterdir()}


def test_the_walk_through_prints_what_it_shows(tmp_path):
    shutil.copy(ROOT / "docs/export.csv", tmp_path)
    run_examples("docs/training.md", tmp_path)
    assert (tmp_path / "scored.csv").read_text().startswith("Loan No,prediction,")


def test_the_example_classifier_trains_saves_and_scores(models, file, monkeypatch):
    (source,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text())
    exec(source, made := {"__name__": __name__})
    monkeypatch.setitem(CLASSIFIERS, "centroid", made["Centroid"])
    models.train(path := file(loans()), *ON_STATUS, "--classifiers", "centroid")
    assert models.evaluate(path)["auc"] > 0.6


def test_the_python_examples_run(tmp_path, monkeypatch):
    shutil.copy(SAMPLE, tmp_path / "loans.csv")
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(
        str(ROOT / "docs/python.md"),
        module_relative=False,
        optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE,
    )
    assert (failed, attempted > 10) == (0, True)


def test_every_setting_is_documented():
    page = (ROOT / "docs/deployment.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name.upper()}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
