"""Format 1: one row for each decision. It was released without Alembic, so it may exist already."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "loanmark_schema", sa.Column("format", sa.Integer, nullable=False), if_not_exists=True
    )
    op.create_table(
        "loanmark_decisions",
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
        if_not_exists=True,
    )
    op.execute("DELETE FROM loanmark_schema")
    op.execute("INSERT INTO loanmark_schema VALUES (1)")
