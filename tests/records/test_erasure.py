"""Nothing of an erased decision stays in SQLite's files."""

import json
import random
import re
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from loanmark.records.ledger import Ledger
from loanmark.records.origin import Origin
from loanmark.records.record import Record, format_time
from loanmark.records.tables import reviews
from tests.records.format_1 import released_models, released_row, write_format_1

START = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def released(tmp_path):
    return released_models(tmp_path / "released")


@pytest.fixture
def ledger(released):
    ledger = Ledger(f"sqlite:///{released.folder}/records.db", released.store)
    with closing(ledger.database):
        yield ledger


def marked_rows(numbers):
    """Rows of many sizes, some over a page long, in which every part shows the row's number."""
    sizes = random.Random(0)
    return [
        released_row(
            f"<id {number}>",
            decided_at=format_time(START + timedelta(minutes=number)),
            outcome=None,
            outcome_at=None,
            applicant=json.dumps({"Home": f"<field {number}>" * sizes.choice([1, 5, 20, 20, 400])}),
            answer=json.dumps({"probabilities": {"bad": 0, "good": 1}, "x": f"<answer {number}>"}),
            risk=sizes.choice([0.0, sizes.random()]),
        )
        for number in numbers
    ]


def add(ledger, released, rows):
    origin = Origin.of(released.store.manifest("v2"))
    for start in range(0, len(rows), 10):
        ledger.add(
            [
                Record(**row, origin=origin, context=row["applicant"].replace("field", "context"))
                for row in rows[start : start + 10]
            ]
        )


def review_at_random(ledger, numbers):
    """Add reviews of many sizes, out of order, so that some decisions have several."""
    draws = random.Random(2)
    for number in draws.choices(numbers, k=len(numbers)):
        note = f"<note {number}>" * draws.choice([0, 1, 20, 400]) or None
        assert ledger.add_review(f"<id {number}>", "approve", f"<officer {number}>", note)


def numbers_in_files(released):
    content = b"".join(path.read_bytes() for path in released.folder.glob("records.db*"))
    return {int(number) for number in re.findall(rb"<[a-z]+ (\d+)>", content)}


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_third_of_the_decisions_are_erased_at_random_and_leave_no_trace(
    ledger, released, is_migrated
):
    rows = marked_rows(range(1500))
    if is_migrated:
        write_format_1(f"sqlite:///{ledger.database.file}", rows)
    else:
        add(ledger, released, rows)
    ledger.set_outcomes({row["id"]: "good" for row in rows})
    review_at_random(ledger, range(1500))

    erased = random.Random(1).sample(range(1500), 500)
    for number in erased:
        assert ledger.erase(f"<id {number}>")
    kept = set(range(1500)) - set(erased)
    assert numbers_in_files(released) == kept
    for number in kept:
        assert ledger.get(f"<id {number}>").applicant == rows[number]["applicant"]
    add(ledger, released, [rows[erased[0]]])
    assert ledger.get(rows[erased[0]]["id"]).outcome is None


def test_pruning_erases_reviews_and_frees_their_rows(ledger, released):
    add(ledger, released, marked_rows(range(2600)))
    review_at_random(ledger, range(2500))
    review_at_random(ledger, range(2400, 2600))
    assert ledger.prune(START + timedelta(minutes=2500)) == 2500
    assert numbers_in_files(released) == set(range(2500, 2600))
    with ledger.database.connect() as connection:
        assert connection.scalar(sa.select(sa.func.count()).select_from(reviews)) < 2250
    assert ledger.prune(START + timedelta(minutes=2590)) == 90
    assert numbers_in_files(released) == set(range(2590, 2600))


def test_pruning_leaves_no_trace_and_its_space_is_used_again(ledger, released):
    sizes = []
    for start in range(0, 12_000, 3000):
        end = start + 3000
        add(ledger, released, marked_rows(range(start, end)))
        assert ledger.prune(START + timedelta(minutes=end - 100))
        assert numbers_in_files(released) == set(range(end - 100, end))
        for number in range(end - 100, end - 90):  # beside the space that was freed
            ledger.erase(f"<id {number}>")
        assert numbers_in_files(released) == set(range(end - 90, end))
        sizes.append(ledger.database.file.stat().st_size)
    assert sizes[-1] < 1.1 * sizes[1]
