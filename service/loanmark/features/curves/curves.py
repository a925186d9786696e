"""Fitted curves, which turn each term into the log odds that it adds to the average row."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from loanmark.arrays import Array
from loanmark.features.contrasts import Contrasts
from loanmark.features.curves.cells import Cells
from loanmark.features.terms import Terms


@dataclass(frozen=True)
class Curves(Cells):
    """A fitted logistic model, held as one straight piece in each cell.

    `height`, `slope` and `standard_error` are (cells,); the error is that of the height. A value
    in a cell has the effect `height + slope * (value - cell_start)`. A row's log odds are
    `intercept` plus the effects of its terms.
    """

    height: Array
    slope: Array
    standard_error: Array
    intercept: float

    stored_names: ClassVar[dict[str, str]] = {
        "edges": "edges",
        "is_category": "is_category",
        "first": "first_cell",
        "start": "cell_start",
        "height": "height",
        "slope": "slope",
        "error": "standard_error",
        "intercept": "intercept",
    }

    def apply(self, values: Array, flags: Array) -> Array:
        """The design matrix, (rows, terms), which holds each term's effect on the log odds.

        `values` and `flags` are (terms, rows). The flags are not needed, since the cells already
        treat flagged values as they should.
        """
        cells, distances = self.locate(values)
        effects = self.height.take(cells) + self.slope.take(cells) * distances
        return np.ascontiguousarray(effects.T)

    @property
    def average(self) -> Array:
        """The average training row of the design matrix: zero, since the curves are centred."""
        return np.zeros(len(self.first_cell))

    def effects(self, matrix: Array, weights: Array) -> Array:
        """What each term adds to `matrix @ weights` over the average row, (rows, terms)."""
        return matrix * weights

    def contrasts(self, terms: Terms) -> Contrasts:
        """Each matrix column is one term, so its weight is stated as it is."""
        return Contrasts(
            matrix_columns=terms.names,
            coefficient_names=terms.names,
            contrasts=np.eye(len(self.first_cell)),
            origin=self.average,
        )
