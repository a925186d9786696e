"""The console, used in Chromium against a real server."""

import json
import re
import subprocess

from playwright.sync_api import expect

from tests.report.support import (
    MARKUP,
    PHONE,
    assert_fits_phone,
    assert_plots_drawn,
    enter_key,
    first_release,
    loans_without_signal,
    train_with_config,
    train_with_markup,
)
from tests.support import ON_STATUS, SAMPLE, clouds, loans, program, sample, serve, until


def test_the_answer_follows_the_form_and_its_curl_line_gives_the_same(page, api, applicant):
    page.goto(str(api.base_url))
    expect(page.get_by_text("✓ Approve")).to_be_visible()
    page.get_by_label("Records").select_option("yes")
    page.get_by_label("Seniority").fill("0")
    expected = api.post("/predict", json=applicant | {"Records": "yes", "Seniority": 0}).json()
    expect(page.locator(".stats")).to_contain_text(f"{expected['probabilities']['bad']:.1%}")
    expect(page.locator(".bars")).to_contain_text("Records: yes")
    for reason in expected["reasons"]:
        expect(page.locator(".bars")).to_contain_text(reason["text"])
    expect(page.locator("tbody tr")).to_have_count(3)

    program("curl")
    curl_command = page.locator("pre").inner_text()
    assert json.loads(subprocess.check_output(curl_command, shell=True)) == expected


def test_errors_and_warnings_stand_beside_their_fields_by_keyboard_alone(page, api):
    page.goto(str(api.base_url))
    field = page.get_by_label("Seniority")
    expect(field).to_be_visible()
    for _ in range(8):  # the logo, five links, the reset button, and then the first field
        page.keyboard.press("Tab")
    page.keyboard.type("abc")
    expect(field).to_have_accessible_description("Enter a number, such as 1250.5")
    field.fill("9000")
    expect(field).to_have_accessible_description(re.compile("Seniority is outside its limits"))
    expect(page.get_by_text("? Refer")).to_be_visible()


def test_a_file_shows_every_matrix_and_the_slider_trades_mistakes(page, api, file):
    page.expected_errors = ["422"]
    page.goto(f"{api.base_url}/#evaluate")
    page.locator("input[type=file]").set_input_files(file(sample().drop("Age")))
    expect(page.get_by_role("alert")).to_contain_text("no column 'Age'")
    page.locator("input[type=file]").set_input_files(SAMPLE)
    expect(page.locator(".matrix")).to_have_count(3)
    expect(page.locator(".stats")).to_contain_text("Gini")
    expect(page.locator(".results td:first-child")).to_have_text(
        ["Approved", "Referred", "Declined"]
    )
    for key, missed, refused in (("Home", "0", "3,200"), ("End", "1,254", "0")):
        page.get_by_label("Cut-off").press(key)
        expect(page.locator(".trade")).to_contain_text(
            f"through{missed} of 1,254Good loans refused{refused} of 3,200"
        )


def test_the_monitor_is_empty_and_then_shows_decisions_and_finds_one(page, lender_copy):
    page.expected_errors = ["404"]
    with serve(lender_copy) as api:
        page.goto(f"{api.base_url}/#monitor")
        expect(page.get_by_text("no recorded decisions")).to_be_visible()
        for number, row in enumerate(sample().head(40).to_dicts()):
            api.post("/decisions", json={"id": f"a/{number}", "applicant": row})
            api.post("/outcomes", json={"rows": [{"id": f"a/{number}", "outcome": row["Status"]}]})
        page.get_by_role("button", name="Show").click()
        assert_plots_drawn(page, 4)
        for decision_id, text in (("a/2", "Outcome: bad"), ("nobody", "No decision has that ID")):
            page.get_by_label("Decision ID").fill(decision_id)
            page.keyboard.press("Enter")
            expect(page.get_by_text(text)).to_be_visible()


def test_a_reason_shows_the_lenders_sentence_and_code_as_text(page, models, file):
    config = f'[columns.Home]\nreason = "Housing {MARKUP}"\ncode = "H{MARKUP}"'
    train_with_config(models, loans(), file, config)
    with serve(models) as api:
        page.goto(str(api.base_url))
        for home in ("own", "rent"):
            page.get_by_label("Home").select_option(home)
            expect(page.locator("pre")).to_contain_text(f'"{home}"')
        reasons = page.locator(".bars")
        expect(reasons).to_contain_text(f"Housing {MARKUP}Code H{MARKUP} · Home: rent")
        assert page.locator("main u").count() == 0


def test_the_first_releases_version_and_decisions_still_show(page, file, tmp_path):
    models = first_release(tmp_path)
    models.ok("train", file(loans()), *ON_STATUS)
    with serve(models) as api:
        page.goto(f"{api.base_url}/#models")
        expect(page.locator(".versions td:last-child")).to_have_text(["all", "lacks all"])
        expect(page.get_by_text("saved without held-out results")).to_be_visible()
        page.goto(f"{api.base_url}/#monitor")
        expect(page.get_by_text("Recorded", exact=True)).to_be_visible()
        page.get_by_label("Decision ID").fill("0")
        page.keyboard.press("Enter")
        expect(page.locator(".bars span")).to_have_text(
            [
                "Home: rent",
                "\N{MULTIPLICATION SIGN} 1.64",
                "Rate: 29",
                "\N{MULTIPLICATION SIGN} 1.09",
            ]
        )


def test_the_models_page_leads_with_gini_and_the_results_under_the_policy(page, api):
    overview = api.get("/models").json()
    figures = next(model["test"] for model in overview["models"] if model["name"] == "logistic")
    low, high = (2 * auc - 1 for auc in figures["auc_interval"])
    page.goto(f"{api.base_url}/#models")
    expect(page.locator(".stats b")).to_have_text(
        [f"{figures['gini']:.3f}", f"{low:.3f} to {high:.3f}"]
    )
    for row, name in zip(page.locator(".results tbody tr").all(), ("out_of_fold", "held_out")):
        approved = overview["policy_results"][name]["decisions"]["approved"]
        expect(row.locator("td").nth(4)).to_have_text(f"{approved:.1%}")
    expect(page.locator(".results tbody tr")).to_have_count(2)
    expect(page.locator(".versions")).to_contain_text(f"{figures['gini']:.3f}")


def test_a_caution_stands_above_the_answer_and_the_results(page, models, file):
    models.train(file(loans_without_signal()), *ON_STATUS)
    with serve(models) as api:
        for path, title in (("#decide", "Applicant"), ("#models", "Results of v1")):
            page.goto(f"{api.base_url}/{path}")
            expect(page.get_by_role("heading", name=title)).to_be_visible()
            expect(page.locator("main p").first).to_contain_text("no better than chance")


def test_every_page_fits_a_phone(page, api):
    page.set_viewport_size(PHONE)
    text_when_loaded = {
        "#decide": "Answer",
        "#evaluate": "will appear",
        "#models": "Cut-offs",
        "#monitor": "no recorded",
    }
    for path, text in text_when_loaded.items():
        page.goto(f"{api.base_url}/{path}")
        expect(page.get_by_text(text).last).to_be_visible()
        assert_fits_phone(page)


def test_the_key_is_asked_for_and_the_report_downloads_with_it(page, lender_copy):
    with serve(lender_copy, api_key="sesame") as api:
        page.goto(f"{api.base_url}/#models")
        enter_key(page, "sesame")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the report").click()
        assert "Validation report" in download.value.path().read_text()


def test_a_service_with_no_version_says_what_to_do(page, models):
    page.expected_errors = ["503"]
    with serve(models) as api:
        page.goto(str(api.base_url))
        expect(page.get_by_role("alert")).to_contain_text("loanmark train")


def test_names_that_are_html_stay_text(page, models, file):
    train_with_markup(models, file)
    with serve(models) as api:
        for path in ("#decide", "#models"):
            page.goto(f"{api.base_url}/{path}")
            expect(page.locator("main")).to_contain_text(MARKUP)
            assert page.locator("main u, main img").count() == 0
        assert_plots_drawn(page, 13)


def test_many_classes_work_on_every_page(page, models, file):
    path = file(clouds(26, 780))
    models.train(path, "--target", "kind")
    with serve(models) as api:
        page.goto(str(api.base_url))
        expect(page.locator(".bar")).to_have_count(5)
        page.goto(f"{api.base_url}/#models")
        expect(page.locator(".stats span").first).to_have_text("Accuracy")
        page.goto(f"{api.base_url}/#evaluate")
        page.locator("input[type=file]").set_input_files(path)
        assert_plots_drawn(page, 4)
        page.goto(f"{api.base_url}/#monitor")
        expect(page.get_by_text("has no policy")).to_be_visible()


def test_the_form_follows_a_promotion(page, lender_copy):
    with serve(lender_copy) as api:
        page.goto(str(api.base_url))
        expect(page.get_by_text("✓ Approve")).to_be_visible()
        lender_copy.ok("policy", "--approve-below", 0, "--decline-from", 0, "--promote")
        until(lambda: api.get("/models").json()["version"] == "v3")
        page.get_by_label("Age", exact=True).fill("44")
        expect(page.get_by_text("v3 is live")).to_be_visible()
        expect(page.get_by_text("✕ Decline")).to_be_visible()
        expect(page.get_by_label("Age", exact=True)).to_have_value("44")
