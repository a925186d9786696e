"""The alarm on defaults above expectation: a sequential likelihood ratio test.

Every open loan counts as if it were repaid. The evidence only grows as defaults are reported, so
it never exceeds what the finished book will give, whichever outcomes come first.

Going through the loans in the order of their decisions, the likelihood ratio of higher odds of
default against the model's own odds is a martingale with mean 1 if the model is right. By Ville's
inequality, the chance that it ever reaches 1 / a is at most a, for a book of any size. So the test
may stop at any loan, and young loans cannot dilute the old. It is run from each month on, for each
of the `ODDS_RATIOS` and `POPULATIONS`, and those runs share the false alarm rate.
"""

import math
from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.records.monitor.check import FALSE_ALARM_RATE, Check
from loanmark.records.monitor.page import FINAL_DECISION, HAS_DEFAULTED, HAS_OUTCOME, month_name
from loanmark.schema.bins import crosstab
from loanmark.scoring.policy import APPROVE, DECISIONS, DECLINE, REFER

ODDS_RATIOS = (1.25, 2.0, 4.0)
# Records are summed in batches of this many, and a stretch of loans ends where a batch does.
BATCH_ROWS = 50
_BATCHES_IN_MONTH = 2**40
# A doubling can be judged once this multiple would raise the alarm, which leaves room for luck.
DETECTABLE_MULTIPLE = 1.75


class Population(NamedTuple):
    """The records with one of some `final_decisions`, and their share of false alarms."""

    name: str
    final_decisions: list[int]
    share: float


# Referrals and declines may have been lent on without a review. Taking only those with an outcome
# would pick out the defaults, so they are taken all together or not at all.
POPULATIONS = (
    Population("approved loans", [APPROVE], 1 / 2),
    Population("approved loans and unreviewed referrals", [APPROVE, REFER], 1 / 8),
    Population("decisions of all kinds", [APPROVE, REFER, DECLINE], 1 / 8),
    Population("unreviewed referrals", [REFER], 1 / 8),
    Population("declined applications", [DECLINE], 1 / 8),
)


class Batches(NamedTuple):
    """Sums over batches of records, in order of time.

    `months` is (batches,), and the others are (batches, final decisions). `detectable` is the
    defaults that there would be if loans with an outcome had `DETECTABLE_MULTIPLE` times the risk.
    """

    months: Array
    rows: Array
    expected: Array
    defaults: Array
    detectable: Array


class Stretch(NamedTuple):
    """Consecutive `batches` of one population, with a bound on the p-value of their defaults."""

    p_value: float
    population: Population
    batches: slice


class DefaultsTracker:
    """Running sums of defaults and risks, by batch of records and by final decision."""

    def __init__(self) -> None:
        self._keys: list[Array] = [np.zeros(0, np.int64)]
        self._sums: list[Array] = [np.zeros((4, 0))]

    def add(self, numbers: Array, months: Array, states: Array, risks: Array) -> None:
        """Count some records. Each argument is (rows,), as in a `Page`."""
        batches = months * _BATCHES_IN_MONTH + numbers // BATCH_ROWS
        keys, positions = np.unique(
            batches * len(DECISIONS) + FINAL_DECISION[states], return_inverse=True
        )
        detectable = np.minimum(DETECTABLE_MULTIPLE * risks, 1) * HAS_OUTCOME[states]
        summands = (None, risks, HAS_DEFAULTED[states], detectable)
        self._keys.append(keys)
        self._sums.append(np.array([np.bincount(positions, summand) for summand in summands]))

    def test(self) -> tuple[Check, float]:
        """Return the verdict, and a bound on the chance of so many defaults under the model."""
        batches = self._batches()
        worst = _worst_stretch(batches, batches.defaults)
        if worst.p_value <= FALSE_ALARM_RATE:
            return {"status": "alarm", "note": _alarm_sentence(batches, worst)}, worst.p_value
        if _worst_stretch(batches, batches.detectable).p_value > FALSE_ALARM_RATE:
            note = "Too few loans have an outcome to judge defaults: a doubling could go unseen."
            return {"status": "too_few", "note": note}, worst.p_value
        note = (
            "Defaults are not above expectation by more than chance. Vintages whose loans are "
            "mostly open may still turn out worse."
        )
        return {"status": "clear", "note": note}, worst.p_value

    def _batches(self) -> Batches:
        """Join the pages' sums. A batch may have been split between two pages."""
        keys, final_decisions = np.divmod(np.concatenate(self._keys), len(DECISIONS))
        batch_keys, positions = np.unique(keys, return_inverse=True)
        sums = [
            crosstab(positions, len(batch_keys), final_decisions, len(DECISIONS), summand)
            for summand in np.hstack(self._sums)
        ]
        return Batches(batch_keys // _BATCHES_IN_MONTH, *sums)


def _worst_stretch(batches: Batches, defaults: Array) -> Stretch:
    """Return the stretch in which these `defaults` speak most strongly against the model."""
    worst = Stretch(1.0, POPULATIONS[0], np.s_[:0])
    if not len(batches.months):
        return worst
    strongest = 0.0
    start_shares = _log_start_shares(batches.months)
    for population in POPULATIONS:
        rows, expected, observed = (
            sums[:, population.final_decisions].sum(axis=1)
            for sums in (batches.rows, batches.expected, defaults)
        )
        mean_risks = expected / np.maximum(rows, 1)
        log_shares = start_shares + math.log(population.share / len(ODDS_RATIOS))
        for odds_ratio in ODDS_RATIOS:
            # Giving each loan its batch's mean risk can only lower the ratio (Jensen's inequality).
            log_ratios = observed * math.log(odds_ratio)
            log_ratios -= rows * np.log1p(mean_risks * (odds_ratio - 1))
            evidence, stretch = _largest_sum(log_ratios, log_shares)
            if evidence > strongest:
                strongest = evidence
                worst = Stretch(math.exp(-evidence), population, stretch)
    return worst


def _log_start_shares(months: Array) -> Array:
    """Return the log of each batch's share of false alarms, as the start of a stretch.

    Only a month's first batch has one. The shares are 1/2, 1/6, 1/12 and so on, which add up to
    less than 1 however many months follow.
    """
    _, first_batches = np.unique(months, return_index=True)
    ranks = np.arange(1, len(first_batches) + 1)
    log_shares = np.full(len(months), -np.inf)
    log_shares[first_batches] = -np.log(ranks * (ranks + 1))
    return log_shares


def _largest_sum(steps: Array, start_values: Array) -> tuple[float, slice]:
    """Return the largest sum of consecutive `steps` plus their first's start value, and where."""
    sums_through = np.cumsum(steps)
    offsets = start_values - (sums_through - steps)
    totals = sums_through + np.maximum.accumulate(offsets)
    last = int(totals.argmax())
    first = int(offsets[: last + 1].argmax())
    return float(totals[last]), slice(first, last + 1)


def _alarm_sentence(batches: Batches, stretch: Stretch) -> str:
    included = stretch.batches, stretch.population.final_decisions
    rows, defaults = batches.rows[included].sum(), batches.defaults[included].sum()
    months = batches.months[stretch.batches]
    first, last = month_name(int(months[0])), month_name(int(months[-1]))
    period = f"in {first}" if first == last else f"from {first} to {last}"
    return (
        f"Defaults are above expectation: {defaults:,.0f} among the first {rows:,.0f} "
        f"{stretch.population.name} {period}, where the model expects "
        f"{batches.expected[included].sum():,.1f} in all."
    )
