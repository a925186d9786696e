import os
from itertools import count

import polars as pl
import pytest
from hypothesis import HealthCheck, settings

from tests.postgres import running_postgres
from tests.support import ON_STATUS, SAMPLE, Models, serve

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith("LOANMARK_")]:
    del os.environ[name]  # a developer's own records must never be touched


@pytest.fixture
def models(tmp_path):
    return Models(tmp_path / "models")


@pytest.fixture
def file(tmp_path):
    """Writes a frame, text or bytes to a new file."""
    numbers = count()

    def write(content):
        content = content.write_csv() if isinstance(content, pl.DataFrame) else content
        path = tmp_path / f"table-{next(numbers)}.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def lender(tmp_path_factory):
    """The bundled loans: v1 has no policy, and v2, which is live, has one. Not to be changed."""
    lender = Models(tmp_path_factory.mktemp("lender") / "models")
    lender.held_out = lender.folder.parent / "held-out.csv"
    lender.train(SAMPLE, *ON_STATUS, "--save-held-out", lender.held_out)
    lender.ok("policy", "--loss", 700, "--margin", 300, "--refer-share", 0.1, "--promote")
    return lender


@pytest.fixture
def lender_copy(lender, tmp_path):
    """A copy of `lender` to change."""
    return lender.copy(tmp_path / "copy")


@pytest.fixture(scope="session")
def api(lender):
    with serve(lender) as server:
        yield server


@pytest.fixture
def applicant(lender):
    return dict(lender.store.manifest("v1").inputs.example)


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The address of an empty database."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'records.db'}"
    return request.getfixturevalue("postgres").new_database()
