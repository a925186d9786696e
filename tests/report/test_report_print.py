"""The report as printed pages, which poppler reads back."""

import subprocess

import pytest

from tests.report.report_page import open_report
from tests.support import program

# Each plot whose drawing, or any of its text, passes the edge of the plot's own box or of the page.
CROPPED_PLOTS = """() => [...document.querySelectorAll(".plot")].filter((plot) => {
    const box = plot.getBoundingClientRect();
    const parts = [...plot.querySelectorAll(".main-svg, .main-svg text")]
        .map((part) => part.getBoundingClientRect())
        .filter((part) => part.width > 0);
    return parts.length === 0 || box.right > document.body.getBoundingClientRect().right + 1 ||
        parts.some((part) => part.left < box.left - 2 || part.right > box.right + 2 ||
            part.top < box.top - 2 || part.bottom > box.bottom + 2);
}).map((plot) => plot.ariaLabel)"""


def poppler(name, *arguments):
    return subprocess.run([program(name), *arguments], capture_output=True, check=True).stdout


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_a_narrow_and_a_wide_window_print_the_same_numbered_pages(page, lender, tmp_path, paper):
    pictures = []
    for width in (640, 1600):
        page.set_viewport_size({"width": width, "height": 800})
        open_report(page, lender, tmp_path)
        page.pdf(path=tmp_path / "report.pdf", format=paper)
        pictures.append(poppler("pdftoppm", "-r", "30", "-gray", tmp_path / "report.pdf"))
    is_same = pictures[0] == pictures[1]  # pytest would take minutes to show a difference
    assert is_same

    pages = poppler("pdftotext", tmp_path / "report.pdf", "-").decode().split("\f")[:-1]
    for number, text in enumerate(pages, 1):
        assert f"Page {number} of {len(pages)}" in text
    for text in ("What the model is for", "Gini of", "Profit per", "What needs attention"):
        assert text in pages[0]
    assert "SHA-256" in pages[1]
    assert any("Approve below this probability of default" in text for text in pages)


@pytest.mark.parametrize("page", [{"viewport": {"width": 640, "height": 800}}], indirect=True)
def test_no_chart_is_cropped_in_a_narrow_window_or_in_print(page, lender, tmp_path):
    open_report(page, lender, tmp_path)
    assert page.evaluate("document.documentElement.scrollWidth") <= 640
    assert page.evaluate(CROPPED_PLOTS) == []
    page.emulate_media(media="print")
    assert page.evaluate(CROPPED_PLOTS) == []
