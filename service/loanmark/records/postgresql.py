"""The engine for a PostgreSQL address, and the limits on how long it waits."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import sqlalchemy as sa

from loanmark.errors import LoanmarkError

TIMEOUT_SECONDS = 5
PING_TIMEOUT_SECONDS = 2
# The address may override these.
DEFAULT_OPTIONS = {
    "connect_timeout": TIMEOUT_SECONDS,
    "keepalives_idle": TIMEOUT_SECONDS,
    "keepalives_interval": TIMEOUT_SECONDS,
    "tcp_user_timeout": 2 * TIMEOUT_SECONDS * 1000,  # in milliseconds
}
ADDRESS = re.compile(r"(?P<login>[^:/]*(?::[^@]*)?@)?(?P<hosts>[^/?]*)(?P<rest>.*)", re.DOTALL)
OPTION_NAME = re.compile(r"[A-Za-z_.-]{1,40}")
# A migration begins by taking the set-up lock, or by changing a table.
MIGRATION_STATEMENT = re.compile(
    r"\s*(SELECT pg_advisory_|(CREATE|ALTER|DROP|LOCK)\s)", re.IGNORECASE
)
INVALID_ADDRESS = (
    "LOANMARK_DATABASE_URL is not a valid PostgreSQL address. Write it as "
    "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for an @ in the password."
)

_silence_limit: ContextVar[float | None] = ContextVar("silence_limit", default=None)


@contextmanager
def silence_limit(seconds: float) -> Iterator[None]:
    """Drop any connection borrowed in this block that leaves a statement unanswered for so long.

    Migrations are exempt, since one statement of theirs may rewrite every record.
    """
    token = _silence_limit.set(seconds)
    try:
        yield
    finally:
        _silence_limit.reset(token)


def postgresql_engine(address: str) -> sa.Engine:
    """Make the engine for `address`, the part of a URL after `://`. It does not connect yet."""
    try:
        url = _parse(address)
        engine = sa.create_engine(url, pool_pre_ping=True, hide_parameters=True)
        _check_options(url)
    except ImportError:
        raise LoanmarkError(
            "PostgreSQL needs psycopg. In loanmark's folder: pip install '.[postgres]'"
        ) from None
    except (ValueError, sa.exc.ArgumentError):
        raise LoanmarkError(INVALID_ADDRESS) from None
    _use_watched_connections(engine)
    return engine


def _parse(address: str) -> sa.URL:
    """Read an address. SQLAlchemy takes a list of hosts only in the query, so it is moved there."""
    parts = ADDRESS.fullmatch(address)
    if parts is None or "@" in parts["hosts"]:
        raise LoanmarkError(INVALID_ADDRESS)
    if "," not in parts["hosts"]:
        return sa.make_url(f"postgresql+psycopg://{address}")
    servers = [sa.make_url(f"postgresql://{host}") for host in parts["hosts"].split(",")]
    url = sa.make_url(f"postgresql+psycopg://{parts['login'] or ''}{parts['rest']}")
    return url.update_query_dict(
        {
            "host": ",".join(server.host or "" for server in servers),
            "port": ",".join(str(server.port or "") for server in servers),
        }
    )


def _check_options(url: sa.URL) -> None:
    """Refuse an option that libpq lacks, such as one meant for another language's driver."""
    from psycopg.pq import Conninfo

    known_names = {option.keyword.decode() for option in Conninfo.get_defaults()}
    for name in url.query:
        if name in known_names:
            continue
        if not OPTION_NAME.fullmatch(name):  # it may be a piece of a password
            raise LoanmarkError(INVALID_ADDRESS)
        raise LoanmarkError(
            f"LOANMARK_DATABASE_URL has the option '{name}', which PostgreSQL's client library, "
            "libpq, does not know. Remove it from the address."
        )


def _use_watched_connections(engine: sa.Engine) -> None:
    """Have the engine make `WatchedConnection`s, and set each one's limit as its use changes."""
    from loanmark.records.postgresql_connection import WatchedConnection, open_connection

    @sa.event.listens_for(engine, "do_connect")
    def connect(
        _dialect: object, _entry: object, _arguments: object, options: dict[str, Any]
    ) -> WatchedConnection:
        return open_connection(DEFAULT_OPTIONS | options, silence_seconds=TIMEOUT_SECONDS)

    @sa.event.listens_for(engine, "checkout")
    def use_borrowers_limit(connection: WatchedConnection, *_: object) -> None:
        connection.silence_seconds = _silence_limit.get()

    @sa.event.listens_for(engine, "checkin")
    def use_ping_limit(connection: WatchedConnection | None, *_: object) -> None:
        # The pool pings a connection before it lends it again, and replaces one that fails.
        if connection is not None:
            connection.silence_seconds = PING_TIMEOUT_SECONDS

    @sa.event.listens_for(engine, "before_cursor_execute")
    def exempt_migration(_connection: object, cursor: Any, statement: str, *_: object) -> None:
        if MIGRATION_STATEMENT.match(statement):
            cursor.connection.silence_seconds = None
