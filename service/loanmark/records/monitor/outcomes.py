"""The loans whose outcome is known, against what the model expected of them."""

from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.records.monitor.page import (
    DECISION,
    FINAL_DECISION,
    HAS_DEFAULTED,
    HAS_OUTCOME,
    OUTCOME,
    Page,
)
from loanmark.schema.labels import UNLABELLED
from loanmark.scoring.evaluator import Evaluation, Evaluator
from loanmark.scoring.policy import APPROVE, DECLINE
from loanmark.scoring.version import LabelledRows, Version


class Outcomes(TypedDict):
    """How the loans with a known outcome turned out, against what the model expected.

    `p_value` is the chance of so large a gap between the defaults, were the model right. It allows
    for the `open_loans`, which were approved and have no outcome yet.
    """

    known: int
    unknown: int
    open_loans: int
    declined_without_outcome: int
    expected_defaults: float
    observed_defaults: int
    p_value: float | None
    note: str
    evaluation: Evaluation | None


class EvaluationTracker:
    """A running evaluation of the default model, on the decisions whose outcome is known."""

    def __init__(self, version: Version) -> None:
        self._model = version.manifest.default_model
        self._evaluator = Evaluator(version, [self._model])

    def add(self, page: Page) -> None:
        classes = OUTCOME[page.states]
        classes[~HAS_OUTCOME[page.states]] = UNLABELLED
        self._evaluator.add([LabelledRows(page.input_values, classes)])

    def evaluation(self) -> Evaluation | None:
        if not self._evaluator.tallies[self._model].rows:
            return None
        return self._evaluator.evaluation(self._model)


def summarize_outcomes(
    counts: Array, risks: Array, excess_p_value: float, evaluation: Evaluation | None
) -> Outcomes:
    """Sum up the records' `counts` and `risks`, which are (states,).

    `excess_p_value` is that of the alarm on defaults.
    """
    total, known = int(counts.sum()), int(counts[HAS_OUTCOME].sum())
    open_loans = int(counts[(FINAL_DECISION == APPROVE) & ~HAS_OUTCOME].sum())
    declined = int(counts[(DECISION == DECLINE) & ~HAS_OUTCOME].sum())
    declined_in_the_end = int(counts[(FINAL_DECISION == DECLINE) & ~HAS_OUTCOME].sum())
    note = (
        f"{known:,} of {total:,} decisions have an outcome, and only those are measured. "
        f"Declined applicants get no loan, so they have none: {declined_in_the_end:,} here."
    )
    is_pending = _pending_states(counts)
    if known and counts[is_pending].any():
        note += (
            f" Loans that are or may be still open: {counts[is_pending].sum():,}. Defaults are "
            "usually reported before repayments, so the known outcomes can look worse than the "
            "book is. The p-value and the alarm allow for that."
        )
    return {
        "known": known,
        "unknown": total - known,
        "open_loans": open_loans,
        "declined_without_outcome": declined,
        "expected_defaults": float(risks[HAS_OUTCOME].sum()),
        "observed_defaults": int(counts[HAS_DEFAULTED].sum()),
        "p_value": _p_value(counts, risks, excess_p_value) if known else None,
        "note": note,
        "evaluation": evaluation,
    }


def _pending_states(counts: Array) -> Array:
    """Return the states of loans that may be open, (states,).

    Besides approvals, those are the referrals or declines if some of them have an outcome, since
    the lender then lends on them without recording a review.
    """
    is_pending = (FINAL_DECISION == APPROVE) & ~HAS_OUTCOME
    for final_decision in set(FINAL_DECISION[HAS_OUTCOME & (counts > 0)].tolist()):
        is_pending |= (final_decision == FINAL_DECISION) & ~HAS_OUTCOME
    return is_pending


def _p_value(counts: Array, risks: Array, excess_p_value: float) -> float:
    """Return the two-sided p-value of the defaults, however the open loans turn out.

    The count is taken as binomial with the loans' mean risk, whose tails are at least as heavy as
    those of loans with different risks (Hoeffding, 1956).
    """
    from scipy import special  # a server that only predicts need not load it

    is_pending = _pending_states(counts)
    loans = int(counts[HAS_OUTCOME | is_pending].sum())
    mean_risk = min(float(risks[HAS_OUTCOME | is_pending].sum()) / loans, 1.0)
    defaults, pending = int(counts[HAS_DEFAULTED].sum()), int(counts[is_pending].sum())
    so_few = float(special.bdtr(defaults + pending, loans, mean_risk))
    so_many = float(special.bdtrc(defaults - 1, loans, mean_risk))
    if pending:
        so_many = excess_p_value  # open loans would dilute the plain tail
    return min(1.0, 2 * min(so_few, so_many))
