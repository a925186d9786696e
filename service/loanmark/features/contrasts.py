"""How weights on a transform's matrix become coefficients in the table's own units."""

from typing import NamedTuple

from loanmark.arrays import Array


class Contrasts(NamedTuple):
    """What a transform knows of `classifiers.base.Coding`, which explains these fields."""

    matrix_columns: list[str]
    coefficient_names: list[str]
    contrasts: Array
    origin: Array
