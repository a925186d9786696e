"""The shape of a number's curve: monotone, or with one turn where the evidence is strong.

A shape is a sign for each step from one knot to the next. Its cost is the chi-square by which the
free fit must move to take it. The cheapest shape wins, after a charge for a turn and for each pile
that stands apart from the curve.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.features.curves.knots import Knots
from loanmark.features.terms import NumberTerm
from loanmark.quadratic import nonnegative_minimum

ShapeName = Literal["rising", "falling", "peak", "valley", "flat", "free"]

# What a turn, or a value that stands apart, must gain in chi-square.
TURN_CHARGE = 4.0
APART_CHARGE = 4.0
# So must a shape that, for most rows, runs against the trend that the column has on its own.
REVERSAL_CHARGE = 4.0
# Each side of a turn holds at least this share of the rows. So does a curve beside its commonest
# value, if a pile is to stand apart from it: else a few rows would set its direction.
MIN_SIDE_SHARE = 0.05
# A step with fewer of the rows beyond it is no evidence for a shape, unless all steps are so.
MIN_EVIDENCE_SHARE = 0.02


class Shape(NamedTuple):
    """The knots that are on the curve, by their indices, and the sign of each step between them.

    The other knots stand apart. A sign of 0 leaves its step free.
    """

    on_curve: Array
    signs: Array


def choose_shape(
    term: NumberTerm, knots: Knots, heights: Array, covariance: Array, rows: Array, positives: Array
) -> Shape:
    """The shape for a term whose free fit has these `heights`.

    `rows` and `positives` hold the weight at each knot: of all rows, and of the positive class.
    """
    every_knot = np.arange(len(heights))
    if term.shape != "auto" or len(heights) < 2:
        sign = {"rising": 1, "falling": -1}.get(term.shape, 0)
        return Shape(every_knot, np.full(len(heights) - 1, sign))

    shares = rows / rows.sum()
    families = sorted(_families(knots, shares), key=lambda family: family[0])
    best, lowest_cost = Shape(every_knot, np.zeros(0)), np.inf
    for charge, on_curve, has_turn in families:
        if charge >= lowest_cost:
            break
        is_evidence = _is_evidence(shares[on_curve])
        differences = np.diff(np.eye(len(heights))[on_curve], axis=0)[is_evidence]
        steps, step_covariance = differences @ heights, differences @ covariance @ differences.T
        trend = _trend(rows[on_curve], positives[on_curve])
        step_shares = shares[on_curve][:-1] + shares[on_curve][1:]
        for pattern in _sign_patterns(shares[on_curve], has_turn):
            is_reversed = trend * (pattern @ step_shares) < 0
            cost = charge + REVERSAL_CHARGE * is_reversed
            signs = pattern[is_evidence]
            # No step can be mended for less than its own chi-square, which spares most of the work.
            wrong_way = np.minimum(signs * steps, 0)
            if cost + (wrong_way**2 / step_covariance.diagonal()).max() >= lowest_cost:
                continue
            cost += _chi_square(signs * steps, step_covariance * np.outer(signs, signs))
            if cost < lowest_cost:
                best, lowest_cost = Shape(on_curve, pattern), cost
    return best


def _families(knots: Knots, shares: Array) -> Iterator[tuple[float, Array, bool]]:
    """Each choice of piles to stand apart, with and without a turn: its charge and its knots."""
    every_knot, piles = np.arange(len(knots.positions)), np.flatnonzero(knots.is_pile)
    for count in range(min(len(piles), len(every_knot) - 2) + 1):
        for apart in combinations(piles, count):
            on_curve = np.delete(every_knot, list(apart))
            if apart and shares[on_curve].sum() - shares[on_curve].max() < MIN_SIDE_SHARE:
                continue
            yield count * APART_CHARGE, on_curve, False
            yield count * APART_CHARGE + TURN_CHARGE, on_curve, True


def _trend(rows: Array, positives: Array) -> int:
    """1 or -1 if the positive rate alone plainly rises or falls over the knots, and else 0.

    This is the Cochran-Armitage test on the ranks, at two standard errors.
    """
    rate = positives.sum() / max(rows.sum(), 1)
    ranks = rows.cumsum() - rows / 2 - rows.sum() / 2
    score, variance = ranks @ positives, rate * (1 - rate) * (ranks**2 @ rows)
    return int(np.sign(score)) if score**2 > 4 * variance else 0


def _is_evidence(shares: Array) -> Array:
    """True for each step that has enough of the rows on both sides to speak for a shape."""
    below = shares.cumsum()[:-1]
    is_backed = np.minimum(below, shares.sum() - below) >= MIN_EVIDENCE_SHARE
    return is_backed | ~is_backed.any()


def _sign_patterns(shares: Array, has_turn: bool) -> Iterator[Array]:
    """Rising and falling or, with a turn, a peak and a valley at each knot that may have one."""
    steps = np.arange(len(shares) - 1)
    turns = [len(steps)]
    if has_turn:
        below, above = shares.cumsum() - shares, shares.sum() - shares.cumsum()
        turns = np.flatnonzero(np.minimum(below, above) >= MIN_SIDE_SHARE).tolist()
    for turn in turns:
        signs = np.where(steps < turn, 1, -1)
        yield signs
        yield -signs


def _chi_square(steps: Array, covariance: Array) -> float:
    """The squared distance, in standard errors, to the nearest steps that are all 0 or more."""
    return float(-nonnegative_minimum(covariance, steps) @ steps) if (steps < 0).any() else 0.0


def shape_name(heights: Array) -> ShapeName:
    """What a curve with these heights at its knots does."""
    steps = np.diff(heights)
    directions = np.sign(steps[np.abs(steps) > 1e-9])
    runs = tuple(directions[np.diff(directions, prepend=0) != 0].astype(int).tolist())
    names: dict[tuple[int, ...], ShapeName] = {
        (): "flat",
        (1,): "rising",
        (-1,): "falling",
        (1, -1): "peak",
        (-1, 1): "valley",
    }
    return names.get(runs, "free")
