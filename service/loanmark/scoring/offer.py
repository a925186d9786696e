"""The counter-offer: the largest smaller amount that would be approved."""

import math

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import ConflictError
from loanmark.features.terms import NumberTerm
from loanmark.scoring.policy import APPROVE
from loanmark.scoring.version import Version

GRID_POINTS = 256
# Above this, a float no longer holds every whole number.
MAX_AMOUNT = 2.0**53


def require_amount(version: Version) -> str:
    """The name of the amount column."""
    policy = version.manifest.policy
    if policy is None or policy.amount is None:
        raise ConflictError(
            f"An offer needs a policy that names the amount column, and {version.name} has none. "
            "Add amount to the config's [policy].",
        )
    return policy.amount


def max_amount(version: Version, applicant: Array, model: str) -> int | None:
    """The largest whole amount below the applicant's that is approved, with all else unchanged.

    `applicant` is one row's input values, (inputs,). The risk need not rise with the amount, so the
    first search is over a grid, and beside every amount where a curve bends or a limit or a rule
    begins. The gap above the largest approved amount is then searched in ever finer grids.
    """
    inputs = version.manifest.inputs
    position = inputs.names.index(require_amount(version))
    column = inputs.columns[position]
    (asked,) = column.without_codes(applicant[[position]])
    if not asked > 1:  # nor is there an offer for a blank
        return None

    best, ceiling = 0, math.ceil(min(asked, MAX_AMOUNT))
    extra = [*np.geomspace(1, ceiling, GRID_POINTS), *_breakpoints(version, applicant, position)]
    while ceiling - best > 1:
        points = np.floor([*np.linspace(best + 1, ceiling - 1, GRID_POINTS), *extra])
        amounts = np.unique(points[(points > best) & (points < ceiling)])
        values = np.repeat(applicant[:, None], len(amounts), axis=1)
        values[position] = amounts
        decisions = version.score(inputs.blank_missing(values), model).decisions
        is_amount = ~np.isnan(column.without_codes(values[position]))  # and no code for unknown
        approved = amounts[(decisions == APPROVE) & is_amount]
        if not len(approved):
            break
        best = int(approved[-1])
        ceiling = int(amounts[amounts > best].min(initial=ceiling))
    return best or None


def _breakpoints(version: Version, applicant: Array, position: int) -> list[float]:
    """The amounts at and beside each value where the decision can jump or change direction."""
    manifest, policy, rulebook = version.manifest, version.manifest.policy, version.rulebook
    points: dict[str, list[float]] = {}
    sources = {}
    for term in version.terms:
        if isinstance(term, NumberTerm):
            points[term.name], sources[term.name] = [term.low, term.high], term.inputs
    for curve in manifest.curves:
        if curve["feature"] in points:
            special = [value for value in curve["special_values"] if not isinstance(value, str)]
            points[curve["feature"]] += [*curve["values"], *special]
    if policy and rulebook:
        for check in rulebook.checks:
            name = check.said["feature"]
            bounds = [bound for bound in (check.below, check.above) if bound is not None]
            points.setdefault(name, []).extend([*bounds, *check.among])
            sources[name] = policy.inputs_of(name)

    amount, value_of = manifest.inputs.names[position], dict(zip(manifest.inputs.names, applicant))
    amounts: list[float] = []
    with np.errstate(all="ignore"):
        for name, values in points.items():
            if sources[name] == [amount]:
                amounts += values
            elif sources[name][0] == amount:  # a ratio with the amount above the line
                amounts += list(np.multiply(values, value_of[sources[name][1]]))
            elif sources[name][-1] == amount:
                amounts += list(np.divide(value_of[sources[name][0]], values))
    return [point + step for point in amounts for step in (-1, 0, 1)]
