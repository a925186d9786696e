"""Reading decisions with their reviews: one by its ID, or a filtered page, newest first."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby, product
from operator import itemgetter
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
_BY_ID_HASH = _RECORDS_AND_REVIEWS.where(contents.c.id_hash == sa.bindparam("id_hash"))
_BY_NUMBERS = _RECORDS_AND_REVIEWS.where(decisions.c.number.in_(sa.bindparam("numbers")))

_MAX_BIGINT = 2**63 - 1


def find_decision(database: Database, decision_id: str) -> ReviewedRecord | None:
    """Return the decision with this ID, if there is one."""
    with database.connect() as connection:
        rows = connection.execute(_BY_ID_HASH, {"id_hash": hash_id(decision_id)}).all()
    return _record_of(rows) if rows else None


def list_decisions(
    database: Database, filters: Filters, limit: int, after: Position | None = None
) -> Page:
    """Return the newest `limit` decisions that pass the filters and are older than `after`."""
    query = _positions_query(filters.decision, filters.reviewed, filters.version is not None)
    parameters = {"version": filters.version, "count": limit + 1, **_period(filters, after)}
    with database.connect() as connection:
        positions = list(map(Position._make, connection.execute(query, parameters).all()))
        numbers = [position.number for position in positions[:limit]]
        rows = connection.execute(_BY_NUMBERS, {"numbers": numbers}).all()
    records = {number: _record_of(list(group)) for number, group in groupby(rows, itemgetter(0))}
    return Page(
        # A decision may have been erased between the two statements.
        records=[records[number] for number in numbers if number in records],
        next=positions[limit - 1] if len(positions) > limit else None,
    )


def _record_of(rows: Sequence[Any]) -> ReviewedRecord:
    """Make a decision from its rows of `_RECORDS_AND_REVIEWS`."""
    its_reviews = [_review_of(row) for row in rows if row.review]
    return ReviewedRecord._make([*rows[0][_RECORD_FIELDS], its_reviews])


def _review_of(row: Any) -> Review:
    return Review(
        decision=row.review, officer=row.officer, note=row.note, reviewed_at=row.reviewed_at
    )


def _period(filters: Filters, after: Position | None) -> dict[str, int]:
    """Return the bounds of a page. It ends at the cursor or at `until`, whichever is earlier."""
    until = Position(milliseconds(filters.until) if filters.until else _MAX_BIGINT, number=0)
    end = min(until, after or until)
    return {
        "since_ms": milliseconds(filters.since) if filters.since else -_MAX_BIGINT,
        "end_ms": end.decided_ms,
        "end_number": end.number,
    }


@cache  # each one built leaves cycles, and collecting those pauses the server
def _positions_query(
    decision: DecisionKind | None, reviewed: bool | None, has_version: bool
) -> sa.Select[Any]:
    """Make the query for the positions of a page.

    The indexes keep each pair of a decision and a latest review in order of time. So the query
    takes the newest of each pair that is wanted, and merges them. It never passes over a row that
    fails a filter, however rare or old the matches are.
    """
    columns = decisions.c
    count = sa.bindparam("count", type_=sa.Integer)
    end = [sa.bindparam(name, type_=sa.BigInteger) for name in ("end_ms", "end_number")]
    conditions = [
        columns.decided_ms >= sa.bindparam("since_ms"),
        sa.tuple_(columns.decided_ms, columns.number) < sa.tuple_(*end),
    ]
    if has_version:
        conditions.append(columns.version == sa.bindparam("version"))
    kinds = [decision] if decision else get_args(DecisionKind)
    ranges = [
        sa.select(columns.decided_ms, columns.number)
        .where(columns.decision == kind, columns.review == review, *conditions)
        # PostgreSQL sees that the index has this order for a null review only if it is named.
        .order_by(columns.review.desc(), columns.decided_ms.desc(), columns.number.desc())
        .limit(count)
        .subquery()
        .select()
        for kind, review in product(kinds, _latest_reviews(reviewed))
    ]
    merged = sa.union_all(*ranges).subquery()
    return merged.select().order_by(merged.c.decided_ms.desc(), merged.c.number.desc()).limit(count)


def _latest_reviews(reviewed: bool | None) -> list[str | None]:
    """Return the values of the column `review` that pass the filter `reviewed`."""
    if reviewed is None:
        return [None, *get_args(ReviewDecision)]
    return list(get_args(ReviewDecision)) if reviewed else [None]
