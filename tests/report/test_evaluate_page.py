"""The console's Evaluate page, used in Chromium against a real server."""

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.report.support import (
    MARKUP,
    PHONE,
    assert_fits_phone,
    assert_plots_drawn,
    train_with_markup,
)
from tests.support import CSV, ON_STATUS, SAMPLE, clouds, loans, sample, serve


def choose(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").press("Enter")
    chooser.value.set_files(path)


def evaluation_of(api, path, **query):
    return api.post("/evaluate", params=query, content=path.read_bytes(), headers=CSV).json()


def assert_cutoff_shown(page, api, path, threshold):
    """Each model's matrix, and its mark on the ROC curve, are those of /evaluate."""
    models = ("knn", "logistic", "lda")
    evaluations = [evaluation_of(api, path, model=name, threshold=threshold) for name in models]
    rows = [row for each in evaluations for row in each["confusion_matrix"]["counts"]]
    expect(page.locator(".matrix td")).to_have_text([f"{n:,}" for row in rows for n in row])
    traces = page.locator(".at-cutoff .js-plotly-plot").first.evaluate("plot => plot.data")
    marks = [(*trace["x"], *trace["y"]) for trace in traces if trace["mode"] == "markers"]
    assert marks == [(1 - each["specificity"], each["sensitivity"]) for each in evaluations]


def test_the_results_name_their_version_and_show_money_and_guessing(page, api, lender):
    expected = evaluation_of(api, lender.held_out)
    page.set_viewport_size(PHONE)
    page.goto(f"{api.base_url}/#evaluate")
    choose(page, lender.held_out)
    results = page.locator(".card", has_text="Results of v2")
    expect(results).to_contain_text("891 rows of held-out.csv")
    expect(results).to_contain_text(f"Gini{expected['gini']:.3f}")
    expect(results).to_contain_text(f"approved loans{expected['decisions']['profit']:,.0f}")
    expect(page.locator(".results td:first-child")).to_have_text(
        ["Approved", "Referred", "Declined"]
    )
    logistic = page.get_by_role("row", name="Logistic (default)")
    expect(logistic).to_contain_text(f"{expected['auc']:.3f}")
    guessing = page.get_by_role("row", name="Always guessing")
    expect(guessing).to_contain_text(f"{expected['no_information_rate']:.1%}")
    assert_plots_drawn(page, 2)
    assert_fits_phone(page)


@pytest.mark.parametrize("page", [{"locale": "de-DE"}], indirect=True)
def test_a_typed_or_moved_cutoff_gives_what_the_service_gives(page, api, lender):
    page.goto(f"{api.base_url}/#evaluate")
    choose(page, lender.held_out)
    page.get_by_label("Cut-off (%)").fill("19,5")
    assert_cutoff_shown(page, api, lender.held_out, 0.195)
    page.get_by_label("Move the cut-off").press("ArrowRight")
    assert_cutoff_shown(page, api, lender.held_out, 0.2)

    page.reload()
    choose(page, lender.held_out)
    expect(page.get_by_label("Cut-off (%)")).to_have_value("20")
    page.get_by_label("Cut-off (%)").fill("120")
    expect(page.get_by_text("Enter a number from 0 to 100")).to_be_visible()
    expect(page.locator(".matrix")).to_have_count(0)


def test_no_matrix_outlives_its_cutoff_while_the_service_is_slow(page, api, lender):
    page.goto(f"{api.base_url}/#evaluate")
    choose(page, lender.held_out)
    expect(page.locator(".matrix")).to_have_count(3)
    held = []
    page.route("**/*threshold=0.1", lambda route: held.append(route))
    with page.expect_request("**/*threshold=0.1"):
        page.get_by_label("Cut-off (%)").fill("10")
    assert page.locator(".at-cutoff").inner_text() == "Loading…"

    page.get_by_label("Cut-off (%)").fill("60")
    expect(page.locator(".matrix")).to_have_count(3)
    with page.expect_event("requestfinished", lambda request: request.url.endswith("=0.1")):
        held[0].continue_()
    assert_cutoff_shown(page, api, lender.held_out, 0.6)


def test_a_faulty_column_is_named_and_the_corrected_file_can_be_chosen_again(page, api, file):
    page.expected_errors = ["422"]
    frame = sample().head(100)
    path = file(frame.drop("Age"))
    page.goto(f"{api.base_url}/#evaluate")
    choose(page, path)
    expect(page.get_by_role("alert")).to_contain_text("no column 'Age'")

    frame.with_columns(pl.col("Records").replace({"yes": "Y", "no": "N"})).write_csv(path)
    choose(page, path)
    expect(page.locator(".flagged")).to_contain_text("In 100 rows, Records has a category")

    frame.write_csv(path)
    choose(page, path)
    expect(page.locator(".matrix")).to_have_count(3)
    expect(page.get_by_text("Records has a category")).to_have_count(0)
    expect(page.get_by_text("looks better on rows that it was trained on")).to_be_visible()


def test_a_dropped_file_of_good_loans_alone_has_matrices_and_no_auc(page, api):
    page.goto(f"{api.base_url}/#evaluate")
    transfer = page.evaluate_handle("new DataTransfer()")
    text = sample().filter(Status="good").head(5).write_csv()
    transfer.evaluate("(transfer, text) => transfer.items.add(new File([text], 'good.csv'))", text)
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": transfer})
    expect(page.get_by_text("Gini and AUC need both")).to_be_visible()
    expect(page.locator(".matrix")).to_have_count(3)


def test_the_encoding_and_the_decimal_mark_are_asked_for_in_the_forms_words(page, api, file):
    page.expected_errors = ["415", "422"]
    frame = sample().head(20).with_columns(Amount=pl.lit("1.200"), Town=pl.lit("Mataró"))
    page.goto(f"{api.base_url}/#evaluate")
    choose(page, file(frame.write_csv(separator=";").encode("cp1252")))
    alert = page.get_by_role("alert")
    expect(alert).to_have_text('The file has another encoding. Choose it under "Encoding".')
    page.get_by_label("Encoding").select_option("cp1252")
    expect(alert).to_contain_text('or choose one under "Decimal mark".')
    page.get_by_label("Decimal mark").select_option(",")
    expect(page.get_by_text("Results of v2")).to_be_visible()

    for content, advice in ((b"PK\x03\x04", "Save it as CSV."), ("a,b", "so it has no rows.")):
        choose(page, file(content))
        expect(alert).to_contain_text(advice)
        expect(alert).not_to_contain_text("body")


def test_another_version_is_tested_against_the_live_one(page, lender, lender_copy, file):
    page.expected_errors = ["422"]
    lender_copy.ok("train", SAMPLE, *ON_STATUS, "--features", "Age,Time")
    with serve(lender_copy) as api:
        page.goto(f"{api.base_url}/#evaluate")
        choose(page, lender.held_out)
        page.get_by_label("Version").select_option("v3")
        expect(page.get_by_text("Results of v3")).to_be_visible()
        expect(page.locator(".verdict")).to_contain_text("v3: Worse than v2")

        page.reload()
        choose(page, file(sample().select("Age", "Time", "Status")))
        expect(page.get_by_text("Results of v3")).to_be_visible()
        expect(page.get_by_role("alert")).to_contain_text("v2 cannot read this file")
        expect(page.locator(".matrix")).to_have_count(3)


def test_many_classes_have_counts_a_key_and_figures_by_class(page, models, file):
    path = file(clouds(11, 330))
    models.train(path, "--target", "kind")
    with serve(models) as api:
        page.set_viewport_size(PHONE)
        page.goto(f"{api.base_url}/#evaluate")
        choose(page, path)
        assert_plots_drawn(page, 5)
        counts = evaluation_of(api, path, model="knn")["confusion_matrix"]["counts"]
        matrix = page.locator(".plot").first
        shown = matrix.locator(".heatmap-label").all_text_contents()
        assert sorted(map(int, shown)) == sorted(n for row in counts for n in row if n)
        expect(matrix).to_contain_text("Share of the actual class")
        expect(page.locator(".by-class tbody tr")).to_have_count(33)
        expect(page.locator("main")).not_to_contain_text("policy")
        assert_fits_phone(page)


def test_names_that_are_html_stay_text(page, models, file):
    train_with_markup(models, file)
    frame = loans().with_columns(pl.col("Status").replace("good", MARKUP))
    frame = frame.rename({"Home": f"{MARKUP}</script><img src=x>", "Age": f"Age {MARKUP}"})
    with serve(models) as api:
        page.goto(f"{api.base_url}/#evaluate")
        choose(page, file(frame))
        expect(page.locator(".flagged")).to_contain_text(MARKUP)
        expect(page.locator(".matrix").first).to_contain_text(MARKUP)
        assert page.locator("main u, main img").count() == 0
