"""Postcodes, area codes and coordinates, which say where a borrower lives."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from loanmark.training.guards.columns import Column, Verdict, are_round, ignored

_WHY = "which names a place and can stand in for a protected trait"
POSTCODE = ignored(f"a postcode, {_WHY}")
AREA_CODE = ignored(f"a phone area code, {_WHY}")
COORDINATE = ignored(f"a GPS coordinate, {_WHY}")

_POSTCODE_FORMS = (
    r"\d{3}xx",  # the United States, masked
    r"\d{5}-\d{3,4}",  # the United States, Brazil
    r"\d{2}-\d{3}",  # Poland
    r"\d{4}-\d{3}",  # Portugal
    r"\d{4} [a-z]{2}",  # the Netherlands
    r"[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}",  # the United Kingdom
    r"[a-z]\d[a-z] ?\d[a-z]\d",  # Canada
)
_COORDINATE_PAIR = r"^\(?-?\d{1,3}\.\d{3,}[,; ]+-?\d{1,3}\.\d{3,}\)?$"
MIN_MATCHING_SHARE = 0.9
MIN_DISTINCT = 50
# Fewer named areas than this could be bands of an amount, such as low, middle and high.
MIN_AREAS = 10
MIN_SAME_AREA_SHARE = 0.8
# People cluster in towns, so the gaps between quantiles of a coordinate differ this many times.
MIN_GAP_RATIO = 15
# The second town may be much smaller than the first.
MIN_SIDE_RATIO = 2


def judge(column: Column) -> Verdict | None:
    """The verdict that a column's own name or text gives."""
    # Postal savings are an amount.
    if column.is_named("postcode") and not column.is_named("amount"):
        return POSTCODE
    if column.is_named("area_code"):
        return AREA_CODE
    # A flag such as `has_gps` is no coordinate.
    if column.is_named("coordinate") and column.sample.distinct_count > 2 and not column.is_whole:
        return COORDINATE
    if column.numbers is not None:
        return None
    if column.share_matching(f"^({'|'.join(_POSTCODE_FORMS)})$") >= MIN_MATCHING_SHARE:
        return POSTCODE
    return COORDINATE if column.share_matching(_COORDINATE_PAIR) >= MIN_MATCHING_SHARE else None


def is_numeric_postcode(column: Column, columns: Sequence[Column]) -> bool:
    """Whether these are numbers of five or six digits, of which close ones share a named area."""
    sample = column.sample
    if sample.numbers is None or not column.is_whole or sample.distinct_count < MIN_DISTINCT:
        return False
    has_length = np.mean((sample.known >= 1000) & (sample.known < 1e6)) >= MIN_MATCHING_SHARE
    if not has_length or are_round(sample.known) or column.is_named("amount", "count", "code"):
        return False
    _, first_rows = np.unique(sample.numbers, return_index=True)
    for other in columns:
        if other.numbers is not None or other.share_matching(r"\d") > 1 - MIN_MATCHING_SHARE:
            continue
        areas = other.sample.texts.gather(first_rows)
        same_share = (areas == areas.shift()).sum() / len(areas)
        chance_share = (areas == areas.shuffle(seed=0)).sum() / len(areas)
        if areas.n_unique() >= MIN_AREAS and same_share >= MIN_SAME_AREA_SHARE > 2 * chance_share:
            return True
    return False


def find_coordinates(columns: Sequence[Column]) -> set[str]:
    """The names of neighbouring columns whose values look like a latitude and a longitude."""
    names = set()
    for pair in pairwise(columns):
        if all(map(_looks_like_degrees, pair)):
            nearer, farther = sorted(np.median(np.abs(column.sample.known)) for column in pair)
            # Two ratios stay near zero, where there is only sea.
            if nearer <= 90 and farther >= 3:
                names |= {column.name for column in pair}
    return names


def _looks_like_degrees(column: Column) -> bool:
    """Whether these numbers are fine-grained, and cluster in one town or in several."""
    known = column.sample.known
    if len(np.unique(known)) < MIN_DISTINCT or np.abs(known).max() > 180:
        return False
    has_four_decimals = np.mean(np.abs(known - known.round(3)) > 1e-6) > 0.5
    if not has_four_decimals or column.is_named("amount"):
        return False
    quantiles = np.quantile(known, np.linspace(0.05, 0.95, 19))
    gaps = np.diff(quantiles)
    # A skewed quantity has its widest gaps at the ends. Towns have one between them.
    widest = 2 + gaps[2:-2].argmax()
    densest, other_side = sorted([gaps[:widest].min(), gaps[widest:].min()])
    is_several_towns = gaps[widest] > max(MIN_GAP_RATIO * densest, MIN_SIDE_RATIO * other_side)
    is_one_town = np.ptp(quantiles) < 1 and abs(quantiles[0]) > 1
    return bool(is_several_towns or is_one_town)
