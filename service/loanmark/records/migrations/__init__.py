"""Alembic's migrations: one revision for each format, named by its number."""

import threading

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from loanmark.store import Store

_alembic_lock = threading.Lock()  # Alembic keeps the running migration in module globals


def upgrade(connection: sa.Connection, store: Store | None) -> None:
    """Bring the database to the latest format, inside the connection's open transaction."""
    config = Config(attributes={"connection": connection, "store": store})
    config.set_main_option("script_location", "loanmark.records:migrations")
    with _alembic_lock:
        command.upgrade(config, "head")
