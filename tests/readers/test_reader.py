"""A file as people really save it gives the same values as a clean one, or a message."""

import io
import re

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from loanmark.errors import InputError
from loanmark.readers import delimited
from tests.support import ON_STATUS, as_text, loans, prepared

FRAME = loans(120)
CLEAN = as_text(FRAME)
HEADER, BODY = CLEAN.split("\n", 1)


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


VARIANTS = {
    "semicolons": as_text(FRAME, ";"),
    "tabs": as_text(FRAME, "\t"),
    "spaces": re.sub("(?m)^ ", "NA ", as_text(FRAME, " ")).replace(" ", "   "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": "\ufeff" + CLEAN,
    "no last line end": CLEAN.rstrip(),
    "titles": 'Loans by Status and Age\n"Exported, with care\n\n' + CLEAN,
    "a header above": "X1,X2,X3,X4,Y\n" + CLEAN,
    "a header below": f"{HEADER}\ndollars,years,percent,kind,outcome\n{BODY}",
    "a rule": f"{HEADER}\n---,-,,-,---\n{BODY}",
    "the header again": CLEAN.replace("good\n", f"good\n{HEADER}\n", 1),
    "blank rows": CLEAN.replace("bad\n", "bad\n\n,,,,\n  \n"),
    "a footer": CLEAN + "\nTotal amount funded: 15188100\nPrinted on May 2, 2020\n",
    "a row of totals": CLEAN + "Total,5120,,,\n",
    "a padded footer": CLEAN + "Source: the loan book,,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "letter case": HEADER.upper() + "\n" + BODY.replace("rent", "RENT", 5).replace("bad", "Bad", 5),
    "stray spaces": CLEAN.replace(",", " , "),
    "quotes": FRAME.write_csv(quote_style="always"),
    "money and percent": as_text(FRAME, Income="${:,.2f} ".format, Rate="{}%".format),
    "decimal commas": as_text(FRAME, ";", Income=european, Rate=european),
    **{
        blank: re.sub("(?m)^,", f"{blank},", CLEAN)
        for blank in ("NA", "n/a", "NULL", "NaN", "?", "-")
    },
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_trains_and_scores_as_the_clean_file_does(name, file, models):
    clean, variant = file(CLEAN), file(VARIANTS[name])
    assert_array_equal(
        prepared(variant).features.input_values, prepared(clean).features.input_values
    )
    assert_array_equal(prepared(variant).classes, prepared(clean).classes)
    with_units = file(VARIANTS["money and percent"])
    models.train(with_units, *ON_STATUS, "--classifiers", "logistic", "--folds", 2)
    assert models.score(variant).drop_nulls("prediction").equals(models.score(clean))


def test_parquet_and_a_workbook_read_as_the_csv_does(file, tmp_path):
    frame = FRAME.with_columns(pl.col("Rate") / 7e6)
    frame.write_parquet(tmp_path / "loans.parquet")
    frame.write_excel(tmp_path / "loans.xlsx", position="B3")
    expected = prepared(file(frame)).features.input_values
    for name in ("loans.parquet", "loans.xlsx"):
        np.testing.assert_allclose(
            prepared(tmp_path / name).features.input_values, expected, rtol=1e-14
        )


@pytest.mark.parametrize("suffix", [".parquet", ".xlsx"])
def test_a_file_that_is_not_what_its_name_says_is_named(suffix, file, models):
    path = file(CLEAN)
    path = path.rename(path.with_suffix(suffix))
    assert f"cannot be read as a {suffix} file" in models.refused("train", path, *ON_STATUS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_then_read(encoding, file, models):
    path = file(CLEAN.replace("free", "libéré").encode(encoding))
    assert "--encoding" in models.refused("train", path, *ON_STATUS)
    assert "libéré" in prepared(path, encoding=encoding).features.inputs.columns[3].categories


@pytest.mark.parametrize(("separator", "group"), [(",", ","), (";", ","), (";", "."), ("\t", ".")])
def test_thousands_with_nothing_to_settle_them_are_asked_about(separator, group, file, models):
    frame = FRAME.drop("Rate").with_columns(pl.col("Income").cast(int))
    path = file(as_text(frame, separator, Income=lambda n: f"{n:,}".replace(",", group)))
    assert re.search(r"line 2, Income: .* --decimal", models.refused("train", path, *ON_STATUS))
    mark = "." if group == "," else ","
    assert_array_equal(
        prepared(path, decimal=mark).features.input_values[0], frame["Income"].to_numpy()
    )


def test_the_decimal_mark_of_training_settles_a_later_file(file, models):
    models.train(file(VARIANTS["decimal commas"]), *ON_STATUS)
    later, plain = (
        file(f"Income;Age;Rate;Home\n{income};30;9;own\n") for income in ("2.500", "2500")
    )
    assert models.score(later).equals(models.score(plain))


def test_one_bad_cell_is_named_and_never_makes_categories(file, models):
    path = file(as_text(FRAME.with_columns(FRAME["Age"].cast(str).scatter(7, "4O"))))
    message = models.refused("train", path, *ON_STATUS)
    assert "Age holds numbers, but line 9 has '4O'" in message
    assert "--missing 4O" in message
    assert prepared(path, missing=["4O"]).features.inputs.columns[1].type == "number"


@pytest.mark.parametrize("row", ["1,30,9,own,own,good", "1,30,good", '1,30,9,"own"er,good', "12"])
@pytest.mark.parametrize("line", [2, 60, 122])
def test_a_damaged_row_is_named_by_its_line(row, line, file, models):
    lines = CLEAN.splitlines()
    lines.insert(line - 1, row)
    path = file("\n".join(lines))
    assert f"Damaged rows left out: 1. The first is line {line}:" in models.ok(
        "train", path, *ON_STATUS
    )
    assert models.store.load().manifest.data.training_rows == 96
    assert f"line {line}:" in models.refused("evaluate", path)


def test_a_row_shifted_into_the_trailing_column_is_damaged(file):
    text = CLEAN.replace("\n", ",\n") + "1,1,30,9,own,good\n"
    assert "line 122: its values run past the last column" in prepared(file(text)).notes[0]


def test_an_open_quotation_mark_cannot_swallow_rows(file, models):
    path = file(CLEAN.replace(",rent,", ',"rent,', 2))
    assert re.search(r"line \d+: a quotation mark", models.refused("train", path, *ON_STATUS))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "The table is empty"),
        (HEADER, "a header and no rows"),
        (CLEAN.replace("Status", "Statuss"), "Did you mean 'Statuss'?"),
        (CLEAN.replace("Rate", "age"), "Two columns are called Age"),
        (CLEAN.replace("own", "own,er"), "Too many rows are damaged"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(text, message, file, models):
    assert message in models.refused("train", file(text), *ON_STATUS)


@given(
    cells=st.lists(st.text('ab,;"\n 1', max_size=6).map("x{}x".format), min_size=1, max_size=40),
    block=st.sampled_from([60, 90, 1000]),
)
def test_quoted_cells_and_their_lines_survive_any_block_boundary(cells, block):
    frame = pl.DataFrame({"n": range(len(cells)), **dict.fromkeys("abcdef", 1), "text": cells})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        patch.setattr(delimited, "LOOK_AHEAD", 1)
        table = delimited.TextTable(io.BytesIO(as_text(frame).encode()), ["text"])
        blocks = list(table.sound_blocks([]))
    assert [cell for block in blocks for cell in block.frame["text"]] == cells
    starts = np.cumsum([2, *(1 + cell.count("\n") for cell in cells[:-1])])
    assert_array_equal(np.concatenate([block.lines for block in blocks]), starts)


@given(st.text('ab,;"\n\r\t 1.\x00\ufeff', max_size=60))
def test_any_text_is_read_or_refused_with_a_message(text):
    try:
        table = delimited.TextTable(io.BytesIO(f"a,b\n{text}".encode()), ["a"])
        assert all(block.frame.height == len(block.lines) for block in table.sound_blocks([]))
    except InputError as error:
        assert str(error)


@pytest.fixture
def trained(models, file):
    models.train(file(as_text(FRAME, Rate="{}%".format)), *ON_STATUS, "--classifiers", "logistic")
    return models


@pytest.mark.parametrize(
    "last", ["Total Fitness Ltd,3100,40,12,own,", "SUM-7,3100,40,12,own,", "Mean,3100,40,12,own,"]
)
@pytest.mark.parametrize("first", ["", "A1,3000,40,12,rent,\n"])
def test_an_applicant_whose_name_sounds_like_a_total_is_scored(trained, file, first, last):
    scored = trained.score(file(f"id,Income,Age,Rate,Home,Note\n{first}{last}\n"))
    assert scored["id"][-1] == last.split(",")[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            'A,3000,40,12,rent,"\nB,3000,40,12,own,ok\nC,3000,40,12,own,"\n',
            "line 2: a quotation mark",
        ),
        ("A,3000,40,12,rent,\n\nLN 3,3100,40,12\n", "line 4: 4 fields"),
        ("A;3.500;40;12;rent;\n", "line 2, Income: '3.500' could have"),
        ("A,3000,40,0.24,rent,\n" * 10, "Rate: no value is above 1"),
        (f"A,3000,40,12,{'x' * 40_000},\n", "line 2, Home: a cell may hold at most"),
    ],
    ids=lambda value: value[:30],
)
def test_what_would_be_misread_in_a_later_file_is_refused(trained, file, text, message):
    header = "id,Income,Age,Rate,Home,Note\n".replace(",", text[1])
    assert message in trained.refused("score", file(header + text), "--output", file(""))


def test_a_blank_in_a_table_of_one_column_keeps_its_place(models, file):
    models.train(file(CLEAN), *ON_STATUS, "--features", "Rate")
    assert models.score(file('Rate\n12.5\n\n""\n20\n'))["warnings"].to_list() == [
        None,
        "Rate",
        "Rate",
        None,
    ]


def test_the_longest_sheet_with_the_header_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "loans.xlsx") as book:
        pl.DataFrame({"Status": ["bad", "good"], "Meaning": ["default", "repaid"]}).write_excel(
            book
        )
        FRAME.write_excel(book, "Loans")
    assert prepared(tmp_path / "loans.xlsx").notes[0] == "The sheet read is 'Loans'."
