"""Columns that a table leaves blank far more often than training did, as a failed lookup would."""

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import listed
from loanmark.schema import bins
from loanmark.scoring.manifest import Manifest

# The share of blanks must pass training's by this much, and by this many standard errors.
MIN_EXCESS = 0.1
MIN_STANDARD_ERRORS = 4
MIN_BLANKS = 5


class BlankCounts:
    """Each term's blanks in a table, counted a block at a time."""

    def __init__(self, manifest: Manifest) -> None:
        self._names = [term.name for term in manifest.terms]
        self._usual = np.array([p.counts[bins.BLANK] / sum(p.counts) for p in manifest.profiles])
        self._blanks = np.zeros(len(self._names), int)
        self._rows = 0

    def add(self, is_blank: Array) -> None:
        """Counts a block. `is_blank` is (terms, rows)."""
        self._blanks += [np.count_nonzero(row) for row in is_blank]
        self._rows += is_blank.shape[1]

    def notes(self) -> list[str]:
        rows, usual = max(self._rows, 1), self._usual
        shares, standard_errors = self._blanks / rows, np.sqrt(usual * (1 - usual) / rows)
        allowed = usual + np.maximum(MIN_EXCESS, MIN_STANDARD_ERRORS * standard_errors)
        columns = [
            f"{self._names[i]} ({shares[i]:.0%} against {usual[i]:.0%})"
            for i in np.flatnonzero((shares > allowed) & (self._blanks >= MIN_BLANKS))
        ]
        note = f"Far more blanks than in training: {listed(columns)}. Did a lookup or a join fail?"
        return [note] if columns else []
