"""Numbers that stand for categories, such as industries and occupations."""

import numpy as np

from loanmark.schema.roles import Role
from loanmark.schema.text import is_id_name, words
from loanmark.training.guards.columns import Column, Verdict, are_round, ignored, shared_width
from loanmark.training.guards.text import MAX_CATEGORIES

# Shorter numbers that repeat may be the prices or instalments of a few products.
MIN_DIGITS = 5
MIN_CODES = 8
MIN_ROWS_EACH = 2
# Some industries are far commoner than others.
MIN_MODE_SHARE = 0.01
MIN_MODE_TO_MEDIAN = 5


def judge(column: Column) -> Verdict | None:
    # With two values, a number and a category are the same model.
    if not column.is_whole or column.distinct_count <= 2:
        return None
    if _is_named_code(column):
        evidence = "its name says so"
    elif column.is_named("amount", "count"):
        return None
    elif column.is_zero_padded:
        evidence = "they have leading zeros"
    elif _looks_like_classification(column):
        evidence = "a few long numbers repeat"
    else:
        return None
    if column.distinct_count > min(MAX_CATEGORIES, max(column.filled_count / 2, MIN_CODES)):
        return ignored(f"codes, too many to learn from: {column.distinct_count:,} different values")
    return Verdict(Role.SCORED, f"codes, scored as categories: {evidence}", as_category=True)


def _is_named_code(column: Column) -> bool:
    if column.is_named("count"):
        return False
    is_bare = len(words(column.name)) == 1
    is_group = column.is_named("group") and (is_id_name(column.name) or column.is_named("serial"))
    return is_group or (column.is_named("code") and (is_bare or not column.is_named("amount")))


def _looks_like_classification(column: Column) -> bool:
    """Whether the numbers are of one length, neither round nor prices, and often repeated."""
    known = column.sample.known
    known = known[known > 1]  # 0 and 1 stand for none or unknown
    codes, rows = np.unique(known, return_counts=True)
    if len(codes) < MIN_CODES:
        return False
    # A few cells may have lost a digit, or have come from another column.
    if shared_width(np.quantile(known, [0.02, 0.98])) < MIN_DIGITS:
        return False
    are_prices = are_round(codes) or are_round(codes + 1) or np.mean(codes % 1000 == 990) > 0.5
    is_uneven = rows.max() >= max(MIN_MODE_SHARE * len(known), MIN_MODE_TO_MEDIAN * np.median(rows))
    return not are_prices and len(known) >= MIN_ROWS_EACH * len(codes) and bool(is_uneven)
