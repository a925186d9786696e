"""Nothing that was acknowledged is lost or doubled."""

import resource
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psycopg

from loanmark.records.ledger import Ledger
from tests.support import more, serve, traffic, until

NO_REPLY = 599


def asker(api, applicant):
    """Make a function that asks for a new decision. A lost connection gives `NO_REPLY`."""

    def ask(thread, count):
        body = {"id": f"{thread}-{count}", "applicant": applicant}
        try:
            return api.post("/decisions", json=body)
        except httpx2.TransportError:
            return httpx2.Response(NO_REPLY)

    return ask


def assert_stored(database, replies):
    """Check that each acknowledged decision is in the database, and that no ID is there twice."""
    ledger = Ledger(database)
    stored = [tuple(row) for page in ledger.pages(["id", "decided_at"]) for row in page]
    ledger.database.close()
    decisions = [reply.json() for reply in replies if reply.is_success]
    acknowledged = {(decision["id"], decision["decided_at"]) for decision in decisions}
    assert acknowledged
    assert acknowledged <= set(stored)
    assert len(stored) == len(dict(stored))


def test_killing_two_workers_under_load_loses_nothing(lender_copy, database, applicant):
    with (
        serve(lender_copy, workers=2, database_url=database) as api,
        traffic(asker(api, applicant), 8) as replies,
    ):
        more(replies, 400)
        api.kill()
    assert {reply.status_code for reply in replies} <= {201, NO_REPLY}
    assert_stored(database, replies)


def test_four_workers_start_on_an_empty_database_and_one_id_is_stored_once(
    lender_copy, database, applicant
):
    with (
        serve(lender_copy, workers=4, database_url=database) as api,
        ThreadPoolExecutor(24) as pool,
    ):
        for identifier in "abc":
            bodies = [{"id": identifier, "applicant": applicant}] * 24
            futures = [pool.submit(api.fresh, "POST", "/decisions", json=body) for body in bodies]
            replies = [future.result() for future in futures]
            assert sorted(reply.status_code for reply in replies) == [200] * 23 + [201]
            assert len({reply.text for reply in replies}) == 1
    assert_stored(database, replies)


def test_with_no_room_to_write_there_is_a_503_and_no_decision(lender_copy, applicant):
    with serve(lender_copy, access_log=False) as api:
        ask = asker(api, applicant)
        api.process.rlimit(resource.RLIMIT_FSIZE, (120_000, resource.RLIM_INFINITY))
        replies = [ask(0, count) for count in range(120)]
        assert (replies[0].status_code, replies[-1].status_code) == (201, 503)
        assert "decision" not in replies[-1].json()
        assert api.post("/predict", json=applicant).is_success
        api.process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert ask(0, 119).status_code == 201
    assert_stored(f"sqlite:///{lender_copy.folder}/records.db", replies)


def test_predictions_go_on_and_nothing_is_lost_across_a_database_crash(
    lender_copy, postgres, applicant
):
    database = postgres.new_database()
    with (
        serve(lender_copy, database_url=database) as api,
        traffic(asker(api, applicant)) as replies,
    ):
        more(replies)
        postgres.crash()
        try:
            until(lambda: replies[-1].status_code == 503)
            with serve(lender_copy, database_url=database) as started_meanwhile:
                for server in (api, started_meanwhile):
                    assert server.post("/predict", json=applicant).is_success
                    assert server.get("/health/ready").is_success
        finally:
            postgres.start()
        until(lambda: replies[-1].status_code == 201)
    assert {reply.status_code for reply in replies} == {201, 503}
    assert_stored(database, replies)


def test_a_database_that_hangs_gets_a_503_and_no_decision_is_stored_later(
    lender_copy, postgres, applicant
):
    database = postgres.new_database()
    with serve(lender_copy, database_url=database) as api, ThreadPoolExecutor(3) as pool:
        ask = asker(api, applicant)
        assert ask(0, 0).status_code == 201
        with psycopg.connect(database) as rival:
            rival.execute("LOCK TABLE loanmark_decisions")
            looked_up = pool.submit(api.get, "/decisions/0-0")
            assert ask(0, 1).status_code == looked_up.result().status_code == 503
        assert ask(0, 1).status_code == 201
