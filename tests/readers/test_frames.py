"""Frames are read by the rules of Parquet, and every format gives the same values."""

from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from loanmark.errors import LoanmarkError
from loanmark.readers import columns
from loanmark.scoring.tables import predict
from tests.readers.formats import read
from tests.support import loans, prepared, sample


def as_pandas(frame):
    return pd.DataFrame(frame.to_dict(as_series=False))


def scored(lender, frame):
    return predict(lender.store.load(), frame, None, None, None, "utf-8", None)


@pytest.mark.parametrize(
    ("value", "dtype", "expected"),
    [
        (2**62 + 1, "Int64", 2**62 + 1),
        (2**62 + 1, "int64[pyarrow]", 2**62 + 1),
        (0.1, "float32", 0.1),
        (0.1, "Float64", 0.1),
        (True, "boolean", "true"),
        (True, "bool[pyarrow]", "true"),
        ("007", "category", "007"),
        ("007", "string", "007"),
        (b"rent", "object", "rent"),
        (Decimal("1.10"), "object", "1.10"),
        (datetime(2020, 1, 2), "datetime64[s]", "2020-01-02"),
        (datetime(2020, 1, 2), "timestamp[us][pyarrow]", "2020-01-02"),
        (datetime(2020, 1, 2).date(), "date32[pyarrow]", "2020-01-02"),
        (datetime(2020, 1, 2, 3), "datetime64[ns, Asia/Kolkata]", "2020-01-02T03:00:00"),
        ("2020-01", "period[M]", "2020-01"),
    ],
)
def test_a_pandas_column_of_any_dtype_is_read(value, dtype, expected):
    frame = pd.DataFrame({"Age": [30, 40], "Value": pd.Series([value, None], dtype=dtype)})
    assert read(frame)[0].column("Value").to_list() == [expected, None]


def test_floats_among_text_are_marked():
    block, _ = read(pd.DataFrame({"Income": [2.125, "2.125"]}))
    assert block.stored_numbers["Income"].tolist() == [True, False]


@pytest.mark.parametrize(
    "ids",
    [
        pd.Series([2**62 + 1, None], dtype="Int64"),
        pd.Series(["007", "008"], dtype="category"),
        pd.Series([2**100, "a"]),
        pd.Series([1.0, 2.0], dtype="float32"),
    ],
)
def test_pandas_ids_and_the_index_come_back_as_they_were(ids, lender):
    frame = as_pandas(sample().head(2)).assign(loan_id=ids).set_axis(["x", "x"])
    pd.testing.assert_series_equal(scored(lender, frame)["loan_id"], frame["loan_id"])


def test_an_empty_row_keeps_its_place(lender):
    frame = as_pandas(sample().head(2)).reindex([0, 9, 1])
    with pytest.warns(UserWarning, match="Empty rows.* row 1"):
        assert scored(lender, frame)["prediction"].isna().tolist() == [False, True, False]


def test_rows_are_counted_across_blocks(monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_CELLS", 1)
    block, _ = read(pl.DataFrame({"^a.*$": np.arange(2500.0), "*": np.arange(2500)}))
    assert block.lines.tolist() == block.column("*").to_list() == list(range(2500))


def test_column_names_that_are_unclear_get_a_message(lender):
    frame = as_pandas(sample().head(2))
    with pytest.raises(LoanmarkError, match="MultiIndex"):
        scored(lender, pd.concat({"loan": frame}, axis=1))
    with pytest.raises(LoanmarkError, match="Age: two columns have this name"):
        scored(lender, pd.concat([frame, frame["Age"]], axis=1))


@pytest.mark.parametrize("seed", range(8))
def test_every_format_gives_the_same_input_values(seed, file, tmp_path):
    random = np.random.default_rng(seed)
    rows = int(random.integers(100, 300))
    scale = 10.0 ** random.integers(-12, 12)
    frame = loans(rows, seed).with_columns(
        Ratio=pl.Series([float(f"{x:.14e}") for x in random.normal(size=rows) * scale]),
        Grade=pl.Series(random.choice(["007", "1.10", "x y", "é", "NA"], rows)),
        Insured=pl.Series(random.random(rows) < 0.5).scatter(random.integers(rows, size=9), None),
    )
    frame.write_parquet(tmp_path / "loans.parquet")
    frame.write_excel(tmp_path / "loans.xlsx", position=tuple(random.integers(4, size=2).tolist()))
    pandas = as_pandas(frame)
    decimals = frame.with_columns(pl.col("Income").cast(pl.String).cast(pl.Decimal(18, 2)))
    others = [tmp_path / "loans.parquet", tmp_path / "loans.xlsx", frame, pandas]
    expected = prepared(file(frame)).features
    for source in [*others, decimals, pandas.convert_dtypes(), pandas.astype(object)]:
        features = prepared(source).features
        assert features.inputs.names == expected.inputs.names
        assert_array_equal(features.input_values, expected.input_values)
