"""The manual's examples, run as they are written."""

import doctest
import json
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest

import loanmark
from loanmark.classifiers import CLASSIFIERS
from loanmark.settings import Settings
from tests.support import (
    LOANMARK,
    ON_STATUS,
    ROOT,
    SAMPLE,
    Models,
    assert_holds,
    clean_environment,
    free_port,
    loans,
    program,
    public,
    serve,
    started,
)

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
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


def assert_prints(done, language, shown, decimals):
    """A JSON reply may be shown in part and rounded. In text, `...` stands for anything."""
    assert done.returncode == shown.startswith("Error"), done
    if language == "json":
        rounded = json.loads(done.stdout, parse_float=lambda text: round(float(text), decimals))
        assert_holds(rounded, json.loads(shown))
    else:
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("..."))
        assert re.search(pattern, " ".join((done.stdout + done.stderr).split())), done


def run_examples(page, folder, server=None, decimals=2):
    """Run a page's `sh` blocks in order. `loanmark serve` runs on a free port until the end."""
    examples = EXAMPLE.findall((ROOT / page).read_text())
    assert examples
    with ExitStack() as stack:
        for script, language, shown in examples:
            if script == "loanmark serve\n":
                server = stack.enter_context(serve(Models(folder / "models")))
                continue
            on_port = script.replace(":8000", f":{server.port}") if server else script
            assert_prints(shell(on_port, folder), language, shown, decimals)


@pytest.mark.parametrize(
    "page", ["README.md", "docs/api.md", "docs/decisions.md", "docs/monitoring.md"]
)
def test_the_requests_work_against_the_demo(demo, page):
    run_examples(page, ROOT, demo)


def test_the_tutorial_prints_what_it_shows(tmp_path):
    shutil.copy(ROOT / "docs/loan-book.csv", tmp_path)
    run_examples("docs/tutorial.md", tmp_path)


def test_the_textbook_page_prints_the_published_results(tmp_path):
    for name in ("islr_default.csv", "vowel_train.csv", "vowel_test.csv"):
        shutil.copy(public(name), tmp_path)
    run_examples("docs/textbook.md", tmp_path, decimals=4)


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


def test_a_file_is_scored_and_evaluated(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "loans.csv")
    run_examples("docs/scoring.md", tmp_path)
    assert (tmp_path / "scored.csv").read_text().startswith("prediction,")


def test_a_version_is_promoted_with_a_note(tmp_path):
    shutil.copy(SAMPLE, tmp_path / "loans.csv")
    run_examples("docs/versions.md", tmp_path)
    assert loanmark.load(tmp_path / "models").name == "v2"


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


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []
