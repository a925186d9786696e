"""Decisions in and out of the database."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from loanmark.records.database import Database, decisions
from loanmark.records.record import Record, stamp

# Each statement spans few rows: while SQLite reads, nobody can commit.
PAGE = 2000
_FIELDS = [decisions.c[name] for name in Record._fields]


class Ledger:
    def __init__(self, url: str) -> None:
        self.database = Database(url)

    def add(self, records: Sequence[Record]) -> list[bool]:
        """Commits them together. False for each whose ID was already taken."""
        first: dict[str, Record] = {}
        for record in records:
            first.setdefault(record.id, record)
        # In one order everywhere, so that two servers cannot deadlock on each other's IDs.
        rows = [first[identifier]._asdict() for identifier in sorted(first)]
        with self.database.writing() as connection:
            added = set(connection.scalars(self.database.insert_new, rows))
        return [record.id in added and first[record.id] is record for record in records]

    def get(self, identifier: str) -> Record | None:
        with self.database.reading() as connection:
            row = connection.execute(
                sa.select(*_FIELDS).where(decisions.c.id == identifier)
            ).first()
        return Record(*row) if row else None

    def erase(self, identifier: str) -> bool:
        with self.database.writing() as connection:
            erased = connection.execute(decisions.delete().where(decisions.c.id == identifier))
        self.database.forget_journal()
        return bool(erased.rowcount)

    def attach(self, outcomes: Mapping[str, str | None]) -> list[str]:
        """Sets each outcome that is not None. Returns the IDs that no decision has."""
        identifiers, known, now = sorted(outcomes), set[str](), stamp()
        update = decisions.update().where(decisions.c.id == sa.bindparam("which"))
        with self.database.writing() as connection:
            for start in range(0, len(identifiers), PAGE):
                among = decisions.c.id.in_(identifiers[start : start + PAGE])
                stored = connection.execute(
                    sa.select(decisions.c.id, decisions.c.outcome).where(among)
                )
                before = {row.id: row.outcome for row in stored}
                known.update(before)
                changes = [
                    {"which": which, "outcome": outcomes[which], "outcome_at": now}
                    for which in sorted(before)
                    if outcomes[which] not in (None, before[which])
                ]
                if changes:
                    connection.execute(update, changes)
        return [identifier for identifier in outcomes if identifier not in known]

    def _spans(self, since: datetime | None, until: datetime | None) -> Iterator[list[Any]]:
        """Conditions that together cover the period, a page at a time."""
        number, time = decisions.c.number, decisions.c.decided_at
        period = [time >= stamp(since)] if since else []
        period += [time < stamp(until)] if until else []
        with self.database.reading() as connection:
            low, high = (
                connection.scalar(sa.select(end(number))) for end in (sa.func.min, sa.func.max)
            )
        for start in range(low or 0, (high or -1) + 1, PAGE):
            yield [number >= start, number < start + PAGE, *period]

    def pages(
        self,
        fields: Sequence[str],
        version: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Iterator[Sequence[Any]]:
        """Rows of these fields, oldest first."""
        query = sa.select(*(decisions.c[name] for name in fields)).order_by(decisions.c.number)
        if version:
            query = query.where(decisions.c.version == version)
        for span in self._spans(since, until):
            with self.database.reading() as connection:
                rows = connection.execute(query.where(*span)).all()
            if rows:
                yield rows

    def prune(self, before: datetime) -> int:
        erased = 0
        for span in self._spans(None, before):
            with self.database.writing() as connection:
                erased += connection.execute(decisions.delete().where(*span)).rowcount
        self.database.forget_journal()
        return erased
