"""The curves as a linear model: log odds = basis matrix @ coefficients.

Coefficient 0 is the intercept. Each term then has one coefficient for its blank, followed by one
for each knot or level, which is the height of its curve there. A value that lies a fraction t of
the way from one knot to the next has the entries 1 - t and t at those knots' coefficients. These
are linear B-splines (The Elements of Statistical Learning, chapter 5).
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from loanmark.arrays import Array, blocks, stacked
from loanmark.features.curves.cells import Cells
from loanmark.features.curves.knots import Knots, intervals_per_term, place_knots
from loanmark.features.terms import CategoryTerm, Terms

if TYPE_CHECKING:
    from scipy.sparse import csr_array

INTERCEPT = 0


class TermBasis(NamedTuple):
    """One term's part of the basis: the `span` of its coefficients, and a number's `knots`."""

    span: slice
    knots: Knots | None


@dataclass(frozen=True)
class Basis:
    """The coefficients that make up the curves, and how each cell depends on them.

    The arrays are (cells,). A cell runs from the height of its `left_coefficient` to that of its
    `right_coefficient`. `inverse_width` is one over its width, or zero where it is flat: for a
    blank, for a category, and beyond the first and last knots.
    """

    terms: list[TermBasis]
    cells: Cells
    left_coefficient: Array
    right_coefficient: Array
    inverse_width: Array

    @property
    def coefficient_count(self) -> int:
        return self.terms[-1].span.stop

    def matrix(self, values: Array) -> "csr_array":
        """The sparse basis matrix, (rows, coefficients), for `values`, (terms, rows)."""
        from scipy.sparse import csr_array  # a server that only predicts need not load it

        term_count, row_count = values.shape
        entries_per_row = 1 + 2 * term_count
        entries = stacked(
            lambda rows: self._entries(values[:, rows]), blocks(row_count, entries_per_row)
        )
        coefficients = entries[:, 0].astype(np.int32).ravel()
        shares = entries[:, 1].ravel()
        del entries  # as large as the matrix itself
        row_starts = np.arange(row_count + 1) * entries_per_row
        shape = (row_count, self.coefficient_count)
        matrix = csr_array((shares, coefficients, row_starts), shape=shape)
        matrix.eliminate_zeros()
        return matrix

    def _entries(self, values: Array) -> Array:
        """(rows, 2, entries): the coefficient that each entry belongs to, and then its share."""
        cells, distances = self.cells.locate(values)
        cells = cells.T
        fractions = distances.T * self.inverse_width[cells]
        ones = np.ones((len(cells), 1))
        coefficients = np.hstack(
            [INTERCEPT * ones, self.left_coefficient[cells], self.right_coefficient[cells]]
        )
        shares = np.hstack([ones, 1 - fractions, fractions])
        return np.stack([coefficients, shares], axis=1)


def build_basis(terms: Terms, values: Array) -> Basis:
    """Places the knots, and lays out the cells and coefficients. `values` is (terms, rows)."""
    intervals = intervals_per_term(len(values))
    term_bases = []
    cell_starts = []
    inverse_widths = []
    left_coefficients = []
    blank_coefficient = INTERCEPT + 1
    for term, term_values in zip(terms, values):
        if isinstance(term, CategoryTerm):
            knots = None
            codes = np.arange(len(term.categories))
            starts = codes.astype(float)
            inverse_width = np.zeros(len(codes))
            # The rare categories share the coefficient after those of the common ones.
            offsets = np.minimum(codes, term.common_count)
        else:
            knots = place_knots(term_values, intervals)
            starts = knots.positions
            inverse_width = 1 / np.diff(starts, append=np.inf)
            offsets = np.arange(len(starts))
        coefficients = blank_coefficient + 1 + offsets
        span = slice(blank_coefficient, int(coefficients[-1]) + 1)

        # Two flat cells come first: the blank, and the one outside the first knot or category.
        cell_starts.append([starts[0], starts[0], *starts])
        inverse_widths.append([0, 0, *inverse_width])
        left_coefficients.append([blank_coefficient, coefficients[0], *coefficients])
        term_bases.append(TermBasis(span, knots))
        blank_coefficient = span.stop

    cell_counts = [len(starts) for starts in cell_starts]
    cells = Cells(
        edges=_padded_edges(term_bases),
        is_category=np.array([term.knots is None for term in term_bases]),
        first_cell=np.cumsum([0, *cell_counts[:-1]]),
        cell_start=np.concatenate(cell_starts),
    )
    left_coefficient = np.concatenate(left_coefficients)
    # A flat cell gives its right coefficient no share, so any that exists will do.
    right_coefficient = np.minimum(left_coefficient + 1, left_coefficient.max())
    return Basis(
        term_bases, cells, left_coefficient, right_coefficient, np.concatenate(inverse_widths)
    )


def _padded_edges(terms: list[TermBasis]) -> Array:
    """The `edges` of `Cells`, (edges, terms, 1)."""
    term_edges = [[] if term.knots is None else [-np.inf, *term.knots.positions] for term in terms]
    most_edges = max(len(edges) for edges in term_edges)
    padded = np.full((most_edges, len(terms), 1), np.inf)
    for term_index, edges in enumerate(term_edges):
        padded[: len(edges), term_index, 0] = edges
    return padded
