"""What fastexcel does not tell about an xlsx file, found by a pass over its XML.

fastexcel allocates a sheet's whole extent before it can be asked for its size, and it gives error
cells and formulas that were never calculated as if they were blanks or zeros.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase, digits
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import polars as pl

from loanmark.errors import TooLargeError, quoted
from loanmark.readers import limits
from loanmark.readers.table import MAX_CELL_CHARACTERS
from loanmark.threads import parallel

CHUNK_BYTES = 1 << 21
MAX_ROW_BYTES = 8_000_000

_PREFIX = r"(?:[A-Za-z0-9_.-]+:)?"
_ROW_START = rf"<{_PREFIX}row(?:\s[^>]*)?/?>"
_VALUE = rf"<{_PREFIX}v(?:\s[^>]*)?>([^<]+)<"
_FORMULA = rf"<{_PREFIX}f[\s/>]"
_INLINE_TEXT = rf"<{_PREFIX}is[\s>]"
_REFERENCE = r"""\sr\s*=\s*["']([A-Za-z]*[0-9]+)"""
_MERGED_RANGE = re.compile(
    r"""mergeCell\s+ref\s*=\s*["']([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})["']"""
)
MERGED_SCHEMA = {"row": pl.Int64, "column": pl.Int64, "height": pl.Int64}


class XlsxArchive:
    """The parts of an xlsx or xlsm file. `is_hidden` tells, by name, which sheets are hidden."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file_bytes = path.stat().st_size
        with ZipFile(path) as archive:
            # Writers differ in letter case and in the direction of their slashes.
            self._parts = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
            unpacked_bytes = sum(part.file_size for part in archive.infolist())
            limits.check_unpacked_size("The workbook", unpacked_bytes, self._file_bytes)
            book = ElementTree.fromstring(archive.read(self._part("workbook.xml")))
            links = ElementTree.fromstring(archive.read(self._part("_rels/workbook.xml.rels")))

        targets = {link.get("Id"): link.get("Target", "") for link in links}
        self._sheet_targets: dict[str, str] = {}
        self.is_hidden: dict[str, bool] = {}
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            attributes = {key.rpartition("}")[2]: value for key, value in sheet.items()}
            self._sheet_targets[attributes["name"]] = targets[attributes["id"]]
            self.is_hidden[attributes["name"]] = attributes.get("state", "visible") != "visible"

        # A library that cannot calculate asks the next program to. Excel then drops the request.
        self._awaits_calculation = any(
            settings.get("fullCalcOnLoad") in ("1", "true")
            or settings.get("calcOnSave") in ("0", "false")
            for settings in book.iterfind("{*}calcPr")
        )
        self._shared_string_bytes = pl.Series(dtype=pl.Int64)
        if "xl/sharedstrings.xml" in self._parts:
            for chunk in self._chunks("sharedStrings.xml", "si"):
                strings = _find_all(_element("si"), chunk)
                self._shared_string_bytes.append(strings.str.len_bytes().cast(pl.Int64))
        self._shared_string_bytes = self._shared_string_bytes.rechunk()

    def inspect(self, sheet: str) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """A sheet's error cells, uncalculated formulas and merged cells, if it is within limits.

        The frames have each cell's `row` and `column`, counted from 1. The first two have its
        `value`, and the last its `height` in rows.
        """
        subject = f"The sheet {quoted(sheet)}"
        rows = columns = text_bytes = previous_row = 0
        special_cells, merged_cells = [], []
        chunks = self._chunks(self._sheet_targets[sheet], "row")
        for described, merged in parallel(lambda xml: (self._describe(xml), _merged(xml)), chunks):
            merged_cells.append(merged)
            cells = _locate(described, previous_row)
            previous_row = cells["row"][-1] if len(cells) else previous_row
            filled = cells.filter("is_filled")
            rows = int(filled["row"].to_numpy().max(initial=rows))
            columns = int(filled["column"].to_numpy().max(initial=columns))
            text_bytes += int(cells["shared_bytes"].sum())
            limits.check_extent(subject, rows, columns, self._file_bytes)
            limits.check_unpacked_size(subject, text_bytes, self._file_bytes)
            special = cells.filter(pl.col("is_error") | pl.col("is_formula"))
            special_cells.append(special.select("row", "column", "is_error", value=_result()))

        special = pl.concat(special_cells)
        uncalculated = self._uncalculated(special.filter(~pl.col("is_error")))
        return special.filter("is_error"), uncalculated, pl.concat(merged_cells)

    def _describe(self, chunk: str) -> pl.DataFrame:
        """The row starts and the cells in a chunk of a sheet, with the place that each states."""
        elements = _find_all(f"{_ROW_START}|{_element('c')}", chunk)
        references = elements.str.extract(_REFERENCE).str.to_uppercase()
        letters = references.str.strip_chars_end(digits)
        column_numbers = {text: _column_number(text) for text in letters.drop_nulls().unique()}
        xml = pl.col("xml")
        shared_string = pl.when(_has_type("s")).then(xml).str.extract(_VALUE).str.strip_chars()
        return elements.to_frame("xml").with_columns(
            row=references.str.strip_chars_start(ascii_uppercase).cast(pl.Int64),
            column=letters.replace_strict(column_numbers, default=None, return_dtype=pl.Int64),
            is_row=xml.str.contains(f"^{_ROW_START}"),
            is_filled=xml.str.contains(f"{_VALUE}|{_INLINE_TEXT}"),
            is_formula=xml.str.contains(_FORMULA),
            is_error=_has_type("e"),
            shared_bytes=pl.lit(self._shared_string_bytes).gather(shared_string.cast(pl.UInt32)),
        )

    def _uncalculated(self, formulas: pl.DataFrame) -> pl.DataFrame:
        """The formulas with no result, or with the 0 that a library puts in place of every one."""
        is_uncalculated = pl.col("value").is_null()
        if self._awaits_calculation:
            is_uncalculated |= (pl.col("value") == "0").all().over("column")
        return formulas.filter(is_uncalculated)

    def _part(self, target: str) -> str:
        name = "xl/" + target.lower().removeprefix("/").removeprefix("xl/")
        if name not in self._parts:
            raise BadZipFile(f"it has no part {quoted(name)}")
        return self._parts[name]

    def _chunks(self, target: str, tag: str) -> Iterator[str]:
        """The XML of a part, in chunks that are cut just before a `tag`."""
        up_to_last_tag = re.compile(rf"(?s).*(?=<{_PREFIX}{tag}[\s/>])".encode())
        with ZipFile(self._path) as archive, archive.open(self._part(target)) as part:
            rest = b""
            while more := part.read(CHUNK_BYTES):
                xml = rest + more
                whole_elements = up_to_last_tag.match(xml)
                cut = whole_elements.end() if whole_elements else 0
                yield xml[:cut].decode(errors="replace")
                rest = xml[cut:]
                if len(rest) > MAX_ROW_BYTES:
                    raise TooLargeError(
                        f"A workbook's row or text may take at most {MAX_ROW_BYTES:,} bytes, "
                        f"and a cell may hold at most {MAX_CELL_CHARACTERS:,} characters."
                    )
            yield rest.decode(errors="replace")


def _merged(chunk: str) -> pl.DataFrame:
    """The first cell and the height of each merged range in a chunk of a sheet."""
    ranges = [
        (int(top), _column_number(letters), int(bottom) - int(top) + 1)
        for letters, top, bottom in _MERGED_RANGE.findall(chunk)
    ]
    return pl.DataFrame(ranges, schema=MERGED_SCHEMA, orient="row")


def _find_all(pattern: str, text: str) -> pl.Series:
    return pl.Series([text]).str.extract_all(pattern)[0]


def _element(tag: str) -> str:
    """A pattern for a whole element, which may be empty."""
    start = rf"<{_PREFIX}{tag}(?:\s[^>]*)?"
    return rf"{start}/>|{start}>(?s:.*?)</{_PREFIX}{tag}\s*>"


def _has_type(cell_type: str) -> pl.Expr:
    return pl.col("xml").str.contains(rf"""^[^>]*\st\s*=\s*["']{cell_type}["']""")


def _locate(elements: pl.DataFrame, previous_row: int) -> pl.DataFrame:
    """The elements, with a `row` and a `column` for each. One that states none follows the last."""
    rows_so_far, position = pl.col("is_row").cum_sum(), pl.int_range(pl.len())
    column = pl.when("is_row").then(0).otherwise("column")
    return elements.with_columns(
        row=rows_so_far + (pl.col("row") - rows_so_far).forward_fill().fill_null(previous_row),
        column=position + (column - position).forward_fill(),
    )


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + ascii_uppercase.index(letter) + 1
    return number


def _result() -> pl.Expr:
    """A formula's stored result, or null if it has none. An empty text is a result."""
    xml = pl.col("xml")
    is_text = _has_type("str") & xml.str.contains(rf"<{_PREFIX}v[\s/>]")
    empty_text = pl.when(is_text | xml.str.contains(_INLINE_TEXT)).then(pl.lit(""))
    return xml.str.extract(_VALUE).fill_null(empty_text)
