"""The API reference at /docs, which is Swagger UI, in Chromium."""

import json

from playwright.sync_api import expect

from tests.report.support import MARKUP, PHONE, assert_fits_phone, enter_key, train_with_markup
from tests.support import sample, serve


def open_operation(page, path):
    """Expands the POST operation of that path, and returns its panel."""
    operation = page.locator(".opblock-post", has=page.locator(f'[data-path="{path}"]'))
    operation.locator(".opblock-summary-control").click()
    return operation


def try_it_out(page, path, *, csv=None):
    """Posts the example body, or else `csv`, and returns the text of the successful reply."""
    operation = open_operation(page, path)
    if csv:
        operation.get_by_label("Request content type").select_option("text/csv")
    operation.get_by_role("button", name="Try it out").click()
    if csv:
        operation.locator("textarea").fill(csv)
    operation.get_by_role("button", name="Execute").click()
    reply = operation.locator(".live-responses-table tbody")
    expect(reply.locator(".response-col_status")).to_have_text("200")
    return reply.locator(".highlight-code pre").inner_text()


def test_try_it_out_sends_the_example_as_json(page, api, applicant):
    page.goto(f"{api.base_url}/docs")
    reply = try_it_out(page, "/predict")
    assert json.loads(reply) == api.post("/predict", json=applicant).json()


def test_try_it_out_sends_a_csv_table(page, api):
    table = sample().head(3).write_csv()
    expected = api.post("/predict/batch", content=table, headers={"Content-Type": "text/csv"})
    page.goto(f"{api.base_url}/docs")
    assert json.loads(try_it_out(page, "/predict/batch", csv=table)) == expected.json()


def test_the_csv_example_works_as_it_stands_and_a_long_reply_is_whole(page, api):
    page.goto(f"{api.base_url}/docs")
    operation = open_operation(page, "/evaluate")
    operation.get_by_label("Request content type").select_option("text/csv")
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table tbody .response-col_status")).to_have_text(
        "200"
    )
    reply = try_it_out(page, "/predict/batch", csv=sample().head(100).write_csv())
    assert len(json.loads(reply)["predictions"]) == 100


def test_each_route_that_stores_or_erases_says_so(api):
    marked = {
        (method, path)
        for path, operations in api.get("/openapi.json").json()["paths"].items()
        for method, operation in operations.items()
        if "changes the real records" in operation["description"]
    }
    assert marked == {
        ("post", "/decisions"),
        ("post", "/decisions/{id}/reviews"),
        ("post", "/outcomes"),
        ("delete", "/decisions/{id}"),
        ("delete", "/decisions/{id}/outcome"),
    }


def test_the_key_is_asked_for_until_it_is_right_and_then_sent(page, lender_copy):
    page.expected_errors = ["401"]
    with serve(lender_copy, api_key="sesame") as api:
        page.goto(f"{api.base_url}/docs")
        enter_key(page, "wrong")
        expect(page.get_by_text("That key was not accepted.")).to_be_visible()
        enter_key(page, "sesame")
        assert "decision" in json.loads(try_it_out(page, "/predict"))
        expect(page.locator(".curl")).to_contain_text("Bearer YOUR_API_KEY")
        assert "sesame" not in page.locator("main").inner_text()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download openapi.json").click()
        assert "/predict" in json.loads(download.value.path().read_text())["paths"]


def test_it_works_behind_a_path_prefix_and_links_to_the_console(page, api):
    prefixed = f"{api.base_url}/risk/loans/"
    requested = []

    def strip_prefix(route):
        """Stands in for a reverse proxy."""
        url = route.request.url.replace(prefixed, f"{api.base_url}/")
        route.fulfill(response=route.fetch(url=url))

    page.route(f"{prefixed}**", strip_prefix)
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{prefixed}docs")
    assert "decision" in json.loads(try_it_out(page, "/predict"))
    page.get_by_role("link", name="Console").click()
    expect(page.get_by_text("✓ Approve")).to_be_visible()
    assert [url for url in requested if not url.startswith(prefixed)] == []


def test_names_that_are_html_stay_text(page, models, file):
    train_with_markup(models, file)
    with serve(models) as api:
        page.goto(f"{api.base_url}/docs")
        operation = open_operation(page, "/predict")
        expect(operation).to_contain_text(MARKUP)
        operation.get_by_role("tab", name="Schema").first.click()
        operation.get_by_role("button", name="Expand all").first.click()
        expect(operation.locator(".json-schema-2020-12").first).to_contain_text(f"Age {MARKUP}")
        assert page.locator("main u, main img").count() == 0


def test_descriptions_are_not_read_as_markdown_or_html(page, api):
    description = f"{MARKUP} ![image](x) [link](x)"
    openapi = api.get("/openapi.json").json()
    openapi["info"]["description"] = description
    openapi["paths"]["/predict"]["post"]["description"] = description
    page.route("**/openapi.json", lambda route: route.fulfill(json=openapi))
    page.goto(f"{api.base_url}/docs")
    open_operation(page, "/predict")
    expect(page.get_by_text(description)).to_have_count(2)
    assert page.locator("main u, main img").count() == 0


def test_no_inline_script_is_allowed(api):
    policy = api.get("/docs").headers["Content-Security-Policy"]
    assert "default-src 'self';" in policy
    assert "script-src" not in policy


def test_it_fits_a_phone(page, api):
    page.set_viewport_size(PHONE)
    page.goto(f"{api.base_url}/docs")
    expect(open_operation(page, "/predict")).to_contain_text("Request body")
    assert_fits_phone(page)
