"""Which column of the export each scored field and each context key goes to."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import NamedTuple

import orjson

from loanmark.schema.text import Value, canonical

RECORD_FIELDS = ("id", "decided_at")


class Column(NamedTuple):
    """A column of the export. Its `name` is canonical, since training compares names so.

    A record can have one name twice, such as scored and in its context. `rank` then counts the
    record's earlier values of that name, so that none overwrites another.
    """

    name: str
    rank: int = 0


class ExportColumns:
    """The columns that some records need, gathered as the records are shown to it."""

    def __init__(self) -> None:
        self._fields_by_identity: dict[str, dict[str, str]] = {}
        self._scored: dict[Column, str] = {}
        self._context: dict[Column, str] = {}
        self._placements: dict[tuple[str, ...], dict[str, Column]] = {}

    def has_version(self, identity: str) -> bool:
        return identity in self._fields_by_identity

    def add_version(self, identity: str, fields: Iterable[str]) -> None:
        """Make room for the fields that a version scores."""
        spellings = {canonical(field): field for field in fields}
        self._fields_by_identity[identity] = spellings
        for name, field in spellings.items():
            self._scored.setdefault(Column(name), field)

    def add_context(self, identity: str, applicant_json: str, context: Mapping[str, Value]) -> None:
        """Make room for a record's context. A mere copy of a scored value needs none."""
        for key, column in self.place_context(identity, context).items():
            if column in self._context:
                continue
            field = self._fields_by_identity[identity].get(column.name)
            if field is None or not _is_copy(context[key], orjson.loads(applicant_json)[field]):
                self._context[column] = key

    def place_fields(self, identity: str) -> dict[str, Column]:
        """Return the column of each field that a version scores."""
        return {field: Column(name) for name, field in self._fields_by_identity[identity].items()}

    def place_context(self, identity: str, keys: Iterable[str]) -> dict[str, Column]:
        """Return the column of each key in the context of one of a version's records."""
        shape = (identity, *keys)
        if shape not in self._placements:
            counts = Counter(self._fields_by_identity[identity].keys())
            self._placements[shape] = placement = {}
            for key in sorted(shape[1:]):
                name = canonical(key)
                placement[key] = Column(name, counts[name])
                counts[name] += 1
        return self._placements[shape]

    def columns(self) -> list[Column]:
        """Return the scored columns, and then those of the contexts alone."""
        return list(dict.fromkeys(chain(self._scored, self._context)))

    def count(self) -> int:
        """Return the width of the whole table, with the ID, the time and the outcome."""
        return len(RECORD_FIELDS) + len(self.columns()) + 1

    def header(self, target: str) -> list[str]:
        """Return distinct headings for the ID, the time, the `columns` and the outcome.

        The target keeps its name before a scored field does, that before the ID and the time, and
        those before a context key. Whichever gives way gets a prefix.
        """
        context_only = [column for column in self._context if column not in self._scored]
        claims: list[tuple[Column | str, str, str]] = [
            *((column, field, "applicant_") for column, field in self._scored.items()),
            *((field, field, "decision_") for field in RECORD_FIELDS),
            *((column, self._context[column], "context_") for column in sorted(context_only)),
        ]
        taken = {canonical(target)}
        headings = {}
        for owner, name, _ in claims:
            if canonical(name) not in taken:
                taken.add(canonical(name))
                headings[owner] = name
        for owner, name, prefix in claims:
            if owner not in headings:
                headings[owner] = _prefixed(name.strip(), prefix, taken)
                taken.add(canonical(headings[owner]))
        owners: list[Column | str] = [*RECORD_FIELDS, *self.columns()]
        return [*(headings[owner] for owner in owners), target]


def _is_copy(sent: Value, scored: Value) -> bool:
    return canonical(sent) == canonical(scored)


def _prefixed(name: str, prefix: str, taken: set[str]) -> str:
    """Return the name with the prefix, as many times over as makes it new."""
    heading = prefix + name
    while canonical(heading) in taken:
        heading = prefix + heading
    return heading
