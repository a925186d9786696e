"""The alarm on defaults, on simulated loan books."""

import numpy as np
import pytest

from loanmark.scoring.policy import DECLINE, REFER
from scripts.benchmarks.default_alarm import REPORTING, Book, simulate, verdict


def share_with(status, books):
    return np.mean([verdict(book)["status"] == status for book in books])


def flat_book(loans, risk, defaults, *, others_repaid=True):
    """One month of approved loans, with the defaults evenly spread among them."""
    defaulted = np.zeros(loans, bool)
    defaulted[np.linspace(0, loans - 1, defaults).astype(int)] = True
    return Book(
        months=np.zeros(loans, int),
        risks=np.full(loans, risk),
        decisions=np.zeros(loans, int),
        defaulted=defaulted,
        is_known=defaulted | others_repaid,
    )


def joined(*books):
    return Book(*map(np.concatenate, zip(*books)))


@pytest.mark.parametrize("others_repaid", [True, False])
def test_100_defaults_where_30_were_expected_raise_the_alarm(others_repaid):
    assert verdict(flat_book(1000, 0.03, 100, others_repaid=others_repaid)) == {
        "status": "alarm",
        "note": "Defaults are above expectation: 100 among the first 1,000 approved loans in "
        "1970-01, where the model expects 30.0 in all.",
    }


def test_expected_defaults_that_come_first_are_neither_an_alarm_nor_all_clear():
    assert verdict(flat_book(5000, 0.03, 150, others_repaid=False))["status"] == "too_few"
    assert verdict(flat_book(5000, 0.03, 150))["status"] == "clear"


def test_one_default_on_a_very_safe_loan_is_no_alarm():
    assert verdict(flat_book(10, 0.001, 1))["status"] == "too_few"


@pytest.mark.parametrize("young_month", [0, 30])
def test_a_large_young_book_does_not_hide_a_doubling_in_mature_loans(young_month):
    young = flat_book(100_000, 0.05, 0, others_repaid=False)
    young.months[:] = young_month
    note = verdict(joined(flat_book(1000, 0.05, 100), young))["note"]
    assert "100 among the first 1,000 approved loans in 1970-01" in note


def test_a_large_sound_book_does_not_hide_a_later_bad_vintage():
    bad = flat_book(1000, 0.05, 100)
    bad.months[:] = 13
    note = verdict(joined(flat_book(100_000, 0.05, 5000), bad))["note"]
    assert "100 among the first 1,000 approved loans in 1971-02" in note


@pytest.mark.parametrize("decision", [REFER, DECLINE])
def test_open_approvals_do_not_hide_loans_that_were_made_without_a_review(decision):
    book = flat_book(20_000, 0.03, 0, others_repaid=False)
    book.decisions[::20] = decision
    book.defaulted[::200] = book.is_known[::200] = True
    assert verdict(book)["note"].startswith("Defaults are above expectation: 100 among")


@pytest.mark.parametrize("reporting", REPORTING)
@pytest.mark.parametrize("loans", [20, 300, 3000])
def test_false_alarms_are_at_most_1_in_100(loans, reporting):
    random = np.random.default_rng(loans)
    books = (simulate(random, loans, 0.05, 1, reporting) for _ in range(300))
    assert share_with("alarm", books) <= 0.01


def test_a_doubling_is_caught_and_seldom_called_clear_in_a_book_of_any_size():
    random = np.random.default_rng(0)
    books = (simulate(random, 1000, 0.05, 2, "all known") for _ in range(200))
    assert share_with("alarm", books) >= 0.95
    for loans in (100, 400, 700):
        books = (simulate(random, loans, 0.05, 2, "all known") for _ in range(200))
        assert share_with("clear", books) <= 0.1
