"""Runs the guards in order: first on each column alone, then on each beside the others."""

from collections.abc import Sequence

from loanmark.arrays import Array
from loanmark.training.guards import borrowers, codes, identifiers, places, text, time, traits
from loanmark.training.guards.collinear import find_copies
from loanmark.training.guards.columns import Column, Verdict, ignored


def judge_columns(columns: Sequence[Column], table_rows: int) -> dict[str, Verdict]:
    """A verdict for each column that should not simply be scored.

    `columns` have the training rows in file order, and `table_rows` counts the whole table's.
    """
    verdicts = {}
    for column in columns:
        verdict = _judge_alone(column, table_rows)
        if verdict:
            verdicts[column.name] = verdict
    borrower = borrowers.find_borrower(columns)
    if borrower:
        verdicts[borrower] = borrowers.BORROWER

    loan_dates = _timelines(columns, verdicts)
    for column in columns:
        if column.name not in verdicts and time.holds_loan_years(column, columns, loan_dates):
            verdicts[column.name] = time.YEAR

    undecided = [column for column in columns if column.name not in verdicts]
    timelines = _timelines(columns, verdicts)
    coordinates = places.find_coordinates(columns)
    for column in undecided:
        if column.name in coordinates:
            verdict = places.COORDINATE
        elif places.is_numeric_postcode(column, columns):
            verdict = places.POSTCODE
        else:
            verdict = time.judge_beside(column, timelines) or codes.judge(column)
        if verdict:
            verdicts[column.name] = verdict

    scored = [column for column in undecided if column.name not in verdicts]
    for name, original in find_copies(scored).items():
        verdicts[name] = ignored(f"collinear: {original} in other units")
    return verdicts


def _judge_alone(column: Column, table_rows: int) -> Verdict | None:
    verdict = traits.judge(column) or places.judge(column) or _judge_constant(column)
    if verdict:
        return verdict
    if identifiers.is_named_id(column):
        return identifiers.ID
    if time.holds_dates(column):
        return time.DATE
    if column.numbers is None:
        return text.judge(column)
    if identifiers.holds_serial_numbers(column, table_rows):
        return identifiers.ID
    return identifiers.judge_phone(column)


def _judge_constant(column: Column) -> Verdict | None:
    if column.sample.distinct_count > 1:
        return None
    if column.distinct_count == 0:
        return ignored("constant: always blank")
    is_constant = column.distinct_count == 1 and column.filled_count == len(column.cells)
    return ignored("constant") if is_constant else None


def _timelines(columns: Sequence[Column], verdicts: dict[str, Verdict]) -> list[tuple[str, Array]]:
    """The name and the sampled days of each column of dates or years, other than of birth."""
    readers = {time.DATE: time.read_days, time.YEAR: time.read_years}
    timelines = []
    for column in columns:
        verdict = verdicts.get(column.name)
        days = readers[verdict](column) if verdict in readers else None
        if days is not None and not column.is_named("birth"):
            timelines.append((column.name, days))
    return timelines
