"""A released database upgrades by itself, whole."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from loanmark.records.ledger import Ledger
from loanmark.records.tables import metadata
from tests.records.format_1 import (
    applicant_of,
    connected,
    released_models,
    released_row,
    write_format_1,
)
from tests.support import LOANMARK, clean_environment, serve, until

APPLICANT = applicant_of(released_row(""))


@pytest.fixture
def released(tmp_path):
    return released_models(tmp_path / "released")


def decide(api, identifier, applicant=APPLICANT):
    return api.fresh("POST", "/decisions", json={"id": identifier, "applicant": applicant})


def scalar(database, query):
    with connected(database) as connection:
        return connection.exec_driver_sql(query).scalar()


def test_the_migrations_make_the_tables_that_the_code_uses(database):
    ledger = Ledger(database)
    with closing(ledger.database), ledger.database.connect() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": "loanmark_revision"}
        )
        assert compare_metadata(context, metadata) == []


def test_a_record_joins_the_version_of_its_name_only_if_that_version_gives_its_answer(
    released, database, monkeypatch, tmp_path
):
    other_fields = {"Debt": 5.0, "Town": "Vic", "Job": None}
    rows = [
        released_row("fits"),
        released_row(".."),
        released_row("other-risk", risk=0.5),
        released_row("other-policy", decision="decline"),
        released_row("other-type", applicant=json.dumps(APPLICANT | {"Age": "old"})),
        released_row("other-columns", applicant=json.dumps(other_fields)),
        released_row("deleted", version="v9"),
    ]
    write_format_1(database, rows)
    identity = released.store.manifest("v2").identity
    with serve(released, database_url=database) as api:
        assert api.get("/monitor").json()["decisions"]["total"] == 2
        for row in rows:
            stored = api.get(f"/decisions/{row['id'].replace('.', '%2E')}").json()
            assert (stored["identity"] == identity) == (row["id"] in ("fits", ".."))
            assert stored["applicant"] == applicant_of(row)
            assert json.loads(row["answer"]).items() <= stored.items()
            for name in ("decided_at", "version", "outcome", "outcome_at"):
                assert stored[name] == row[name]
            assert decide(api, row["id"], applicant_of(row)).status_code == 200
            assert decide(api, row["id"], APPLICANT | {"Rate": 3}).status_code == 409
        respelled = {"Debt": "5", "Town": " VIC", "Job": "", "Unscored": 1}
        assert decide(api, "other-columns", respelled).status_code == 200
        outcomes = [{"id": row["id"], "outcome": "GOOD"} for row in rows]
        assert api.post("/outcomes", json={"rows": outcomes}).json()["attached"] == len(rows)
        assert decide(api, "new").status_code == 201
        assert api.delete("/decisions/%2E%2E").status_code == 204

    monkeypatch.setenv("LOANMARK_DATABASE_URL", database)
    released.ok("records", "export", "--output", tmp_path / "all.csv")
    exported = pl.read_csv(tmp_path / "all.csv")
    assert exported.height == len(rows)
    assert {*APPLICANT, *other_fields} <= set(exported.columns)


def test_the_upgrade_waits_for_a_models_folder(models, released, database, monkeypatch):
    write_format_1(database, [released_row("a")])
    monkeypatch.setenv("LOANMARK_DATABASE_URL", database)
    assert "needs the models folder" in models.refused("records", "prune", "--older-than", 0)
    assert scalar(database, "SELECT format FROM loanmark_schema") == 1
    assert "format 2" in released.ok("records", "upgrade")
    # This number is what makes the released loanmark refuse the records.
    assert scalar(database, "SELECT format FROM loanmark_schema") == 2


def test_an_upgrade_that_is_killed_changes_nothing_and_several_workers_then_finish_it(
    released, database
):
    count = 30_000
    write_format_1(database, [released_row(str(number)) for number in range(count)])
    if database.startswith("sqlite"):
        file = Path(database.removeprefix("sqlite:///"))
        size = file.stat().st_size

        def is_copying():
            return file.stat().st_size > size
    else:

        def is_copying():
            inserts = "query LIKE 'INSERT INTO loanmark_contents%%'"
            return scalar(database, f"SELECT count(*) FROM pg_stat_activity WHERE {inserts}")

    command = [LOANMARK, "records", "upgrade", "--models-dir", released.folder]
    environment = clean_environment(LOANMARK_DATABASE_URL=database)
    with subprocess.Popen(command, env=environment) as upgrade:
        try:
            until(is_copying)
        finally:
            upgrade.kill()
    assert scalar(database, "SELECT format FROM loanmark_schema") == 1
    assert scalar(database, "SELECT count(applicant) FROM loanmark_decisions") == count

    with serve(released, workers=3, database_url=database) as api, ThreadPoolExecutor(9) as pool:
        replies = pool.map(lambda number: decide(api, number), range(9))
        assert {reply.status_code for reply in replies} <= {200, 503}
        until(lambda: decide(api, "new").is_success, seconds=120)
        assert api.get("/monitor").json()["decisions"]["total"] == count + 1


def test_a_backup_of_either_format_is_opened_when_it_is_moved_over_the_file(released, tmp_path):
    file, backup = released.folder / "records.db", tmp_path / "backup.db"
    with serve(released) as api:
        decide(api, "before")
        backup.write_bytes(file.read_bytes())
        decide(api, "after")
        backup.replace(file)
        assert api.get("/decisions/after").status_code == 404
        assert [decide(api, name).status_code for name in ("before", "after")] == [200, 201]

        write_format_1(f"sqlite:///{backup}", [released_row("old")])
        backup.replace(file)
        assert [decide(api, name).status_code for name in ("old", "before")] == [200, 201]
    assert scalar(f"sqlite:///{file}", "PRAGMA integrity_check") == "ok"


def test_a_restored_file_that_everybody_can_read_is_made_private(released):
    write_format_1(f"sqlite:///{released.folder / 'records.db'}", [released_row("old")])
    (released.folder / "records.db").chmod(0o644)
    released.ok("records", "upgrade")
    assert (released.folder / "records.db").stat().st_mode & 0o077 == 0
