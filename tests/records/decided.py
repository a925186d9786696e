"""Filling a ledger with decisions, without a request for each."""

import numpy as np

from loanmark.records.record import new_record
from tests.support import answers


def record(ledger, version, frame, id_prefix="", contexts=None, **changes):
    """Store a decision for each row, with `changes` to its record, and return the decisions."""
    applicants = frame.to_dicts()
    contexts = contexts or [None] * len(applicants)
    row_answers = answers(version, applicants)
    records = [
        new_record(f"{id_prefix}{row}", version, applicant, answer, context)._replace(**changes)
        for row, (applicant, answer, context) in enumerate(zip(applicants, row_answers, contexts))
    ]
    ledger.add(records)
    return np.array([answer["decision"] for answer in row_answers])
