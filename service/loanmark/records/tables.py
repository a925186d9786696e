"""The tables of the records database, as `migrations` leaves them.

Times are ISO 8601 text in UTC, which sorts alike in both databases. JSON is text too.
"""

import sqlalchemy as sa

FORMAT = 2

_NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")

metadata = sa.MetaData()

# One row, which says what format the records have.
schema = sa.Table("loanmark_schema", metadata, sa.Column("format", sa.Integer, nullable=False))

# What is needed to read a version's records once the version itself is gone.
versions = sa.Table(
    "loanmark_versions",
    metadata,
    sa.Column("identity", sa.Text, primary_key=True),
    sa.Column("model_identity", sa.Text),
    sa.Column("labels", sa.Text, nullable=False),
    sa.Column("inputs", sa.Text),
)

# All that could identify an applicant. Rows are only appended, and never change size: `erasure`
# says why. So `risk` is text, since SQLite would store a zero in fewer bytes than another number.
contents = sa.Table(
    "loanmark_contents",
    metadata,
    sa.Column("number", _NUMBER, primary_key=True),
    sa.Column("id_hash", sa.LargeBinary, nullable=False, unique=True),
    sa.Column("id", sa.Text, nullable=False),
    sa.Column("decided_at", sa.Text, nullable=False),
    sa.Column("risk", sa.Text, nullable=False),
    sa.Column("applicant", sa.Text, nullable=False),
    sa.Column("answer", sa.Text, nullable=False),
    sa.Column("context", sa.Text),
    sa.Column("packed_values", sa.LargeBinary),  # see `packed`
)

# What records are filtered by, and what can change, under the `number` of their contents.
# `decided_ms` counts milliseconds since 1970, and `review` is the latest review's decision.
decisions = sa.Table(
    "loanmark_decisions",
    metadata,
    sa.Column("number", _NUMBER, primary_key=True, autoincrement=False),
    sa.Column("decided_ms", sa.BigInteger, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("identity", sa.Text, nullable=False),
    sa.Column("decision", sa.Text, nullable=False),
    sa.Column("review", sa.Text),
    sa.Column("outcome", sa.Text),
    sa.Column("outcome_at", sa.Text),
    sa.Column("outcome_date", sa.Text),
    # For `listing`. Given an index on the time alone, PostgreSQL would scan that one instead.
    sa.Index("loanmark_decisions_by_kind", "decision", "review", "decided_ms", "number"),
    sa.Index(
        "loanmark_decisions_by_version", "version", "decision", "review", "decided_ms", "number"
    ),
)

# Officers' reviews. As with `contents`, rows are only appended and never change size.
reviews = sa.Table(
    "loanmark_reviews",
    metadata,
    sa.Column("number", _NUMBER, primary_key=True),
    sa.Column("decision_number", _NUMBER, nullable=False, index=True),
    sa.Column("reviewed_at", sa.Text, nullable=False),
    sa.Column("decision", sa.Text, nullable=False),
    sa.Column("officer", sa.Text, nullable=False),
    sa.Column("note", sa.Text),
)
