"""The console, used in Chromium against a real server."""

import json
import subprocess

from playwright.sync_api import expect

from tests.report.support import (
    MARKUP,
    PHONE,
    assert_fits_phone,
    assert_plots_drawn,
    enter_key,
    train_with_markup,
)
from tests.support import SAMPLE, clouds, program, sample, serve, until


def test_the_answer_follows_the_form_and_its_curl_line_gives_the_same(page, api, applicant):
    page.goto(str(api.base_url))
    expect(page.get_by_text("✓ Approve")).to_be_visible()
    page.get_by_label("Records").select_option("yes")
    page.get_by_label("Seniority").fill("0")
    expected = api.post("/predict", json=applicant | {"Records": "yes", "Seniority": 0}).json()
    expect(page.locator(".stats")).to_contain_text(f"{expected['probabilities']['bad']:.1%}")
    expect(page.locator(".bars")).to_contain_text("Records: yes")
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
    expect(field).to_have_accessible_description(
        "Seniority is far outside the range that training saw."
    )
    expect(page.get_by_text("? Refer")).to_be_visible()


def test_a_file_shows_every_matrix_and_the_slider_trades_mistakes(page, api, file):
    page.expected_errors = ["422"]
    page.goto(f"{api.base_url}/#evaluate")
    page.locator("input[type=file]").set_input_files(file(sample().drop("Age")))
    expect(page.get_by_role("alert")).to_contain_text("no column 'Age'")
    page.locator("input[type=file]").set_input_files(SAMPLE)
    expect(page.locator(".matrix")).to_have_count(3)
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
