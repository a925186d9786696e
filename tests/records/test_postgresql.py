"""What only PostgreSQL can do wrong, each on a real server."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import psycopg
import pytest
import sqlalchemy as sa

from loanmark.errors import LoanmarkError, UnavailableError
from loanmark.records.database import Database
from loanmark.records.failures import safe_cause
from loanmark.records.postgresql import postgresql_engine, silence_limit
from tests.postgres import running_pgbouncer, running_postgres
from tests.records.test_durability import asker, assert_stored
from tests.support import free_port, more, serve, traffic, until

PASSWORD = "s3cret"


@contextmanager
def paused(process_ids):
    processes = [psutil.Process(process_id) for process_id in process_ids]
    assert processes
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            process.resume()


def ask_database(url, query="SELECT 1"):
    with closing(Database(url)) as database, database.connect() as connection:
        return connection.scalar(sa.text(query))


def failure_of(url):
    with pytest.raises(LoanmarkError) as failure:
        ask_database(url)
    assert PASSWORD not in str(failure.value)
    return str(failure.value)


@pytest.fixture
def engine(postgres):
    engine = postgresql_engine(postgres.new_database().partition("://")[2])
    yield engine
    engine.dispose()


def test_a_paused_idle_backend_is_replaced_and_no_request_fails(lender_copy, postgres, applicant):
    database = postgres.new_database()
    with serve(lender_copy, database_url=database) as api:
        ask = asker(api, applicant)
        assert ask(0, 0).status_code == 201
        with paused(postgres.backends(database)):
            assert ask(0, 1).status_code == 201
            assert api.get("/decisions/0-1").status_code == 200


def test_a_backend_that_sticks_in_a_query_fails_only_that_request(lender_copy, postgres, applicant):
    database = postgres.new_database()
    with serve(lender_copy, database_url=database) as api, ThreadPoolExecutor(1) as pool:
        ask = asker(api, applicant)
        assert ask(0, 0).status_code == 201
        with psycopg.connect(database) as rival:
            rival.execute("LOCK TABLE loanmark_decisions")
            stuck = pool.submit(ask, 0, 1)
            with paused(until(lambda: postgres.backends(database, "wait_event_type = 'Lock'"))):
                rival.commit()
                assert stuck.result().status_code == 503
                assert "stopped answering" in stuck.result().text
                assert ask(0, 2).status_code == 201
        assert ask(0, 1).status_code == 201


def test_a_backend_that_sticks_in_a_batch_of_statements_is_dropped(engine):
    with silence_limit(0.3), engine.connect() as connection:
        backend = connection.scalar(sa.text("SELECT pg_backend_pid()"))
        rows = [{"text": "x" * 1000}] * 20_000
        with paused([backend]), pytest.raises(sa.exc.DBAPIError) as failure:
            connection.execute(sa.text("SELECT :text"), rows)
        assert connection.invalidated
    assert "stopped answering" in safe_cause(failure.value)


def test_a_dropped_connection_leaves_no_backend_at_work(engine, postgres):
    with silence_limit(0.3), engine.connect() as connection, pytest.raises(sa.exc.DBAPIError):
        connection.execute(sa.text("SELECT pg_sleep(60)"))
    until(lambda: not postgres.backends(str(engine.url)), seconds=5)


@pytest.mark.parametrize(
    "first_statement", ["SELECT pg_advisory_xact_lock(1)", "\nCREATE TABLE t (n int)"]
)
def test_a_migration_may_be_slow_but_the_next_borrower_may_not(engine, first_statement):
    slow_statement = sa.text("SELECT pg_sleep(1)")
    with silence_limit(0.3):
        with engine.begin() as connection:
            connection.execute(sa.text(first_statement))
            connection.execute(slow_statement)
        with engine.connect() as connection, pytest.raises(sa.exc.DBAPIError):
            connection.execute(slow_statement)


def test_a_long_read_goes_on_while_rows_arrive(engine):
    query = sa.text("SELECT repeat('x', 20000), pg_sleep(0.05) FROM generate_series(1, 40)")
    with silence_limit(1), engine.connect() as connection:
        assert len(connection.execute(query).all()) == 40


def test_a_command_has_no_limit_on_a_statement(engine):
    with engine.connect() as connection:
        assert connection.connection.dbapi_connection.silence_seconds is None


def test_two_replicas_work_behind_pgbouncer_in_transaction_mode(lender_copy, postgres, applicant):
    database = postgres.new_database()
    with running_pgbouncer(postgres) as port:
        pooled = database.replace(f":{postgres.port}/", f":{port}/")
        with (
            serve(lender_copy, database_url=pooled) as first,
            serve(lender_copy, database_url=pooled) as second,
        ):
            askers = [asker(first, applicant), asker(second, applicant)]
            with traffic(lambda thread, count: askers[thread % 2](thread, count)) as replies:
                more(replies, 400)
            for count in range(20):
                assert second.get(f"/decisions/0-{count}").status_code == 200
            assert first.get("/monitor").status_code == 200
    assert {reply.status_code for reply in replies} == {201}
    assert_stored(database, replies)


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("{user}:not-{password}@{server}/postgres", "the password is wrong"),
        ("{user}@{server}/postgres", "wants a password"),
        ("{user}:{password}@{server}/absent", "the database does not exist"),
        ("absent:{password}@{server}/postgres", "the user does not exist"),
        ("{user}:{password}@{server}/postgres?sslmode=require", "requires SSL"),
        ("{ssl_user}:{password}@{server}/postgres", "this host and user without SSL"),
        ("{user}:{password}@{nobody}/postgres", "nothing listens"),
        ("{user}:not-{password}@{server},{nobody}/postgres", "the password is wrong"),
        ("{user}:{password}@{server}/postgres?sslmode={password}", "option sslmode has an invalid"),
        ("{user}:{password}@{server}/postgres?connect_timeout=x", "option connect_timeout has"),
        ("{user}:{password}@{server}/postgres?pgbouncer=true", "the option 'pgbouncer'"),
        ("{user}:a@{password}@{server}/postgres", "%40"),
        ("{user}@127.0.0.1:{password}/postgres", "not a valid PostgreSQL address"),
    ],
)
def test_a_failure_to_connect_names_its_cause_and_no_secret(postgres, address, cause):
    address = address.format(
        user=postgres.new_user(PASSWORD),
        ssl_user=postgres.new_user(PASSWORD, rule="hostssl"),
        password=PASSWORD,
        server=f"127.0.0.1:{postgres.port}",
        nobody=f"127.0.0.1:{free_port()}",
    )
    assert cause in failure_of(f"postgresql://{address}")


def test_each_fault_of_a_certificate_is_named():
    with running_postgres() as cluster:
        certificate = cluster.offer_ssl()
        url = cluster.new_database()
        verified = f"{url}?sslmode=verify-full&sslrootcert="
        assert "cannot be read" in failure_of(f"{verified}{certificate}.absent")
        assert "not trusted" in failure_of(f"{verified}system")
        assert "another host name" in failure_of(f"{verified}{certificate}")
        assert ask_database(f"{url}?sslmode=verify-ca&sslrootcert={certificate}") == 1


def test_a_commit_that_no_standby_confirms_stays_unseen():
    with running_postgres() as cluster:
        url = cluster.new_database()
        with psycopg.connect(url) as connection:
            connection.execute("CREATE TABLE t (n int)")
        cluster.restart_with("synchronous_standby_names = 'absent'")
        engine = postgresql_engine(url.partition("://")[2])
        with silence_limit(0.3), pytest.raises(sa.exc.DBAPIError), engine.begin() as connection:
            connection.execute(sa.text("INSERT INTO t VALUES (1)"))
        with engine.connect() as connection:
            assert connection.scalar(sa.text("SELECT count(*) FROM t")) == 0
        engine.dispose()


def test_a_failed_statement_is_named_without_its_values(postgres):
    with pytest.raises(UnavailableError) as failure:
        ask_database(postgres.new_database(), "SELECT CAST('Ada Lovelace' AS int)")
    assert "InvalidTextRepresentation, SQLSTATE 22P02" in str(failure.value)
    assert "Ada" not in str(failure.value)


def test_a_database_in_sql_ascii_keeps_any_text(lender_copy, postgres, applicant):
    body = {"id": "Staż-貸", "applicant": applicant | {"Home": "własny"}}
    with serve(lender_copy, database_url=postgres.new_database("SQL_ASCII")) as api:
        assert api.post("/decisions", json=body).status_code == 201
        assert api.post("/decisions", json=body).status_code == 200
        assert "własny" in api.get("/decisions/Staż-貸").text


def test_a_database_in_latin1_is_refused_with_the_remedy(lender_copy, postgres, applicant):
    with serve(lender_copy, database_url=postgres.new_database("LATIN1")) as api:
        reply = asker(api, applicant)(0, 0)
    assert reply.status_code == 503
    assert "LATIN1" in reply.text
    assert "--encoding=UTF8" in reply.text


@pytest.mark.parametrize(
    "address",
    [
        "{login}@127.0.0.1:{closed},127.0.0.1:{port}/{name}?target_session_attrs=read-write",
        "{login}@127.0.0.1:{port},[::1]/{name}",
        "{login}@/{name}?host=127.0.0.1:{closed}&host=127.0.0.1:{port}",
        "{login}@127.0.0.1:{port}/{name}?connect_timeout=3&client_encoding=latin1",
    ],
)
def test_an_address_may_have_several_hosts_and_libpqs_options(postgres, address):
    name = postgres.new_database().rpartition("/")[2]
    login = f"{postgres.new_user('a/b,c@d')}:a/b,c%40d"
    address = address.format(login=login, closed=free_port(), port=postgres.port, name=name)
    assert ask_database(f"postgresql://{address}", "SELECT 'ż' || current_database()") == f"ż{name}"
