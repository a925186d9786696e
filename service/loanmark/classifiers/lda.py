"""Linear discriminant analysis (The Elements of Statistical Learning, 4.3)."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers.base import Coding, TrainingSet
from loanmark.classifiers.linear import Linear, column_scales
from loanmark.quadratic import nonnegative_minimum

NEGLIGIBLE = 1e-9
HISTOGRAM_BINS = 40
# The most by which a fitted curve is scaled up. A column that is flat but for a few rows is far
# from normal, and would otherwise get several times the effect that those rows can back.
MAX_CURVE_WEIGHT = 1.5
# In log odds. If a curve that is flat but for rounding were scaled up to standard units, the
# variance that it is given for noise would make every other column look negligible.
MIN_CURVE_SCALE = 1e-3


@dataclass(frozen=True)
class LDA(Linear):
    """Bayes' rule for normal classes that share one covariance.

    `axes` is (axes, matrix columns), each with unit variance within classes. `separation` is
    (axes,), the share of the variance between classes that lies along each.

    With the class means μ, the class shares π and the pooled covariance Σ, whose divisor is rows
    less classes, a class's logit is xᵀΣ⁻¹μ - μᵀΣ⁻¹μ / 2 + log π. Rows are counted by weight.
    """

    axes: Array
    separation: Array

    stored_names: ClassVar[dict[str, str]] = {
        "weights": "weights",
        "intercepts": "intercepts",
        "axes": "axes",
        "separation": "separation",
    }

    @classmethod
    def fit(cls, training: TrainingSet) -> Self:
        X, class_count = training.X, training.class_count
        counts = training.class_counts
        total_count = counts.sum()
        degrees_of_freedom = max(total_count - class_count, 1)

        # The class means, and the scatter within and between classes, in standard units.
        centre, scale = np.average(X, axis=0, weights=training.weights), column_scales(X)
        if training.is_log_odds:
            scale = np.maximum(scale, MIN_CURVE_SCALE)
        standardised = (X - centre) / scale
        means, within = _means_and_scatter(standardised, training)
        if training.is_log_odds:
            # A fitted curve flatters its own rows by about this variance. Without it, LDA would
            # scale a column of noise back up, which the curves had rightly shrunk.
            class_rows = _effective_class_rows(training)
            within += np.diag(2 * total_count * class_rows.sum() / class_rows.prod() / scale**2)
            # A column that would get too much weight is given more variance.
            gap = means[0] - means[1]
            varies = np.flatnonzero(np.isfinite(scale))
            units = scale[varies]
            covariance = within[np.ix_(varies, varies)] * np.outer(units, units)
            extra = _variance_to_cap_weights(covariance / degrees_of_freedom, gap[varies] * units)
            within[varies, varies] += extra * degrees_of_freedom / units**2
            # A negative weight would reverse a curve, so such a column is left out.
            is_left_out = ~_keeps_direction(within, gap)
            means[:, is_left_out], scale[is_left_out] = 0, np.inf
            within[is_left_out], within[:, is_left_out] = 0, 0
        between = (means.T * counts) @ means

        # Coordinates in which the pooled covariance is the identity.
        whitening = _whitening(within, within + between) * np.sqrt(degrees_of_freedom)
        whitened_means = means @ whitening
        whitening_of_X = whitening / scale[:, None]

        # Bayes' rule, in the units of X.
        weights = whitened_means @ whitening_of_X.T
        log_priors = np.log(counts / total_count)
        intercepts = log_priors - (whitened_means**2).sum(axis=1) / 2 - weights @ centre
        if class_count == 2:
            weights = weights[:1] - weights[1:]
            intercepts = intercepts[:1] - intercepts[1:]

        directions, separation = _discriminant_axes(whitened_means, counts)
        return cls(weights, intercepts, directions @ whitening_of_X.T, separation)

    def parameters(self) -> dict[str, Any]:
        return {"axes": len(self.axes)}

    def describe(self, training: TrainingSet, coding: Coding) -> dict[str, Any]:
        centre = np.average(training.X, axis=0, weights=training.weights)
        priors = training.class_counts / training.class_counts.sum()
        axes = []
        for axis, share in zip(self.axes, self.separation):
            coefficients = (coding.contrasts @ axis).tolist()
            axes.append(
                {
                    "share": float(share),
                    "intercept": float(axis @ (coding.origin - centre)),
                    "coefficients": dict(zip(coding.coefficient_names, coefficients)),
                }
            )
        description: dict[str, Any] = {
            "priors": dict(zip(coding.classes, priors.tolist())),
            "axes": axes,
        }
        if axes:
            scores = (training.X - centre) @ self.axes[0]
            description["first_axis"] = _class_histograms(scores, training, coding)
        return description


def _means_and_scatter(standardised: Array, training: TrainingSet) -> tuple[Array, Array]:
    """The class means, (classes, matrix columns), and the scatter matrix of the rows around them.

    `standardised` is overwritten, to spare a copy of a large table.
    """
    y, weights = training.y, training.weights
    weighted = standardised if weights is None else standardised * weights[:, None]
    sums = np.column_stack([np.bincount(y, column, training.class_count) for column in weighted.T])
    means = sums / training.class_counts[:, None]
    residuals = np.subtract(standardised, means[y], out=standardised)
    if weights is not None:
        residuals *= np.sqrt(weights)[:, None]
    return means, residuals.T @ residuals


def _variance_to_cap_weights(covariance: Array, gap: Array) -> Array:
    """What to add to each column's variance, so that no weight is above `MAX_CURVE_WEIGHT`.

    The best weights from 0 to that cap minimise wᵀ `covariance` w / 2 - wᵀ `gap`. This solves the
    dual problem. A cap with the multiplier λ holds its weight as a variance of λ / cap would.
    """
    inverse = np.linalg.inv(covariance)
    weights = inverse @ gap
    if ((weights >= 0) & (weights <= MAX_CURVE_WEIGHT)).all():
        return np.zeros(len(gap))
    multipliers = nonnegative_minimum(
        np.block([[inverse, -inverse], [-inverse, inverse]]),
        np.concatenate([weights, MAX_CURVE_WEIGHT - weights]),
    )
    return multipliers[len(gap) :] / MAX_CURVE_WEIGHT


def _keeps_direction(within: Array, gap: Array) -> Array:
    """True for each column with a weight above 0, in the best discriminant that has none below.

    That one minimises wᵀ `within` w / 2 - wᵀ `gap` over w ≥ 0. On the columns that it uses, it is
    the ordinary discriminant.
    """
    return nonnegative_minimum(within, -gap) > 0


def _effective_class_rows(training: TrainingSet) -> Array:
    """Kish's effective sample size within each class, (classes,).

    An oversampled class has little weight, but its noise is that of all the rows that it has.
    """
    return training.class_counts**2 / np.bincount(training.y, training.row_weights**2)


def _whitening(within: Array, total: Array) -> Array:
    """The matrix W, (matrix columns, rank), for which `W.T @ within @ W` is the identity.

    Directions in which the rows do not vary at all are dropped. One that varies only between
    classes is the best evidence there is, so it stays, with a floor under its variance.
    """
    total_variances, total_directions = np.linalg.eigh(total)
    varies = total_variances > NEGLIGIBLE * total_variances[-1]
    basis = total_directions[:, varies] / np.sqrt(total_variances[varies])
    within_variances, within_directions = np.linalg.eigh(basis.T @ within @ basis)
    return basis @ within_directions / np.sqrt(np.maximum(within_variances, NEGLIGIBLE))


def _discriminant_axes(whitened_means: Array, counts: Array) -> tuple[Array, Array]:
    """The principal directions of the class means, (axes, rank), and each one's share, (axes,)."""
    weighted_means = whitened_means * np.sqrt(counts)[:, None]
    _, singular_values, directions = np.linalg.svd(weighted_means, full_matrices=False)
    kept = np.flatnonzero(singular_values > NEGLIGIBLE)[: len(counts) - 1]
    # An axis has no sign of its own: put the first class on its high side.
    signs = np.where(directions[kept] @ whitened_means[0] < 0, -1, 1)
    variances = singular_values[kept] ** 2
    return directions[kept] * signs[:, None], variances / variances.sum()


def _class_histograms(scores: Array, training: TrainingSet, coding: Coding) -> dict[str, Any]:
    """Each class's rows, counted in the same bins of `scores`. The end bins take the outliers.

    Weighted counts are scaled to the number of rows, and rounded.
    """
    lowest, highest = np.quantile(scores, [0.002, 0.998])
    edges = np.histogram_bin_edges(scores, HISTOGRAM_BINS, (lowest, highest))
    bins = np.searchsorted(edges[1:-1], scores)
    cells = training.y * HISTOGRAM_BINS + bins
    weighted_counts = np.bincount(cells, training.weights, training.class_count * HISTOGRAM_BINS)
    counts = np.rint(weighted_counts * len(scores) / weighted_counts.sum()).astype(int)
    return {
        "edges": edges.tolist(),
        "counts": dict(zip(coding.classes, counts.reshape(-1, HISTOGRAM_BINS).tolist())),
    }
