"""Linear discriminant analysis (The Elements of Statistical Learning, 4.3)."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers.base import Coding, TrainingSet
from loanmark.classifiers.linear import Linear, column_scales

NEGLIGIBLE = 1e-9
HISTOGRAM_BINS = 40


@dataclass(frozen=True)
class LDA(Linear):
    """Bayes' rule for normal classes that share one covariance.

    `axes` is (axes, matrix columns), each with unit variance within classes. `separation` is
    (axes,), the share of the variance between classes that lies along each.

    With the class means μ, the class shares π and the pooled covariance Σ, whose divisor is rows
    less classes, a class's logit is xᵀΣ⁻¹μ - μᵀΣ⁻¹μ / 2 + log π.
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
        X, y, class_count = training.X, training.y, training.class_count
        counts = np.bincount(y, minlength=class_count)

        # The class means, and the scatter within and between classes, in standard units.
        centre, scale = X.mean(axis=0), column_scales(X)
        standardised = (X - centre) / scale
        sums = np.column_stack([np.bincount(y, column, class_count) for column in standardised.T])
        means = sums / counts[:, None]
        residuals = np.subtract(standardised, means[y], out=standardised)
        within = residuals.T @ residuals
        between = (means.T * counts) @ means
        if training.is_log_odds:
            # A fitted curve flatters its own rows by about this variance. Without it, LDA would
            # scale a column of noise back up, which the curves had rightly shrunk.
            within += np.diag(2 * len(y) ** 2 / counts.prod() / scale**2)

        # Coordinates in which the pooled covariance is the identity.
        degrees_of_freedom = max(len(y) - class_count, 1)
        whitening = _whitening(within, within + between) * np.sqrt(degrees_of_freedom)
        whitened_means = means @ whitening
        whitening_of_X = whitening / scale[:, None]

        # Bayes' rule, in the units of X.
        weights = whitened_means @ whitening_of_X.T
        log_priors = np.log(counts / len(y))
        intercepts = log_priors - (whitened_means**2).sum(axis=1) / 2 - weights @ centre
        if class_count == 2:
            weights = weights[:1] - weights[1:]
            intercepts = intercepts[:1] - intercepts[1:]

        directions, separation = _discriminant_axes(whitened_means, counts)
        return cls(weights, intercepts, directions @ whitening_of_X.T, separation)

    def parameters(self) -> dict[str, Any]:
        return {"axes": len(self.axes)}

    def describe(self, training: TrainingSet, coding: Coding) -> dict[str, Any]:
        centre = training.X.mean(axis=0)
        priors = np.bincount(training.y) / len(training.y)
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
    """Each class's rows, counted in the same bins of `scores`. The end bins take the outliers."""
    lowest, highest = np.quantile(scores, [0.002, 0.998])
    edges = np.histogram_bin_edges(scores, HISTOGRAM_BINS, (lowest, highest))
    bins = np.searchsorted(edges[1:-1], scores)
    cells = training.y * HISTOGRAM_BINS + bins
    counts = np.bincount(cells, minlength=training.class_count * HISTOGRAM_BINS)
    return {
        "edges": edges.tolist(),
        "counts": dict(zip(coding.classes, counts.reshape(-1, HISTOGRAM_BINS).tolist())),
    }
