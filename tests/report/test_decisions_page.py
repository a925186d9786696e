"""The list of decisions and an officer's review, in Chromium against a real server."""

import pytest
from playwright.sync_api import expect

from tests.report.support import MARKUP, PHONE, assert_fits_phone, first_release
from tests.support import sample, serve


@pytest.fixture
def recorder(lender_copy):
    """A server with 30 decisions, of which the last two are referred."""
    with serve(lender_copy) as api:
        row = sample().row(0, named=True) | {"Seniority": 30}
        for number in range(30):
            applicant = row | {"Home": "boat"} if number >= 28 else row
            body = {"id": f"a/{number}", "applicant": applicant, "context": {"Channel": MARKUP}}
            assert api.post("/decisions", json=body).status_code == 201
        yield api


def listed_ids(page):
    return page.locator(".decisions td:first-child")


def test_an_officer_settles_a_referral_by_keyboard_alone(page, recorder):
    page.goto(f"{recorder.base_url}/#decisions")
    expect(listed_ids(page)).to_have_text(["a/29", "a/28"])
    page.get_by_role("link", name="a/29").press("Enter")
    expect(page.get_by_text("Home has a category that training never saw")).to_be_visible()
    while not page.get_by_label("Officer").evaluate("input => input.matches(':focus')"):
        page.keyboard.press("Tab")
    for text in ("officer-7", f"Lives on {MARKUP}"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".review-note")).to_have_text(f"Lives on {MARKUP}")
    assert page.locator("main u").count() == 0

    record = recorder.get("/decisions/a%2F29").json()
    assert (record["decision"], record["final_decision"]) == ("refer", "approve")
    assert [review["officer"] for review in record["reviews"]] == ["officer-7"]
    page.get_by_role("link", name="Back to the list").press("Enter")
    expect(listed_ids(page)).to_have_text(["a/28"])


def test_a_review_is_held_back_if_another_has_come_in(page, recorder):
    page.goto(f"{recorder.base_url}/#decisions?id=a/28")
    page.get_by_label("Officer").fill("officer-7")
    page.get_by_label("Note").fill("Kept")
    recorder.post("/decisions/a%2F28/reviews", json={"decision": "decline", "officer": "officer-8"})
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("A review has come in meanwhile")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("Kept")
    assert recorder.get("/decisions/a%2F28").json()["final_decision"] == "decline"


def test_the_list_pages_through_a_reload_and_fits_a_phone(page, recorder):
    page.expected_errors = ["404"]
    page.set_viewport_size(PHONE)
    page.goto(f"{recorder.base_url}/#decisions")
    page.get_by_label("List").select_option("all")
    page.get_by_role("button", name="Show").click()
    expect(listed_ids(page)).to_have_count(25)
    assert_fits_phone(page)
    page.get_by_role("link", name="Older").click()
    page.reload()
    expect(listed_ids(page)).to_have_text([f"a/{number}" for number in range(4, -1, -1)])
    page.get_by_label("Application ID").fill("nobody")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("No decision has that ID.")
    page.goto(f"{recorder.base_url}/#decisions?id=a/3")
    expect(page.get_by_text("Context, not scored")).to_be_visible()
    assert_fits_phone(page)


def test_a_decision_of_the_first_release_still_shows(page, tmp_path):
    with serve(first_release(tmp_path)) as api:
        page.goto(f"{api.base_url}/#decisions?show=all")
        page.get_by_role("link", name="0", exact=True).click()
        times = "\N{MULTIPLICATION SIGN}"
        expect(page.locator(".bars span")).to_have_text(
            ["Home: rent", f"{times} 1.64", "Rate: 29", f"{times} 1.09"]
        )
