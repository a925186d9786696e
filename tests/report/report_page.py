"""Opening a version's report in the browser."""


def open_report(page, models, tmp_path, *options):
    """Writes the live version's report to report.html, opens it, and returns its body."""
    models.ok("report", "--output", tmp_path / "report.html", *options)
    page.goto((tmp_path / "report.html").as_uri())
    return page.locator("body")
