from contextlib import closing

import pytest

from loanmark.records.ledger import Ledger
from tests.support import serve


@pytest.fixture
def recorder(lender_copy, database):
    """A server that records to an empty database."""
    with serve(lender_copy, database_url=database) as server:
        yield server


@pytest.fixture
def ledger(database):
    ledger = Ledger(database)
    with closing(ledger.database):
        yield ledger
