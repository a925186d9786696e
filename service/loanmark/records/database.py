"""The connection and the tables: SQLite or PostgreSQL."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from loanmark.errors import LoanmarkError, UnavailableError

FORMAT = 1
WAIT_SECONDS = 5

_tables = sa.MetaData()
schema = sa.Table("loanmark_schema", _tables, sa.Column("format", sa.Integer, nullable=False))
# Times are ISO 8601 text in UTC, which sorts alike in both databases. JSON is text too.
decisions = sa.Table(
    "loanmark_decisions",
    _tables,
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


class Database:
    """Connects on first use, so that a server starts and predicts while its database is down."""

    def __init__(self, url: str) -> None:
        self.file: Path | None = None
        self._ready, self._starting = False, threading.Lock()
        scheme, _, rest = url.partition("://")
        if scheme == "sqlite" and rest[:1] == "/" and rest[1:] not in ("", ":memory:"):
            self.file = Path(rest[1:])
            self._engine = _sqlite(self.file)
        elif scheme in ("postgres", "postgresql", "postgresql+psycopg"):
            self._engine = _postgresql(rest)
        else:
            raise LoanmarkError(
                "LOANMARK_DATABASE_URL must be sqlite:///FILE or postgresql://USER@HOST/DATABASE."
            )
        insert = (sqlite if self.file else postgresql).insert(decisions)
        self.insert_new = insert.on_conflict_do_nothing().returning(decisions.c.id)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        try:
            if not self._ready:
                self._start()
            with self._engine.connect() as connection:
                yield connection
        except (sa.exc.SQLAlchemyError, OSError) as error:
            # A driver's own message can quote a row, or the address with its password.
            cause = getattr(error, "orig", None) or error
            name = getattr(cause, "sqlite_errorname", None) or getattr(cause, "strerror", None)
            raise UnavailableError(
                f"The records database cannot be used now ({name or type(cause).__name__}). "
                "Check that it is running, writable and has room, then try again."
            ) from None

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self.reading() as connection:
            self._begin(connection)
            yield connection
            connection.commit()

    def _begin(self, connection: sa.Connection) -> None:
        patient = f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'"
        connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else patient)

    def forget_journal(self) -> None:
        """SQLite's journal keeps the pages of the last change, so an erased row would linger."""
        if self.file:
            with self.reading() as connection:
                connection.exec_driver_sql("PRAGMA journal_size_limit=0")
                self._begin(connection)
                connection.exec_driver_sql(f"PRAGMA user_version={FORMAT}")
                connection.commit()
                connection.exec_driver_sql("PRAGMA journal_size_limit=-1")

    def _start(self) -> None:
        with self._starting:
            if self.file and not self.file.exists():
                self.file.parent.mkdir(parents=True, exist_ok=True)
                os.close(os.open(self.file, os.O_CREAT | os.O_WRONLY, 0o600))
        with self._engine.connect() as connection:
            self._begin(connection)
            if not self.file:  # several workers may find the database empty at once
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(0x6C6F616E)))
            _tables.create_all(connection)
            if (found := connection.scalar(sa.select(schema.c.format))) is None:
                connection.execute(schema.insert().values(format=FORMAT))
            elif found > FORMAT:
                raise UnavailableError(
                    f"The records have format {found}, from a later loanmark; this one reads up "
                    f"to format {FORMAT}. Upgrade loanmark."
                )
            connection.commit()
        self._ready = True


def _sqlite(file: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        # Not WAL: before SQLite 3.51.3 a write can race a checkpoint on another connection.
        for pragma in ("journal_mode=PERSIST", "synchronous=FULL", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql(address: str) -> sa.Engine:
    patience = {"connect_timeout": WAIT_SECONDS, "tcp_user_timeout": 2000 * WAIT_SECONDS}
    try:
        return sa.create_engine(
            f"postgresql+psycopg://{address}",
            connect_args=patience,
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise LoanmarkError(
            "PostgreSQL needs psycopg. In loanmark's folder: pip install '.[postgres]'"
        ) from None
    except (ValueError, sa.exc.ArgumentError):
        raise LoanmarkError("LOANMARK_DATABASE_URL is not a valid PostgreSQL address.") from None
