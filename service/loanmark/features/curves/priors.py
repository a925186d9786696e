"""What is believed about each curve before any outcome is seen.

A term's coefficients have a normal prior with mean zero. Its covariance is a sum of a few
components, Σ vⱼ Cⱼ. Each Cⱼ describes one way in which a curve can vary, such as along a straight
line, and is scaled so that its variance vⱼ is in squared log odds across the training rows. The
fit learns the variances, so a curve stays nearly straight unless the rows insist.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.features.curves.basis import TermBasis
from loanmark.features.curves.knots import Knots

# The variance at which each component starts.
LINE_VARIANCE = 0.03
RANDOM_WALK_VARIANCE = 0.02
PILE_VARIANCE = 0.03
LEVEL_VARIANCE = 0.1
BLANK_VARIANCE = 1.0


class PriorComponent(NamedTuple):
    """One way in which a curve can vary.

    `covariance` is square, over the term's coefficients: its blank, then its knots or levels.
    """

    covariance: Array
    initial_variance: float


class Prior(NamedTuple):
    """The prior of one term, whose coefficients lie in `span`."""

    span: slice
    components: list[PriorComponent]


def prior_for(term: TermBasis, row_counts: Array) -> Prior:
    """A term's prior. `row_counts` is (coefficients,): the training rows that rest on each."""
    term_counts = row_counts[term.span]
    if term.knots is None:
        return Prior(term.span, _category_components(len(term_counts)))
    return Prior(term.span, _number_components(term.knots, term_counts))


def _category_components(coefficient_count: int) -> list[PriorComponent]:
    """Independent levels. A blank counts as one, but can say much more than the others."""
    is_level = np.arange(coefficient_count) > 0
    levels = PriorComponent(_independent(is_level), LEVEL_VARIANCE)
    return [levels, _blank_component(coefficient_count)]


def _number_components(knots: Knots, row_counts: Array) -> list[PriorComponent]:
    """A blank, two straight lines, a random walk and a step at each pile, where each applies."""
    blank_rows, knot_rows = row_counts[0], row_counts[1 : 1 + len(knots.positions)] + 1e-9
    shares = knot_rows / knot_rows.sum()
    positions = knots.positions

    components = []
    if len(positions) >= 2:
        line = (positions - positions[0]) / (positions[-1] - positions[0])
        components.append(_knot_component(np.outer(line, line), shares, LINE_VARIANCE))
    if len(positions) >= 3:
        # Normal scores straighten a skewed number much as a logarithm would.
        scores = _normal_scores(shares)
        components.append(_knot_component(np.outer(scores, scores), shares, LINE_VARIANCE))
        # A random walk is a penalty on the differences between neighbouring knots.
        random_walk = -np.abs(scores[:, None] - scores)
        components.append(_knot_component(random_walk, shares, RANDOM_WALK_VARIANCE))
        if knots.is_pile.any():
            steps = _independent(knots.is_pile)
            components.append(_knot_component(steps, shares, PILE_VARIANCE, scaled=False))

    # So far, the components are over the knots alone.
    padding = (1, knots.extra_count)
    components = [c._replace(covariance=np.pad(c.covariance, padding)) for c in components]
    if blank_rows:
        components.insert(0, _blank_component(len(row_counts)))
    if knots.extra_count:
        is_special = np.arange(len(row_counts)) > len(positions)
        components.append(PriorComponent(_independent(is_special), BLANK_VARIANCE))
    return components


def _blank_component(coefficient_count: int) -> PriorComponent:
    is_blank = np.arange(coefficient_count) == 0
    return PriorComponent(_independent(is_blank), BLANK_VARIANCE)


def _knot_component(
    covariance: Array, shares: Array, initial_variance: float, *, scaled: bool = True
) -> PriorComponent:
    """A component from a covariance over the knots, which hold these `shares` of the rows.

    It is centred, so that it leaves the average to the intercept. If `scaled`, it also has a
    variance of one across the rows.
    """
    centring = np.eye(len(shares)) - shares
    centred = centring @ covariance @ centring.T
    if scaled:
        centred = centred / max(float(shares @ centred.diagonal()), 1e-9)
    return PriorComponent(centred, initial_variance)


def _independent(is_free: Array) -> Array:
    """The covariance under which the chosen coefficients vary independently, and no others do."""
    return np.diag(is_free).astype(float)


def _normal_scores(shares: Array) -> Array:
    """The standard normal quantile at the middle of each knot's share of the rows."""
    ranks = np.clip(shares.cumsum() - shares / 2, 1e-9, 1 - 1e-9)
    return np.array([NormalDist().inv_cdf(rank) for rank in ranks])
