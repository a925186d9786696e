"""Protected traits, known by a column's name or by its values."""

from loanmark.schema import vocabulary
from loanmark.schema.roles import Role
from loanmark.schema.vocabulary import Trait
from loanmark.training.guards.columns import Column, Verdict

# A trait has few values. Only the commonest are read, which keeps free text cheap.
MAX_VALUES_READ = 30
# The rest may be `other`, `unknown`, or a word that the vocabulary lacks.
MIN_RECOGNISED_SHARE = 0.6
# Letters say little, so M and F must fill the column. Among grades from A to M they do not.
MIN_VALUE_SET_SHARE = 0.95
_UNKNOWN = {"u", "x", "o", "n", "?", "-", "na", "n/a", "null", "none", "unknown", "other"}


def judge(column: Column) -> Verdict | None:
    for trait in vocabulary.traits():
        if trait.names.found_in(column.name):
            return _protected(f"its name means {trait.label}")
    if column.numbers is not None:
        return None
    counts = column.sample.texts.drop_nulls().rename("text").value_counts()
    counts = counts.filter(~counts["text"].is_in(_UNKNOWN))
    commonest = counts.sort("count", "text", descending=True).head(MAX_VALUES_READ)
    total = int(counts["count"].sum())
    shares = {text: rows / total for text, rows in commonest.iter_rows()}
    for trait in vocabulary.traits():
        if _has_words(shares, trait) or (_has_set(shares, trait) and not column.is_named("scale")):
            return _protected(f"its values show {trait.label}")
    return None


def _protected(evidence: str) -> Verdict:
    return Verdict(Role.PROTECTED, f"protected: {evidence}; used only to report outcomes by group")


def _has_words(shares: dict[str, float], trait: Trait) -> bool:
    """Whether most rows hold the trait's words: two different ones, and one unambiguous."""
    certain = {text for text in shares if trait.values.found_in(text)}
    recognised = certain | {text for text in shares if trait.ambiguous_values.found_in(text)}
    share = sum(shares[text] for text in recognised)
    return bool(certain) and len(recognised) >= 2 and share >= MIN_RECOGNISED_SHARE


def _has_set(shares: dict[str, float], trait: Trait) -> bool:
    return any(
        members <= shares.keys() and sum(shares[text] for text in members) >= MIN_VALUE_SET_SHARE
        for members in trait.value_sets
    )
