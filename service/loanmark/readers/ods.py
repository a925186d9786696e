"""The limits on an ods file, in which a few bytes can repeat a cell or a row a million times."""

from pathlib import Path
from xml.parsers import expat
from zipfile import ZipFile

from loanmark.errors import quoted
from loanmark.readers import limits


def check_limits(path: Path) -> None:
    """Refuses a workbook that is too large. fastexcel unpacks all its sheets as it opens it."""
    file_bytes = path.stat().st_size
    with ZipFile(path) as archive:
        unpacked_bytes = sum(part.file_size for part in archive.infolist())
        limits.check_unpacked_size("The workbook", unpacked_bytes, file_bytes)
        counter = _SizeCounter(file_bytes)
        parser = expat.ParserCreate()
        parser.StartElementHandler = counter.start_element
        parser.CharacterDataHandler = counter.add_text
        with archive.open("content.xml") as content:
            parser.ParseFile(content)
    limits.check_unpacked_size("The workbook", counter.text_bytes, file_bytes)


class _SizeCounter:
    """Each sheet's extent and the size of all text, with the repeats counted."""

    def __init__(self, file_bytes: int) -> None:
        self.text_bytes = 0
        self._file_bytes = file_bytes
        self._subject = ""
        self._row = self._column = self._last_filled_column = 0
        self._row_repeats = self._cell_repeats = 1

    def start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._subject = f"The sheet {quoted(attributes.get('table:name', ''))}"
            self._row = self._last_filled_column = 0
        elif tag == "table:table-row":
            self._row_repeats = int(attributes.get("table:number-rows-repeated", 1))
            self._row += self._row_repeats
            self._column = 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._cell_repeats = int(attributes.get("table:number-columns-repeated", 1))
            self._column += self._cell_repeats
            if "office:value-type" in attributes or "table:formula" in attributes:
                self.add_text(attributes.get("office:string-value", ""))
                self._last_filled_column = max(self._last_filled_column, self._column)
                limits.check_extent(
                    self._subject, self._row, self._last_filled_column, self._file_bytes
                )

    def add_text(self, text: str) -> None:
        self.text_bytes += len(text) * self._row_repeats * self._cell_repeats
