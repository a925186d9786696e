"""How often the monitor's alarm on defaults fires, on simulated loan books."""

from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.records.monitor.check import Check
from loanmark.records.monitor.defaults import DefaultsTracker
from loanmark.records.monitor.page import DEFAULTED, NO_OUTCOME, REPAID, STATE_SHAPE, UNREVIEWED
from loanmark.scoring.policy import APPROVE, DECLINE, REFER

MONTHS = 24
TERM_MONTHS = 12
REPORTING = ("all known", "12-month loans", "defaults only", "unrecorded lending")
BOOKS_FOR_FALSE_ALARMS = 1000
BOOKS_FOR_DOUBLING = 500


class Book(NamedTuple):
    """Decisions in order of time, none of them reviewed. Each field is (rows,)."""

    months: Array
    risks: Array
    decisions: Array
    defaulted: Array
    is_known: Array


def simulate(
    random: np.random.Generator, loans: int, mean_risk: float, multiple: float, reporting: str
) -> Book:
    """Make a book of two years, whose loans default at `multiple` times their risk.

    - `12-month loans` default in any month of their term, or are repaid at its end.
    - With `defaults only`, every default is known at once, and no repayment ever.
    - `unrecorded lending` is that too, and the riskiest 30% were referred or declined, but lent on.
    """
    months = np.arange(loans) * MONTHS // loans
    risks = random.beta(2, 2 / mean_risk - 2, loans)
    defaulted = random.random(loans) < multiple * risks
    decisions = np.full(loans, APPROVE)
    if reporting == "all known":
        is_known = np.ones(loans, bool)
    elif reporting == "12-month loans":
        delays = np.where(defaulted, random.integers(1, TERM_MONTHS + 1, loans), TERM_MONTHS)
        is_known = months + delays < MONTHS
    else:
        is_known = defaulted
    if reporting == "unrecorded lending":
        decisions[risks > np.quantile(risks, 0.7)] = REFER
        decisions[risks > np.quantile(risks, 0.9)] = DECLINE
    return Book(months, risks, decisions, defaulted, is_known)


def verdict(book: Book) -> Check:
    outcomes = np.where(book.is_known, np.where(book.defaulted, DEFAULTED, REPAID), NO_OUTCOME)
    states = np.ravel_multi_index((book.decisions, UNREVIEWED, outcomes), STATE_SHAPE)
    tracker = DefaultsTracker()
    tracker.add(np.arange(len(states)), book.months, states, book.risks)
    return tracker.test()[0]


def statuses(count: int, loans: int, mean_risk: float, multiple: float, reporting: str) -> Array:
    random = np.random.default_rng(loans)
    books = (simulate(random, loans, mean_risk, multiple, reporting) for _ in range(count))
    return np.array([verdict(book)["status"] for book in books])


def main() -> None:
    print(f"False alarms in {BOOKS_FOR_FALSE_ALARMS:,} books, by reporting: {', '.join(REPORTING)}")
    for mean_risk in (0.03, 0.15):
        for loans in (30, 300, 3000, 30_000):
            alarms = (
                (statuses(BOOKS_FOR_FALSE_ALARMS, loans, mean_risk, 1, name) == "alarm").sum()
                for name in REPORTING
            )
            print(f"| {mean_risk:.0%} | {loans:,} | {' | '.join(map(str, alarms))} |")

    print("A doubling: alarm (called clear), by the same kinds of reporting")
    for mean_risk, sizes in ((0.03, (500, 1000, 1500, 2000, 3000)), (0.15, (100, 200, 300, 500))):
        for loans in sizes:
            results = (
                statuses(BOOKS_FOR_DOUBLING, loans, mean_risk, 2, name) for name in REPORTING
            )
            cells = (f"{np.mean(r == 'alarm'):.0%} ({np.mean(r == 'clear'):.0%})" for r in results)
            print(f"| {mean_risk:.0%} | {loans:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
