"""Two columns that add up to a third for one outcome, as two repayments do to the sum lent."""

from collections import Counter

import numpy as np

from loanmark.arrays import Array
from loanmark.training.leaks import names
from loanmark.training.leaks.evidence import Column
from loanmark.training.leaks.pairs import are_equal, equality, likelier_leak

# Sums are sought in a few probes of each class. A probe is a random blend of rows: it keeps any
# sum that holds in all of them, and has none of the ties that small whole numbers have.
PROBES = 24
ROWS_PER_PROBE = 3
MIN_PROBES_MATCHED = 4
# The most columns that are probed, and sums that are checked, which bound the time on a wide table.
MAX_COLUMNS = 300
MAX_SUMS = 50


def leaks_in_sums(columns: list[Column], known: set[Column]) -> dict[Column, str]:
    """The leaks of each sum that belongs to one outcome, unless a `known` leak explains it."""
    numbers = [column for column in columns if column.is_number and column not in known]
    numbers = sorted(numbers, key=lambda column: -column.strength)[:MAX_COLUMNS]
    sums = _likely_sums(numbers)
    leaks: dict[Column, str] = {}
    for first, second, total in sums:
        if any(column in leaks for column in (first, second, total)):
            continue
        added = _add(first, second)
        marker = equality(added, total, len(sums))
        if marker is None:
            continue
        if likelier_leak(added, total) is total:
            state = f"{marker.state} {added.name}"
            leaks[total] = marker._replace(state=state).describe()
            continue
        for part in _likelier_parts(first, second):
            partner = second if part is first else first
            state = f"{marker.state} {total.name} minus {partner.name}"
            leaks[part] = marker._replace(state=state).describe()
    return leaks


def _likely_sums(columns: list[Column]) -> list[tuple[Column, Column, Column]]:
    """Two parts and their total. Those that hold more in one class than the other come first."""
    if len(columns) < 3:
        return []
    values = np.nan_to_num([column.sample for column in columns], posinf=0, neginf=0)
    is_default = columns[0].outcomes.sample_is_default
    in_defaults, in_repaid = _probe(values[:, is_default]), _probe(values[:, ~is_default])
    sums = [key for key, count in (in_defaults | in_repaid).items() if count >= MIN_PROBES_MATCHED]
    sums.sort(key=lambda key: -abs(in_defaults[key] - in_repaid[key]))
    return [(columns[one], columns[other], columns[total]) for one, other, total in sums[:MAX_SUMS]]


def _probe(values: Array) -> Counter[tuple[int, int, int]]:
    """How many probes of `values`, (columns, rows), match each two parts and total, by position."""
    random = np.random.default_rng(0)
    firsts, seconds = np.triu_indices(len(values), 1)
    matches: Counter[tuple[int, int, int]] = Counter()
    for _ in range(PROBES):
        rows = random.integers(values.shape[1], size=ROWS_PER_PROBE)
        probe = values[:, rows] @ random.dirichlet(np.ones(ROWS_PER_PROBE))
        order = probe.argsort()
        midpoints = (probe[order[:-1]] + probe[order[1:]]) / 2
        added = probe[firsts] + probe[seconds]
        totals = order[midpoints.searchsorted(added)]  # the column that is nearest to each sum
        both_count = ~are_equal(probe[firsts], added) & ~are_equal(probe[seconds], added)
        is_match = both_count & are_equal(added, probe[totals])
        matches.update(zip(*(side[is_match].tolist() for side in (firsts, seconds, totals))))
    return matches


def _add(first: Column, second: Column) -> Column:
    return Column(
        f"{first.name} plus {second.name}",
        first.values + second.values,
        first.term and first.term.model_copy(update={"low": -np.inf, "high": np.inf}),
        first.outcomes,
        is_excluded=first.is_excluded or second.is_excluded,
        is_kept=first.is_kept or second.is_kept,
    )


def _likelier_parts(*parts: Column) -> list[Column]:
    """The parts to name. The sum cannot tell them apart, so without another sign it is both."""
    decided = [part for part in parts if part.is_excluded or part.is_kept]
    named = [part for part in parts if names.suggests_repayment(part.name)]
    return list(dict.fromkeys(decided + named)) or list(parts)
