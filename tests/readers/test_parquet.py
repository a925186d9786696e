"""A Parquet table keeps its IDs, and only the columns that are needed can fail."""

from datetime import datetime
from decimal import Decimal
from uuid import UUID

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from loanmark.errors import LoanmarkError
from loanmark.readers import writer
from loanmark.readers.source import identify
from tests.readers.formats import read, refusal_under_a_cap
from tests.support import sample

UUIDS = [UUID("fb23a0c1-0000-4000-8000-00000000000a"), UUID(int=1)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "loans.parquet"


@pytest.mark.parametrize(
    "ids",
    [
        pl.Series([Decimal("12345678901234567891"), Decimal(1)], dtype=pl.Decimal(38, 0)),
        pl.Series([Decimal("1.10"), Decimal("1.11")]),
        pl.Series([2**64 - 1, 1], dtype=pl.UInt64),
        pl.Series([2**100 + 1, 1], dtype=pl.Int128),
        pl.Series([uuid.bytes for uuid in UUIDS]),
    ],
)
def test_ids_come_out_as_they_went_in(ids, path, lender, tmp_path):
    sample().head(2).with_columns(loan_id=ids).write_parquet(path)
    expected = list(map(str, UUIDS)) if ids.dtype == pl.Binary else ids.to_list()
    for name in ("out.csv", "out.parquet"):
        lender.ok("score", path, "--output", tmp_path / name)
    as_text = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert as_text["loan_id"].to_list() == list(map(str, expected))
    assert pl.read_parquet(tmp_path / "out.parquet")["loan_id"].to_list() == expected


def test_text_stored_as_binary_is_text(path):
    texts = ["libéré", "sixteen letters.", None]
    pl.DataFrame({"Home": pl.Series(texts).cast(pl.Binary)}).write_parquet(path)
    assert read(path)[0].column("Home").to_list() == texts


def test_unusual_types_are_passed_over_or_read(path, capfd):
    period = pa.field("month", pa.int64(), metadata={"ARROW:extension:name": "pandas.period"})
    zoned = pa.field("at", pa.timestamp("us", "+05:30"))
    schema = pa.schema([("Age", pa.int64()), period, zoned, ("tags", pa.list_(pa.int8()))])
    pq.write_table(pa.table([[30], [600], [datetime(2020, 1, 1, 20)], [[1]]], schema=schema), path)
    assert read(path, needed=["Age"])[0].frame.rows() == [(30,)]
    assert read(path)[0].frame.rows() == [(30, 600, "2020-01-02T01:30:00", "[1]")]
    assert capfd.readouterr().err == ""


def test_only_a_row_with_nothing_in_it_is_empty(path):
    pl.DataFrame({"Age": [30, None, None, 40], "Note": [None, None, "x", None]}).write_parquet(path)
    assert read(path, needed=["Age"])[0].lines.tolist() == [1, 3, 4]


def test_names_are_not_patterns(path):
    columns = {"^a.*$": [1.5], "*": ["=x"], "ab": [2]}
    writer.write(path, [pl.DataFrame(columns)])
    assert read(path)[0].frame.to_dict(as_series=False) == columns
    writer.write(path.with_suffix(".csv"), [pl.DataFrame(columns)])
    assert path.with_suffix(".csv").read_text() == "^a.*$,*,ab\n1.5,'=x,2\n"


def test_a_folder_of_parts_is_one_table(tmp_path):
    pl.DataFrame({"Age": [30, 31], "Debt": [1, 2]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"Debt": [2.125], "Age": [32]}).write_parquet(tmp_path / "b.parquet")
    (tmp_path / "_SUCCESS").touch()
    block, _ = read(tmp_path)
    assert block.frame.rows() == [(30, "1"), (31, "2"), (32, "2.125")]
    assert block.lines.tolist() == [1, 2, 3]
    assert block.stored_numbers["Debt"].all()

    for name, message in [("a.parquet", "is the input"), ("c.parquet", "a part of the input")]:
        with pytest.raises(LoanmarkError, match=message):
            writer.check_target(tmp_path / name, source=tmp_path)

    before = identify(tmp_path)
    pl.DataFrame({"Age": [33]}).write_parquet(tmp_path / "b.parquet")
    assert identify(tmp_path) != before
    with pytest.raises(LoanmarkError, match="only one of them has 'Debt'"):
        read(tmp_path)


def test_partition_folders_are_columns(tmp_path):
    for home in ("own", "rent"):
        (tmp_path / f"Home={home}").mkdir()
        pl.DataFrame({"Age": [30, 31]}).write_parquet(tmp_path / f"Home={home}" / "0.parquet")
    assert read(tmp_path)[0].frame.rows() == [(30, "own"), (31, "own"), (30, "rent"), (31, "rent")]


@pytest.mark.parametrize(
    ("length", "message"), [(32_000, "unpacks to over 64 MB"), (5_000_000, "32,767 characters")]
)
def test_a_long_text_in_every_row_is_refused_in_little_memory(length, message, path):
    notes = pa.DictionaryArray.from_arrays([0] * 100_000, ["x" * length])
    table = pa.table({"Status": ["bad", "good"] * 50_000, "Note": notes})
    pq.write_table(table, path, compression="zstd")
    assert message in refusal_under_a_cap(path)


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["007"]), pl.Binary, pl.String])
@pytest.mark.parametrize("values", [["007", None], [None, None]])
def test_every_type_of_text_is_text(values, dtype, path):
    codes = pl.Series(values, dtype=pl.String)
    pl.DataFrame({"Age": [30, 40], "Code": codes.cast(dtype)}).write_parquet(path)
    assert read(path)[0].column("Code").equals(codes, check_dtypes=True)


def test_parts_are_read_in_the_order_of_their_numbers(tmp_path):
    for part in range(12):
        pl.DataFrame({"Age": [part]}).write_parquet(tmp_path / f"part-{part}.parquet")
    assert read(tmp_path)[0].column("Age").to_list() == list(range(12))
