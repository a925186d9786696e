"""The Decide page, in Chromium against a real server."""

import json
import re
import subprocess

import polars as pl
import pytest
from playwright.sync_api import expect

from loanmark.cli.serving import SAMPLE_CONFIG
from tests.report.support import MARKUP, enter_key, train_with_config, train_with_markup
from tests.support import ON_STATUS, SAMPLE, Models, clouds, loans, program, sample, serve, until


def headline(page):
    return page.locator(".headline")


def sent(page):
    """The applicant whose answer is on screen, from its curl line."""
    return json.loads(page.locator("pre").inner_text().partition(" -d ")[2].strip("'"))


def test_the_answer_follows_the_form_and_its_curl_line_gives_the_same(page, api, applicant):
    page.goto(str(api.base_url))
    expect(headline(page)).to_contain_text("This is the answer for an example")
    page.get_by_label("Records").select_option("yes")
    page.get_by_label("Seniority").fill("0")
    expected = api.post("/predict", json=applicant | {"Records": "yes", "Seniority": 0}).json()
    expect(headline(page)).to_contain_text(f"{expected['probabilities']['bad']:.1%}")
    for reason in expected["reasons"]:
        expect(page.locator(".bars")).to_contain_text(reason["text"])
    expect(page.locator("tbody tr")).to_have_count(3)
    approve_above, _ = api.get("/models").json()["cutoff_scores"]
    expect(page.get_by_text(f"a score above {approve_above:.0f}")).to_be_visible()

    program("curl")
    curl_command = page.locator("pre").inner_text()
    assert json.loads(subprocess.check_output(curl_command, shell=True)) == expected


def test_no_answer_is_shown_while_the_service_is_slow_and_a_late_one_is_dropped(page, api):
    page.goto(str(api.base_url))
    expect(headline(page)).to_contain_text("Approve")
    held = []
    page.route("**/predict*", lambda route: held.append(route), times=3)
    page.get_by_label("Amount").fill("900")
    expect(headline(page)).to_have_text("Waiting for the answer…")
    until(lambda: page.wait_for_timeout(20) or len(held) == 3)

    page.get_by_label("Amount").fill("4500")
    expect(headline(page)).to_contain_text("Decline")
    for route in held:
        route.continue_()
    page.wait_for_timeout(300)
    expect(headline(page)).to_contain_text("Decline")


@pytest.mark.parametrize(
    ("fail", "message"),
    [
        (lambda route: route.abort(), "cannot be reached"),
        (lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"), "answered 502"),
    ],
)
def test_a_failing_service_leaves_no_answer_and_can_be_tried_again(page, api, fail, message):
    page.expected_errors = ["Failed to load resource"]
    page.goto(str(api.base_url))
    expect(headline(page)).to_contain_text("Approve")
    page.route("**/predict*", fail, times=3)
    page.get_by_label("Amount").fill("4500")
    expect(page.get_by_role("alert")).to_contain_text(message)
    assert "pprove" not in page.locator("main").inner_text()
    expect(page.get_by_role("button", name="Record the decision")).to_be_disabled()
    page.get_by_role("button", name="Try again").click()
    expect(headline(page)).to_contain_text("Decline")


def test_a_service_that_hangs_times_out(page, lender_copy):
    with serve(lender_copy) as api:
        page.goto(str(api.base_url))
        expect(headline(page)).to_contain_text("Approve")
        api.process.suspend()
        page.get_by_label("Amount").fill("4500")
        expect(page.get_by_role("alert")).to_contain_text("no answer in 8 seconds", timeout=15_000)
        api.process.resume()
        page.get_by_role("button", name="Try again").click()
        expect(headline(page)).to_contain_text("Decline")


def test_half_a_number_gets_no_answer(page, api):
    page.goto(str(api.base_url))
    amount = page.get_by_label("Amount")
    amount.fill("4")
    for key in ",50":
        amount.press(key)
        expect(headline(page)).to_have_text("No answer until this is corrected: Amount.")
    amount.press("0")
    expect(amount).to_have_accessible_description(re.compile("^Read as 4500"))
    assert sent(page)["Amount"] == 4500


@pytest.fixture(scope="module")
def with_units(tmp_path_factory):
    models = Models(tmp_path_factory.mktemp("units") / "models")
    loans().with_columns(Rate=pl.format("{}%", "Rate")).write_csv(
        path := models.folder.parent / "t.csv"
    )
    models.train(path, *ON_STATUS)
    with serve(models) as server:
        yield server


ENGLISH = {"1 200": 1200, "$60,000.00": 60000, "4.500": 4.5, "1200,50": "Decimals follow a point"}
GERMAN = {"1 200": 1200, "1200,50": 1200.5, "4.500": 4500, "9.40": "Decimals follow a comma"}
EITHER = {"12%": "this column has no unit", "1,2.3": "Decimals follow", "abc": "Enter a number"}


@pytest.mark.parametrize(
    ("page", "readings", "rate"),
    [({"locale": "en-US"}, ENGLISH, "9.40%"), ({"locale": "de-DE"}, GERMAN, "9,40 %")],
    indirect=["page"],
)
def test_numbers_are_read_by_the_locale_and_the_unit(page, with_units, readings, rate):
    page.goto(str(with_units.base_url))
    assert sent(page) == with_units.get("/models").json()["example"]
    page.get_by_label("Rate (%)").fill(rate)
    assert sent(page)["Rate"] == 9.4
    income = page.get_by_label("Income")
    for text, reading in (readings | EITHER).items():
        income.fill(text)
        if isinstance(reading, str):
            expect(income).to_have_accessible_description(re.compile(reading))
            expect(headline(page)).to_contain_text("No answer")
        else:
            expect(income).to_have_accessible_description(re.compile("^Read as"))
            assert sent(page)["Income"] == reading


def test_typing_goes_on_through_a_promotion_and_a_new_column_is_left_empty(page, lender_copy, file):
    page.expected_errors = ["422"]
    with serve(lender_copy) as api:
        page.goto(str(api.base_url))
        page.get_by_label("Assets").fill("3")
        expect(headline(page)).to_contain_text("Decision")
        with_branch = sample().with_columns(Branch=pl.int_range(pl.len()) * 7 % 31)
        lender_copy.train(file(with_branch), *ON_STATUS, "--keep", "Branch")
        until(lambda: api.get("/models").json()["version"] == "v3")
        page.keyboard.type("5000", delay=300)
        expect(headline(page)).to_contain_text("v3 has replaced v2. What you typed is kept.")
        expect(page.get_by_text("v3 is live")).to_be_visible()
        expect(headline(page)).to_contain_text("Refer")
        assert (sent(page)["Assets"], sent(page)["Branch"]) == (35000, None)


def test_an_answer_does_not_outlive_its_version(page, lender_copy):
    with serve(lender_copy) as api:
        page.goto(str(api.base_url))
        expect(headline(page)).to_contain_text("Approve")
        lender_copy.ok("policy", "--approve-below", 0, "--decline-from", 0, "--promote")
        expect(headline(page)).to_contain_text("Decline", timeout=15_000)


def test_typing_goes_on_when_the_key_is_rotated(page, lender_copy):
    page.expected_errors = ["401"]
    with serve(lender_copy, api_key="old") as api:
        page.goto(str(api.base_url))
        enter_key(page, "old")
        page.get_by_label("Assets").fill("3")
        expect(page.locator("pre")).to_contain_text('"Assets":3,')
    with serve(lender_copy, port=api.port, api_key="new"):
        page.keyboard.type("5000", delay=200)
        page.get_by_role("button", name="Sign in again").click()
        enter_key(page, "new")
        assert sent(page)["Assets"] == 35000


def test_the_applicant_survives_a_reload_and_clear_empties_it(page, api):
    page.goto(str(api.base_url))
    page.get_by_label("Income").fill("1,234")
    page.reload()
    expect(page.get_by_label("Income")).to_have_value("1,234")
    expect(page.get_by_label("Debt")).to_have_accessible_description("Typical, not entered")
    expect(headline(page)).to_contain_text("Not entered: 11 of the 12 fields")
    page.get_by_role("button", name="Clear").click()
    expect(headline(page)).to_have_text("Enter the applicant's values to get an answer.")
    expect(page.get_by_label("Income")).to_have_value("")


def test_a_category_that_is_not_listed_is_entered_by_keyboard_and_referred(page, api):
    page.goto(str(api.base_url))
    page.get_by_label("Seniority").focus()
    for key in ("Tab", "End", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("owner of a boat")
    expect(headline(page)).to_contain_text("Refer")
    expect(page.locator(".rules")).to_contain_text("Home has a category that training never saw")
    assert sent(page)["Home"] == "owner of a boat"


def test_the_demo_shows_rules_money_and_an_offer_and_records_the_decision(page, models):
    page.expected_errors = ["409"]
    models.train(SAMPLE, "--config", SAMPLE_CONFIG)
    with serve(models) as api:
        page.goto(str(api.base_url))
        page.get_by_label("Amount requested").fill("2400")
        page.get_by_label("Price of the goods").fill("2500")
        expected = api.post("/predict?offer=true", json=sent(page)).json()
        expect(headline(page)).to_contain_text(f"Expected loss{expected['expected_loss']:,.2f}")
        expect(page.get_by_text("to be approved is")).to_contain_text(f"{expected['max_amount']:,}")

        page.get_by_label("Age", exact=True).fill("17")
        expect(page.locator(".rules")).to_have_text(
            "A rule declines: The applicant is under 18 (code K01)"
        )
        page.get_by_label("Application ID").fill("A/1")
        page.keyboard.press("Enter")
        assert api.get("/decisions").json()["decisions"] == []
        page.get_by_role("checkbox").check()
        page.get_by_role("button", name="Record the decision").click()
        expect(page.get_by_text("Recorded as")).to_have_text("Recorded as A/1: ✕ Decline, by v1.")
        assert api.get("/decisions/A%2F1").json()["applicant"] == sent(page)

        page.get_by_label("Age", exact=True).fill("30")
        expect(page.get_by_text("Recorded as")).to_be_hidden()
        page.get_by_role("checkbox").check()
        page.get_by_role("button", name="Record the decision").click()
        expect(page.get_by_role("alert")).to_contain_text("already has a decision")


def test_a_reason_shows_the_lenders_sentence_and_code_as_text(page, models, file):
    config = f'[columns.Home]\nreason = "Housing {MARKUP}"\ncode = "H{MARKUP}"'
    train_with_config(models, loans(), file, config)
    with serve(models) as api:
        page.goto(str(api.base_url))
        page.get_by_label("Home").select_option("rent")
        expect(page.locator(".bars")).to_contain_text(
            f"Housing {MARKUP}Code H{MARKUP} · Home: rent"
        )
        assert page.locator("main u").count() == 0


def test_names_that_are_html_stay_text(page, models, file):
    train_with_markup(models, file)
    with serve(models) as api:
        page.goto(str(api.base_url))
        expect(page.locator("pre")).to_contain_text(MARKUP)
        assert page.locator("main u, main img").count() == 0


def test_many_classes_get_a_prediction_and_no_advice_on_a_policy(page, models, file):
    models.train(file(clouds(11, 330)), "--target", "kind")
    with serve(models) as api:
        page.goto(str(api.base_url))
        expect(page.locator(".bar")).to_have_count(5)
        assert "policy" not in page.locator("main").inner_text()
