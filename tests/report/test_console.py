"""The console's frame, in Chromium against a real server: addresses, the key, and failures."""

from playwright.sync_api import expect

from tests.report.support import PHONE, assert_fits_phone, enter_key, loans_without_signal
from tests.support import ON_STATUS, serve


def test_an_address_survives_a_reload_and_back(page, api):
    page.goto(str(api.base_url))
    page.get_by_label("Version").select_option("v1")
    page.get_by_role("button", name="Open").click()
    page.reload()
    expect(page.get_by_text("There is no decision without a policy")).to_be_visible()
    expect(page.get_by_role("heading", name="Record")).to_be_hidden()
    page.go_back()
    expect(page.get_by_text("✓ Approve")).to_be_visible()


def test_signing_out_forgets_the_key_and_the_applicant(page, lender_copy):
    page.expected_errors = ["401"]
    with serve(lender_copy, api_key="sesame") as api:
        page.goto(str(api.base_url))
        enter_key(page, "wrong")
        expect(page.get_by_text("That key was not accepted.")).to_be_visible()
        enter_key(page, "sesame")
        page.get_by_label("Income").fill("777")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("dialog")).to_be_visible()
        assert page.evaluate("sessionStorage.length") == 0
        enter_key(page, "sesame")
        expect(page.get_by_label("Income")).not_to_have_value("777")
        expect(page.get_by_text("✓ Approve")).to_be_visible()


def test_a_service_with_no_version_says_what_to_do(page, models):
    page.expected_errors = ["503"]
    with serve(models) as api:
        page.goto(str(api.base_url))
        expect(page.get_by_role("alert")).to_contain_text("loanmark train")


def test_a_caution_stands_above_the_answer(page, models, file):
    models.train(file(loans_without_signal()), *ON_STATUS)
    with serve(models) as api:
        page.goto(str(api.base_url))
        expect(page.locator(".caution")).to_contain_text("no better than chance")


def test_on_a_phone_the_answer_stays_in_view(page, api):
    page.set_viewport_size(PHONE)
    page.goto(str(api.base_url))
    page.get_by_label("Application ID").scroll_into_view_if_needed()
    page.get_by_label("Price").fill("1000")
    expect(page.locator(".headline .stats")).to_be_in_viewport(ratio=1)
    assert_fits_phone(page)
