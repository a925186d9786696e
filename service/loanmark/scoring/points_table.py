"""A scorecard as a table of points, with the past loans that fall in each row."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from loanmark.arrays import Array
from loanmark.features.terms import CategoryTerm, NumberTerm, Term, Terms
from loanmark.schema.inputs import UNSEEN
from loanmark.scoring.backtest import MIN_GROUP_ROWS
from loanmark.scoring.policy import POINTS_AT_EVEN_ODDS, POINTS_PER_LOG_ODDS
from loanmark.scoring.scorecard import Piece, Scorecard, TermEffects

Kind = Literal["base", "blank", "code", "range", "category", "other"]
# Scores have two decimals, so rounding to this many adds up to far less than the last of those.
DECIMALS = 7
_FORMULA_WORDS = {"ratio": "{} divided by {}", "years_between": "Completed years from {} to {}"}


class PointsRow(NamedTuple):
    """One row of the table. A score is the base, plus the points of one row for each column.

    A number takes its column's first row that fits: `blank`, a `code`, or the first `range` whose
    `to` it is below, or equal to if `to_included`. Its points there are `points`, plus
    `points_per_unit` for each unit above `start`. A category that is not listed takes `other`.
    """

    column: str | None
    label: str | None
    kind: Kind
    values: str
    points: float
    points_at_end: float | None = None
    points_per_unit: float | None = None
    start: float | None = None
    to: float | None = None
    to_included: bool | None = None
    share_of_loans: float | None = None
    default_rate: float | None = None
    note: str | None = None


def points_table(card: Scorecard) -> list[PointsRow]:
    """The base, and then each column's rows. Higher points mean a lower risk."""
    base = round(POINTS_AT_EVEN_ODDS + _points(card.base), DECIMALS)
    rows = [PointsRow(None, None, "base", "Every applicant", base)]
    loans = _TrainingLoans(card)
    for index, effects in enumerate(card.terms):
        values = loans.values[index]
        is_left = np.ones(len(values), bool)
        for row, fits in _term_rows(effects, values):
            rows.append(loans.described(row, fits & is_left))
            is_left &= ~fits
    return rows


def _points(log_odds: float) -> float:
    return round(-POINTS_PER_LOG_ODDS * log_odds, DECIMALS) + 0.0  # and never -0.0


class _TrainingLoans:
    """The training rows' term values and outcomes. There are none if the version kept none."""

    def __init__(self, card: Scorecard) -> None:
        manifest, past = card.version.manifest, card.version.past_loans()
        self._backtest = card.version.require_backtest()
        self.values = np.zeros((len(manifest.terms), 0))
        if past:
            input_values = past.values[:, : len(self._backtest.risk)]
            self.values = Terms(manifest.terms, manifest.model_inputs).evaluate(input_values)

    def described(self, row: PointsRow, members: Array) -> PointsRow:
        """The row with its loans' figures. The outcomes of a few could be traced to them."""
        if not len(members):
            return row
        total = self._backtest.total
        row = row._replace(share_of_loans=round(total(members) / total(), DECIMALS))
        if members.sum() < MIN_GROUP_ROWS:
            return row
        default_rate = total(members & self._backtest.defaulted) / total(members)
        return row._replace(default_rate=round(default_rate, DECIMALS))


def _term_rows(effects: TermEffects, values: Array) -> Iterator[tuple[PointsRow, Array]]:
    """A term's rows in the order in which they are tried, each with the `values` that fit it."""
    term = effects.term

    def constant(kind: Kind, shown: str, effect: float, note: str | None = None) -> PointsRow:
        return PointsRow(term.name, term.label, kind, shown, _points(effect), note=note)

    warning = "Gets a warning"
    yield (
        constant("blank", "Blank", effects.blank, warning if term.flags_blanks else None),
        np.isnan(values),
    )
    if isinstance(term, CategoryTerm):
        for position, category in enumerate(term.categories):
            yield constant("category", category, effects.by_value[position]), values == position
        yield constant("other", "Any other", effects.by_value[UNSEEN], warning), values == UNSEEN
        return

    for code, value in term.codes.items():
        yield constant("code", code, effects.by_value[value], "A code for unknown"), values == value
    for before, piece in zip([None, *effects.pieces], effects.pieces):
        fits = values <= piece.end if piece.includes_end else values < piece.end
        yield _range_row(term, before, piece, is_last=piece is effects.pieces[-1]), fits


def _range_row(term: NumberTerm, before: Piece | None, piece: Piece, *, is_last: bool) -> PointsRow:
    start = before.end if before else -math.inf
    notes = [_derivation(term)] if before is None and term.formula else []
    if start < term.low <= piece.end and (before is None or term.low < piece.end):
        notes.append(f"A value below {_shown(term.low)} gets a warning")
    if start <= term.high < piece.end:
        notes.append(f"A value above {_shown(term.high)} gets a warning")
    return PointsRow(
        column=term.name,
        label=term.label,
        kind="range",
        values=_range_in_words(before, piece),
        points=_points(piece.at(start)),
        points_at_end=_points(piece.at(piece.end)),
        points_per_unit=float(f"{-POINTS_PER_LOG_ODDS * piece.slope:.10g}") + 0.0,
        start=start if before else None,
        to=None if is_last else piece.end,
        to_included=None if is_last else piece.includes_end,
        note=". ".join(notes) or None,
    )


def _derivation(term: Term) -> str:
    return _FORMULA_WORDS[term.formula].format(*term.inputs) if term.formula else ""


def _range_in_words(before: Piece | None, piece: Piece) -> str:
    end = f"{'up to' if piece.includes_end else 'below'} {_shown(piece.end)}"
    if before is None:
        return end.capitalize() if piece.end < math.inf else "Any number"
    if _shown(before.end) == _shown(piece.end):
        return f"Exactly {_shown(piece.end)}"
    start = f"{'Above' if before.includes_end else 'From'} {_shown(before.end)}"
    return f"{start}, {end}" if piece.end < math.inf else start


def _shown(value: float) -> str:
    """A bound for people to read. A zero's range lies a rounding error to each side of it."""
    return f"{round(value, 9) + 0.0:,.12g}"
