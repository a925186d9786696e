"""Connections and transactions, on SQLite or PostgreSQL."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa

from loanmark.errors import LoanmarkError, UnavailableError
from loanmark.records import sqlite
from loanmark.records.failures import safe_cause
from loanmark.records.postgresql import TIMEOUT_SECONDS, postgresql_engine
from loanmark.records.tables import FORMAT, schema
from loanmark.store import Store

POSTGRESQL_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg")
SETUP_LOCK_ID = 0x6C6F616E  # "loan" in ASCII


class Database:
    """The records database.

    It connects on first use, so that a server starts and predicts while its database is down.
    `file` is SQLite's file, or None on PostgreSQL. Records of format 1 are upgraded on first use,
    which needs the `store` of the versions that made them.
    """

    def __init__(self, url: str, store: Store | None = None) -> None:
        self.file: Path | None = None
        self._store = store
        self._is_set_up = False
        self._file_id: sqlite.FileId | None = None
        self._file_lock = threading.Lock()

        scheme, _, address = url.partition("://")
        if scheme == "sqlite" and address.startswith("/") and address not in ("/", "/:memory:"):
            self.file = Path(address.removeprefix("/"))
            self._engine = sqlite.sqlite_engine(self.file)
        elif scheme in POSTGRESQL_SCHEMES:
            self._engine = postgresql_engine(address)
        else:
            raise LoanmarkError(
                "LOANMARK_DATABASE_URL must be sqlite:///FILE or postgresql://USER@HOST/DATABASE."
            )

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """Lend a connection to read with. A database failure becomes an `UnavailableError`."""
        try:
            if self.file:
                self._follow_file(self.file)
            if not self._is_set_up:
                self._set_up()
            with self._engine.connect() as connection:
                yield connection
        except (sa.exc.SQLAlchemyError, OSError) as error:
            self._is_set_up = False  # a backup of an earlier format may have been restored
            raise UnavailableError(
                f"The records database cannot be used now ({safe_cause(error)}). "
                "Check that it is running, writable and has room, then try again."
            ) from None

    @contextmanager
    def transaction(self, *, erasing: bool = False) -> Iterator[sa.Connection]:
        """Lend a connection to write with, and commit if the block ends without an error.

        With `erasing`, the commit leaves nothing in SQLite's journal.
        """
        with self.connect() as connection, self._writing(connection, erasing=erasing):
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _writing(self, connection: sa.Connection, *, erasing: bool) -> Iterator[None]:
        with ExitStack() as stack:
            if self.file:
                stack.enter_context(sqlite.writing(self.file))
                if erasing:
                    stack.enter_context(sqlite.emptying_journal(connection))
            self._begin_write(connection)
            yield
            connection.commit()

    def _begin_write(self, connection: sa.Connection) -> None:
        """Begin a transaction that waits only a limited time for its locks."""
        if self.file:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{TIMEOUT_SECONDS}s'")

    def _follow_file(self, file: Path) -> None:
        """Create SQLite's file if it is missing, and start afresh if another has replaced it."""
        with self._file_lock:
            if self._file_id and self._file_id == sqlite.file_id(file):
                return
            sqlite.create_private_file(file)
            if self._file_id:
                sqlite.wait_for_writers(file)
            self._is_set_up = False
            self._file_id = sqlite.file_id(file)
            self._engine.dispose()

    def _set_up(self) -> None:
        """Create or upgrade the tables, if need be."""
        with self._engine.connect() as connection:
            if not _is_current(connection):
                self._upgrade(connection)
        self._is_set_up = True

    def _upgrade(self, connection: sa.Connection) -> None:
        """Migrate in one transaction, so that a process that is killed leaves no trace of it."""
        from loanmark.records import migrations  # Alembic is slow to import

        with self._writing(connection, erasing=True):
            if not self.file:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(SETUP_LOCK_ID)))
                connection.exec_driver_sql("SET LOCAL statement_timeout = 0")
            if not _is_current(connection):  # another worker may have held the lock first
                migrations.upgrade(connection, self._store)


def _is_current(connection: sa.Connection) -> bool:
    """Whether the records have this loanmark's format. Those of a later one are refused."""
    if not sa.inspect(connection).has_table(schema.name):
        return False
    stored_format = connection.scalar(sa.select(schema.c.format)) or 0
    if stored_format > FORMAT:
        raise UnavailableError(
            f"The records have format {stored_format}, from a later loanmark; this one "
            f"reads up to format {FORMAT}. Upgrade loanmark."
        )
    return stored_format == FORMAT
