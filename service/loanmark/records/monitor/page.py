"""Records as arrays, and the states that a record can be in."""

from typing import NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.schema.text import Value
from loanmark.scoring.policy import APPROVE, REFER

# A record's state is its model's decision, its latest review's decision, and its outcome.
# A review never refers, so that position stands for no review.
UNREVIEWED = REFER
DEFAULTED, REPAID, NO_OUTCOME = range(3)  # the first two are class numbers
STATE_SHAPE = (3, 3, 3)
STATE_COUNT = 27

# Each of these is (states,). Index one with a page's `states` to get it for each record.
DECISION, REVIEW, OUTCOME = np.indices(STATE_SHAPE).reshape(3, STATE_COUNT)
FINAL_DECISION = np.where(REVIEW == UNREVIEWED, DECISION, REVIEW)
HAS_OUTCOME = OUTCOME != NO_OUTCOME
HAS_DEFAULTED = OUTCOME == DEFAULTED
# Only a loan that was made can have an outcome, whatever was recorded about it.
IS_LOAN = (FINAL_DECISION == APPROVE) | HAS_OUTCOME


class Page(NamedTuple):
    """Some records, in no particular order.

    `input_values` is (inputs, rows), and the other arrays are (rows,). `months` count from January
    1970. `contexts` is None if no record has one, and `applicants` unless they were needed.
    """

    numbers: Array
    months: Array
    states: Array
    risks: Array
    input_values: Array
    contexts: list[dict[str, Value]] | None
    applicants: list[dict[str, Value]] | None


def month_name(month: int) -> str:
    """Return a month as YYYY-MM."""
    return str(np.datetime64(month, "M"))
