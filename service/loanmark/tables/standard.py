"""The transforms `standard` and `none`: numbers as they are or in standard units, and one-hot."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from loanmark.arrays import Array
from loanmark.tables.columns import Columns, Number


class Term(NamedTuple):
    """A number, or a 0/1 for the codes from `low` to `high`. A blank is minus infinity."""

    name: str
    column: int
    is_number: bool = False
    low: float = -np.inf
    high: float = -np.inf


def terms_of(columns: Columns) -> list[Term]:
    terms = []
    for at, feature in enumerate(columns.features):
        if isinstance(feature, Number):
            terms.append(Term(feature.name, at, is_number=True))
        else:
            for code, level in enumerate(feature.levels):
                last = code if code < feature.common else feature.high
                terms.append(Term(f"{feature.name}={level}", at, False, code, last))
        if feature.has_blanks:
            terms.append(Term(f"{feature.name}=(blank)", at))
    return terms


@dataclass(frozen=True)
class Standard:
    """One entry per term. A blank or flagged number, and a flagged category, take the `mean`."""

    source: Array
    is_number: Array
    low: Array
    high: Array
    mean: Array
    centre: Array
    scale: Array

    @classmethod
    def fit(cls, columns: Columns, values: Array, *, scaled: bool) -> Self:
        _, source, is_number, low, high = map(np.array, zip(*terms_of(columns)))
        zeros = np.zeros(len(source))
        unfitted = cls(source, is_number, low, high, zeros, zeros, zeros + 1)
        mean, scale = zeros.copy(), zeros + 1
        for term, column in enumerate(source):
            raw = unfitted._raw(values[column], np.s_[term])
            if len(known := raw[~np.isnan(raw)]):
                mean[term] = np.clip(known.mean(), known.min(), known.max())  # against rounding
                if scaled and is_number[term] and np.ptp(known) > 1e-50:
                    scale[term] = known.std()
        return replace(unfitted, mean=mean, centre=mean * (is_number & scaled), scale=scale)

    def _raw(self, values: Array, terms: int | slice) -> Array:
        codes = np.fmax(values, -np.inf)
        matches = (codes >= self.low[terms]) & (codes <= self.high[terms])
        return np.where(self.is_number[terms], values, matches)

    def apply(self, values: Array, flags: Array) -> Array:
        """(rows, terms)."""
        raw = self._raw(values.T.take(self.source, axis=1), np.s_[:])
        np.copyto(raw, self.mean, where=np.isnan(raw) | flags.T.take(self.source, axis=1))
        return np.ascontiguousarray((raw - self.centre) / self.scale)

    @cached_property
    def average(self) -> Array:
        return (self.mean - self.centre) / self.scale

    @cached_property
    def _firsts(self) -> Array:
        return np.flatnonzero(np.diff(self.source, prepend=-1))

    def effects(self, X: Array, weights: Array) -> Array:
        """(rows, columns): what each column adds to `X @ weights`, over the average row."""
        return np.add.reduceat((X - self.average) * weights, self._firsts, axis=1)

    def contrasts(self, columns: Columns) -> tuple[list[str], list[str], Array, Array]:
        """As `classifiers.base.Terms`. A category's first level is its baseline."""
        names = [term.name for term in terms_of(columns)]
        firsts = self._firsts[self.source]
        contrasts = np.diag(1 / self.scale)
        levels = np.flatnonzero(~self.is_number[firsts])
        contrasts[levels, firsts[levels]] -= 1
        baseline = (firsts == np.arange(len(names))) & ~self.is_number
        stated = [name for name, dropped in zip(names, baseline) if not dropped]
        return names, stated, contrasts[~baseline], (baseline - self.centre) / self.scale
