"""What happened to each loan, in the labels of the version that decided it."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, NotRequired

from typing_extensions import TypedDict

from loanmark.errors import Fault, InputError
from loanmark.records.outcome_dates import parse_outcome_date
from loanmark.schema.labels import UNKNOWN, UNLABELLED, Labels
from loanmark.schema.text import Value

if TYPE_CHECKING:
    from loanmark.records.ledger import Ledger


class OutcomeRow(NamedTuple):
    """One outcome that a caller sent. It has a `row` in JSON, and a `line` in a table.

    Neither `label` nor `date` has been checked yet.
    """

    id: str
    label: Value
    date: object = None
    row: int | None = None
    line: int | None = None


class Attached(TypedDict):
    """What became of the outcomes that were sent.

    `still_open` counts the rows whose outcome is blank, or a label that training left out.
    """

    attached: int
    still_open: int
    unknown_ids: list[str]
    notes: NotRequired[list[str]]


def attach_outcomes(ledger: "Ledger", rows: Sequence[OutcomeRow], live_labels: Labels) -> Attached:
    """Store all of the outcomes or, if one is at fault, none.

    An unknown ID has no version, so its outcome is checked against `live_labels`.
    """
    identity_by_id = ledger.identities_by_id([row.id for row in rows])

    @cache
    def labels_of(identity: str | None) -> Labels:
        return ledger.origin(identity).outcome_labels(live_labels) if identity else live_labels

    outcome_by_id: dict[str, str | None] = {}
    for row in rows:
        outcome = _class_name(row, labels_of(identity_by_id.get(row.id)))
        if row.id in outcome_by_id and outcome_by_id[row.id] != outcome:
            raise InputError(Fault("is given twice, with two outcomes", "id", row.row, row.line))
        outcome_by_id[row.id] = outcome

    date_by_id = _dates_by_id(rows)

    settled_outcomes = {}
    unknown_ids = []
    for decision_id, outcome in outcome_by_id.items():
        if decision_id not in identity_by_id:
            unknown_ids.append(decision_id)
        elif outcome:
            settled_outcomes[decision_id] = outcome
    ledger.set_outcomes(settled_outcomes, date_by_id)
    return {
        "attached": len(settled_outcomes),
        "still_open": len(identity_by_id) - len(settled_outcomes),
        "unknown_ids": unknown_ids,
    }


def _dates_by_id(rows: Sequence[OutcomeRow]) -> dict[str, str]:
    """Return the date of each ID that was sent with one, in ISO 8601."""
    date_by_id: dict[str, str] = {}
    for row in rows:
        try:
            date = parse_outcome_date(row.date)
        except ValueError as error:
            raise InputError(Fault(str(error), "date", row.row, row.line)) from None
        if date and date_by_id.setdefault(row.id, date) != date:
            raise InputError(Fault("is given twice, with two dates", "id", row.row, row.line))
    return date_by_id


def _class_name(row: OutcomeRow, labels: Labels) -> str | None:
    """Return the class that a row's label belongs to, or None if the loan is still open."""
    code = int(labels.codes[row.label])
    if code == UNKNOWN:
        raise InputError(Fault(labels.refusal(row.label), "outcome", row.row, row.line))
    if code == UNLABELLED:
        return None
    return labels.classes[code]
