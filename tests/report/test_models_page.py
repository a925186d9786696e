"""The console's Models page, used in Chromium against a real server."""

from playwright.sync_api import expect

from tests.report.support import (
    MARKUP,
    PHONE,
    assert_fits_phone,
    enter_key,
    first_release,
    loans_without_signal,
    train_with_config,
    train_with_markup,
)
from tests.support import ON_STATUS, clouds, loans, serve

POLICY = f"""
[policy]
approve_below = 0.2
decline_from = 0.4

[[policy.rules]]
decision = "decline"
column = "Age"
below = 21
reason = "Too young {MARKUP}"

[[policy.rules]]
decision = "refer"
column = "Bureau"
blank = true
reason = "The lookup failed"
"""


def cells_of(page, name):
    """The cells of the row with this name, in the tables that set two versions side by side."""
    row = page.locator(".side-by-side tr", has=page.get_by_role("cell", name=name, exact=True))
    return row.locator("td:not(:first-child)")


def test_the_page_leads_with_gini_and_the_results_under_the_policy(page, api):
    overview = api.get("/models").json()
    figures = api.get("/models/logistic").json()["test"]
    low, high = (2 * auc - 1 for auc in figures["auc_interval"])
    page.goto(f"{api.base_url}/#models")
    expect(page.locator(".stats b")).to_have_text(
        [f"{figures['gini']:.3f}", f"{low:.3f} to {high:.3f}", f"{figures['auc']:.3f}"]
    )
    approved = [
        overview["policy_results"][name]["decisions"]["approved"]
        for name in ("out_of_fold", "held_out")
    ]
    expect(page.locator(".results td:nth-child(5)")).to_have_text([f"{s:.1%}" for s in approved])
    expect(page.locator(".versions")).to_contain_text(f"{figures['gini']:.3f}")
    guessing = page.locator(".compared tr").last
    expect(guessing).to_contain_text(f"{figures['no_information_rate']:.1%}")


def test_any_version_opens_beside_the_live_one_with_its_rules(page, models, file):
    train_with_config(models, loans(), file, POLICY)
    models.ok("train", file(loans().drop("Rate")), *ON_STATUS, "--k", 5)
    models.ok("promote", "v2", "--note", f"Without {MARKUP}")
    with serve(models) as api:
        overview = api.get("/models?version=v1").json()
        page.set_viewport_size(PHONE)
        page.goto(f"{api.base_url}/#models")
        expect(page.get_by_text("This version's k is 5")).to_be_visible()
        page.get_by_role("link", name="v1", exact=True).press("Enter")
        page.reload()
        expect(page.get_by_text("Results of v1, which is not live")).to_be_visible()
        expect(cells_of(page, "Rate")).to_have_text(["number", "not used"])
        expect(cells_of(page, "Income")).to_have_count(0)
        expect(cells_of(page, "Rules").first).to_contain_text("Decline if Age is below 21")

        tested, untested = page.locator(".rule-results tbody tr").all()
        expect(tested).to_contain_text(f"{MARKUP}{overview['rule_results'][0]['caught']} of 400")
        expect(untested).to_contain_text("could not be tested")
        expect(page.get_by_text(overview["policy_notes"][0])).to_be_visible()
        expect(page.locator(".history td:nth-child(2)")).to_have_text(["v2", "v1"])
        expect(page.locator(".history")).to_contain_text(f"Without {MARKUP}")
        assert_fits_phone(page)


def test_the_report_of_the_open_version_downloads_with_the_key(page, lender_copy):
    with serve(lender_copy, api_key="sesame") as api:
        page.goto(f"{api.base_url}/#models?version=v1")
        enter_key(page, "sesame")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the report on v1").click()
        report = download.value.path().read_text()
        assert lender_copy.store.manifest("v1").identity[:8] in report


def test_the_first_releases_version_still_shows(page, file, tmp_path):
    models = first_release(tmp_path)
    models.ok("train", file(loans()), *ON_STATUS)
    with serve(models) as api:
        page.goto(f"{api.base_url}/#models")
        expect(page.locator(".versions td:last-child")).to_have_text(["all", "lacks all"])
        expect(page.get_by_text("saved without held-out results")).to_be_visible()
        page.get_by_role("link", name="v3", exact=True).click()
        expect(page.get_by_text("v3 beside the live version")).to_be_visible()


def test_a_caution_stands_above_the_results(page, models, file):
    models.train(file(loans_without_signal()), *ON_STATUS)
    with serve(models) as api:
        page.goto(f"{api.base_url}/#models")
        expect(page.get_by_role("heading", name="Results of v1")).to_be_visible()
        expect(page.locator("main p").first).to_contain_text("no better than chance")


def test_names_that_are_html_stay_text(page, models, file):
    train_with_markup(models, file)
    with serve(models) as api:
        page.goto(f"{api.base_url}/#models")
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator(".plot:not(.js-plotly-plot)")).to_have_count(0, timeout=20_000)
        assert page.locator("main u, main img").count() == 0


def test_many_classes_get_figures_by_class_and_no_advice_on_a_policy(page, models, file):
    models.train(file(clouds(26, 780)), "--target", "kind")
    with serve(models) as api:
        page.goto(f"{api.base_url}/#models")
        expect(page.locator(".stats span").first).to_have_text("Accuracy")
        expect(page.locator(".by-class tbody tr")).to_have_count(3 * 26)
        expect(page.locator("main")).not_to_contain_text("policy")
