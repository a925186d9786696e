"""Databases as the released loanmark left them, made from the saved sample's records."""

import json
import shutil
import sqlite3
from contextlib import closing, contextmanager

import sqlalchemy as sa

from tests.support import ROOT, Models

SAVED = ROOT / "tests" / "saved" / "format-1"
TABLE = """
    CREATE TABLE loanmark_decisions (
        number {number} PRIMARY KEY, id TEXT NOT NULL UNIQUE, decided_at TEXT NOT NULL,
        version TEXT NOT NULL, decision TEXT NOT NULL, risk DOUBLE PRECISION NOT NULL,
        outcome TEXT, outcome_at TEXT, applicant TEXT NOT NULL, answer TEXT NOT NULL
    )
"""


def released_models(folder):
    return Models(shutil.copytree(SAVED, folder, ignore=shutil.ignore_patterns("records*")))


def released_row(identifier, **changes):
    """The sample's first record, which its v2 made, under this ID."""
    return _FIRST_ROW | {"id": identifier} | changes


def applicant_of(row):
    return json.loads(row["applicant"])


@contextmanager
def connected(url):
    engine = sa.create_engine(url.replace("postgresql://", "postgresql+psycopg://"))
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def write_format_1(url, rows):
    table = sa.table("loanmark_decisions", *map(sa.column, rows[0]))
    with connected(url) as connection:
        number = "INTEGER" if url.startswith("sqlite") else "BIGSERIAL"
        connection.exec_driver_sql(TABLE.format(number=number))
        connection.exec_driver_sql("CREATE TABLE loanmark_schema (format INTEGER NOT NULL)")
        connection.exec_driver_sql("INSERT INTO loanmark_schema VALUES (1)")
        connection.execute(table.insert(), rows)


def _first_row():
    address = f"{(SAVED / 'records.db').as_uri()}?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        database.row_factory = sqlite3.Row
        row = dict(database.execute("SELECT * FROM loanmark_decisions").fetchone())
    del row["number"]
    return row


_FIRST_ROW = _first_row()
