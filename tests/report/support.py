"""Steps that the tests of the report, the console and the API reference share."""

import shutil

import polars as pl
from playwright.sync_api import expect

from tests.support import ON_STATUS, ROOT, Models, loans

MARKUP = "<u>x</u>"
PHONE = {"width": 360, "height": 700}


def assert_plots_drawn(page, count):
    """Waits until the page has that many plots, and Plotly has drawn them all."""
    expect(page.locator(".plot")).to_have_count(count)
    expect(page.locator(".plot.js-plotly-plot")).to_have_count(count)


def assert_fits_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def enter_key(page, key):
    """Answers the dialog that asks for the API key."""
    page.get_by_label("API key", exact=True).fill(key)
    page.keyboard.press("Enter")


def first_release(tmp_path):
    """A copy of the models folder, with its records, that the first release saved."""
    return Models(shutil.copytree(ROOT / "tests" / "saved" / "format-1", tmp_path / "first"))


def train_with_config(models, frame, file, config):
    """Trains a version on Status, with the text of a config file."""
    path = file(frame)
    path.with_suffix(".toml").write_text(config)
    return models.train(path, *ON_STATUS, "--config", path.with_suffix(".toml"))


def loans_without_signal():
    return loans().with_columns(loans(seed=1)["Status"])


def train_with_markup(models, file):
    """Trains a version with HTML in a category, a class, two scored columns and one left out."""
    frame = loans().with_columns(
        pl.col("Home").replace("rent", MARKUP),
        pl.col("Status").replace("good", MARKUP),
        pl.lit(1).alias(MARKUP),
    )
    frame = frame.rename({"Home": f"{MARKUP}</script><img src=x>", "Age": f"Age {MARKUP}"})
    models.train(file(frame), *ON_STATUS)
