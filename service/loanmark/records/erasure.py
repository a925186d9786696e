"""Removing decisions so that nothing of them can be read from SQLite's file.

When SQLite deletes or resizes a row, it moves other rows between pages, and can leave copies of
them that `secure_delete` never clears. So the tables that hold personal data are only appended to,
and a row of theirs is erased by overwriting it in place with as many zeros.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from loanmark.records.record import ID_HASH_BYTES
from loanmark.records.tables import contents, decisions, reviews

# A deletion rearranges at most three neighbouring pages. This many rows fill more than three.
SPARED_ROWS = 2000


def erase(connection: sa.Connection, conditions: Sequence[sa.ColumnElement[bool]]) -> int:
    """Erase the decisions that meet these conditions, and return how many there were."""
    numbers = sa.select(decisions.c.number).where(*conditions)
    in_contents = contents.c.number.in_(numbers)
    in_reviews = reviews.c.decision_number.in_(numbers)
    if connection.dialect.name == "sqlite":
        # The hash must stay unique, so the row's number takes its place.
        padded_number = sa.func.printf(f"%0{ID_HASH_BYTES}d", contents.c.number)
        unused_hash = sa.cast(padded_number, sa.LargeBinary)
        overwrite = contents.update().values(id_hash=unused_hash, **_zeros(contents))
        connection.execute(overwrite.where(in_contents))
        connection.execute(reviews.update().values(_zeros(reviews)).where(in_reviews))
    else:
        # A review that is being added holds this lock, so it is committed before it is deleted.
        connection.execute(numbers.with_for_update())
        connection.execute(contents.delete().where(in_contents))
        connection.execute(reviews.delete().where(in_reviews))
    return connection.execute(decisions.delete().where(*conditions)).rowcount


def free_space(connection: sa.Connection, max_rows: int) -> int:
    """Delete overwritten contents and reviews from SQLite's tables, and return how many."""
    oldest_decision = sa.select(sa.func.min(decisions.c.number))
    is_kept = sa.exists().where(decisions.c.number == reviews.c.decision_number)
    oldest_review = sa.select(reviews.c.number).where(is_kept).order_by(reviews.c.number).limit(1)
    return sum(
        _delete_first_rows(connection, table, connection.scalar(oldest_kept), max_rows)
        for table, oldest_kept in ((contents, oldest_decision), (reviews, oldest_review))
    )


def _delete_first_rows(
    connection: sa.Connection, table: sa.Table, oldest_kept: int | None, max_rows: int
) -> int:
    """Delete from a table's start, to `SPARED_ROWS` short of `oldest_kept` so that it stays put."""
    number = table.c.number
    last_erased = sa.select(number).order_by(number.desc()).offset(SPARED_ROWS).limit(1)
    if oldest_kept is not None:
        last_erased = last_erased.where(number < oldest_kept)
    first_rows = (
        sa.select(number)
        .where(number <= last_erased.scalar_subquery())
        .order_by(number)
        .limit(max_rows)
    )
    return connection.execute(table.delete().where(number.in_(first_rows))).rowcount


def _zeros(table: sa.Table) -> dict[str, Any]:
    """Return, for each column of text or packed values, as many zero bytes as it holds."""
    return {
        column.name: sa.func.zeroblob(sa.func.length(sa.cast(column, sa.LargeBinary)))
        for column in table.columns
        if isinstance(column.type, sa.Text) or column is contents.c.packed_values
    }
