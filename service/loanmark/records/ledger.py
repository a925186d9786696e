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

    def versions(self, identifiers: Sequence[str]) -> dict[str, str]:
        """The version that decided each of these IDs that is known."""
        found: dict[str, str] = {}
        query = sa.select(decisions.c.id, decisions.c.version)
        with self.database.reading() as connection:
            for start in range(0, len(identifiers), PAGE):
                among = decisions.c.id.in_(identifiers[start : start + PAGE])
                found |= {row.id: row.version for row in connection.execute(query.where(among))}
        return found

    def attach(self, outcomes: Mapping[str, str]) -> None:
        """An outcome that is sent again keeps its first time."""
        label = sa.bindparam("label", type_=sa.Text)
        changed = (
            decisions.c.id == sa.bindparam("which"),
            decisions.c.outcome.is_distinct_from(label),
        )
        update = decisions.update().where(*changed).values(outcome=label, outcome_at=stamp())
        if rows := [{"which": which, "label": outcomes[which]} for which in sorted(outcomes)]:
            with self.database.writing() as connection:
                connection.execute(update, rows)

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
