"""The decoder of many rows against the schema that goes row by row."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import loanmark
from loanmark.api.schemas.requests import RequestSchemas
from loanmark.errors import InputError
from loanmark.readers.numbers import NumberReader
from tests.export import tables
from tests.support import answers, loans

ODD_VALUES = [
    None,
    "",
    " RENT ",
    "boat",
    "\0",
    "NA",
    "x" * 40_000,
    "2020-02-30",
    "7",
    True,
    7,
    -9,
    1e308,
    [],
    {},
]


@pytest.fixture(scope="module")
def manifest():
    """Its columns have plain names, since the decoder takes no name with a quotation mark."""
    manifest = tables.trained(classifiers="logistic").manifest
    columns = [column for column in manifest.inputs.columns if column.name != tables.INCOME]
    return manifest.model_copy(
        update={
            "inputs": manifest.inputs.with_columns(columns).model_copy(
                update={"ignored": ["Status"]}
            )
        }
    )


@given(st.data())
def test_it_gives_the_same_values_or_leaves_the_body_to_the_schema(manifest, data):
    schemas, inputs = RequestSchemas(manifest, 100), manifest.inputs
    changes = st.dictionaries(
        st.sampled_from([*inputs.names, "Status"]), st.sampled_from(ODD_VALUES), max_size=1
    )
    rows = [
        inputs.example | change for change in data.draw(st.lists(changes, min_size=1, max_size=3))
    ]
    decoded = schemas.applicants_decoder.decode(json.dumps({"rows": rows}).encode())
    try:
        expected = inputs.encode_rows(schemas.applicants.validate_rows(rows, NumberReader()))
    except InputError:
        assert decoded is None
    else:
        assert decoded is None or np.array_equal(decoded.input_values, expected, equal_nan=True)


def test_blanks_other_spellings_and_ignored_fields_need_no_second_pass(manifest):
    odd = {"Home": " RENT ", "Debt": None, "Branch": 7, "Fraud": False, "Status": {"a": 1}}
    rows = [manifest.inputs.example | change for change in (odd, {"Home": "tent"}, {"Home": None})]
    decoded = RequestSchemas(manifest, 100).applicants_decoder.decode(
        json.dumps({"rows": rows}).encode()
    )
    assert np.array_equal(decoded.input_values, manifest.inputs.encode_rows(rows), equal_nan=True)


def test_a_field_that_is_given_twice_is_refused(manifest):
    row = json.dumps(manifest.inputs.example).replace("{", '{"Debt": 1, ', 1)
    with pytest.raises(InputError, match="Debt: is given more than once"):
        RequestSchemas(manifest, 100).applicants_decoder.decode(f'{{"rows": [{row}]}}'.encode())


def test_percent_signs_and_line_breaks_stay_text_in_answers():
    frame = loans(1000).with_columns(
        pl.col("Home").replace("rent", "100%b"), pl.col("Status").replace("bad", "%s")
    )
    columns = {"Home": {"reason": "%d%%\n", "code": "%"}}
    trained = loanmark.train(frame, target="Status", positive="%s", columns=columns)
    (answer,) = answers(trained, [trained.manifest.inputs.example | {"Home": "100%b"}])
    assert list(answer["probabilities"]) == ["%s", "good"]
    assert {"value": "100%b", "text": "%d%%\n", "code": "%"}.items() <= answer["reasons"][0].items()
