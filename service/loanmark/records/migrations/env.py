"""The script that Alembic runs. The caller's transaction covers every revision."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table="loanmark_revision"
)
context.run_migrations()
