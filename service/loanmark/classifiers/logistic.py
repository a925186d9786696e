"""Logistic regression, two-class and multinomial (The Elements of Statistical Learning, 4.4)."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from loanmark.arrays import Array, blocks, parallel
from loanmark.classifiers.base import Linear, Problem, Terms, spread
from loanmark.classifiers.lda import LDA
from loanmark.classifiers.newton import Solver, minimise
from loanmark.errors import TooLargeError

# Keeps coefficients finite where a column separates the classes; too small to show elsewhere.
LEAST_PENALTY = 1e-8
# The full Hessian has one row per class and term. Past this size each class gets its own.
LARGEST_HESSIAN = 3000


@dataclass(frozen=True)
class Logistic(Linear):
    """Minimises the log loss, summed over rows, plus `penalty` / 2 times the squared weights."""

    penalty: float | None

    @classmethod
    def fit(cls, problem: Problem) -> Self:
        if problem.intercept is not None:
            ones = np.ones((1, problem.X.shape[1]))
            return cls(ones, np.array([problem.intercept]), problem.penalty)
        # The more classes, the fewer rows speak for each, and the lighter the penalty must be.
        penalty = 2 / problem.classes if problem.penalty is None else problem.penalty
        fit = _Likelihood(problem, penalty)
        guess = fit.standardised(LDA.fit(problem))
        start = min((guess, guess / 4, guess * 0), key=lambda B: fit.loss(B)[0])
        # Exact to the printed digits on a small table; within 2% of a standard error on a vast one.
        scale = max(len(problem.y), 300) * max(start.size / 50, 1)
        B = minimise(
            fit.loss, fit.solver, start, tolerance=min(1e-16 * scale**2, 3e-4 * start.size)
        )
        weights = B[:, 1:] / fit.scale
        return cls(weights, B[:, 0] - weights @ fit.centre, penalty)

    def parameters(self) -> dict[str, Any]:
        return {"penalty": self.penalty}

    def describe(self, problem: Problem, terms: Terms) -> dict[str, Any]:
        if problem.intercept is not None or self.penalty is None:
            return {}
        fit = _Likelihood(problem, self.penalty)
        B = fit.standardised(self)
        contrasts = np.zeros((len(terms.names) + 1, B.shape[1]))
        contrasts[0] = [1, *((terms.origin - fit.centre) / fit.scale)]
        contrasts[1:, 1:] = terms.contrasts / fit.scale
        # Each class is stated against a reference: the negative of two, or the first of more.
        against = np.eye(1) if len(B) == 1 else (np.eye(len(B)) - np.eye(len(B))[0])[1:]
        classes = terms.classes[:1] if len(B) == 1 else terms.classes[1:]
        estimates = against @ B @ contrasts.T
        errors = fit.standard_errors(B, against, contrasts)
        counts = np.bincount(problem.y)
        deviance = 2 * (fit.loss(B)[0] - float((fit.ridge * B**2).sum()) / 2)
        return {
            "reference_class": terms.classes[1 if len(B) == 1 else 0],
            "coefficients": [
                _coefficient(label, name, estimate, error)
                for label, *row in zip(classes, estimates.tolist(), errors.tolist())
                for name, estimate, error in zip(["(intercept)", *terms.names], *row)
            ],
            "deviance": deviance,
            "null_deviance": float(-2 * counts @ np.log(counts / counts.sum())),
            "aic": deviance + 2 * estimates.size,
        }


def _coefficient(label: str, term: str, estimate: float, error: float) -> dict[str, Any]:
    return {
        "class": label,
        "term": term,
        "estimate": estimate,
        "odds_ratio": math.exp(estimate) if estimate < 700 else None,
        "standard_error": error if error > 0 else None,
        "p_value": math.erfc(abs(estimate / error) / math.sqrt(2)) if error > 0 else None,
    }


class _Likelihood:
    """The penalised loss in standard units. `B` is (classes, 1 + terms), or one row for two."""

    def __init__(self, problem: Problem, penalty: float) -> None:
        self.y, self.classes = problem.y, problem.classes
        # Medians, so that one extreme value cannot squeeze all the others into a point.
        sample = problem.X[:: 1 + len(self.y) // 10_000]
        self.centre, self.scale = np.median(sample, axis=0), spread(problem.X)
        usual = np.quantile(np.abs(sample - self.centre), 0.9, axis=0) / self.scale
        self.Z = np.column_stack([np.ones(len(self.y)), (problem.X - self.centre) / self.scale])
        floor = LEAST_PENALTY * np.where(usual > 0, usual.clip(1e-20, 1), 1) ** 2
        self.ridge = np.append(LEAST_PENALTY, penalty / self.scale**2 + floor)
        if self.classes * self.Z.shape[1] ** 2 > 5e7:
            raise TooLargeError(
                f"{self.classes} classes by {self.Z.shape[1]} terms is too large for logistic "
                "regression. Use fewer columns, or --classifiers knn,lda."
            )

    def standardised(self, model: Linear) -> Array:
        weights = model.weights * np.where(np.isinf(self.scale), 0, self.scale)
        B = np.column_stack([model.intercepts + model.weights @ self.centre, weights])
        return B if len(B) == 1 else B - B.mean(axis=0)

    def _odds(self, B: Array, Z: Array) -> tuple[Array, Array]:
        """Logits and their exponentials, (classes, rows), less each row's largest logit."""
        logits = B @ Z.T
        if len(B) == 1:
            logits = np.vstack([logits, np.zeros_like(logits)])
        logits -= logits.max(axis=0)
        # exp is many times slower where it underflows.
        return logits, np.exp(np.maximum(logits, -60))

    def loss(self, B: Array) -> tuple[float, Array]:
        def part(rows: slice) -> tuple[float, Array]:
            Z, actual = self.Z[rows], (self.y[rows], np.arange(len(self.y[rows])))
            logits, odds = self._odds(B, Z)
            total = odds.sum(axis=0)
            odds[actual] -= total
            return (np.log(total) - logits[actual]).sum(), odds[: len(B)] @ (Z / total[:, None])

        value, gradient = float((self.ridge * B**2).sum()) / 2, self.ridge * B
        for more, slope in parallel(part, blocks(len(self.y), self.classes + B.shape[1])):
            value, gradient = value + more, gradient + slope
        return value, gradient

    def _hessian(self, B: Array, every: int, negligible: float) -> tuple[Array, Array]:
        """A stack of Hessians with a unit diagonal, and the scales that made it so.

        It holds the one full Hessian or, where that is too large, one block per class. Rows go
        by class, since in a few classes' rows most others have a `negligible` probability.
        """
        free, width = B.shape
        sample = np.argsort(self.y, kind="stable")[::every]
        coupled = free > 1 and B.size <= LARGEST_HESSIAN

        def part(rows: slice) -> tuple[Array, Array, Array]:
            Z = self.Z[sample[rows]]
            odds = self._odds(B, Z)[1]
            total, top = odds.sum(axis=0), (odds.argmax(axis=0), np.arange(len(Z)))
            # 1 - P would round to 0 for a class that is nearly certain.
            P, rest = (odds / total)[:free], total - odds
            odds[top] = 0
            rest[top] = odds.sum(axis=0)
            near = np.flatnonzero((P.max(axis=1) > negligible) & coupled)
            G = (P[near, None, :] * Z.T).reshape(-1, len(Z))
            terms = (near[:, None] * width + np.arange(width)).ravel()
            return (P * rest[:free] / total)[:, None, :] * Z.T @ Z, terms, G @ G.T

        H, full = np.zeros((free, width, width)), np.zeros((B.size * coupled,) * 2)
        for own, terms, shared in parallel(part, blocks(len(sample), min(B.size, 1024), 1 << 19)):
            H += every * own
            full[np.ix_(terms, terms)] -= every * shared
        if coupled:
            full.reshape(free, width, free, width)[np.arange(free), :, np.arange(free)] = H
            H = full[None]
        diagonal = np.arange(H.shape[1])
        H[:, diagonal, diagonal] += np.resize(self.ridge, H.shape[1])
        scale = H[:, diagonal, diagonal] ** -0.5
        # Collinear columns leave the Hessian singular; the addition keeps it invertible.
        return H * scale[:, :, None] * scale[:, None, :] + 1e-10 * np.eye(H.shape[1]), scale

    def solver(self, B: Array) -> Solver:
        enough = max(50 * B.size, int(2e10) // B.size**2)
        H, scale = self._hessian(B, every=max(1, len(self.y) // enough), negligible=0.01)
        root = np.linalg.inv(np.linalg.cholesky(H)) * scale[:, None, :]
        return lambda g: np.vecmat(np.matvec(root, g.reshape(scale.shape)), root).reshape(B.shape)

    def standard_errors(self, B: Array, against: Array, contrasts: Array) -> Array:
        """Of `against @ B @ contrasts.T`; zero where the full Hessian is too costly."""
        if len(B) > 1 and (B.size > LARGEST_HESSIAN or len(self.y) * B.size**2 > 1e12):
            return np.zeros((len(against), len(contrasts)))
        (H,), (scale,) = self._hessian(B, every=1, negligible=1e-12)
        whitened = np.linalg.solve(np.linalg.cholesky(H), (np.kron(against, contrasts) * scale).T)
        return np.linalg.norm(whitened, axis=0).reshape(len(against), -1)
