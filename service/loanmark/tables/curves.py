"""The transform `curves`: each column becomes the log odds that it adds to the average row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from loanmark.arrays import Array, blocks, stacked
from loanmark.tables import shapes
from loanmark.tables.columns import Category, Columns

STEPS = 16
# The fit's time grows with the cube of all knots together, so a wide table gets fewer each.
KNOT_BUDGET = 1200


@dataclass(frozen=True)
class Curves:
    """A table of cells, each a straight piece: `height + slope * (value - start)`.

    A column's cells begin at `first`: its blank, then what lies below its first knot or is an
    unseen category, then one from each knot or category on. `edges` is (knots, columns, 1).
    """

    edges: Array
    is_category: Array
    first: Array
    start: Array
    height: Array
    slope: Array
    error: Array
    intercept: float

    @classmethod
    def fit(cls, columns: Columns, values: Array, positive: Array, penalty: float | None) -> Self:
        from scipy.sparse import csr_array  # only fitting needs scipy

        from loanmark.tables import smoothing

        empty, piles, point = cls._lay_out(columns, values)
        following = np.minimum(point + 1, point.max())
        width = 1 + 2 * len(values)

        def entries(rows: slice) -> Array:
            """Each value is a blend of two neighbouring points. Point 0 is the intercept."""
            cells, along = (part.T for part in empty._locate(values[:, rows]))
            share = along * empty.slope[cells]
            ones = np.ones((len(cells), 1))
            points = np.hstack([0 * ones, point[cells], following[cells]])
            return np.stack([points, np.hstack([ones, 1 - share, share])], axis=1)

        filled = stacked(entries, blocks(len(positive), width))
        starts = np.arange(len(positive) + 1) * width
        data = (filled[:, 1].ravel(), filled[:, 0].astype(np.int32).ravel(), starts)
        basis = csr_array(data, shape=(len(positive), point.max() + 1))
        del filled
        basis.eliminate_zeros()
        rows = basis.sum(axis=0)
        own_cells = empty._cells()
        spans = [slice(point[own.start], point[own].max() + 1) for own in own_cells]
        priors = [
            shapes.category_shapes(rows[span])
            if pile is None
            else shapes.number_shapes(empty.start[own][2:], pile, rows[span])
            for span, own, pile in zip(spans, own_cells, piles)
        ]
        b, covariance = smoothing.fit(basis, positive, priors, spans, penalty)

        intercept, errors = b[0], np.zeros(len(b))
        for span in spans:
            centring = np.eye(len(b[span])) - rows[span] / len(positive)
            intercept += b[span] @ rows[span] / len(positive)
            b[span] = centring @ b[span]
            errors[span] = np.sqrt(np.abs(np.vecdot(centring @ covariance[span, span], centring)))
        height = b[point]
        # What training never saw adds nothing to the average.
        height[empty.first[rows[point[empty.first]] == 0]] = 0
        height[empty.first[empty.is_category] + 1] = 0
        slope = (b[following] - b[point]) * empty.slope
        return replace(
            empty, height=height, slope=slope, error=errors[point], intercept=float(intercept)
        )

    @classmethod
    def _lay_out(cls, columns: Columns, values: Array) -> tuple[Self, list[Array | None], Array]:
        """Cells that each rise by 1, each number column's piles, and each cell's coefficient."""
        steps = int(np.clip(KNOT_BUDGET // len(values) - 8, 2, STEPS))
        edges, starts, slopes, points, piles = [], [], [], [np.zeros(1, int)], []
        for feature, column in zip(columns.features, values):
            if isinstance(feature, Category):
                knots, pile = np.arange(len(feature.categories), dtype=float), None
                own, rise = np.minimum(knots, feature.common), 0 * knots
            else:
                known = np.sort(column[~np.isnan(column)])
                knots, pile = shapes.knots(known if len(known) else np.zeros(1), steps)
                own, rise = np.arange(len(knots)), 1 / np.diff(knots, append=np.inf)
            edges.append([] if pile is None else [-np.inf, *knots])
            starts.append([knots[0], knots[0], *knots])
            slopes.append([0, 0, *rise])
            points.append(points[-1].max() + 1 + np.array([0, 1, *(own + 1)], int))
            piles.append(pile)
        depth = max(map(len, edges))
        padded = np.array([own + [np.inf] * (depth - len(own)) for own in edges]).T[:, :, None]
        first = np.cumsum([0, *map(len, starts)])[:-1]
        start, slope = np.concatenate(starts), np.concatenate(slopes)
        is_category = np.array([pile is None for pile in piles])
        empty = cls(padded.copy(), is_category, first, start, 0 * start, slope, 0 * start, 0)
        return empty, piles, np.concatenate(points[1:])

    def _cells(self) -> list[slice]:
        return [slice(*ends) for ends in zip(self.first, [*self.first[1:], len(self.start)])]

    @cached_property
    def _lookup(self) -> tuple[Array, Array, Array]:
        """A blank category becomes the code -2, two cells before category 0."""
        floor = np.where(self.is_category, -2, self.start[self.first])
        offset = self.first + 2.0 * self.is_category
        return floor[:, None], self.is_category[:, None] * 1.0, offset[:, None]

    def _locate(self, values: Array) -> tuple[Array, Array]:
        floor, is_category, offset = self._lookup
        passed = np.add.reduce((values >= self.edges).view(np.uint8), axis=0, dtype=np.uint8)
        known = np.fmax(values, floor)
        cells = (known * is_category + offset).astype(np.intp) + passed
        return cells, known - self.start.take(cells)

    def apply(self, values: Array, flags: Array) -> Array:
        """(rows, columns). The cells already treat flagged values as they should."""
        cells, along = self._locate(values)
        return np.ascontiguousarray((self.height.take(cells) + self.slope.take(cells) * along).T)

    @property
    def average(self) -> Array:
        return np.zeros(len(self.first))

    def effects(self, X: Array, weights: Array) -> Array:
        return X * weights

    def contrasts(self, columns: Columns) -> tuple[list[str], list[str], Array, Array]:
        return columns.names, columns.names, np.eye(len(self.first)), self.average

    def describe(self, columns: Columns, weights: Array) -> list[dict[str, Any]]:
        curves = []
        for feature, own, weight in zip(columns.features, self._cells(), weights):
            points = (
                feature.levels if isinstance(feature, Category) else self.start[own][2:].tolist()
            )
            effects = (weight * self.height[own]).tolist()
            curves.append({
                "feature": feature.name,
                "type": feature.type,
                "values": points,
                "effects": effects[2:][: len(points)],
                "standard_errors": (abs(weight) * self.error[own])[2:][: len(points)].tolist(),
                "blank_effect": effects[0] if feature.has_blanks else None,
            })  # fmt: skip
        return curves
