"""The measures that the leak rules share, and the AUC that is too good to be true."""

import math

import numpy as np

from loanmark.arrays import Array

# The strongest honest tables that we know of, such as ISL's Default, reach about this AUC.
BEST_HONEST_AUC = 0.95
# With plenty of rows, an AUC halfway from there to perfect is too good to be true.
TOO_GOOD_AUC = 0.975
# An honest AUC that high has a standard error of about this, over the root of the rarer class.
AUC_SPREAD = 0.07
STANDARD_ERRORS = 3
# With fewer rows of a class than this, no AUC or correlation is evidence of anything.
MIN_CLASS_ROWS = 10


def too_good_auc(fewest_rows: int) -> float:
    """The lowest AUC that an honest table would not reach by luck, given its rarer class."""
    luck = STANDARD_ERRORS * AUC_SPREAD / math.sqrt(fewest_rows)
    return max(TOO_GOOD_AUC, BEST_HONEST_AUC + luck)


def auc(scores: Array, is_default: Array) -> float:
    """The chance that a default scores above a repaid loan. A NaN score counts as a tie."""
    is_known = ~np.isnan(scores)
    defaults = np.sort(scores[is_default & is_known])
    repaid = np.sort(scores[~is_default & is_known])
    wins = repaid.searchsorted(defaults, "left").sum()
    losses = (len(repaid) - repaid.searchsorted(defaults, "right")).sum()
    pairs = np.count_nonzero(is_default) * np.count_nonzero(~is_default)
    return float(0.5 + (wins - losses) / (2 * pairs))


def separation(scores: Array, is_default: Array) -> float:
    """The AUC of the scores, in whichever direction is the better."""
    return 0.5 + abs(auc(scores, is_default) - 0.5)


def ranks(values: Array) -> Array:
    """Ranks with a mean of 0 and a length of 1. Ties share a rank, and a blank has the mean."""
    is_known = ~np.isnan(values)
    _, positions, counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
    centred = np.zeros(len(values))
    centred[is_known] = (counts.cumsum() - counts / 2 - counts.sum() / 2)[positions]
    return unit_length(centred)


def unit_length(vector: Array) -> Array:
    """The vector scaled to a length of 1, or zeros if it is nothing but rounding error."""
    length = np.linalg.norm(vector)
    return vector / length if length > 1e-9 else np.zeros(len(vector))


def raise_odds(rate: float, odds_ratio: float) -> float:
    """The rate whose odds are `odds_ratio` times those of the given one."""
    return odds_ratio * rate / (1 - rate + odds_ratio * rate)


def chance_of_at_least(successes: int, trials: int, rate: float) -> float:
    """The upper tail of the binomial distribution."""
    from scipy.special import bdtrc  # a server that only predicts need not load it

    return float(bdtrc(successes - 1, trials, rate))
