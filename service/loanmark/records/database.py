"""Connections and transactions, on SQLite or PostgreSQL."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from loanmark.errors import LoanmarkError, UnavailableError
from loanmark.records.failures import safe_cause
from loanmark.records.postgresql import TIMEOUT_SECONDS, postgresql_engine
from loanmark.records.tables import FORMAT, decisions, metadata, schema

POSTGRESQL_SCHEMES = ("postgres", "postgresql", "postgresql+psycopg")
SETUP_LOCK_ID = 0x6C6F616E  # "loan" in ASCII


class Database:
    """The records database.

    It connects on first use, so that a server starts and predicts while its database is down.
    `file` is SQLite's file, or None on PostgreSQL. `insert_new` is the statement that inserts the
    decisions whose IDs are free, and returns those IDs.
    """

    def __init__(self, url: str) -> None:
        self.file: Path | None = None
        self._is_set_up = False
        self._file_lock = threading.Lock()

        scheme, _, address = url.partition("://")
        if scheme == "sqlite" and address.startswith("/") and address not in ("/", "/:memory:"):
            self.file = Path(address.removeprefix("/"))
            self._engine = _sqlite_engine(self.file)
        elif scheme in POSTGRESQL_SCHEMES:
            self._engine = postgresql_engine(address)
        else:
            raise LoanmarkError(
                "LOANMARK_DATABASE_URL must be sqlite:///FILE or postgresql://USER@HOST/DATABASE."
            )
        insert = sqlite.insert(decisions) if self.file else postgresql.insert(decisions)
        self.insert_new = insert.on_conflict_do_nothing().returning(decisions.c.id)

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """Lend a connection to read with. A database failure becomes an `UnavailableError`."""
        try:
            if not self._is_set_up:
                self._set_up()
            with self._engine.connect() as connection:
                yield connection
        except (sa.exc.SQLAlchemyError, OSError) as error:
            raise UnavailableError(
                f"The records database cannot be used now ({safe_cause(error)}). "
                "Check that it is running, writable and has room, then try again."
            ) from None

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Lend a connection to write with, and commit if the block ends without an error."""
        with self.connect() as connection:
            self._begin_write(connection)
            yield connection
            connection.commit()

    def clear_journal(self) -> None:
        """Empty SQLite's journal, where the last change's pages, and so an erased row, linger."""
        if not self.file:
            return
        with self.connect() as connection:
            # The size limit takes effect at the next commit, so make one that changes nothing.
            connection.exec_driver_sql("PRAGMA journal_size_limit=0")
            self._begin_write(connection)
            connection.exec_driver_sql(f"PRAGMA user_version={FORMAT}")
            connection.commit()
            connection.exec_driver_sql("PRAGMA journal_size_limit=-1")

    def close(self) -> None:
        self._engine.dispose()

    def _begin_write(self, connection: sa.Connection) -> None:
        """Begin a transaction that waits only a limited time for its locks."""
        if self.file:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{TIMEOUT_SECONDS}s'")

    def _set_up(self) -> None:
        """Create the tables if they are missing, and refuse records of a later format."""
        self._create_private_file()
        with self._engine.connect() as connection:
            self._begin_write(connection)
            if not self.file:  # several workers may find the database empty at once
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(SETUP_LOCK_ID)))
            metadata.create_all(connection)
            stored_format = connection.scalar(sa.select(schema.c.format))
            if stored_format is None:
                connection.execute(schema.insert().values(format=FORMAT))
            elif stored_format > FORMAT:
                raise UnavailableError(
                    f"The records have format {stored_format}, from a later loanmark; this one "
                    f"reads up to format {FORMAT}. Upgrade loanmark."
                )
            connection.commit()
        self._is_set_up = True

    def _create_private_file(self) -> None:
        """Create SQLite's file, if it is missing, so that only its owner can read it."""
        with self._file_lock:
            if self.file and not self.file.exists():
                self.file.parent.mkdir(parents=True, exist_ok=True)
                os.close(os.open(self.file, os.O_CREAT | os.O_WRONLY, 0o600))


def _sqlite_engine(file: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": TIMEOUT_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # Not WAL: before SQLite 3.51.3 a write can race a checkpoint on another connection.
        connection.execute("PRAGMA journal_mode=PERSIST")
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA secure_delete=ON")

    return engine
