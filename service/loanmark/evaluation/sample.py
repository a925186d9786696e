"""A bounded sample of rows with all their probabilities, for the AUC of more than two classes."""

from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array

# Past this many probabilities, only a sample of the rows is kept.
MAX_PROBABILITIES = 10_000_000
# The fractional parts of its multiples spread evenly from 0 to 1, with no need for a seed.
GOLDEN_RATIO = (5**0.5 - 1) / 2


class SampleBlock(NamedTuple):
    """Some rows: `probabilities` is (rows, classes), and the others are (rows,)."""

    draws: Array
    actual: Array
    probabilities: Array
    weights: Array


class ProbabilitySample:
    """An even sample of the rows that were added.

    Each row has a draw between 0 and 1, and stays while its draw is below the share that is kept.
    That share is halved whenever the sample would outgrow `MAX_PROBABILITIES`.
    """

    def __init__(self, class_count: int) -> None:
        self._class_count = class_count
        self._rows_seen = 0
        self._share_kept = 1.0
        self._blocks: list[SampleBlock] = []

    def add(self, actual: Array, probabilities: Array, weights: Array) -> None:
        row_numbers = self._rows_seen + np.arange(len(actual))
        draws = row_numbers * GOLDEN_RATIO % 1
        self._admit([SampleBlock(draws, actual, probabilities, weights)], len(actual))

    def extend(self, other: "ProbabilitySample") -> None:
        self._admit(other._blocks, other._rows_seen)

    def arrays(self) -> tuple[Array, Array, Array]:
        """The sampled rows' actual classes, probabilities and weights, shaped as in a block."""
        actual = np.concatenate([block.actual for block in self._blocks])
        probabilities = np.concatenate([block.probabilities for block in self._blocks])
        weights = np.concatenate([block.weights for block in self._blocks])
        return actual, probabilities, weights

    def _admit(self, blocks: list[SampleBlock], row_count: int) -> None:
        self._rows_seen += row_count
        while self._rows_seen * self._share_kept * self._class_count > MAX_PROBABILITIES:
            self._share_kept /= 2
            self._blocks = [self._thinned(block) for block in self._blocks]
        self._blocks += [self._thinned(block) for block in blocks]

    def _thinned(self, block: SampleBlock) -> SampleBlock:
        kept = block.draws < self._share_kept
        return SampleBlock(*(values[kept] for values in block))
