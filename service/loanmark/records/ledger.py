"""The queries that put decisions into the database and take them out."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from loanmark.records.database import Database
from loanmark.records.record import Record, current_time, format_time
from loanmark.records.tables import decisions

# Each statement spans few rows: while SQLite reads, nobody can commit.
PAGE_SIZE = 2000
RECORD_COLUMNS = [decisions.c[name] for name in Record._fields]


class Ledger:
    """The recorded decisions in the database at `url`."""

    def __init__(self, url: str) -> None:
        self.database = Database(url)

    def add(self, records: Sequence[Record]) -> list[bool]:
        """Commit the records together. Return, for each, False if its ID was already taken."""
        first_by_id: dict[str, Record] = {}
        for record in records:
            first_by_id.setdefault(record.id, record)
        # In one order everywhere, so that two servers cannot deadlock on each other's IDs.
        rows = [first_by_id[decision_id]._asdict() for decision_id in sorted(first_by_id)]
        with self.database.transaction() as connection:
            added_ids = set(connection.scalars(self.database.insert_new, rows))
        return [record.id in added_ids and first_by_id[record.id] is record for record in records]

    def get(self, decision_id: str) -> Record | None:
        query = sa.select(*RECORD_COLUMNS).where(decisions.c.id == decision_id)
        with self.database.connect() as connection:
            row = connection.execute(query).first()
        return Record(*row) if row else None

    def versions_by_id(self, decision_ids: Sequence[str]) -> dict[str, str]:
        """Return the version that decided each of these IDs. Unknown IDs are left out."""
        versions = {}
        query = sa.select(decisions.c.id, decisions.c.version)
        with self.database.connect() as connection:
            for start in range(0, len(decision_ids), PAGE_SIZE):
                page_ids = decision_ids[start : start + PAGE_SIZE]
                for row in connection.execute(query.where(decisions.c.id.in_(page_ids))):
                    versions[row.id] = row.version
        return versions

    def set_outcomes(self, outcomes: Mapping[str, str]) -> None:
        """Store each ID's outcome. One that is sent again keeps its first time."""
        if not outcomes:
            return
        label = sa.bindparam("label", type_=sa.Text)
        update = (
            decisions.update()
            .where(decisions.c.id == sa.bindparam("decision_id"))
            .where(decisions.c.outcome.is_distinct_from(label))
            .values(outcome=label, outcome_at=current_time())
        )
        rows = [
            {"decision_id": decision_id, "label": outcomes[decision_id]}
            for decision_id in sorted(outcomes)
        ]
        with self.database.transaction() as connection:
            connection.execute(update, rows)

    def pages(
        self,
        fields: Sequence[str],
        version: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Iterator[Sequence[Any]]:
        """Yield the period's rows of these fields, oldest first, a page at a time."""
        columns = [decisions.c[name] for name in fields]
        query = sa.select(*columns).order_by(decisions.c.number)
        if version:
            query = query.where(decisions.c.version == version)
        for conditions in self._page_conditions(since, until):
            with self.database.connect() as connection:
                rows = connection.execute(query.where(*conditions)).all()
            if rows:
                yield rows

    def erase(self, decision_id: str) -> bool:
        """Delete one decision, and return whether there was one."""
        with self.database.transaction() as connection:
            result = connection.execute(decisions.delete().where(decisions.c.id == decision_id))
        self.database.clear_journal()
        return bool(result.rowcount)

    def prune(self, before: datetime) -> int:
        """Delete the decisions made before that time, and return how many there were."""
        deleted_count = 0
        for conditions in self._page_conditions(since=None, until=before):
            with self.database.transaction() as connection:
                result = connection.execute(decisions.delete().where(*conditions))
                deleted_count += result.rowcount
        self.database.clear_journal()
        return deleted_count

    def _page_conditions(
        self, since: datetime | None, until: datetime | None
    ) -> Iterator[list[sa.ColumnElement[bool]]]:
        """Yield each page's WHERE conditions. Together the pages cover the period."""
        in_period = []
        if since:
            in_period.append(decisions.c.decided_at >= format_time(since))
        if until:
            in_period.append(decisions.c.decided_at < format_time(until))

        number = decisions.c.number
        with self.database.connect() as connection:
            first_number = connection.scalar(sa.select(sa.func.min(number)))
            last_number = connection.scalar(sa.select(sa.func.max(number)))
        if first_number is None or last_number is None:
            return
        for start in range(first_number, last_number + 1, PAGE_SIZE):
            yield [number >= start, number < start + PAGE_SIZE, *in_period]
