"""Number columns that repeat another in other units."""

from collections.abc import Sequence

import numpy as np

from loanmark.arrays import Array
from loanmark.training.guards.columns import Column

# Leaves room for a copy that was rounded.
MIN_CORRELATION = 1 - 1e-7
# A sample picks the pairs that are worth checking on every row.
MIN_SAMPLE_CORRELATION = 0.999


def find_copies(columns: Sequence[Column]) -> dict[str, str]:
    """Each number column that is an earlier one in other units, with that column's name."""
    numbers = {column.name: column.numbers for column in columns if column.numbers is not None}
    if len(numbers) < 2:
        return {}
    names = list(numbers)
    sampled = [column.sample.numbers for column in columns]
    samples = np.array([_unit_vector(values) for values in sampled if values is not None])
    # A rare flag may be constant in the sample, and so may its copy.
    is_flat = ~samples.any(axis=1)
    are_alike = (np.abs(samples @ samples.T) > MIN_SAMPLE_CORRELATION) | np.outer(is_flat, is_flat)
    originals: dict[str, str] = {}
    for later, earlier in np.argwhere(np.tril(are_alike, -1)):
        copy, original = names[later], names[earlier]
        if copy not in originals and _is_copy(numbers[copy], numbers[original]):
            originals[copy] = original
    return originals


def _unit_vector(values: Array) -> Array:
    """The values, centred and scaled to length 1, with 0 for blanks."""
    is_known = np.isfinite(values)
    mean = values[is_known].mean() if is_known.any() else 0.0
    centred = np.where(is_known, values - mean, 0.0)
    centred /= max(float(np.abs(centred).max()), 1e-300)  # so that the squares cannot overflow
    return centred / max(float(np.linalg.norm(centred)), 1e-300)


def _is_copy(copy: Array, original: Array) -> bool:
    if (np.isnan(copy) != np.isnan(original)).any():
        return False
    copy, original = _unit_vector(copy), _unit_vector(original)
    correlation = copy @ original
    if abs(correlation) <= MIN_CORRELATION:
        return False
    # One huge value in both would make any two columns look alike, so the order must match too.
    copy = copy * np.sign(correlation)
    return bool((np.diff(copy[np.lexsort((copy, original))]) >= 0).all())
