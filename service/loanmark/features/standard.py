"""The transforms `standard` and `none`: numbers in standard or raw units, and one-hot levels."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from loanmark.arrays import Array
from loanmark.features.contrasts import Contrasts
from loanmark.features.terms import NumberTerm, Terms

# The code that a blank takes when it is matched against a range of codes.
BLANK_CODE = -np.inf


class MatrixColumn(NamedTuple):
    """One column of the design matrix.

    It holds either the number of the term at `term_index`, or a 0/1 indicator of whether that
    term's code lies between `lowest_code` and `highest_code`.
    """

    name: str
    term_index: int
    is_number: bool = False
    lowest_code: float = BLANK_CODE
    highest_code: float = BLANK_CODE


def matrix_columns(terms: Terms) -> list[MatrixColumn]:
    """The design matrix's columns: one for a number, for each level or code, and for blanks."""
    layout = []
    for term_index, term in enumerate(terms):
        if isinstance(term, NumberTerm):
            layout.append(MatrixColumn(term.name, term_index, is_number=True))
            for text, value in term.codes.items():
                name = f"{term.name}={text}"
                layout.append(MatrixColumn(name, term_index, lowest_code=value, highest_code=value))
        else:
            for code, level in enumerate(term.levels):
                # The rare categories have the last codes, and share one level.
                highest_code = code if code < term.common_count else term.high
                name = f"{term.name}={level}"
                layout.append(
                    MatrixColumn(name, term_index, lowest_code=code, highest_code=highest_code)
                )
        if term.has_blanks:
            layout.append(MatrixColumn(f"{term.name}=(blank)", term_index))
    return layout


@dataclass(frozen=True)
class Standard:
    """A fitted `standard` or `none` transform.

    Every field is (matrix columns,), and the first four are those of `MatrixColumn`. An entry of
    the matrix is `(raw - centre) / scale`. For a blank or flagged number, and for a flagged
    category, the raw entry is the training `mean`.
    """

    term_index: Array
    is_number: Array
    lowest_code: Array
    highest_code: Array
    mean: Array
    centre: Array
    scale: Array

    stored_names: ClassVar[dict[str, str]] = {
        "source": "term_index",
        "is_number": "is_number",
        "low": "lowest_code",
        "high": "highest_code",
        "mean": "mean",
        "centre": "centre",
        "scale": "scale",
    }

    @classmethod
    def fit(cls, terms: Terms, values: Array, *, scaled: bool) -> Self:
        """Learns the means and, if `scaled`, the standard units. `values` is (terms, rows)."""
        layout = matrix_columns(terms)
        term_index = np.array([column.term_index for column in layout])
        is_number = np.array([column.is_number for column in layout])
        lowest_code = np.array([column.lowest_code for column in layout])
        highest_code = np.array([column.highest_code for column in layout])

        mean = np.zeros(len(layout))
        scale = np.ones(len(layout))
        for index, column in enumerate(layout):
            raw = _raw_entries(
                values[column.term_index], is_number[index], lowest_code[index], highest_code[index]
            )
            term = terms[column.term_index]
            if column.is_number and isinstance(term, NumberTerm):
                raw = term.without_codes(raw)
            known = raw[~np.isnan(raw)]
            if len(known) == 0:
                continue
            # Rounding could put the mean of equal values beside them.
            mean[index] = np.clip(known.mean(), known.min(), known.max())
            if scaled and column.is_number and np.ptp(known) > 1e-50:
                scale[index] = known.std()
        centre = mean * (is_number & scaled)
        return cls(term_index, is_number, lowest_code, highest_code, mean, centre, scale)

    def apply(self, values: Array, flags: Array) -> Array:
        """The design matrix, (rows, matrix columns). `values` and `flags` are (terms, rows)."""
        sources = values.T.take(self.term_index, axis=1)
        raw = _raw_entries(sources, self.is_number, self.lowest_code, self.highest_code)
        unusable = np.isnan(raw) | flags.T.take(self.term_index, axis=1)
        for code_column in self._code_columns:
            unusable[:, self._first_columns[self.term_index[code_column]]] |= (
                raw[:, code_column] == 1
            )
        np.copyto(raw, self.mean, where=unusable)
        return np.ascontiguousarray((raw - self.centre) / self.scale)

    @cached_property
    def average(self) -> Array:
        """The average training row of the design matrix, (matrix columns,)."""
        return (self.mean - self.centre) / self.scale

    @cached_property
    def _first_columns(self) -> Array:
        """Each term's first matrix column, (terms,)."""
        return np.flatnonzero(np.diff(self.term_index, prepend=-1))

    @cached_property
    def _code_columns(self) -> list[int]:
        """The indicators of the codes for unknown. Where one is 1, its number takes the mean."""
        is_of_number = self.is_number[self._first_columns[self.term_index]]
        is_code = is_of_number & ~self.is_number & (self.lowest_code != BLANK_CODE)
        return np.flatnonzero(is_code).tolist()

    def effects(self, matrix: Array, weights: Array) -> Array:
        """What each term adds to `matrix @ weights` over the average row, (rows, terms)."""
        return np.add.reduceat((matrix - self.average) * weights, self._first_columns, axis=1)

    def slopes(self, weights: Array) -> Array:
        """Each term's weight on its first matrix column, which for a number is the number."""
        return weights[self._first_columns]

    def contrasts(self, terms: Terms) -> Contrasts:
        """States each number in its own units, and each level against its category's first."""
        names = [column.name for column in matrix_columns(terms)]
        first_of_term = self._first_columns[self.term_index]
        is_baseline = (first_of_term == np.arange(len(names))) & ~self.is_number

        contrasts = np.diag(1 / self.scale)
        category_columns = np.flatnonzero(~self.is_number[first_of_term])
        contrasts[category_columns, first_of_term[category_columns]] -= 1
        return Contrasts(
            matrix_columns=names,
            coefficient_names=[name for name, baseline in zip(names, is_baseline) if not baseline],
            contrasts=contrasts[~is_baseline],
            origin=(is_baseline - self.centre) / self.scale,
        )


def _raw_entries(values: Array, is_number: Array, lowest_code: Array, highest_code: Array) -> Array:
    """Unscaled entries of the matrix: a number as it is, or whether a code is in its range."""
    codes = np.fmax(values, BLANK_CODE)
    in_range = (codes >= lowest_code) & (codes <= highest_code)
    return np.where(is_number, values, in_range)
