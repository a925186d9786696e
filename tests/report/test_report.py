"""The validation report, opened from a file in Chromium."""

import hashlib

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.report.support import MARKUP, assert_plots_drawn, train_with_markup
from tests.support import ON_STATUS, SAMPLE, clouds, loans, serve


def open_report(page, models, tmp_path):
    """Writes the live version's report to report.html, opens it, and returns its body."""
    models.ok("report", "--output", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    return page.locator("body")


def test_the_report_has_every_section_and_the_route_gives_the_same_file(
    page, lender, api, tmp_path
):
    body = open_report(page, lender, tmp_path)
    assert_plots_drawn(page, 21)
    digest = hashlib.sha256(SAMPLE.read_bytes()).hexdigest()
    for text in (
        digest,
        "Marital: married",
        "protected",
        "accuracy by k",
        "loss of 700",
        "only loans that were approved",
    ):
        expect(body).to_contain_text(text)
    assert api.get("/report").text == (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("frame", "options", "plot_count", "text"),
    [
        (clouds(26, 780), ["--target", "kind"], 12, "only these 26 classes"),
        (loans(), [*ON_STATUS, "--penalty", 0, "--test-size", 0], 9, "Odds ratio"),
        (
            loans(),
            [*ON_STATUS, "--features", "Home", "--classifiers", "rule,knn"],
            7,
            "The rule asks",
        ),
    ],
    ids=["many classes", "no penalty", "one column"],
)
def test_the_report_works_for_other_versions_without_a_policy(
    page, models, file, tmp_path, frame, options, plot_count, text
):
    models.train(file(frame), *options)
    body = open_report(page, models, tmp_path)
    assert_plots_drawn(page, plot_count)
    expect(body).to_contain_text(text)
    expect(body).to_contain_text("This version has no policy")


def test_names_that_are_html_stay_text_inside_charts_too(page, models, file, tmp_path):
    train_with_markup(models, file)
    open_report(page, models, tmp_path)
    assert_plots_drawn(page, 13)
    assert page.locator("u, body img").count() == 0
    for selector in (".ytick", ".legendtext", ".xtitle, .ytitle"):
        assert MARKUP in " ".join(page.locator(selector).all_text_contents())


def test_the_regions_hold_the_decisions_that_predict_gives(api, applicant):
    regions = api.get("/models/logistic").json()["regions"]
    x, y = regions["x"], regions["y"]
    grid = [
        applicant | {x["name"]: x_value, y["name"]: y_value}
        for y_value in y["values"]
        for x_value in x["values"]
    ]
    decisions = [decision for row in regions["decisions"] for decision in row]
    assert set(decisions) == {"approve", "refer", "decline"}
    for cell in range(0, len(grid), 37):
        answer = api.post("/predict?model=logistic", json=grid[cell]).json()
        assert answer["decision"] == decisions[cell]


def test_the_regions_hold_no_decisions_without_a_policy(api):
    assert api.get("/models/logistic?version=v1").json()["regions"]["decisions"] is None


def test_the_chart_names_regions_by_the_servers_decisions_and_not_by_risk(page, api):
    model = api.get("/models/logistic").json()
    regions = model["regions"]
    regions["decisions"] = [["refer"] * len(row) for row in regions["risk"]]
    page.route("**/models/logistic?*", lambda route: route.fulfill(json=model))
    page.goto(f"{api.base_url}/#models")
    chart = page.get_by_role("img", name="Logistic.")
    expect(chart.locator(".annotation-text")).to_have_text(["refer"])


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
