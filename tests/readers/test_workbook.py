"""A workbook's cells keep what the workbook knows about them."""

import re
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
import xlsxwriter

from loanmark.errors import InputError, LoanmarkError
from loanmark.readers import limits, xlsx
from tests.readers.formats import read, refusal_under_a_cap

HEADER = ["Age", "Income", "Status"]
ROWS = [HEADER, [30, 100, "good"], [40, 200, "bad"], [50, 300, "good"]]
SHEET = "xl/worksheets/sheet1.xml"


class Formula:
    def __init__(self, result=0):
        self.result = result


@pytest.fixture
def workbook(tmp_path):
    """Writes sheets of rows. `cells` are further cells of the last one, by their references."""

    def write(*sheets, hidden=(), **cells):
        path = tmp_path / "loans.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
            for position, rows in enumerate(sheets):
                sheet = book.add_worksheet()
                sheet.add_write_handler(Formula, write_formula)
                for line, row in enumerate(rows):
                    sheet.write_row(line, 0, row)
                sheet.hide() if position in hidden else sheet.activate()
            for reference, value in cells.items():
                sheet.write(reference, value)
        return path

    return write


def write_formula(sheet, row, column, formula, *_):
    return sheet.write_formula(row, column, "=1*1", None, formula.result)


def rewrite(path, change, part=SHEET):
    with ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts[part] = change(parts[part])
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return path


WRITERS = {
    "plain": str,
    "no references": lambda xml: re.sub(r' r="\w+"', "", xml),
    "prefixes": lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    "indented": lambda xml: re.sub("(<c |<row |<v>|</c>)", r"\n  \1", xml).replace('"', "'"),
}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1.23456789012345e-7, 2.125], [1.23456789012345e-7, 2.125]),
        ([123456789012345, 7], [123456789012345, 7]),
        ([1.23456789012345e19, 7], ["12345678901234500000", "7"]),
        (["007", "1.10", "1e5"], ["007", "1.10", "1e5"]),
        ([True, False], ["true", "false"]),
        (
            [datetime(2020, 1, 2), datetime(2020, 1, 2, 3, 4, 5), "2020-01-02 00:00:00"],
            ["2020-01-02", "2020-01-02T03:04:05", "2020-01-02 00:00:00"],
        ),
    ],
)
def test_cells_keep_their_values(values, expected, workbook):
    block, _ = read(workbook([["Age", "Value"], *([30, value] for value in values)]))
    assert list(map(repr, block.column("Value"))) == list(map(repr, expected))


def test_numbers_among_text_are_marked(workbook):
    block, _ = read(workbook(ROWS, B2=2.125, B3="2.125", B4=1e-12))
    assert block.column("Income").to_list() == ["2.125", "2.125", "0.000000000001"]
    assert block.stored_numbers["Income"].tolist() == [True, False, True]


def test_lines_are_the_sheets_rows_whatever_surrounds_the_table(workbook):
    header, units = ["Age", "Net\nincome", "Status"], ["years", "dollars", "outcome"]
    rows = [["Loans"], [], header, units, *ROWS[1:3], [], ROWS[3], ["Total", Formula()]]
    block, notes = read(workbook(rows, F5="checked"))
    assert block.frame.columns == ["Age", "Net income", "Status"]
    assert block.lines.tolist() == [5, 6, 8]
    assert block.column("Age").to_list() == [30, 40, 50]
    assert len(notes) == 4


@pytest.mark.parametrize("writer", WRITERS)
def test_an_error_cell_is_its_text(writer, workbook, monkeypatch):
    monkeypatch.setattr(xlsx, "CHUNK_BYTES", 100)
    path = workbook(ROWS, B3=Formula("#REF!"), B4=Formula("#DIV/0!"))
    block, _ = read(rewrite(path, WRITERS[writer]))
    assert block.column("Income").to_list() == ["100", "#REF!", "#DIV/0!"]


def test_an_error_cell_keeps_its_place_in_a_table_away_from_the_corner(workbook):
    block, _ = read(workbook([[], *([None, None, *row] for row in ROWS)], D4=Formula("#N/A")))
    assert block.column("Income").to_list() == ["100", "#N/A", "300"]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("result", [0, ""])
def test_uncalculated_formulas_are_refused_only_where_needed(result, writer, workbook):
    path = rewrite(workbook(ROWS, B3=Formula(result), B4=Formula(result)), WRITERS[writer])
    with pytest.raises(InputError, match=r"line 3, Income: .* never calculated"):
        read(path)
    assert read(path, needed=["Age"])[0].column("Age").to_list() == [30, 40, 50]


def test_calculated_formulas_may_be_zero(workbook):
    block, _ = read(workbook(ROWS, B3=Formula(0), B4=Formula(5)))
    assert block.column("Income").to_list() == [100, 0, 5]
    path = workbook(ROWS, B3=Formula(0))
    rewrite(path, lambda xml: xml.replace('fullCalcOnLoad="1"', ""), "xl/workbook.xml")
    assert read(path)[0].column("Income").to_list() == [100, 0, 300]


def test_a_hidden_sheet_is_not_read(workbook):
    block, notes = read(workbook(ROWS * 5, [], ROWS, hidden=[0]))
    assert len(block) == 3
    assert notes == ["The sheet read is 'Sheet3'.", "Hidden sheets are not read: 'Sheet1'."]
    with pytest.raises(InputError, match="Only the hidden sheet 'Sheet1' has the header"):
        read(workbook(ROWS, [["Cover"]], hidden=[0]))


def test_an_empty_column_makes_no_output(workbook, capfd, caplog):
    block, _ = read(workbook(ROWS, D1="Remark"))
    assert block.column("Remark").to_list() == [None] * 3
    assert (capfd.readouterr().err, caplog.text) == ("", "")


def test_an_empty_or_broken_file_gets_a_plain_message(workbook):
    with pytest.raises(InputError, match="The table is empty"):
        read(workbook([]))
    path = workbook(ROWS)
    for content, message in [(path.read_bytes()[:900], "It is damaged"), (b"", "is empty")]:
        path.write_bytes(content)
        with pytest.raises(LoanmarkError, match=message):
            read(path)


def test_a_million_rows_of_thirty_columns_are_inside_the_limits():
    limits.check_extent("The sheet", 1_000_000, 30, file_bytes=60_000_000)
    limits.check_unpacked_size("The workbook", 2_500_000_000, file_bytes=60_000_000)


@pytest.mark.parametrize(("column", "row"), [("XFD", 1_048_576), ("ZY", 20_001)])
def test_a_far_stray_cell_is_refused_in_little_memory(column, row, workbook):
    path = workbook(ROWS, **{f"{column}{row}": "x"})
    assert f"row {row:,} and column {column}" in refusal_under_a_cap(path)


def test_a_far_cell_with_only_a_style_is_no_part_of_the_extent(workbook):
    styled = '<row r="20001"><c r="ZY20001" s="0"/></row></sheetData>'
    path = rewrite(workbook(ROWS), lambda xml: xml.replace("</sheetData>", styled))
    assert len(read(path)[0]) == 3


def test_a_long_text_in_every_row_is_refused_in_little_memory(workbook):
    path = workbook([HEADER, *[[30, "x" * 32_000, "bad"]] * 20_000])
    assert "unpacks to over 64 MB" in refusal_under_a_cap(path)


def test_a_cell_past_the_limit_is_named(workbook):
    path = workbook(ROWS)
    rewrite(path, lambda xml: xml.replace("bad", "x" * 40_000), "xl/sharedStrings.xml")
    with pytest.raises(InputError, match="line 3, Status: a cell may hold at most 32,767"):
        read(path)


def ods_file(path, repeats):
    text = '<table:table-cell office:value-type="string"><text:p>Age</text:p></table:table-cell>'
    number = (
        '<table:table-cell office:value-type="float" office:value="30" '
        f'table:number-columns-repeated="{min(repeats, 1000)}"/>'
    )
    content = (
        '<office:document-content><table:table table:name="Loans">'
        f"<table:table-row>{text}</table:table-row>"
        f'<table:table-row table:number-rows-repeated="{repeats}">{number}</table:table-row>'
        "</table:table></office:document-content>"
    )
    with ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", content)
    return path


def test_an_ods_file_is_read_within_the_same_limits(tmp_path):
    block, notes = read(ods_file(tmp_path / "small.ods", repeats=1))
    assert block.frame.to_dicts() == [{"Age": 30}]
    assert "Save it as .xlsx" in notes[0]
    assert "at most 5,000,000 cells" in refusal_under_a_cap(ods_file(tmp_path / "big.ods", 90_000))


def test_each_row_of_a_merged_cell_has_its_value(tmp_path):
    path = tmp_path / "merged.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("C2:C3", "")
        for line, row in enumerate(
            [HEADER, [30, 100, "good"], [40, None, "bad"], [50, None, "bad"]]
        ):
            sheet.write_row(line, 1, row)
    assert read(path)[0].column("Income").to_list() == [100, 100, None]
