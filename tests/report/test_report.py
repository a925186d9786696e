import hashlib

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.support import ON_STATUS, SAMPLE, clouds, loans, serve

MARKUP = "<u>x</u>"


def assert_drawn(page, count):
    expect(page.locator(".plot")).to_have_count(count)
    expect(page.locator(".plot.js-plotly-plot")).to_have_count(count)


def marked_up(models, file):
    frame = loans().with_columns(
        pl.col("Home").replace("rent", MARKUP), pl.col("Status").replace("good", MARKUP)
    )
    names = {"Home": f"{MARKUP}</script><img src=x>", "Age": f"Age {MARKUP}"}
    models.train(file(frame.rename(names).with_columns(pl.lit(1).alias(MARKUP))), *ON_STATUS)


def show(page, models, tmp_path):
    models.ok("report", "--output", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    return page.locator("body")


def test_the_report_has_every_section_and_the_route_gives_the_same_file(
    page, lender, api, tmp_path
):
    body = show(page, lender, tmp_path)
    assert_drawn(page, 21)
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
    ("frame", "options", "plots", "text"),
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
)
def test_the_report_works_for_other_versions_without_a_policy(
    page, models, file, tmp_path, frame, options, plots, text
):
    models.train(file(frame), *options)
    body = show(page, models, tmp_path)
    assert_drawn(page, plots)
    expect(body).to_contain_text(text)
    expect(body).to_contain_text("This version has no policy")


def test_names_that_are_html_stay_text_inside_charts_too(page, models, file, tmp_path):
    marked_up(models, file)
    show(page, models, tmp_path)
    assert_drawn(page, 13)
    assert page.locator("u, body img").count() == 0
    for kind in (".ytick", ".legendtext", ".xtitle, .ytitle"):
        assert MARKUP in " ".join(page.locator(kind).all_text_contents())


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
    assert not [income for income in frame["Income"].drop_nulls() if f"{income:.5f}" in published]
