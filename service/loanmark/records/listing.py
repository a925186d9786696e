"""Reading decisions with their reviews: one by its ID, or a filtered page, newest first."""

from itertools import groupby, product
from typing import Any, get_args

import sqlalchemy as sa

from loanmark.records.database import Database
from loanmark.records.record import hash_id, milliseconds
from loanmark.records.review import Review, ReviewDecision, ReviewedRecord
from loanmark.records.search import DecisionKind, Filters, Page, Position
from loanmark.records.tables import contents, decisions, reviews

# One statement reads a decision and its reviews, so an erasure cannot come between the two.
_RECORDS_AND_REVIEWS = (
    sa.select(
        decisions.c.number,
        contents.c.id,
        contents.c.decided_at,
        decisions.c.version,
        decisions.c.identity,
        decisions.c.decision,
        contents.c.applicant,
        contents.c.answer,
        contents.c.context,
        decisions.c.outcome,
        decisions.c.outcome_at,
        decisions.c.outcome_date,
        reviews.c.decision.label("review"),
        reviews.c.officer,
        reviews.c.note,
        reviews.c.reviewed_at,
    )
    .join_from(decisions, contents, contents.c.number == decisions.c.number)
    .outerjoin(reviews, reviews.c.decision_number == decisions.c.number)
    .order_by(decisions.c.number, reviews.c.number)
)
_RECORD_FIELDS = slice(1, -4)


def find_decision(database: Database, decision_id: str) -> ReviewedRecord | None:
    """Return the decision with this ID, if there is one."""
    with database.connect() as connection:
        records = _read_records(connection, contents.c.id_hash == hash_id(decision_id))
    return next(iter(records.values()), None)


def list_decisions(
    database: Database, filters: Filters, limit: int, after: Position | None = None
) -> Page:
    """Return the newest `limit` decisions that pass the filters and are older than `after`."""
    with database.connect() as connection:
        rows = connection.execute(_newest_positions(filters, limit + 1, after)).all()
        positions = [Position._make(row) for row in rows[:limit]]
        numbers = [position.number for position in positions]
        records = _read_records(connection, decisions.c.number.in_(numbers))
    return Page(
        # A decision may have been erased between the two statements.
        records=[records[number] for number in numbers if number in records],
        next=positions[-1] if len(rows) > limit else None,
    )


def _read_records(
    connection: sa.Connection, condition: sa.ColumnElement[bool]
) -> dict[int, ReviewedRecord]:
    """Return the decisions that meet a condition, by their numbers."""
    records = {}
    all_rows = connection.execute(_RECORDS_AND_REVIEWS.where(condition)).all()
    for number, group in groupby(all_rows, key=lambda row: row[0]):
        rows = list(group)
        its_reviews = [_review_of(row) for row in rows if row.review]
        records[number] = ReviewedRecord._make([*rows[0][_RECORD_FIELDS], its_reviews])
    return records


def _review_of(row: Any) -> Review:
    return Review(
        decision=row.review, officer=row.officer, note=row.note, reviewed_at=row.reviewed_at
    )


def _newest_positions(filters: Filters, count: int, after: Position | None) -> sa.Select[Any]:
    """Make the query for the positions of a page.

    The indexes keep each pair of a decision and a latest review in order of time. So the query
    takes the newest of each pair that is wanted, and merges them. It never passes over a row that
    fails a filter, however rare or old the matches are.
    """
    columns = decisions.c
    conditions = _version_and_period(filters, after)
    kinds = [filters.decision] if filters.decision else get_args(DecisionKind)
    ranges = [
        sa.select(columns.decided_ms, columns.number)
        .where(columns.decision == kind, columns.review == review, *conditions)
        # PostgreSQL sees that the index has this order for a null review only if it is named.
        .order_by(columns.review.desc(), columns.decided_ms.desc(), columns.number.desc())
        .limit(count)
        .subquery()
        .select()
        for kind, review in product(kinds, _latest_reviews(filters.reviewed))
    ]
    merged = sa.union_all(*ranges).subquery()
    return merged.select().order_by(merged.c.decided_ms.desc(), merged.c.number.desc()).limit(count)


def _latest_reviews(reviewed: bool | None) -> list[str | None]:
    """Return the values of the column `review` that pass the filter `reviewed`."""
    if reviewed is None:
        return [None, *get_args(ReviewDecision)]
    return list(get_args(ReviewDecision)) if reviewed else [None]


def _version_and_period(filters: Filters, after: Position | None) -> list[sa.ColumnElement[bool]]:
    columns = decisions.c
    conditions = []
    if filters.version is not None:
        conditions.append(columns.version == filters.version)
    if filters.since:
        conditions.append(columns.decided_ms >= milliseconds(filters.since))
    # Only the tighter of the two ends is given, since an index scan starts from one of them.
    ends = [after] if after else []
    if filters.until:
        ends.append(Position(milliseconds(filters.until), number=0))
    if ends:
        end = [sa.literal(part, sa.BigInteger) for part in min(ends)]
        conditions.append(sa.tuple_(columns.decided_ms, columns.number) < sa.tuple_(*end))
    return conditions
