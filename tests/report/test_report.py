"""What the validation report says, opened from a file in Chromium."""

import hashlib
import re

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.report.report_page import open_report
from tests.report.support import first_release, loans_without_signal, train_with_config
from tests.support import ON_STATUS, SAMPLE, clouds, loans, serve

EMPTY_COLUMNS = """() => [...document.querySelectorAll("table:not(.matrix)")].flatMap((table) => {
    const rows = [...table.tBodies[0].rows];
    const isEmpty = (row, column) => ["", "\N{EN DASH}"].includes(row.cells[column].innerText);
    return [...rows[0].cells]
        .filter((_, column) => rows.every((row) => isEmpty(row, column)))
        .map(() => table.innerText);
})"""
POLICY_WITH_RULES = """
[columns.Sex]
role = "scored"
[policy]
amount = "Income"
loss_share = 0.7
margin_share = 0.3
[[policy.rules]]
decision = "decline"
column = "Age"
below = 25
reason = "Too young"
code = "K01"
[[policy.rules]]
decision = "refer"
column = "Bureau"
blank = true
reason = "The lookup failed"
"""


def result_cells(page, heading):
    return page.locator("#results tr", has_text=heading).locator("td + td")


def test_the_points_table_is_the_exported_one(page, lender, tmp_path):
    open_report(page, lender, tmp_path)
    lender.ok("export", "--format", "points", "--output", tmp_path / "points.csv")
    exported = pl.read_csv(tmp_path / "points.csv")
    expect(page.locator("#points tbody tr")).to_have_count(len(exported) - 1)
    rent = exported.filter(values="rent").row(0, named=True)
    expect(page.locator("#points tr", has_text="rent").last.locator("td")).to_have_text(
        [
            "rent",
            f"{rent['points']:.1f}",
            f"{rent['share_of_loans']:.1%}",
            f"{rent['default_rate']:.1%}",
        ]
    )


def test_the_sections_come_in_order_and_the_route_gives_the_same_file(page, lender, api, tmp_path):
    open_report(page, lender, tmp_path)
    texts = {
        "summary": "loss of 700",
        "data": hashlib.sha256(SAMPLE.read_bytes()).hexdigest(),
        "config": 'target = "Status"',
        "effects": "Falling.",
        "guarantees": "Holds for Age",
        "policy": "Strategy table",
        "groups": "Marital: married",
        "history": "This version's are shaded",
        "comparison": "cut-off of 50%",
        "limits": "no claim about any law",
        "points": "A score is",
        "terms": "Lower is better",
        "appendix": "Decision regions",
    }
    assert page.locator("section").evaluate_all("all => all.map(({ id }) => id)") == list(texts)
    for name, text in texts.items():
        expect(page.locator(f"#{name}")).to_contain_text(text)
    assert page.locator("#config pre").text_content() == lender.ok("config")
    assert api.get("/report").text == (tmp_path / "report.html").read_text()


def test_the_report_leads_with_gini_and_both_results_under_the_policy(page, lender, tmp_path):
    open_report(page, lender, tmp_path)
    manifest = lender.store.manifest("v2")
    figures, results = manifest.models["logistic"].test, manifest.policy_results
    low, high = (2 * auc - 1 for auc in figures["auc_interval"])
    expect(page.locator("#summary")).to_contain_text(
        f"Gini of {figures['gini']:.3f}, with a 95% interval of {low:.3f} to {high:.3f}"
    )
    expect(page.locator("#summary")).not_to_contain_text("right on")
    decisions = [results[name]["decisions"] for name in ("held_out", "out_of_fold")]
    expect(result_cells(page, "Default rate of the approved")).to_have_text(
        [f"{shares['default_rate']:.1%}" for shares in decisions]
    )
    expect(page.locator("#strategy .marked").first.locator(".group-start")).to_have_text(
        [f"{shares['approved']:.1%}" for shares in decisions]
    )
    expect(page.locator(".caution")).to_have_count(0)


def test_the_first_page_has_the_money_the_rules_and_what_needs_attention(
    page, models, file, tmp_path
):
    frame = loans().with_columns(Sex=pl.Series(["male", "female"] * (len(loans()) // 2)))
    train_with_config(models, frame, file, POLICY_WITH_RULES)
    open_report(page, models, tmp_path)
    manifest = models.store.manifest("v1")
    held_out = manifest.policy_results["held_out"]["decisions"]
    expect(result_cells(page, "Money lent").first).to_have_text(
        f"{held_out['amount_approved']:.1%}"
    )
    expect(result_cells(page, "Profit").first).to_have_text(f"{held_out['profit']:,.2f}")
    caught = (frame["Age"] < 25).sum()
    expect(page.locator("#summary")).to_contain_text(f"if Age is below 25; it caught {caught} of")
    for text in (
        "Sex is a protected trait, and the model scores it",
        "could not be tested: Bureau is blank",
        *manifest.policy_notes,
    ):
        expect(page.locator("#attention")).to_contain_text(text)
    expect(page.locator("#rules")).to_contain_text("Too young (K01)")
    expect(page.locator("#strategy")).to_contain_text("Profit per applicant")


def test_each_term_is_defined_once_and_default_means_only_a_loans(page, lender, tmp_path):
    body = open_report(page, lender, tmp_path)
    terms = [term.lower() for term in page.locator("dfn").all_text_contents()]
    assert len(terms) == len(set(terms))
    assert {"default", "gini", "auc", "brier score", "log loss", "out of fold"} <= set(terms)
    assert not re.search(r"default model|\(default\)|by default", body.inner_text())


def test_the_history_marks_this_versions_promotions(page, lender_copy, tmp_path):
    lender_copy.ok("promote", "v1", "--without-policy", "--note", "A <b>rollback</b>")
    open_report(page, lender_copy, tmp_path, "--version", "v2")
    expect(page.locator("#history tbody td:nth-child(2)")).to_have_text(["v1", "v2", "v1"])
    expect(page.locator("#history .marked td:nth-child(2)")).to_have_text(["v2"])
    expect(page.locator("#history")).to_contain_text("A <b>rollback</b>")


def test_a_model_that_is_no_better_than_chance_is_said_so_first(page, models, file, tmp_path):
    models.train(file(loans_without_signal()), *ON_STATUS)
    open_report(page, models, tmp_path)
    expect(page.locator("#summary > :first-child")).to_contain_text("no better than chance")


def test_the_guarantees_name_their_exceptions_and_a_model_they_miss(page, models, file, tmp_path):
    config = 'default_model = "knn"\n[columns.Rate]\nshape = "free"'
    train_with_config(models, loans(), file, config)
    open_report(page, models, tmp_path)
    guarantees, attention = page.locator("#guarantees"), page.locator("#attention")
    expect(guarantees).to_contain_text("Holds, except where the config overrules it: Rate")
    expect(guarantees).to_contain_text("Only the guarantee on range covers the model in use, KNN")
    expect(attention).to_contain_text("overrules the guarantee on shape for Rate")
    expect(attention).to_contain_text("only the one on range covers the model in use")


def test_the_first_releases_version_has_results_and_lacks_the_guarantees(page, tmp_path):
    body = open_report(page, first_release(tmp_path), tmp_path)
    expect(page.locator("#guarantees td:last-child")).to_have_text(["Not guaranteed"] * 5)
    expect(page.locator("#attention")).to_contain_text("It was trained before them")
    expect(result_cells(page, "Declined")).to_have_text([re.compile(r"\d%")])
    for text in ("saved without held-out results", "Free shape.", "No promotion", "kept no config"):
        expect(body).to_contain_text(text)
    assert page.evaluate(EMPTY_COLUMNS) == []


def test_a_version_without_a_policy_has_no_empty_column(page, lender, tmp_path):
    body = open_report(page, lender, tmp_path, "--version", "v1")
    expect(body).to_contain_text("This version has no policy")
    expect(page.locator("#groups")).to_contain_text("at a cut-off of 50%")
    assert page.evaluate(EMPTY_COLUMNS) == []


@pytest.mark.parametrize(
    ("frame", "options", "present", "absent"),
    [
        (clouds(26, 780), ["--target", "kind"], "only these 26 classes", "policy|default|loans"),
        (loans(), [*ON_STATUS, "--penalty", 0, "--test-size", 0], "Odds ratio", "held-out"),
        (
            loans(),
            [*ON_STATUS, "--transform", "standard", "--default-model", "knn"],
            "The model in use, KNN, has no curves",
            "adds up one effect",
        ),
        (
            loans(),
            [*ON_STATUS, "--features", "Home", "--classifiers", "rule,knn"],
            "It asks only whether",
            "two strongest",
        ),
    ],
    ids=["many classes", "nothing held out", "knn in use", "one column"],
)
def test_other_versions_are_described_only_by_what_they_have(
    page, models, file, tmp_path, frame, options, present, absent
):
    models.train(file(frame), *options)
    body = open_report(page, models, tmp_path)
    expect(body).to_contain_text(present)
    assert re.findall(absent, body.inner_text()) == []
    assert page.evaluate(EMPTY_COLUMNS) == []


def test_no_borrowers_figure_is_published(models, file):
    frame = loans().with_columns(pl.col("Income") + 0.001234)
    models.train(file(frame), *ON_STATUS)
    with serve(models) as api:
        paths = (
            "/report",
            "/models",
            "/models/knn",
            "/models/logistic",
            "/models/lda",
            "/openapi.json",
        )
        published = " ".join(api.get(path).text for path in paths)
    incomes = [f"{income:.5f}" for income in frame["Income"].drop_nulls()]
    assert not [income for income in incomes if income in published]
