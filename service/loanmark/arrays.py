"""Array work that several layers share: blocks of rows, and row hashes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from loanmark.threads import parallel

Array = NDArray[Any]

# The constants of the SplitMix64 generator, whose mixing step the row hash follows.
_SALT_STEP = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = (np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB))
_SHIFT = np.uint64(31)


def blocks(rows: int, width: int, cells: int = 1 << 18) -> list[slice]:
    """Slices of `rows` that hold about `cells` numbers each, so that temporaries stay in cache."""
    step = max(1, cells // max(1, width))
    return [slice(start, start + step) for start in range(0, rows, step)]


def stacked(work: Callable[[slice], Array], slices: list[slice]) -> Array:
    """The results of `work` on each slice, one below the other."""
    if len(slices) > 1:
        return np.concatenate(list(parallel(work, slices)))
    return work(np.s_[:])


def row_hashes(values: Array, classes: Array) -> Array:
    """A 64-bit hash of each row of `values`, (columns, rows), together with its class.

    Equal numbers hash alike, and so do blanks. Versions store these, so the recipe is fixed.
    """
    salts = np.arange(1, len(values) + 2, dtype=np.uint64)[:, None] * _SALT_STEP

    def hash_block(rows: slice) -> Array:
        cells = np.vstack([values[:, rows], classes[rows]])
        # Every NaN becomes infinity and -0.0 becomes 0.0, so that each has one bit pattern.
        bits = (np.fmin(cells, np.inf) + 0.0).view(np.uint64)
        bits += salts
        for multiplier in _MULTIPLIERS:
            bits ^= bits >> _SHIFT
            bits *= multiplier
        return (bits ^ (bits >> _SHIFT)).sum(axis=0)

    return stacked(hash_block, blocks(len(classes), len(salts)))
