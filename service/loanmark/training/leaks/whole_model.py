"""Columns that together make a model too good to be true."""

from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.features.curves import fit_curves
from loanmark.features.terms import Terms
from loanmark.schema.inputs import Inputs
from loanmark.threads import parallel
from loanmark.training.leaks.evidence import Column, Outcomes
from loanmark.training.leaks.statistics import auc, too_good_auc
from loanmark.training.strength import strength

# The quick model takes only the strongest terms, and a fixed penalty, which bounds its time.
MAX_TERMS = 25
PENALTY = 1.0
MAX_ROUNDS = 8
# Columns that contribute this share of what the top one does are named with it. Naming one at a
# time would stop as soon as the model was barely believable, with the other leaks still in it.
MIN_SHARE_OF_TOP = 0.6


class HeldOutFit(NamedTuple):
    """A model's AUC, and how far each column's effect sets the classes apart, in log odds."""

    auc: float
    contributions: dict[Column, float]


def leaks_in_model(
    suspects: list[Column], trusted: list[Column], outcomes: Outcomes
) -> dict[Column, str]:
    """The top contributors among `suspects`, removed in rounds until the model is believable.

    The `trusted` columns are in every model, and are never named.
    """
    leaks: dict[Column, str] = {}
    min_auc = too_good_auc(outcomes.fewest_sample_rows)
    for _ in range(MAX_ROUNDS):
        remaining = [column for column in suspects if column not in leaks]
        if not remaining or min_auc > 1:
            break
        fit = _cross_fit([*remaining, *trusted], outcomes)
        top = max(fit.contributions[column] for column in remaining)
        if fit.auc < min_auc or top <= 0:
            break
        for column in remaining:
            if fit.contributions[column] >= MIN_SHARE_OF_TOP * top:
                leaks[column] = (
                    "it is a top contributor to a model that is too good to be true, "
                    f"with an AUC of {fit.auc:.3f}"
                )
    return leaks


def _cross_fit(columns: list[Column], outcomes: Outcomes) -> HeldOutFit:
    """Fits the curves to each half of the sample, and measures them on the other half."""
    is_default = outcomes.sample_is_default
    is_even = np.arange(len(is_default)) % 2 == 0

    def fit_half(fitted: Array) -> HeldOutFit:
        chosen = _strongest(columns, fitted, is_default)
        effects = _held_out_effects(chosen, fitted, is_default)
        defaulted = is_default[~fitted]
        gaps = effects[defaulted].mean(axis=0) - effects[~defaulted].mean(axis=0)
        contributions = dict.fromkeys(columns, 0.0) | dict(zip(chosen, gaps))
        return HeldOutFit(auc(effects.sum(axis=1), defaulted), contributions)

    even, odd = parallel(fit_half, [is_even, ~is_even])
    return HeldOutFit(
        (even.auc + odd.auc) / 2,
        {
            column: (even.contributions[column] + odd.contributions[column]) / 2
            for column in columns
        },
    )


def _strongest(columns: list[Column], fitted: Array, is_default: Array) -> list[Column]:
    """The columns to fit. The held-out rows have no say, or a wide table's luck would count."""
    if len(columns) <= MAX_TERMS:
        return columns
    strengths = {
        column: strength(column.term, column.sample[fitted], ~is_default[fitted], 2)
        for column in columns
        if column.term
    }
    return sorted(strengths, key=lambda column: -strengths[column])[:MAX_TERMS]


def _held_out_effects(columns: list[Column], fitted: Array, is_default: Array) -> Array:
    """Each column's effect on the rows that were not fitted, (rows, columns)."""
    # The values are already worked out, so the terms need no inputs. A leak may have any shape.
    changes: dict[str, object] = {
        "inputs": [],
        "shape": "free",
        "blank": "learned",
        "protect_from": None,
    }
    detached = [column.term.model_copy(update=changes) for column in columns if column.term]
    terms = Terms(detached, Inputs(columns=[]))
    values = np.array([column.sample for column in columns])
    curves, _ = fit_curves(terms, values[:, fitted], is_default[fitted], penalty=PENALTY)
    held_out = values[:, ~fitted]
    return curves.apply(held_out, terms.flags(held_out))
