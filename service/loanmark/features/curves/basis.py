"""The curves as a linear model: log odds = basis matrix @ coefficients.

Coefficient 0 is the intercept. Each term then has one coefficient for its blank, followed by one
for each knot or level, which is the height of its curve there, one for each code for unknown,
and one for all protected ages.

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
        matrix.sort_indices()  # or each copy of a block would be sorted again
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
    """One term's cells, in order. `left` and `right` count coefficients from that of its blank."""

    edges: Array
    starts: Array
    inverse_widths: Array
    left: Array
    right: Array


def build_basis(terms: Terms, values: Array) -> Basis:
    """Places the knots, and lays out the cells and coefficients. `values` is (terms, rows)."""
    intervals = intervals_per_term(len(values))
    term_bases = []
    start = INTERCEPT + 1
    for term, term_values in zip(terms, values):
        if isinstance(term, CategoryTerm):
            knots, count = None, len(term.levels)
        else:
            knots = place_knots(term, term_values, intervals)
            count = len(knots.positions) + knots.extra_count
        term_bases.append(TermBasis(slice(start, start + 1 + count), knots))
        start += 1 + count
    return lay_out(terms, term_bases, [None] * len(terms))


def lay_out(terms: Terms, term_bases: list[TermBasis], on_curve: list[Array | None]) -> Basis:
    """The cells for these coefficients.

    `on_curve` may list the knots that a number's curve runs through. The others then stand apart.
    """
    term_cells = []
    for term, term_basis, kept in zip(terms, term_bases, on_curve):
        if isinstance(term, CategoryTerm):
            term_cells.append(_category_cells(term))
        elif term_basis.knots is not None:
            term_cells.append(_number_cells(term_basis.knots, kept))
    all_cells = Cells(
        edges=_padded([cells.edges for cells in term_cells]),
        is_category=np.array([term.knots is None for term in term_bases]),
        first_cell=np.cumsum([0, *(len(cells.starts) for cells in term_cells[:-1])]),
        cell_start=np.concatenate([cells.starts for cells in term_cells]),
    )
    starts = [term.span.start for term in term_bases]
    return Basis(
        terms=term_bases,
        cells=all_cells,
        left_coefficient=np.concatenate([n + cells.left for n, cells in zip(starts, term_cells)]),
        right_coefficient=np.concatenate([n + cells.right for n, cells in zip(starts, term_cells)]),
        inverse_width=np.concatenate([cells.inverse_widths for cells in term_cells]),
    )


def _category_cells(term: CategoryTerm) -> _TermCells:
    """A cell for a blank, one for an unseen category, and one for each category."""
    codes = np.arange(len(term.categories))
    # The rare categories share the coefficient after those of the common ones.
    levels = np.array([0, 1, *(1 + np.minimum(codes, term.common_count))])
    starts = np.array([0.0, 0.0, *codes])
    return _TermCells(np.zeros(0), starts, np.zeros(len(levels)), levels, levels)


def _number_cells(knots: Knots, on_curve: Array | None) -> _TermCells:
    """A cell for a blank, and then one from each edge to the next.

    A special value has a cell that holds nothing else. The straight piece that it interrupts goes
    on in the cell after it.
    """
    every_value = np.concatenate([knots.positions, knots.codes])
    on_curve = np.arange(len(knots.positions)) if on_curve is None else on_curve
    apart = np.setdiff1d(np.arange(len(every_value)), on_curve)
    positions, specials = every_value[on_curve], every_value[apart]
    noise = np.where(specials == 0, knots.zero_noise, 0)
    lows, highs = specials - noise, np.nextafter(specials + noise, np.inf)
    edges = np.unique([-np.inf, *positions, *lows, *highs, knots.protect_from])
    edges = edges[edges < np.inf]

    piece = np.searchsorted(positions, edges, side="right") - 1
    is_flat = piece < 0
    piece = np.maximum(piece, 0)
    left, right = 1 + on_curve[piece], 1 + on_curve.take(piece + 1, mode="clip")
    # The protected values have the last coefficient, and a code among them keeps its own.
    ranges = [(knots.protect_from, np.inf, len(every_value)), *zip(lows, highs, apart)]
    for low, high, index in ranges:
        is_inside = (edges >= low) & (edges < high)
        left[is_inside] = right[is_inside] = 1 + index
        is_flat |= is_inside
    inverse_widths = np.where(is_flat, 0, 1 / np.diff(positions, append=np.inf)[piece])
    return _TermCells(
        edges=edges,
        starts=np.array([positions[0], *positions[piece]]),
        inverse_widths=np.append(0, inverse_widths),
        left=np.append(0, left),
        right=np.append(0, right),
    )


def _padded(term_edges: list[Array]) -> Array:
    """The `edges` of `Cells`, (edges, terms, 1)."""
    padded = np.full((max(map(len, term_edges)), len(term_edges), 1), np.inf)
    for term_index, edges in enumerate(term_edges):
        padded[: len(edges), term_index, 0] = edges
    return padded
