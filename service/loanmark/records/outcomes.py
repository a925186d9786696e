"""What happened to each loan, in the labels of the version that decided it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, NotRequired

from typing_extensions import TypedDict

from loanmark.errors import Fault, InputError
from loanmark.tables.labels import UNKNOWN, Labels
from loanmark.tables.text import Value

if TYPE_CHECKING:
    from loanmark.records.ledger import Ledger


class Given(NamedTuple):
    """One row of a request. It has a `row` in JSON, and a `line` in a table."""

    id: str
    label: Value
    row: int | None
    line: int | None


class Attached(TypedDict):
    """`still_open` counts the rows whose outcome is blank, or a label that training left out."""

    attached: int
    still_open: int
    unknown_ids: list[str]
    notes: NotRequired[list[str]]


def attach(
    ledger: "Ledger", rows: Sequence[Given], labels_of: Callable[[str | None], Labels]
) -> Attached:
    """All of them or, if one is at fault, none. An unknown ID has no version: it gets None."""
    versions, labels_of = ledger.versions([row.id for row in rows]), cache(labels_of)
    outcomes: dict[str, str | None] = {}
    for row in rows:
        labels = labels_of(versions.get(row.id))
        if (code := int(labels.codes[row.label])) == UNKNOWN:
            raise InputError(Fault(labels.refusal(row.label), "outcome", row.row, row.line))
        outcome = labels.classes[code] if code >= 0 else None
        if outcomes.setdefault(row.id, outcome) != outcome:
            raise InputError(Fault("is given twice, with two outcomes", "id", row.row, row.line))
    known = {which: label for which, label in outcomes.items() if label and which in versions}
    ledger.attach(known)
    unknown = [which for which in outcomes if which not in versions]
    return {
        "attached": len(known),
        "still_open": len(versions) - len(known),
        "unknown_ids": unknown,
    }
