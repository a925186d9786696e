"""The exported SQL, run on real databases and compared with `score`."""

import shutil
import sqlite3
from contextlib import closing

import duckdb
import polars as pl
import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import loanmark
from loanmark.export.sql import select
from loanmark.export.sql.syntax import identifier
from loanmark.scoring.scorecard import scorecard
from tests.export import tables
from tests.support import ON_STATUS, ROOT, SAMPLE, Models, clouds, loans, public, sample

pytestmark = pytest.mark.filterwarnings("ignore:Far more blanks")
TABLE = 'loan "book"; --'
SQL_TYPES = {pl.String: "TEXT", pl.Boolean: "BOOLEAN", pl.Float64: "DOUBLE PRECISION"}


def execute(connection, frame, query, placeholder="?"):
    """Stores the frame as the table, and returns the query's result in the order of its IDs."""
    columns = [f"{identifier(n)} {SQL_TYPES.get(t, 'BIGINT')}" for n, t in frame.schema.items()]
    cursor = connection.cursor()
    cursor.execute(f"CREATE TABLE {identifier(TABLE)} ({', '.join(columns)})")
    values = ", ".join([placeholder] * frame.width)
    cursor.executemany(f"INSERT INTO {identifier(TABLE)} VALUES ({values})", frame.rows())
    rows = cursor.execute(query).fetchall()
    names = [column[0] for column in cursor.description]
    assert names[: frame.width + 3] == [*frame.columns, "probability", "score", "decision"]
    return pl.DataFrame(rows, names, orient="row", infer_schema_length=None).sort("id")


def on_sqlite(frame, query):
    with closing(sqlite3.connect(":memory:")) as connection:
        return execute(connection, frame, query)


def on_duckdb(frame, query):
    with duckdb.connect() as connection:
        connection.register(TABLE, frame.to_arrow())
        return connection.sql(query).pl().sort("id")


@pytest.fixture(params=["sqlite", "postgresql", "duckdb", "duckdb's own"])
def run(request):
    """A function that scores a frame with a version's SQL."""

    def on_postgresql(frame, query):
        with psycopg.connect(request.getfixturevalue("postgres").new_database()) as connection:
            return execute(connection, frame, query, "%s")

    def score(version, frame, model=None):
        dialect = "duckdb" if request.param == "duckdb's own" else None
        engine = {"sqlite": on_sqlite, "postgresql": on_postgresql}.get(request.param, on_duckdb)
        return engine(frame, select(scorecard(version, model), TABLE, dialect))

    return score


def assert_same_as_score(found, version, frame, model=None):
    expected = version.predict(frame, model=model, reasons=4)
    expected = expected.rename({f"probability_{version.manifest.labels.positive}": "probability"})
    names = [name for name in found.columns[frame.width :] if name in expected.columns]
    assert {"probability", "reason_1", "reason_1_text", "warnings"} <= set(names)
    types = {name: pl.Float64 if expected[name].dtype.is_float() else pl.String for name in names}
    assert_frame_equal(
        found[names].cast(types), expected[names].cast(types), abs_tol=1e-9, rel_tol=1e-12
    )


@pytest.fixture(scope="module", params=["curves", "standard", "none"])
def version(request):
    return tables.trained(transform=request.param, classifiers=["logistic", "lda"])


@pytest.mark.parametrize("model", ["logistic", "lda"])
def test_sql_gives_the_answers_of_score_on_odd_applicants(run, version, model):
    frame = tables.applicants()
    found = run(version, frame, model)
    assert_same_as_score(found, version, frame, model)
    assert set(found["decision"]) == {"approve", "refer", "decline"}
    assert found.columns[-4:] == ["expected_loss", "rules", "rule_codes", "warnings"]


def test_a_decline_with_no_effect_that_adds_risk_gets_its_shortfalls(run):
    trained = loanmark.train(loans(2000), target="Status", positive="bad", classifiers="logistic")
    version = loanmark.set_policy(trained, approve_below=0, decline_from=0)
    frame = loans(500, seed=1).with_row_index("id")
    found = run(version, frame)
    assert (found["reason_1_effect"] < 0).any()
    assert_same_as_score(found, version, frame)


def test_a_value_at_any_edge_falls_on_the_same_side(version):
    card, frame = scorecard(version), tables.applicants(60)
    for effects in card.terms:
        term = effects.term
        if effects.pieces and frame.schema.get(term.name) == pl.Float64:
            edges = [term.low, term.high, *(piece.end for piece in effects.pieces[:-1])]
            frame = frame.with_columns(frame[term.name].scatter(range(len(edges)), edges))
    assert_same_as_score(on_duckdb(frame, select(card, TABLE)), version, frame)


REAL_TABLES = {
    "hmeq.csv": {"target": "BAD", "positive": "1"},
    "heloc.csv": {"target": "RiskPerformance", "positive": "Bad"},
    "lending_club_2011.csv": {"target": "loan_status", "positive": "Charged Off"},
}


@pytest.fixture(scope="module", params=REAL_TABLES)
def real_table(request):
    """A version with a policy, and a thousand loans that it never saw."""
    frame = pl.read_csv(public(request.param), infer_schema_length=None)
    fitted = loanmark.train(frame[1000:9000], classifiers="logistic", **REAL_TABLES[request.param])
    version = loanmark.set_policy(fitted, loss=700, margin=300, refer_share=0.1)
    return version, frame.head(1000).with_row_index("id")


def test_sql_gives_the_answers_of_score_on_real_tables(run, real_table):
    assert_same_as_score(run(*real_table), *real_table)


def test_a_version_of_the_first_release_can_be_exported(run):
    version = loanmark.load(ROOT / "tests" / "saved" / "format-1")
    frame = loans(300, seed=2).with_row_index("id")
    assert_same_as_score(run(version, frame), version, frame)


def test_a_table_of_text_is_read_as_a_file_is_and_a_bad_cell_gets_no_answer(run, lender):
    version = lender.store.load()
    frame = sample().head(300).cast(pl.String).fill_null("").with_row_index("id")
    assert_same_as_score(run(version, frame), version, frame)

    bad_cells = ["1,200", "12k", "1.2.3", "1-2", "e", "inf"]
    spoiled = frame.head(6).with_columns(Income=pl.Series(bad_cells))
    found = run(version, spoiled)
    for name in ("probability", "score", "decision", "reason_1"):
        assert found[name].is_null().all()
    assert set(found["warnings"]) == {"(a cell cannot be read)"}


NAMES = st.text(st.characters(min_codepoint=33, max_codepoint=126), min_size=1, max_size=8)


@settings(max_examples=10)
@given(NAMES, NAMES, st.integers(0, 1000))
def test_any_name_and_category_stays_data(name, category, seed):
    def renamed(frame):
        homes = pl.col("Home").replace("rent", f"x{category}")
        return frame.with_columns(homes).rename({"Home": f"x{name}"})

    version = loanmark.train(
        renamed(loans(300, seed)), target="Status", positive="bad", classifiers="logistic", folds=2
    )
    frame = renamed(loans(50, seed + 1)).with_row_index("id")
    query = select(scorecard(version), TABLE)
    for engine in (on_sqlite, on_duckdb):
        assert_same_as_score(engine(frame, query), version, frame)


def test_equal_rows_are_all_returned_and_a_missing_column_is_an_error(lender):
    query = select(scorecard(lender.store.load()), TABLE)
    frame = pl.concat([sample().head(3)] * 2).with_row_index("id")
    assert on_sqlite(frame, query)["id"].to_list() == list(range(6))
    with pytest.raises(sqlite3.OperationalError, match="Home"):
        on_sqlite(frame.drop("Home"), query)


def test_the_command_writes_the_query(lender, tmp_path):
    path = tmp_path / "score.sql"
    lender.ok("export", "--format", "sql", "--table", "main.t", "--output", path, "--reasons", 1)
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE t AS FROM read_csv(?)", [str(SAMPLE)])
        found = connection.sql(path.read_text()).pl()
    assert "reason_2" not in found.columns
    assert sorted(found["score"]) == sorted(lender.score(SAMPLE)["score"])
    lender.ok("export", "--format", "sql", "--table", "t", "--output", path, "--dialect", "spark")
    assert "`applicants`.`Income`" in path.read_text().replace("applicants.", "`applicants`.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--format sql --table t --model knn", "with the training rows"),
        ("--format points --model forest", "its trees look at several columns"),
        ("--format sql", "needs --table"),
        ("--format sql --table t --dialect orakle", "has no 'orakle'"),
        ("--format points --table t", "only for --format sql"),
        ("--format points", "name a .csv or an .xlsx file"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_the_cause(tmp_path, options, message):
    models = Models(shutil.copytree(ROOT / "tests" / "saved" / "format-1", tmp_path / "models"))
    assert message in models.refused("export", "--output", tmp_path / "out", *options.split())
    assert not (tmp_path / "out").exists()


def test_many_classes_are_refused(models, file):
    models.train(file(clouds(3, 90)), "--target", "kind")
    assert "3 classes" in models.refused("export", "--format", "points", "--output", file(""))
    models.train(file(loans()), *ON_STATUS, "--classifiers", "knn")
    assert "--classifiers logistic" in models.refused(
        "export", "--format", "points", "--output", file("")
    )
