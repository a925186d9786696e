"""SQLite's file, and connections to it."""

import os
import sqlite3
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

if sys.platform != "win32":
    import fcntl

LOCK_TIMEOUT_SECONDS = 5

FileId = tuple[int, int]


def sqlite_engine(file: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(file)),
        connect_args={"timeout": LOCK_TIMEOUT_SECONDS, "isolation_level": None},
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # Not WAL: before SQLite 3.51.3 a write can race a checkpoint on another connection.
        connection.execute("PRAGMA journal_mode=PERSIST")
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute("PRAGMA fullfsync=ON")  # on macOS, fsync stops at the drive's cache
        connection.execute("PRAGMA secure_delete=ON")

    return engine


def create_private_file(file: Path) -> None:
    """Create the file, if it is missing, so that only its owner can read it.

    One that everybody can read, as a restored backup often is, is made private too.
    """
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
    elif file.stat().st_mode & stat.S_IROTH:
        with suppress(OSError):  # it has another owner, or is on a read-only disk
            file.chmod(0o600)


def file_id(file: Path) -> FileId | None:
    """Return a value that changes when another file takes this one's place."""
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_dev, status.st_ino


@contextmanager
def emptying_journal(connection: sa.Connection) -> Iterator[None]:
    """Make a commit in the block empty the journal, where the pages that it changed linger."""
    connection.exec_driver_sql("PRAGMA journal_size_limit=0")
    try:
        yield
    finally:
        connection.rollback()
        connection.exec_driver_sql("PRAGMA journal_size_limit=-1")


@contextmanager
def writing(file: Path) -> Iterator[None]:
    """Show `wait_for_writers`, in any process, that a write is under way."""
    with _folder_lock(file.parent, exclusive=False):
        yield


def wait_for_writers(file: Path) -> None:
    """Let writes to a file that has been replaced finish, before the new one is opened.

    Both files have the same journal. SQLite would take the journal of such a write for that of a
    crash, and copy the old file's pages into the new one.
    """
    with _folder_lock(file.parent, exclusive=True):
        pass


@contextmanager
def _folder_lock(folder: Path, *, exclusive: bool) -> Iterator[None]:
    """Hold a lock on the folder, or go on without one if it cannot be had in time."""
    if sys.platform == "win32":  # where an open file cannot be replaced
        yield
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        mode = fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH
        deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
        with suppress(OSError):  # not every file system has locks on folders
            while time.monotonic() < deadline:
                try:
                    fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    time.sleep(0.002)
        yield
    finally:
        os.close(descriptor)
