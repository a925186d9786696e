"""The console's Monitor page, used in Chromium against a real server."""

from contextlib import closing

import polars as pl
import pytest
from playwright.sync_api import expect

from loanmark.records.ledger import Ledger
from tests.records.decided import record
from tests.report.support import MARKUP, PHONE, assert_fits_phone, assert_plots_drawn, first_release
from tests.support import ON_STATUS, SAMPLE, clouds, sample, serve

JANUARY, APRIL = "2021-01-15T00:00:00.000+00:00", "2021-04-15T00:00:00.000+00:00"


@pytest.fixture(scope="module")
def book(lender, tmp_path_factory):
    """A server with 300 decisions by v2 in January, all ended, and 20 by v3 in April.

    v3 is live, and differs from v2 only in its policy. v4 is another model, with no decisions.
    """
    folder = tmp_path_factory.mktemp("book")
    models, url = lender.copy(folder / "models"), f"sqlite:///{folder / 'records.db'}"
    models.ok("policy", "--approve-below", 0.1, "--decline-from", 0.3, "--promote")
    models.ok("train", SAMPLE, *ON_STATUS, "--features", "Age,Time")
    frame = sample().sample(300, seed=0)
    contexts = [{"gender": MARKUP if row % 2 else "f"} for row in range(300)]
    ledger = Ledger(url)
    with closing(ledger.database):
        decisions = record(ledger, models.store.load("v2"), frame, "", contexts, decided_at=JANUARY)
        record(ledger, models.store.load("v3"), frame.head(20), "new", decided_at=APRIL)
        ledger.set_outcomes({str(row): status for row, status in enumerate(frame["Status"])})
        ledger.add_review(str(decisions.tolist().index("decline")), "approve", "officer-1")
    with serve(models, database_url=url) as server:
        yield server


def stat(page, name):
    return page.locator(".stats div", has=page.get_by_text(name, exact=True)).locator("b")


def test_the_page_shows_what_the_service_says_of_the_whole_live_model(page, book):
    summary = book.get("/monitor").json()
    evaluation = summary["outcomes"]["evaluation"]
    page.set_viewport_size(PHONE)
    page.goto(f"{book.base_url}/#monitor")
    expect(page.get_by_text("320 decisions by v2, v3")).to_be_visible()
    expect(stat(page, "Accuracy")).to_have_text(f"{evaluation['accuracy']:.1%}")
    expect(stat(page, "AUC")).to_have_text(f"{evaluation['auc']:.3f}")
    counts = evaluation["confusion_matrix"]["counts"]
    expect(page.locator(".matrix td")).to_have_text([str(n) for row in counts for n in row])
    expect(stat(page, "Overrides")).to_have_text("1")
    expect(page.locator("table.groups")).to_contain_text(f"gender: {MARKUP}")
    assert page.locator("main u").count() == 0
    assert_plots_drawn(page, 5)
    assert_fits_phone(page)

    page.get_by_role("link", name="Open the referrals that wait").click()
    expect(page.get_by_role("heading", name="Referrals that wait")).to_be_visible()


def test_months_without_decisions_are_gaps(page, book):
    page.goto(f"{book.base_url}/#monitor")
    assert_plots_drawn(page, 5)
    assert page.locator(".plot").first.evaluate("plot => plot.data[0].x") == [0, 3]
    assert page.locator(".plot").last.evaluate("plot => plot.data[0].y")[1:3] == [None, None]
    months = ["2021-04", "2021-03", "2021-02", "2021-01"]
    expect(page.locator(".vintages td:first-child")).to_have_text(months)


def test_a_filter_survives_a_reload_and_twenty_decisions_are_too_few_to_judge(page, book):
    page.goto(f"{book.base_url}/#monitor")
    expect(page.get_by_text("Drift: clear")).to_be_visible()
    page.get_by_label("From (UTC)").fill("2021-03-01")
    assert page.locator(".monitor-check").count() == 0
    page.get_by_label("From (UTC)").press("Enter")
    page.reload()
    expect(page.get_by_label("From (UTC)")).to_have_value("2021-03-01")
    expect(stat(page, "Recorded")).to_have_text("20")
    expect(page.locator(".monitor-check b")).to_have_text(
        ["Drift: too few to judge", "Defaults: too few to judge"]
    )


def test_faulty_dates_are_refused_in_the_forms_words(page, book):
    page.expected_errors = ["422"]
    refusals = {
        "since=2021-03-01&until=2021-02-01": '"Before (UTC)" must be later than "From (UTC)".',
        "since=0021-03-01": '"From (UTC)" needs a date such as 2020-01-31.',
    }
    for query, refusal in refusals.items():
        page.goto(f"{book.base_url}/#monitor?{query}")
        expect(page.get_by_role("alert")).to_have_text(refusal)


def test_a_challenger_can_be_chosen(page, book):
    replay = book.get("/monitor?challenger=v4").json()["challenger"]
    page.goto(f"{book.base_url}/#monitor")
    page.get_by_label("Challenger").select_option("v4")
    page.get_by_role("button", name="Show").click()
    expect(stat(page, "AUC of v4")).to_have_text(f"{replay['challenger_auc']:.3f}")
    cells = [str(cell["decisions"]) for cell in replay["table"]]
    expect(page.locator(".swaps b")).to_have_text(cells)


def test_after_a_promotion_a_link_leads_to_the_earlier_decisions_and_their_alarm(page, lender_copy):
    with serve(lender_copy) as api:
        frame = sample().head(60).with_columns(pl.col("Income") * 12)
        for number, row in enumerate(frame.to_dicts()):
            api.post("/decisions", json={"id": str(number), "applicant": row})
        page.goto(f"{api.base_url}/#monitor")
        expect(page.get_by_text("60 decisions by v2")).to_be_visible()
        lender_copy.ok("train", SAMPLE, *ON_STATUS, "--features", "Age,Time")
        lender_copy.ok("promote", "v3")
        page.get_by_role("button", name="Refresh the page").click()
        expect(page.get_by_text("no recorded decisions by v3")).to_be_visible()
        page.get_by_role("link", name="60 decisions by v2").click()
        expect(page.locator(".monitor-check.alarm")).to_contain_text("Income has drifted")


def test_the_first_releases_decisions_still_show(page, tmp_path):
    with serve(first_release(tmp_path)) as api:
        page.goto(f"{api.base_url}/#monitor")
        total = api.get("/monitor").json()["decisions"]["total"]
        expect(stat(page, "Recorded")).to_have_text(str(total))


def test_many_classes_have_nothing_to_monitor_and_no_advice_on_a_policy(page, models, file):
    models.train(file(clouds(11, 330)), "--target", "kind")
    with serve(models) as api:
        page.goto(f"{api.base_url}/#monitor")
        expect(page.get_by_text("v1 has 11 classes")).to_be_visible()
        expect(page.locator("main")).not_to_contain_text("policy")
