"""The lookup from a term's value to the straight piece of its curve that holds it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loanmark.arrays import Array

# The places of a term's cells, counted from its first.
BLANK_CELL = 0
OUTSIDE_CELL = 1  # a number below the first knot, or a category that training never saw
FIRST_KNOT_CELL = 2  # from here on, there is one cell for each further edge or category


@dataclass(frozen=True)
class Cells:
    """The cells of all terms in one list. Within a cell, a curve is one straight piece.

    `edges` is (edges, terms, 1): where the cells of a number begin, from minus infinity on, and
    none for a category, padded with infinity. `is_category` and `first_cell` are (terms,).
    `cell_start` is (cells,), the knot at which its straight piece begins.
    """

    edges: Array
    is_category: Array
    first_cell: Array
    cell_start: Array

    def term_cells(self) -> list[slice]:
        """For each term, the slice of the list that holds its cells."""
        stops = [*self.first_cell[1:], len(self.cell_start)]
        return [slice(start, stop) for start, stop in zip(self.first_cell, stops)]

    def locate(self, values: Array) -> tuple[Array, Array]:
        """Each value's cell, and its distance from that cell's start. All are (terms, rows).

        One formula serves both types of term, which keeps the numpy calls few. A number moves on
        one cell for each edge that it reaches, and a blank reaches none. A category has no edges,
        and moves on by its code.
        """
        floor, code_multiplier, base_cell = self._lookup
        edges_reached = np.add.reduce((values >= self.edges).view(np.uint8), axis=0, dtype=np.uint8)
        floored = np.fmax(values, floor)
        cells = (floored * code_multiplier + base_cell).astype(np.intp) + edges_reached
        return cells, floored - self.cell_start.take(cells)

    @cached_property
    def _lookup(self) -> tuple[Array, Array, Array]:
        """The floor, code multiplier and base cell that `locate` uses, each (terms, 1).

        The floor replaces a blank, and any value below it. For a number it is the first knot. For
        a category it is the code -2, two cells before category 0; an unseen one has the code -1.
        """
        floor = np.where(
            self.is_category, BLANK_CELL - FIRST_KNOT_CELL, self.cell_start[self.first_cell]
        )
        code_multiplier = self.is_category.astype(float)
        base_cell = self.first_cell + FIRST_KNOT_CELL * code_multiplier
        return floor[:, None], code_multiplier[:, None], base_cell[:, None]
