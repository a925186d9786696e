"""The validation report, opened from a file in Chromium."""

import hashlib

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from tests.report.support import (
    MARKUP,
    assert_plots_drawn,
    first_release,
    loans_without_signal,
    train_with_config,
    train_with_markup,
)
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


def test_the_report_leads_with_gini_and_both_results_under_the_policy(page, lender, tmp_path):
    open_report(page, lender, tmp_path)
    manifest = lender.store.manifest("v2")
    figures, results = manifest.models["logistic"].test, manifest.policy_results
    low, high = (2 * auc - 1 for auc in figures["auc_interval"])
    expect(page.locator("#summary")).to_contain_text(
        f"Gini of {figures['gini']:.3f}, with a 95% interval of {low:.3f} to {high:.3f}"
    )
    expect(page.locator("#summary")).not_to_contain_text("right on")
    rates = [results[name]["decisions"]["default_rate"] for name in ("out_of_fold", "held_out")]
    row = page.locator("#results tr", has_text="Default rate of the approved")
    expect(row.locator("td + td")).to_have_text([f"{rate:.1%}" for rate in rates])
    expect(page.locator(".policy-cutoff").first.locator(".group-start")).to_have_text(
        [f"{results[name]['decisions']['approved']:.1%}" for name in ("out_of_fold", "held_out")]
    )
    expect(page.locator("#guarantees td:last-child")).to_have_text(
        ["Holds", "Holds", "Holds", "Holds for Age", "Holds"]
    )
    expect(page.locator(".caution")).to_have_count(0)


def test_a_model_that_is_no_better_than_chance_is_said_so_first(page, models, file, tmp_path):
    models.train(file(loans_without_signal()), *ON_STATUS)
    open_report(page, models, tmp_path)
    expect(page.locator("header + .caution")).to_contain_text("no better than chance")


def test_the_guarantees_name_their_exceptions_and_a_model_they_miss(page, models, file, tmp_path):
    config = 'default_model = "knn"\n[columns.Rate]\nshape = "free"'
    train_with_config(models, loans(), file, config)
    open_report(page, models, tmp_path)
    guarantees = page.locator("#guarantees")
    expect(guarantees).to_contain_text("Holds, except where the config sets another rule: Rate")
    expect(guarantees).to_contain_text("do not cover this version's default model, knn")


def test_the_first_releases_version_is_said_to_lack_the_guarantees(page, tmp_path):
    body = open_report(page, first_release(tmp_path), tmp_path)
    expect(page.locator("#guarantees td:last-child")).to_have_text(["Does not hold"] * 5)
    for text in ("It was trained before them", "saved without held-out results", "Free shape."):
        expect(body).to_contain_text(text)


def loans_with_a_turn_and_a_code(rows=3000):
    """Risk is lowest at a middling Rate, and the code -9 in Enquiries is risky."""
    random = np.random.default_rng(0)
    rate, age = random.uniform(0, 20, rows).round(1), random.integers(18, 80, rows)
    enquiries = np.where(random.random(rows) < 0.1, -9, random.integers(1, 12, rows))
    logit = abs(rate - 10) / 4 - age / 30 + np.where(enquiries == -9, 2, enquiries / 8) - 1
    status = np.where(random.logistic(size=rows) < logit, "bad", "good")
    return pl.DataFrame({"Rate": rate, "Age": age, "Enquiries": enquiries, "Status": status})


def drawn_traces(page, column):
    """The traces of a column's curve, without the two edges of its band."""
    plot = page.locator(f".small .js-plotly-plot[aria-label^='{column}.']")
    return plot.evaluate("plot => plot.data.slice(2)")


@pytest.mark.parametrize("model", ["logistic", "lda"])
def test_the_curves_that_are_drawn_are_those_that_score(page, models, file, tmp_path, model):
    config = f'default_model = "{model}"\n[columns.Enquiries]\nmissing = ["-9"]'
    train_with_config(models, loans_with_a_turn_and_a_code(), file, config)
    body = open_report(page, models, tmp_path)
    expect(body).to_contain_text("Review these curves, which have a turn: Rate.")
    expect(body).to_contain_text("Valley: review.")
    line, special = drawn_traces(page, "Enquiries")
    assert min(line["x"]) == 1
    assert special["xaxis"] == "x2"
    age_line, protected = drawn_traces(page, "Age")
    assert age_line["x"][-1] == protected["x"][0] == 62

    drawn = {
        "Enquiries": [(line["x"][0], line["y"][0]), (-9, special["y"][0])],
        "Age": [*zip(age_line["x"][:-1], age_line["y"]), *zip(protected["x"], protected["y"])],
    }
    with serve(models) as api:
        example = api.get("/models").json()["example"]
        for column, points in drawn.items():
            offsets = []
            for value, effect in points:
                answer = api.post("/predict", json=example | {column: value}).json()
                risk = answer["probabilities"]["bad"]
                offsets.append(np.log(risk / (1 - risk)) - effect)
            assert np.ptp(offsets) < 1e-6


def test_columns_that_make_one_reason_are_listed(page, models, file, tmp_path):
    config = '[columns.Income]\ncode = "A1"\n[columns.Rate]\ncode = "A1"'
    train_with_config(models, loans(), file, config)
    open_report(page, models, tmp_path)
    expect(page.locator(".reason-groups li")).to_have_text(["Income, Rate."])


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
