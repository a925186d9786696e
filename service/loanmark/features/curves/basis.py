"""The curves as a linear model: log odds = basis matrix @ coefficients.

Coefficient 0 is the intercept. Each term then has one coefficient for its blank, followed by one
for each knot or level, which is the height of its curve there, and one for each special value.
A special value, such as a code for unknown, stands apart from the curve.

A value that lies a fraction t of the way from one knot to the next has the entries 1 - t and t at
those knots' coefficients. These are linear B-splines (The Elements of Statistical Learning,
chapter 5).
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


class _TermCells(NamedTuple):
    """One term's cells, in order. `offsets` count its coefficients from that of its blank."""

    edges: Array
    starts: Array
    inverse_widths: Array
    offsets: Array


def build_basis(terms: Terms, values: Array) -> Basis:
    """Places the knots, and lays out the cells and coefficients. `values` is (terms, rows)."""
    intervals = intervals_per_term(len(values))
    term_bases, term_cells, left_coefficients = [], [], []
    blank_coefficient = INTERCEPT + 1
    for term, term_values in zip(terms, values):
        if isinstance(term, CategoryTerm):
            knots, cells = None, _category_cells(term)
        else:
            knots = place_knots(term, term_values, intervals)
            cells = _number_cells(knots)
        span = slice(blank_coefficient, blank_coefficient + int(cells.offsets.max()) + 1)
        term_bases.append(TermBasis(span, knots))
        term_cells.append(cells)
        left_coefficients.append(blank_coefficient + cells.offsets)
        blank_coefficient = span.stop

    all_cells = Cells(
        edges=_padded([cells.edges for cells in term_cells]),
        is_category=np.array([term.knots is None for term in term_bases]),
        first_cell=np.cumsum([0, *(len(cells.starts) for cells in term_cells[:-1])]),
        cell_start=np.concatenate([cells.starts for cells in term_cells]),
    )
    left = np.concatenate(left_coefficients)
    # A flat cell gives its right coefficient no share, so any that exists will do.
    right = np.minimum(left + 1, left.max())
    inverse_widths = np.concatenate([cells.inverse_widths for cells in term_cells])
    return Basis(term_bases, all_cells, left, right, inverse_widths)


def _category_cells(term: CategoryTerm) -> _TermCells:
    """A cell for a blank, one for an unseen category, and one for each category."""
    codes = np.arange(len(term.categories))
    # The rare categories share the coefficient after those of the common ones.
    offsets = np.array([0, 1, *(1 + np.minimum(codes, term.common_count))])
    return _TermCells(np.zeros(0), np.array([0.0, 0.0, *codes]), np.zeros(len(offsets)), offsets)


def _number_cells(knots: Knots) -> _TermCells:
    """A cell for a blank, and then one from each edge to the next.

    A special value has a cell that holds nothing else. The straight piece that it interrupts goes
    on in the cell after it.
    """
    positions, specials = knots.positions, knots.special_values
    edges = np.unique([-np.inf, *positions, *specials, *np.nextafter(specials, np.inf)])
    piece = np.searchsorted(positions, edges, side="right") - 1
    is_below_knots, is_special = piece < 0, np.isin(edges, specials)
    piece = np.maximum(piece, 0)

    inverse_widths = 1 / np.diff(positions, append=np.inf)[piece]
    inverse_widths[is_below_knots | is_special] = 0
    offsets = 1 + np.where(is_special, len(positions) + np.searchsorted(specials, edges), piece)
    return _TermCells(
        edges=edges,
        starts=np.array([positions[0], *positions[piece]]),
        inverse_widths=np.array([0, *inverse_widths]),
        offsets=np.array([0, *offsets]),
    )


def _padded(term_edges: list[Array]) -> Array:
    """The `edges` of `Cells`, (edges, terms, 1)."""
    padded = np.full((max(map(len, term_edges)), len(term_edges), 1), np.inf)
    for term_index, edges in enumerate(term_edges):
        padded[: len(edges), term_index, 0] = edges
    return padded
