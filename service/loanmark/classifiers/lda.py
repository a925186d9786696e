"""Linear discriminant analysis (The Elements of Statistical Learning, 4.3)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from loanmark.arrays import Array
from loanmark.classifiers.base import Linear, Problem, Terms, spread

NEGLIGIBLE = 1e-9
BINS = 40


@dataclass(frozen=True)
class LDA(Linear):
    """Bayes' rule for normal classes that share one covariance, divided by rows less classes.

    `axes` is (axes, terms), each with unit variance within classes. `separation` is the share of
    the variance between classes that lies along each.
    """

    axes: Array
    separation: Array

    @classmethod
    def fit(cls, problem: Problem) -> Self:
        X, y = problem.X, problem.y
        centre, scale = X.mean(axis=0), spread(X)
        Z = (X - centre) / scale
        counts = np.bincount(y, minlength=problem.classes)
        means = np.column_stack([np.bincount(y, z, problem.classes) for z in Z.T]) / counts[:, None]
        Z -= means[y]
        within = Z.T @ Z
        if problem.intercept is not None:
            # A fitted curve flatters its own rows by about this variance. Without it, LDA would
            # scale a column of noise back up, which the curves had rightly shrunk.
            within += np.diag(2 * len(y) ** 2 / counts.prod() / scale**2)
        whiten = _whitening(within, within + means.T * counts @ means)
        whiten *= np.sqrt(max(len(y) - problem.classes, 1))
        means, whiten = means @ whiten, whiten / scale[:, None]

        weights = means @ whiten.T
        intercepts = np.log(counts / len(y)) - (means**2).sum(axis=1) / 2 - weights @ centre
        if problem.classes == 2:
            weights, intercepts = weights[:1] - weights[1:], intercepts[:1] - intercepts[1:]

        _, sizes, directions = np.linalg.svd(means * np.sqrt(counts)[:, None], full_matrices=False)
        kept = np.flatnonzero(sizes > NEGLIGIBLE)[: problem.classes - 1]
        # An axis has no sign of its own: put the first class on its high side.
        directions = directions[kept] * np.where(directions[kept] @ means[0] < 0, -1, 1)[:, None]
        separation = sizes[kept] ** 2 / (sizes[kept] ** 2).sum()
        return cls(weights, intercepts, directions @ whiten.T, separation)

    def parameters(self) -> dict[str, Any]:
        return {"axes": len(self.axes)}

    def describe(self, problem: Problem, terms: Terms) -> dict[str, Any]:
        centre = problem.X.mean(axis=0)
        axes = [
            {
                "share": float(share),
                "intercept": float(axis @ (terms.origin - centre)),
                "coefficients": dict(zip(terms.names, (terms.contrasts @ axis).tolist())),
            }
            for axis, share in zip(self.axes, self.separation)
        ]
        priors = np.bincount(problem.y) / len(problem.y)
        found: dict[str, Any] = {"priors": dict(zip(terms.classes, priors.tolist())), "axes": axes}
        if axes:
            scores = (problem.X - centre) @ self.axes[0]
            edges = np.histogram_bin_edges(scores, BINS, tuple(np.quantile(scores, [0.002, 0.998])))
            bins = np.searchsorted(edges[1:-1], scores)
            counts = np.bincount(problem.y * BINS + bins, minlength=problem.classes * BINS)
            found["first_axis"] = {
                "edges": edges.tolist(),
                "counts": dict(zip(terms.classes, counts.reshape(-1, BINS).tolist())),
            }
        return found


def _whitening(within: Array, total: Array) -> Array:
    """(terms, rank): makes `within` the identity.

    Directions in which the rows do not vary at all are dropped. One that varies only between
    classes is the best evidence there is, so it stays, with a floor under its variance.
    """
    sizes, directions = np.linalg.eigh(total)
    varied = sizes > NEGLIGIBLE * sizes[-1]
    basis = directions[:, varied] / np.sqrt(sizes[varied])
    sizes, directions = np.linalg.eigh(basis.T @ within @ basis)
    return basis @ directions / np.sqrt(np.maximum(sizes, NEGLIGIBLE))
