"""How much each column says about the outcome on its own, and whether that is too much."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import quoted
from loanmark.features.terms import NumberTerm, Term
from loanmark.schema import bins
from loanmark.schema.text import words

# The strongest honest column that we know of, the balance in ISL's Default table, reaches 0.95.
TOO_STRONG = 0.975
# What is paid, owed or recovered on this loan. Each alone is often too weak for the other checks.
_AFTERWARDS = re.compile(
    r"\b(total (pymnt|rec|received|repaid)|last (pymnt|payment) (amnt|amount)|out prncp"
    r"|outstanding principal|(principal|interest) (paid|received|repaid)|amount (repaid|recovered)"
    r"|recover(y|ies)|(chg|charged?|write|written) ?off (amount|amt|date|prin\w*))\b"
)
Marker = tuple[str, Array]


def strength(term: Term, values: Array, classes: Array, class_count: int) -> float:
    """The AUC of the column's bins, ranked on half of the rows and measured on the others."""
    edges = bins.quantile_edges(values, int(np.clip(len(values) ** 0.5 / 2, 4, 64)))
    places, count = term.bin(values, edges), term.bin_count(edges)
    order = np.argsort(classes, kind="stable")
    one, other = (
        bins.crosstab(places[rows], count, classes[rows], class_count)
        for rows in (order[::2], order[1::2])
    )
    return (_auc(one, other) + _auc(other, one)) / 2


def _auc(ranking: Array, measuring: Array) -> float:
    """Of each class against the rest, weighted by its pairs."""
    rates = (ranking + ranking.sum(axis=0) / ranking.sum()) / (ranking.sum(axis=1)[:, None] + 1)
    order = np.argsort(rates, axis=0, kind="stable")
    own = np.take_along_axis(measuring, order, axis=0)
    rest = measuring.sum(axis=1)[order] - own
    pairs = own.sum(axis=0) @ rest.sum(axis=0)
    return float((own * (rest.cumsum(axis=0) - rest / 2)).sum() / pairs) if pairs else 0.5


def beyond_the_rest(values: Array, classes: Array, names: Sequence[str]) -> str | None:
    """Most positive rows past the end of the others' range, as with days overdue."""
    others = values[(classes == 1) & ~np.isnan(values)]
    if len(others) < 100:
        return None
    low, high = np.quantile(others, [0.001, 0.999], method="nearest")
    sides = [(f"is above {high:.3g}", values > high), (f"is below {low:.3g}", values < low)]
    return giveaway([own for own in sides if own[1][classes == 0].mean() >= 0.7], classes, names)


def too_strong(name: str, auc: float) -> str | None:
    if auc >= TOO_STRONG:
        return f"alone it separates the classes, with an AUC of {auc:.3f}"
    if auc >= 0.6 and _AFTERWARDS.search(" ".join(words(name))):
        return f"its name is of something after the loan was made, and its AUC is {auc:.3f}"
    return None


def blank_markers(blank: Array) -> list[Marker]:
    return [("is filled in", ~blank), ("is blank", blank)]


def markers(term: Term, values: Array) -> Iterator[Marker]:
    yield from blank_markers(np.isnan(values))
    if isinstance(term, NumberTerm):
        yield "is not zero", np.abs(values) > 0
        yield "is zero", values == 0
    else:
        for code, name in enumerate(term.categories[: term.common_count]):
            yield f"is {quoted(name)}", values == code
        commonest = int(np.bincount(values[values >= 0].astype(int), minlength=1).argmax())
        yield f"is not {quoted(term.categories[commonest])}", values != commonest


def giveaway(found: Iterable[Marker], classes: Array, names: Sequence[str]) -> str | None:
    """A state of the column that one class is often in, and the other all but never.

    An honest column can mark out a safe group, so the class that repays must be mostly in it.
    """
    sizes = np.bincount(classes, minlength=2)
    for state, rows in found:
        counts = np.bincount(classes[rows], minlength=2)
        for own, other, least in ((0, 1, 0.15), (1, 0, 0.7)):
            share, rival = counts[own] / sizes[own], counts[other] / sizes[other]
            by_chance = (sizes[own] / sizes.sum()) ** counts[own]
            pure = counts[other] <= 0.1 * counts[own]
            if share >= least and rival <= share / 50 and pure and by_chance < 1e-5:
                return (
                    f"it {state} for {share:.0%} of {quoted(names[own])} rows "
                    f"and {rival:.1%} of {quoted(names[other])} rows"
                )
    return None
