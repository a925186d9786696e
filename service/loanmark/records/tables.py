"""The tables of the records database."""

import sqlalchemy as sa

FORMAT = 1

metadata = sa.MetaData()

# One row, which says what format the records have.
schema = sa.Table("loanmark_schema", metadata, sa.Column("format", sa.Integer, nullable=False))

# Times are ISO 8601 text in UTC, which sorts alike in both databases. JSON is text too.
decisions = sa.Table(
    "loanmark_decisions",
    metadata,
    sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("id", sa.Text, nullable=False, unique=True),
    sa.Column("decided_at", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("decision", sa.Text, nullable=False),
    sa.Column("risk", sa.Double, nullable=False),
    sa.Column("outcome", sa.Text),
    sa.Column("outcome_at", sa.Text),
    sa.Column("applicant", sa.Text, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
)
