"""The monitor's queries.

A Python object for each field of each record would cost more than all of the monitor's sums. So
the database joins each field of a page into one value, which numpy or orjson then reads whole.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa

from loanmark.arrays import Array
from loanmark.records.database import Database
from loanmark.records.monitor.page import NO_OUTCOME, STATE_COUNT, STATE_SHAPE, UNREVIEWED, Page
from loanmark.records.monitor.read_ahead import read_ahead
from loanmark.records.origin import Origin
from loanmark.records.packed import packed_size, unpack
from loanmark.records.record import milliseconds, parse_applicants
from loanmark.records.tables import contents, decisions, versions
from loanmark.schema.inputs import Inputs
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.policy import DECISIONS, REFER

# Each statement spans few records: while SQLite reads, nobody can commit.
FIRST_PAGE_ROWS = 250
MAX_PAGE_ROWS = 8000
COUNTED_PAGE_ROWS = 20_000
# Pages of large records are shorter, so that each takes about this much memory.
PAGE_BYTES = 2**21
MILLISECONDS_IN_DAY = 86_400_000
NO_CONTEXT = "{}"

_FIRST = sa.bindparam("first", type_=sa.BigInteger)
_LAST = sa.bindparam("last", type_=sa.BigInteger)


class RecordedVersion(NamedTuple):
    """A version that made decisions in the period, under the name on its records."""

    name: str
    origin: Origin
    decision_count: int


class PeriodReader:
    """Reads the records that were made from `since` and before `until`."""

    def __init__(self, database: Database, since: datetime | None, until: datetime | None) -> None:
        self._database = database
        self._since = since
        self._until = until
        # Overlapping reads of SQLite would never let go of its lock for another process to commit.
        self._threads = 1 if database.file else 2

    def versions(self) -> list[RecordedVersion]:
        """Return the versions that decided, in the order in which they began."""
        count_page = (
            sa.select(
                sa.func.min(decisions.c.number),
                decisions.c.identity,
                sa.func.max(decisions.c.version),
                sa.func.count(),
            )
            .where(decisions.c.number.between(_FIRST, _LAST), *self._in_period())
            .group_by(decisions.c.identity)
        )

        def read(start: int) -> Sequence[Any]:
            bounds = _bounds(self._numbers[start : start + COUNTED_PAGE_ROWS])
            with self._database.connect() as connection:
                return connection.execute(count_page, bounds).all()

        names: dict[str, str] = {}
        counts: Counter[str] = Counter()
        starts = range(0, len(self._numbers), COUNTED_PAGE_ROWS)
        for rows in read_ahead(read, starts, self._threads):
            for _, identity, name, count in sorted(rows):
                names[identity] = name
                counts[identity] += count

        with self._database.connect() as connection:
            stored = connection.execute(versions.select().where(versions.c.identity.in_(names)))
            origins = {row.identity: Origin.from_row(*row) for row in stored.all()}
        return [
            RecordedVersion(name, origins[identity], counts[identity])
            for identity, name in names.items()
        ]

    def pages(
        self, origins: Sequence[Origin], manifest: Manifest, *, with_applicants: bool
    ) -> Iterator[Page]:
        """Yield the records of these versions, with the input values that the `manifest` needs."""
        if not origins:
            return
        input_count = len(manifest.inputs.columns)
        packed_query = self._page_query(origins, manifest, with_applicants, is_packed=True)
        json_query = self._page_query(origins, manifest, True, is_packed=False)
        page_rows = FIRST_PAGE_ROWS

        def spans() -> Iterator[range]:
            unread = self._numbers
            while unread:
                numbers, unread = unread[:page_rows], unread[page_rows:]
                yield numbers

        def read(numbers: range) -> dict[str, Any]:
            joined = self._fetch(packed_query, numbers)
            if len(joined["packed"] or b"") == joined["rows"] * packed_size(input_count):
                return joined
            # Some records have no packed values, or have them coded for other inputs.
            return self._fetch(json_query, numbers)

        for joined in read_ahead(read, spans(), self._threads):
            page_rows = _next_page_rows(page_rows, joined)
            if joined["rows"]:
                yield _to_page(joined, manifest)

    @cached_property
    def _numbers(self) -> range:
        """The records' numbers when reading began. Later records are left out of every figure."""
        with self._database.connect() as connection:
            first = connection.scalar(sa.select(sa.func.min(decisions.c.number)))
            last = connection.scalar(sa.select(sa.func.max(decisions.c.number)))
        return range(0) if first is None or last is None else range(first, last + 1)

    def _fetch(self, query: sa.Select[Any], numbers: range) -> dict[str, Any]:
        with self._database.connect() as connection:
            if not self._database.file:
                sa.event.listen(connection, "before_cursor_execute", _ask_for_binary)
            return connection.execute(query, _bounds(numbers)).one()._asdict()

    def _page_query(
        self, origins: Sequence[Origin], manifest: Manifest, with_applicants: bool, is_packed: bool
    ) -> sa.Select[Any]:
        """Make the query for one page. Its aggregates all meet the records in the same order."""
        day = decisions.c.decided_ms // _constant(MILLISECONDS_IN_DAY)
        day_and_state = day * _constant(STATE_COUNT) + _state(manifest.labels.classes)
        fields = {
            "rows": sa.func.count(),
            "numbers": self._join_integers(decisions.c.number),
            "days_and_states": self._join_integers(day_and_state),
            "contexts": _join_texts(sa.func.coalesce(contents.c.context, NO_CONTEXT)),
        }
        if with_applicants:
            fields["applicants"] = _join_texts(contents.c.applicant)
        if is_packed:
            fields["packed"] = self._join_bytes(_packed_values(origins, manifest.inputs))
        else:
            fields["risks"] = _join_texts(contents.c.risk)

        identities = [origin.identity for origin in origins]
        return (
            sa.select(*(field.label(name) for name, field in fields.items()))
            .select_from(decisions.join(contents, contents.c.number == decisions.c.number))
            .where(decisions.c.number.between(_FIRST, _LAST))
            # Without bounds of its own, PostgreSQL may read all of the contents for each page.
            .where(contents.c.number.between(_FIRST, _LAST))
            .where(decisions.c.identity.in_(identities), *self._in_period())
        )

    def _in_period(self) -> list[sa.ColumnElement[bool]]:
        # Comparing an expression keeps the database off the indexes that hold the time. With one
        # of them it would go through the whole period for each page.
        decided_ms = decisions.c.decided_ms + 0
        conditions = []
        if self._since:
            conditions.append(decided_ms >= sa.literal(milliseconds(self._since), sa.BigInteger))
        if self._until:
            conditions.append(decided_ms < sa.literal(milliseconds(self._until), sa.BigInteger))
        return conditions

    def _join_integers(self, integers: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
        return _join_texts(integers if self._database.file else sa.cast(integers, sa.Text))

    def _join_bytes(self, values: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
        if self._database.file:
            return sa.cast(sa.func.group_concat(values, ""), sa.LargeBinary)
        return sa.func.string_agg(values, sa.literal(b"", sa.LargeBinary), type_=sa.LargeBinary)


def _ask_for_binary(_connection: object, cursor: Any, *_: object) -> None:
    """Have PostgreSQL send bytes as they are. By default it spells them out in hexadecimal."""
    from psycopg.pq import Format

    cursor.format = Format.BINARY


def _bounds(numbers: range) -> dict[str, int]:
    return {"first": numbers[0], "last": numbers[-1]}


def _next_page_rows(page_rows: int, joined: dict[str, Any]) -> int:
    """Return how many numbers the next page spans, from the size of this one's records."""
    longest = min(2 * page_rows, MAX_PAGE_ROWS)
    if not joined["rows"]:
        return longest
    size = sum(len(field) for field in joined.values() if isinstance(field, str | bytes))
    return max(1, min(longest, PAGE_BYTES * joined["rows"] // size))


def _join_texts(texts: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    return sa.func.aggregate_strings(texts, ",")


def _constant(number: int) -> sa.ColumnElement[int]:
    return sa.literal_column(str(number), sa.Integer)


def _packed_values(origins: Sequence[Origin], inputs: Inputs) -> sa.ColumnElement[Any]:
    """Make the expression for the packed values of these `inputs`.

    It is NULL for a version whose own inputs do not begin with them, as when one of its rules has
    added a category to a column.
    """
    count = len(inputs.columns)
    packed = sa.func.substr(contents.c.packed_values, _constant(1), _constant(packed_size(count)))
    coded_alike = [
        origin.identity
        for origin in origins
        if origin.inputs and origin.inputs.columns[:count] == inputs.columns
    ]
    if len(coded_alike) == len(origins):
        return packed
    return sa.case((decisions.c.identity.in_(coded_alike), packed))


def _state(classes: Sequence[str]) -> sa.ColumnElement[int]:
    """Make the expression for a record's state, numbered as in `page`."""
    _, review_count, outcome_count = map(_constant, STATE_SHAPE)
    decision = _position(decisions.c.decision, DECISIONS, REFER)
    review = _position(decisions.c.review, DECISIONS, UNREVIEWED)
    outcome = _position(decisions.c.outcome, classes, NO_OUTCOME)
    return (decision * review_count + review) * outcome_count + outcome


def _position(column: sa.Column[str], names: Sequence[str], other: int) -> sa.ColumnElement[int]:
    positions = {name: _constant(index) for index, name in enumerate(names) if index != other}
    return sa.case(positions, value=column, else_=_constant(other))


def _to_page(joined: dict[str, Any], manifest: Manifest) -> Page:
    days, states = np.divmod(_split_integers(joined["days_and_states"]), STATE_COUNT)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    applicants = parse_applicants([joined["applicants"]]) if "applicants" in joined else None
    if "packed" in joined:
        risks, input_values = unpack(joined["packed"], len(manifest.inputs.columns))
    else:
        risks = np.array(joined["risks"].split(","), float)
        input_values = manifest.inputs.encode_rows(applicants or [])
    has_contexts = joined["contexts"] != ",".join([NO_CONTEXT] * joined["rows"])
    contexts = orjson.loads(f"[{joined['contexts']}]") if has_contexts else None
    numbers = _split_integers(joined["numbers"])
    return Page(numbers, months, states, risks, input_values, contexts, applicants)


def _split_integers(text: str) -> Array:
    return np.fromstring(text, np.int64, sep=",")
