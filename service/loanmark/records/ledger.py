"""The queries that put decisions into the database and take them out."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from loanmark.records import erasure, listing
from loanmark.records.database import Database
from loanmark.records.origin import Origin
from loanmark.records.packed import pack
from loanmark.records.record import Record, Selection, current_time, hash_id, milliseconds
from loanmark.records.review import Review, ReviewDecision, ReviewedRecord
from loanmark.records.search import Filters, Page, Position
from loanmark.records.tables import contents, decisions, reviews, versions
from loanmark.store import Store

# Each statement spans few rows: while SQLite reads, nobody can commit.
PAGE_SIZE = 2000
# After each step, pruning rests for this share of the time that the step took.
PRUNE_REST = 0.25

_RECORDS = decisions.join(contents, contents.c.number == decisions.c.number)
_COLUMNS = {column.name: column for column in [*contents.columns, *decisions.columns]}
_FIND_VERSION = sa.select(versions.c.identity).where(versions.c.identity == sa.bindparam("wanted"))
_INSERT_DECISIONS = decisions.insert()


class Ledger:
    """The recorded decisions in the database at `url`, which the versions in `store` made."""

    def __init__(self, url: str, store: Store | None = None) -> None:
        self.database = Database(url, store)
        insert = sqlite.insert if self.database.file else postgresql.insert
        self._insert_new_version = insert(versions).on_conflict_do_nothing()
        self._insert_new_contents = (
            insert(contents).on_conflict_do_nothing().returning(contents.c.id, contents.c.number)
        )

    def add(self, records: Sequence[Record]) -> list[bool]:
        """Commit the records together. Return, for each, False if its ID was already taken."""
        first_by_id: dict[str, Record] = {}
        for record in records:
            first_by_id.setdefault(record.id, record)
        # In one order everywhere, so that two servers cannot deadlock on each other's IDs.
        rows = _contents_rows([first_by_id[decision_id] for decision_id in sorted(first_by_id)])
        with self.database.transaction() as connection:
            self._keep_origins(connection, records)
            added = connection.execute(self._insert_new_contents, rows).all()
            if added:
                connection.execute(
                    _INSERT_DECISIONS,
                    [_decisions_row(first_by_id[row.id], row.number) for row in added],
                )
        added_ids = {row.id for row in added}
        return [record.id in added_ids and first_by_id[record.id] is record for record in records]

    def get(self, decision_id: str) -> Record | None:
        names = [name for name in Record._fields if name != "origin"]
        query = (
            sa.select(*(_COLUMNS[name] for name in names), versions)
            .select_from(_RECORDS.join(versions, versions.c.identity == decisions.c.identity))
            .where(contents.c.id_hash == hash_id(decision_id))
        )
        with self.database.connect() as connection:
            row = connection.execute(query).first()
        if row is None:
            return None
        fields = dict(zip(names, row))
        fields["risk"] = float(fields["risk"])
        return Record(**fields, origin=Origin.from_row(*row[len(names) :]))

    def get_reviewed(self, decision_id: str) -> ReviewedRecord | None:
        return listing.find_decision(self.database, decision_id)

    def search(self, filters: Filters, limit: int, after: Position | None = None) -> Page:
        return listing.list_decisions(self.database, filters, limit, after)

    def origin(self, identity: str) -> Origin:
        """Return what is kept about the version of a record that has this identity."""
        query = versions.select().where(versions.c.identity == identity)
        with self.database.connect() as connection:
            return Origin.from_row(*connection.execute(query).one())

    def identities_by_id(self, decision_ids: Sequence[str]) -> dict[str, str]:
        """Return the identity of the version that decided each ID. Unknown IDs are left out."""
        identities = {}
        query = sa.select(contents.c.id, decisions.c.identity).select_from(_RECORDS)
        for start in range(0, len(decision_ids), PAGE_SIZE):
            hashes = list(map(hash_id, decision_ids[start : start + PAGE_SIZE]))
            with self.database.connect() as connection:
                for row in connection.execute(query.where(contents.c.id_hash.in_(hashes))):
                    identities[row.id] = row.identity
        return identities

    def add_review(
        self, decision_id: str, decision: ReviewDecision, officer: str, note: str | None = None
    ) -> Review | None:
        """Add a review and return it, or return None if no decision has that ID."""
        mark_reviewed = (
            decisions.update()
            .where(_has_id_hash(hash_id(decision_id)))
            .values(review=decision)
            .returning(decisions.c.number)
        )
        with self.database.transaction() as connection:
            # The update comes first: its lock puts this in line with other reviews and erasures.
            number = connection.scalar(mark_reviewed)
            if number is None:
                return None
            review = Review(
                decision=decision, officer=officer, note=note, reviewed_at=current_time()
            )
            connection.execute(reviews.insert(), {"decision_number": number, **review})
        return review

    def set_outcomes(
        self, outcomes: Mapping[str, str], dates: Mapping[str, str] | None = None
    ) -> None:
        """Store each ID's outcome, with its date if `dates` has one.

        An outcome that is sent again keeps its first time, and its date unless it has a new one.
        """
        if not outcomes:
            return
        label, date = sa.bindparam("label", type_=sa.Text), sa.bindparam("date", type_=sa.Text)
        is_new = decisions.c.outcome.is_distinct_from(label)
        stored_date = decisions.c.outcome_date
        has_new_date = stored_date.is_distinct_from(sa.func.coalesce(date, stored_date))
        update = (
            decisions.update()
            .where(_has_id_hash(sa.bindparam("wanted_hash")), is_new | has_new_date)
            .values(
                outcome=label,
                outcome_at=sa.case((is_new, current_time()), else_=decisions.c.outcome_at),
                outcome_date=date,
            )
        )
        dates = dates or {}
        rows = [
            {"wanted_hash": hash_id(decision_id), "label": outcome, "date": dates.get(decision_id)}
            for decision_id, outcome in sorted(outcomes.items())
        ]
        with self.database.transaction() as connection:
            connection.execute(update, rows)

    def clear_outcome(self, decision_id: str) -> bool:
        """Remove a decision's outcome, if any. Return whether there is such a decision."""
        update = (
            decisions.update()
            .where(_has_id_hash(hash_id(decision_id)))
            .values(outcome=None, outcome_at=None, outcome_date=None)
        )
        with self.database.transaction() as connection:
            return bool(connection.execute(update).rowcount)

    def pages(
        self, fields: Sequence[str], selection: Selection | None = None
    ) -> Iterator[Sequence[Any]]:
        """Yield the selected records' fields, oldest first, a page at a time. `risk` is text."""
        columns = [_COLUMNS[name] for name in fields]
        query = sa.select(*columns).select_from(_RECORDS).order_by(decisions.c.number)
        for page, conditions in self._pages_of(selection or Selection()):
            # Without bounds of its own, PostgreSQL may read all of the contents for each page.
            in_page = contents.c.number.between(page.start, page.stop - 1)
            with self.database.connect() as connection:
                rows = connection.execute(query.where(in_page, *conditions)).all()
            if rows:
                yield rows

    def erase(self, decision_id: str) -> bool:
        """Erase one decision, and return whether there was one."""
        query = sa.select(contents.c.number).where(contents.c.id_hash == hash_id(decision_id))
        with self.database.transaction(erasing=True) as connection:
            number = connection.scalar(query)
            if number is None:
                return False
            return bool(erasure.erase(connection, [decisions.c.number == number]))

    def prune(self, before: datetime) -> int:
        """Erase the decisions made before that time, and return how many there were."""
        erased_count = 0
        for _, conditions in self._pages_of(Selection(until=before)):
            with self._prune_step() as connection:
                erased_count += erasure.erase(connection, conditions)
        while self.database.file:
            with self._prune_step() as connection:
                if not erasure.free_space(connection, PAGE_SIZE):
                    break
        return erased_count

    @contextmanager
    def _prune_step(self) -> Iterator[sa.Connection]:
        """SQLite keeps no queue for its lock, so without a rest no decision could be stored."""
        started = time.monotonic()
        with self.database.transaction(erasing=True) as connection:
            yield connection
        if self.database.file:
            time.sleep(PRUNE_REST * (time.monotonic() - started))

    def _keep_origins(self, connection: sa.Connection, records: Sequence[Record]) -> None:
        """Store the records' origins, unless they are there. A restored backup may lack them."""
        origins = {record.origin.identity: record.origin for record in records}
        for identity in sorted(origins):
            if connection.scalar(_FIND_VERSION, {"wanted": identity}) is None:
                connection.execute(self._insert_new_version, origins[identity].as_row())

    def _pages_of(
        self, selection: Selection
    ) -> Iterator[tuple[range, list[sa.ColumnElement[bool]]]]:
        """Yield each page's numbers and WHERE conditions. Together they cover the selection."""
        # Comparing expressions keeps the database off these columns' indexes. With one of them it
        # would go through the whole selection for each page.
        decided_ms, identity = decisions.c.decided_ms + 0, decisions.c.identity + ""
        selected = []
        if selection.identity:
            selected.append(identity == selection.identity)
        if selection.version:
            selected.append(decisions.c.version == selection.version)
        if selection.since:
            selected.append(decided_ms >= sa.literal(milliseconds(selection.since), sa.BigInteger))
        if selection.until:
            selected.append(decided_ms < sa.literal(milliseconds(selection.until), sa.BigInteger))

        number = decisions.c.number
        with self.database.connect() as connection:
            first_number = connection.scalar(sa.select(sa.func.min(number)))
            last_number = connection.scalar(sa.select(sa.func.max(number)))
        if first_number is None or last_number is None:
            return
        for start in range(first_number, last_number + 1, PAGE_SIZE):
            end = min(start + PAGE_SIZE, last_number + 1)
            yield range(start, end), [number >= start, number < end, *selected]


def _has_id_hash(id_hash: bytes | sa.BindParameter[bytes]) -> sa.ColumnElement[bool]:
    number = sa.select(contents.c.number).where(contents.c.id_hash == id_hash)
    return decisions.c.number == number.scalar_subquery()


def _contents_rows(records: Sequence[Record]) -> list[dict[str, Any]]:
    packed = pack(
        [record.origin for record in records],
        [record.risk for record in records],
        [record.applicant for record in records],
    )
    return list(map(_contents_row, records, packed))


def _contents_row(record: Record, packed_values: bytes | None) -> dict[str, Any]:
    return {
        "id_hash": hash_id(record.id),
        "id": record.id,
        "decided_at": record.decided_at,
        "risk": repr(record.risk),
        "applicant": record.applicant,
        "answer": record.answer,
        "context": record.context,
        "packed_values": packed_values,
    }


def _decisions_row(record: Record, number: int) -> dict[str, Any]:
    return {
        "number": number,
        "decided_ms": milliseconds(datetime.fromisoformat(record.decided_at)),
        "version": record.version,
        "identity": record.origin.identity,
        "decision": record.decision,
        "outcome": record.outcome,
        "outcome_at": record.outcome_at,
    }
