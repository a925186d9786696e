"""Listing decisions: the filters, the order and the cursor."""

import random
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from loanmark.records.origin import Origin
from loanmark.records.record import Record, format_time
from tests.records.test_decisions import decide
from tests.support import serve

START = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def stored(ledger, lender):
    """Records that share five times, out of order, and the IDs of those with a review."""
    draws, origin = random.Random(0), Origin.of(lender.store.manifest("v2"))
    records = [
        Record(
            id=f"{number:03}",
            decided_at=format_time(START + timedelta(days=draws.randrange(5))),
            version=draws.choice(["v2", "v7"]),
            decision=draws.choice(["approve", "refer", "decline"]),
            risk=0.5,
            outcome=None,
            outcome_at=None,
            applicant="{}",
            answer="{}",
            origin=origin,
        )
        for number in range(120)
    ]
    ledger.add(records)
    reviewed_ids = [record.id for record in draws.choices(records, k=60)]
    for decision_id in reviewed_ids:
        ledger.add_review(decision_id, draws.choice(["approve", "decline"]), "officer-7")
    return records, reviewed_ids


def pages(api, **query):
    query = {name: value for name, value in query.items() if value is not None}
    while True:
        page = api.get("/decisions", params=query).json()
        yield page["decisions"]
        if page["next"] is None:
            return
        query["cursor"] = page["next"]


def test_every_combination_of_filters_lists_its_matches_newest_first(recorder, stored):
    records, reviewed_ids = stored
    records.sort(key=lambda record: (record.decided_at, record.id), reverse=True)
    for decision, reviewed, version, since, until in product(
        [None, "refer"],
        [None, True, False],
        [None, "v7", "v9"],
        [None, "2020-01-02"],
        [None, "2020-01-04"],
    ):
        expected = [
            record.id
            for record in records
            if decision in (None, record.decision)
            and reviewed in (None, record.id in reviewed_ids)
            and version in (None, record.version)
            and (since or "0") <= record.decided_at < (until or "9")
        ]
        query = {"decision": decision, "reviewed": reviewed, "version": version}
        listed = list(pages(recorder, **query, since=since, until=until, limit=7))
        assert [item["id"] for page in listed for item in page] == expected
        assert listed[-1] or not expected


def test_paging_is_not_disturbed_by_new_or_erased_decisions(recorder, stored, applicant):
    listed_ids = []
    for page in pages(recorder, limit=25):
        assert page[0] == recorder.get(f"/decisions/{page[0]['id']}").json()
        listed_ids += [item["id"] for item in page]
        decide(recorder, f"new {len(listed_ids)}", applicant)
        recorder.delete(f"/decisions/{page[-1]['id']}")
    assert sorted(listed_ids) == [record.id for record in stored[0]]
    assert next(pages(recorder))[0]["id"] == "new 120"


def test_a_faulty_query_is_refused(lender_copy, applicant):
    with serve(lender_copy) as api:
        assert api.get("/decisions").json() == {"decisions": [], "next": None}
        for decision_id in "ab":
            decide(api, decision_id, applicant)
        cursor = api.get("/decisions?limit=1").json()["next"]
        for query in (
            *(f"cursor={damaged}" for damaged in ("", "é", cursor[:-1], f"B{cursor[1:]}")),
            *("limit=0", "limit=1001", "decision=maybe", "reviewed=some", "version=%00"),
            *("since=2020", "until=2020-01-01&since=2020-01-01", "offset=1"),
        ):
            reply = api.get(f"/decisions?{query}")
            assert reply.status_code == 422, query
            assert reply.json()["errors"][0]["field"] == query.partition("=")[0]
