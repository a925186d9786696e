"""Which columns of a table hold values unlike any in training, and how often."""

import numpy as np
from typing_extensions import TypedDict

from loanmark.features.terms import CategoryTerm, Terms
from loanmark.scoring.answers import FlagCode
from loanmark.scoring.version import Scores


class FlaggedColumn(TypedDict):
    """The rows that got one kind of warning in one column. `code` is as in an answer."""

    feature: str
    code: FlagCode
    rows: int
    message: str


_FAULTS: dict[FlagCode, str] = {
    "unexpected_blank": "is blank",
    "unseen_category": "has a category that training never saw",
    "out_of_range": "is outside the limits set in training",
}


class FlagCounts:
    """A running count of the warnings, by column and by kind."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._flagged = np.zeros(len(terms), np.intp)
        self._blank = np.zeros(len(terms), np.intp)
        self.rows = 0

    def add(self, scores: Scores) -> None:
        flags, values = scores.flags[:, scores.flagged], scores.values[:, scores.flagged]
        self.rows += flags.shape[1]
        self._flagged += flags.sum(axis=1)
        self._blank += (flags & np.isnan(values)).sum(axis=1)

    def columns(self) -> list[FlaggedColumn]:
        """The counts, largest first. A row may be in several."""
        columns = []
        for term, flagged, blank in zip(self._terms, self._flagged.tolist(), self._blank.tolist()):
            code: FlagCode = "unseen_category" if isinstance(term, CategoryTerm) else "out_of_range"
            if flagged > blank:
                columns.append(_flagged_column(term.name, code, flagged - blank))
            if blank:
                columns.append(_flagged_column(term.name, "unexpected_blank", blank))
        return sorted(columns, key=lambda column: -column["rows"])


def _flagged_column(name: str, code: FlagCode, rows: int) -> FlaggedColumn:
    message = f"In {rows:,} {'row' if rows == 1 else 'rows'}, {name} {_FAULTS[code]}."
    return {"feature": name, "code": code, "rows": rows, "message": message}
