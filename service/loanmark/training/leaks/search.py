"""The order in which the leak rules run, so that one stop names all the leaks."""

from loanmark.training.leaks.evidence import Column, Evidence, Outcomes, gather
from loanmark.training.leaks.names import leaks_by_name
from loanmark.training.leaks.pairs import Comparison, compare_pairs, leaks_in_pairs
from loanmark.training.leaks.relatives import find_relatives
from loanmark.training.leaks.single import leak_alone
from loanmark.training.leaks.statistics import MIN_CLASS_ROWS, too_good_auc
from loanmark.training.leaks.sums import leaks_in_sums
from loanmark.training.leaks.whole_model import leaks_in_model

# Once a leak is found, a pair is suspect at an AUC this much lower than would prove it alone.
SUSPECT_PAIR_MARGIN = 0.075


def find_leaks(evidence: Evidence) -> dict[str, str]:
    """Each column that gives the outcome away, with a phrase that says how.

    An excluded column is never reported, but if it is a leak then its relatives are. A kept
    column is reported only on its own evidence, and casts no suspicion on any other.
    """
    columns, outcomes = gather(evidence)
    if not all(outcomes.class_rows):
        return {}

    leaks = leaks_by_name(columns)
    for column in columns:
        how = leak_alone(column, len(columns))
        if how:
            leaks[column] = how

    comparisons = []
    if outcomes.fewest_sample_rows >= MIN_CLASS_ROWS:
        comparisons = compare_pairs(columns)
    leaks |= leaks_in_pairs(comparisons, too_good_auc(outcomes.fewest_sample_rows), set(leaks))
    if outcomes.fewest_sample_rows >= MIN_CLASS_ROWS:
        leaks |= leaks_in_sums(columns, set(leaks))
    leaks |= _suspects(leaks, columns, comparisons, outcomes)

    unvouched = [column for column in _scored(columns, leaks) if not column.is_kept]
    contributors = leaks_in_model(unvouched, [], outcomes)
    if contributors:
        leaks |= contributors
        leaks |= _suspects(leaks, columns, comparisons, outcomes)

    # The rest is now believable, so if it is too good with the kept columns, they are the cause.
    kept = [column for column in _scored(columns, leaks) if column.is_kept]
    cleared = [column for column in _scored(columns, leaks) if not column.is_kept]
    leaks |= leaks_in_model(kept, cleared, outcomes)

    reported = [column for column in columns if column in leaks and not column.is_excluded]
    return {column.name: leaks[column] for column in reported}


def _scored(columns: list[Column], leaks: dict[Column, str]) -> list[Column]:
    """The columns that would be scored once the leaks are excluded."""
    return [
        column
        for column in columns
        if column.term is not None and not column.is_excluded and column not in leaks
    ]


def _suspects(
    leaks: dict[Column, str],
    columns: list[Column],
    comparisons: list[Comparison],
    outcomes: Outcomes,
) -> dict[Column, str]:
    """The columns for which weaker evidence is enough, if the table is known to hold a leak."""
    proven = [column for column in leaks if not column.is_kept]
    if not proven:
        return {}
    min_auc = too_good_auc(outcomes.fewest_sample_rows) - SUSPECT_PAIR_MARGIN
    suspects = leaks_in_pairs(comparisons, min_auc, set(leaks))
    proven += [column for column in suspects if not column.is_kept]
    others = [column for column in columns if column not in leaks and column not in suspects]
    suspects |= find_relatives(proven, others)
    return {column: how for column, how in suspects.items() if not column.is_kept}
