"""Text with too many different values to be categories: IDs, names and remarks."""

from loanmark.training.column_types import FEW
from loanmark.training.guards.columns import Column, Verdict, ignored
from loanmark.training.guards.identifiers import ID

MAX_CATEGORIES = 1000
# A category's name is a few words.
MAX_MEAN_LENGTH = 60
MIN_UNIQUE_SHARE = 0.9
MAX_SPACED_SHARE = 0.1
# `APP 16439` is an ID if next to none repeats. `Agent 4312` has the same form.
_REFERENCE = r"^\w+ \d+$"
MIN_UNIQUE_REFERENCES = 0.98


def judge(column: Column) -> Verdict | None:
    distinct, filled = column.distinct_count, column.filled_count
    if distinct > max(FEW, filled / 10) and column.is_named("personal"):
        return ignored("a name or an address")
    if distinct > max(filled / 2, 9) or distinct > MAX_CATEGORIES:
        if distinct >= MIN_UNIQUE_SHARE * filled and column.share_matching(" ") < MAX_SPACED_SHARE:
            return ID
        if distinct >= MIN_UNIQUE_REFERENCES * filled and column.share_matching(_REFERENCE) == 1:
            return ID
        return ignored(f"names or free text: {distinct:,} different values")
    lengths = column.sample.texts.drop_nulls().str.len_chars()
    if distinct > FEW and lengths.sum() > MAX_MEAN_LENGTH * len(lengths):
        return ignored("free text")
    return None
