"""Format 2: records carry their version's identity, and their contents can be erased in place."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import context, op

from loanmark.records.migrations.attribution import Attribution
from loanmark.records.packed import pack
from loanmark.records.record import hash_id, milliseconds

revision = "2"
down_revision = "1"

OLD_TABLE = "loanmark_format_1"
PAGE_SIZE = 2000
NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.rename_table("loanmark_decisions", OLD_TABLE)
    versions, contents, decisions = _create_versions(), _create_contents(), _create_decisions()
    _create_reviews()

    connection = op.get_bind()
    attribution = Attribution(context.config.attributes["store"])
    for rows in _old_pages(connection):
        identities = attribution.identities(rows)
        origins = [attribution.origins[identity] for identity in identities]
        packed = pack(origins, [row.risk for row in rows], [row.applicant for row in rows])
        connection.execute(contents.insert(), list(map(_contents_row, rows, packed)))
        connection.execute(decisions.insert(), list(map(_decisions_row, rows, identities)))
    for origin in attribution.origins.values():
        connection.execute(versions.insert(), origin.as_row())
    if connection.dialect.name == "postgresql":
        op.execute(
            "SELECT setval(pg_get_serial_sequence('loanmark_contents', 'number'), max(number)) "
            "FROM loanmark_contents"
        )

    op.drop_table(OLD_TABLE)  # SQLite's secure_delete fills its pages with zeros
    op.execute("UPDATE loanmark_schema SET format = 2")


def _old_pages(connection: sa.Connection) -> Iterator[Sequence[Any]]:
    query = sa.text(f"SELECT * FROM {OLD_TABLE} WHERE number > :after ORDER BY number LIMIT :size")
    after = 0
    while rows := connection.execute(query, {"after": after, "size": PAGE_SIZE}).all():
        yield rows
        after = rows[-1].number


def _contents_row(old: Any, packed_values: bytes | None) -> dict[str, Any]:
    return {
        "number": old.number,
        "id_hash": hash_id(old.id),
        "id": old.id,
        "decided_at": old.decided_at,
        "risk": repr(old.risk),
        "applicant": old.applicant,
        "answer": old.answer,
        "packed_values": packed_values,
    }


def _decisions_row(old: Any, identity: str) -> dict[str, Any]:
    return {
        "number": old.number,
        "decided_ms": milliseconds(datetime.fromisoformat(old.decided_at)),
        "version": old.version,
        "identity": identity,
        "decision": old.decision,
        "outcome": old.outcome,
        "outcome_at": old.outcome_at,
    }


def _create_versions() -> sa.Table:
    return op.create_table(
        "loanmark_versions",
        sa.Column("identity", sa.Text, primary_key=True),
        sa.Column("model_identity", sa.Text),
        sa.Column("labels", sa.Text, nullable=False),
        sa.Column("inputs", sa.Text),
    )


def _create_contents() -> sa.Table:
    return op.create_table(
        "loanmark_contents",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("id_hash", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("decided_at", sa.Text, nullable=False),
        sa.Column("risk", sa.Text, nullable=False),
        sa.Column("applicant", sa.Text, nullable=False),
        sa.Column("answer", sa.Text, nullable=False),
        sa.Column("context", sa.Text),
        sa.Column("packed_values", sa.LargeBinary),
    )


def _create_decisions() -> sa.Table:
    return op.create_table(
        "loanmark_decisions",
        sa.Column("number", NUMBER, autoincrement=False),
        sa.Column("decided_ms", sa.BigInteger, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("identity", sa.Text, nullable=False),
        sa.Column("decision", sa.Text, nullable=False),
        sa.Column("review", sa.Text),
        sa.Column("outcome", sa.Text),
        sa.Column("outcome_at", sa.Text),
        sa.Column("outcome_date", sa.Text),
        sa.PrimaryKeyConstraint("number", name="loanmark_decisions_by_number"),
        sa.Index("loanmark_decisions_by_kind", "decision", "review", "decided_ms", "number"),
        sa.Index(
            "loanmark_decisions_by_version", "version", "decision", "review", "decided_ms", "number"
        ),
    )


def _create_reviews() -> None:
    op.create_table(
        "loanmark_reviews",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("decision_number", NUMBER, nullable=False, index=True),
        sa.Column("reviewed_at", sa.Text, nullable=False),
        sa.Column("decision", sa.Text, nullable=False),
        sa.Column("officer", sa.Text, nullable=False),
        sa.Column("note", sa.Text),
    )
