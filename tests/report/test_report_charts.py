"""The report's charts, and the figures that the server gives for them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from loanmark.scoring.backtest import Backtest, cutoff_results
from loanmark.scoring.cutoff_curve import cutoff_curve
from loanmark.scoring.policy import Policy
from tests.report.report_page import open_report
from tests.report.support import (
    MARKUP,
    assert_plots_drawn,
    first_release,
    train_with_config,
    train_with_markup,
)
from tests.support import ON_STATUS, clouds, loans, serve

UNTITLED_AXES = """() => [...document.querySelectorAll(".plot")]
    .filter((plot) => !plot.querySelector(".xtitle") || !plot.querySelector(".ytitle"))
    .map((plot) => plot.ariaLabel)"""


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
    expect(page.locator("#attention")).to_contain_text("which have a turn: Rate (valley).")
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


def test_what_was_learned_is_named_by_model_and_every_axis_has_a_title(page, lender, tmp_path):
    open_report(page, lender, tmp_path)
    expect(page.locator("#effects h3").first).to_have_text("Logistic: the curve of each column")
    assert page.evaluate(UNTITLED_AXES) == []


def test_ldas_axes_are_shown_with_their_weights(page, models, file, tmp_path):
    models.train(file(clouds(4, 200)), "--target", "kind")
    open_report(page, models, tmp_path)
    axes = models.store.manifest("v1").models["lda"].learned["axes"]
    shares, first_term = (page.locator("#appendix .axes tbody tr").nth(row) for row in (0, 1))
    expect(shares.locator("td + td")).to_have_text([f"{axis['share']:.1%}" for axis in axes])
    term, *weights = first_term.locator("td").all_text_contents()
    expected = [axis["coefficients"][term] for axis in axes]
    assert list(map(float, weights)) == pytest.approx(expected, rel=1e-3)
    assert page.evaluate(UNTITLED_AXES) == []


def test_long_category_names_are_whole_and_the_selection_is_stated(page, models, file, tmp_path):
    names = [
        f"Income verified by the employer in writing, kind {kind}" for kind in "ABCDEFGHIJKLMN"
    ]
    frame = loans().with_columns(Source=np.resize(names, len(loans())))
    models.train(file(frame), *ON_STATUS, "--keep", "Source", "--classifiers", "logistic")
    open_report(page, models, tmp_path)
    chart = page.get_by_role("img", name="Source. The 6 riskiest and the 6 safest of 14.")
    ticks = chart.locator(".ytick text")
    assert len(set(ticks.all_text_contents()) & set(names)) == 12
    boxes = sorted((tick.bounding_box() for tick in ticks.all()), key=lambda box: box["y"])
    assert min(box["x"] for box in boxes) >= chart.bounding_box()["x"]
    assert all(upper["y"] + upper["height"] <= lower["y"] + 1 for upper, lower in pairwise(boxes))


def drawn_defaults_caught(page):
    """The cut-offs and the shares of the solid line of defaults caught."""
    chart = page.get_by_role("img", name="What each cut-off would do")
    line = chart.evaluate("plot => plot.data.find(({ name }) => name === 'Defaults caught')")
    return line["x"], line["y"]


def test_the_cutoff_chart_is_true_between_the_rows_of_the_strategy_table(page, lender, tmp_path):
    open_report(page, lender, tmp_path)
    backtest = lender.store.load("v2").backtest
    cutoffs = np.linspace(0, 1, 777)
    risks = np.where(backtest.flagged, np.inf, backtest.risk)[backtest.defaulted]
    caught = [(risks >= cutoff).mean() for cutoff in cutoffs]
    assert np.interp(cutoffs, *drawn_defaults_caught(page)) == pytest.approx(caught, abs=0.01)
    assert page.locator("#strategy tbody tr").count() <= 14


def test_the_first_releases_version_gets_the_fine_chart_too(page, tmp_path):
    models = first_release(tmp_path)
    open_report(page, models, tmp_path)
    cutoffs, caught = drawn_defaults_caught(page)
    assert np.diff(cutoffs).max() < 0.0101
    manifest = models.store.manifest("v2")
    (row,) = (row for row in manifest.strategy if row["cutoff"] == manifest.policy.approve_below)
    assert caught[cutoffs.index(row["cutoff"])] == pytest.approx(row["defaults_caught"], abs=1e-5)


def test_the_curve_keeps_the_rules_once_the_past_loans_are_deleted(models, file):
    config = (
        "[policy]\nloss = 7\nmargin = 3\n[[policy.rules]]\n"
        'decision = "decline"\ncolumn = "Home"\none_of = ["rent"]\nreason = "Rents"'
    )
    train_with_config(models, loans(), file, config)
    (models.folder / "v1" / "past_loans.joblib").unlink()
    with serve(models) as api:
        overview = api.get("/models").json()
    approved = overview["cutoff_curve"]["held_out"]["approved"][-1]
    assert approved == pytest.approx(overview["strategy"][-1]["held_out"]["approved"], abs=1e-5)
    assert approved < 0.9


def test_the_curve_equals_deciding_every_loan_with_weights_warnings_rules_and_ties():
    random = np.random.default_rng(0)
    risk = random.random(500).round(2)
    plain = Backtest(risk, random.random(500) < 0.1, random.random(500) < risk, {})
    ruled = replace(plain, weights=random.random(500), by_rules=random.choice([0, 0, 1, 2], 500))
    policy = Policy(approve_below=0.123, decline_from=0.456)
    curve = cutoff_curve(ruled, plain, policy)
    assert {0, 0.123, 0.456, 1} <= set(curve["cutoffs"])
    for backtest, series in ((ruled, curve["out_of_fold"]), (plain, curve["held_out"])):
        results = [cutoff_results(backtest, policy.at_cutoff(c)) for c in curve["cutoffs"]]
        for field, shares in series.items():
            assert shares == pytest.approx([result[field] for result in results], abs=1e-5)


def test_the_curve_jumps_where_many_loans_share_a_risk():
    risk = np.repeat([0.2, 0.6], 50)
    curve = cutoff_curve(Backtest(risk, np.zeros(100, bool), risk > 0.5, {}), None, None)
    approved = np.interp([0.2, 0.2001], curve["cutoffs"], curve["out_of_fold"]["approved"])
    assert approved.tolist() == [0, 0.5]
