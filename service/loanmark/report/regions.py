"""Decision regions: a model's answers on a grid over the two strongest columns."""

import numpy as np

from loanmark.arrays import Array
from loanmark.report.schemas import Axis, Regions
from loanmark.scoring.manifest import Histogram
from loanmark.scoring.policy import DECISIONS
from loanmark.scoring.rules import PolicyValues
from loanmark.scoring.version import Version

GRID_STEPS = 40


def score_regions(version: Version, model: str) -> Regions:
    """Score the grid, with all other columns at their typical values.

    A version with one column has no y axis, and its grid has one row.
    """
    manifest = version.manifest
    x_axis = _make_axis(manifest.histograms[0])
    y_axis = _make_axis(manifest.histograms[1]) if len(manifest.histograms) > 1 else None
    scores = version.score_terms(*_grid_values(version, x_axis, y_axis), model)

    grid_shape = (-1, len(x_axis["values"]))
    risk = scores.probabilities[:, 0].reshape(grid_shape).round(4)
    decisions = None
    if scores.decisions is not None:
        decisions = np.array(DECISIONS)[scores.decisions].reshape(grid_shape).tolist()
    return {
        "x": x_axis,
        "y": y_axis,
        "predicted": scores.predicted.reshape(grid_shape).tolist(),
        "risk": risk.tolist() if manifest.labels.positive else None,
        "decisions": decisions,
    }


def _make_axis(histogram: Histogram) -> Axis:
    """Return a category's first levels, or even steps between a number's first and last bins."""
    if not histogram.edges:
        levels = histogram.levels or []
        return {"name": histogram.name, "values": list(levels[:GRID_STEPS])}
    first_bin_centre = np.mean(histogram.edges[:2])
    last_bin_centre = np.mean(histogram.edges[-2:])
    steps = np.linspace(first_bin_centre, last_bin_centre, GRID_STEPS)
    return {"name": histogram.name, "values": steps.tolist()}


def _grid_values(version: Version, x_axis: Axis, y_axis: Axis | None) -> tuple[Array, PolicyValues]:
    """Return the values of the terms and of the policy's columns over the grid, row by row."""
    inputs, names = version.manifest.inputs, version.terms.names
    axes = [y_axis, x_axis] if y_axis else [x_axis]
    grids = np.meshgrid(*map(_term_values, axes), indexing="ij")
    typical = np.repeat(inputs.encode_rows([inputs.example]), grids[0].size, axis=1)
    policy_values = version.rulebook.values(typical) if version.rulebook else {}
    values = version.terms.evaluate(typical)
    for axis, grid in zip(axes, grids):
        values[names.index(axis["name"])] = policy_values[axis["name"]] = grid.ravel()
    return values, policy_values


def _term_values(axis: Axis) -> Array:
    """Return an axis's numbers. A level's term value is its position."""
    steps = axis["values"]
    return np.arange(len(steps)) if isinstance(steps[0], str) else np.array(steps)
