"""Text tables: CSV and its kin, read a block at a time."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from math import inf
from typing import IO, TYPE_CHECKING

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Fault, InputError, LoanmarkError, Message, Option, TooLargeError, quoted
from loanmark.readers import layout
from loanmark.readers.layout import FOOTER_LINES, HEAD_LINES, Candidate, Row
from loanmark.readers.table import MAX_CELL_CHARACTERS, Block, Table, check_cell_lengths
from loanmark.schema.text import canonical, caseless

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = ",;\t| "
BLOCK_CHARACTERS = 1 << 21
# A rest shorter than this joins the block before it, so that the last block has the whole footer.
LOOK_AHEAD = 1 << 16
MAX_DAMAGED_ROWS = 100_000
# A header's cells may hold line breaks, up to this many in all.
MAX_HEADER_BREAKS = 100


class TextTable(Table):
    """A table in delimited text. Its header is the line that holds the `known` column names."""

    def __init__(
        self,
        file: IO[bytes],
        known: Collection[str],
        encoding: str = "utf-8",
        max_rows: float = inf,
    ) -> None:
        if not file.seekable():
            raise LoanmarkError("A table cannot be read from a pipe. Save it to a file first.")
        self._size = max(file.seek(0, io.SEEK_END), 1)
        file.seek(0)
        self._file = file
        self._encoding = encoding
        self._max_rows = max_rows
        try:
            self._stream = io.TextIOWrapper(file, encoding)
        except (LookupError, ValueError):
            raise InputError(Fault(f"There is no text encoding {quoted(encoding)}.")) from None

        head_lines = 2 * HEAD_LINES + MAX_HEADER_BREAKS
        lines = self._read().removeprefix("\ufeff").split("\n", head_lines)
        header = _find_header(lines[:head_lines], known)
        self._separator = header.separator
        self._layout = layout.measure(header)
        super().__init__(self._layout.header)
        self.comma_may_be_decimal = self._separator != ","
        self.notes += self._layout.notes(
            has_title=any(map(str.strip, lines[: header.row.line - 1]))
        )

        last_header = header.row
        if self._layout.second_header_line:
            last_header = next(r for r in header.below if r.line == self._layout.second_header_line)
        self._lines_read = last_header.line + "".join(last_header.cells).count("\n")
        self._ahead = "\n".join(lines[self._lines_read :])
        self._schema = {str(position): pl.String for position in range(self._layout.width)}

    def blocks(self, needed: Sequence[str]) -> Iterator[Block]:
        rows = 0
        while self._ahead:
            text, self._ahead = self._ahead, self._read()
            if len(self._ahead) < LOOK_AHEAD:
                text, self._ahead = self._without_footer(text + self._ahead), ""
            frame, lines = self._parse_at_once(text) or self._parse_row_by_row(text)
            block = self._as_block(frame, lines)
            check_cell_lengths(block)
            rows += len(block)
            if rows > self._max_rows:
                raise TooLargeError(f"A request may hold {self._max_rows:,} rows. Send several.")
            yield block

    def _read(self) -> str:
        """The next block of text, to the end of a line."""
        try:
            text = self._stream.read(BLOCK_CHARACTERS)
            rest_of_line = self._stream.readline(BLOCK_CHARACTERS)
        except UnicodeError:
            message = Message(
                f"The table is not {self._encoding} text. Save it as UTF-8, or name its encoding: ",
                Message(Option("encoding", "cp1252"), " or ", Option("encoding", "utf-16")),
            )
            raise InputError(Fault(message)) from None
        if len(rest_of_line) == BLOCK_CHARACTERS:
            raise InputError(Fault(f"A line is longer than {BLOCK_CHARACTERS:,} characters."))
        self.share_read = self._file.tell() / self._size
        return text + rest_of_line

    def _without_footer(self, text: str) -> str:
        """The table's last text, without the blank lines and the footer at its end."""
        lines = text.rstrip("\n").split("\n")
        last_rows: list[list[str]] = []
        for line in reversed(lines):
            has_enough = len(last_rows) >= FOOTER_LINES and any(map(layout.any_filled, last_rows))
            if has_enough or line.count('"') % 2:  # or it ends a cell that began on a line above
                break
            # Without quotation marks, spaces are more likely to separate words than cells.
            is_prose = self._separator == " " and len(line.split()) != self._layout.width
            last_rows.append([line] if is_prose and ":" in line else _split(line, self._separator))
        count, notes = self._layout.footer(last_rows[::-1])
        self.notes += notes
        return "\n".join([*lines[: len(lines) - count], ""])

    def _parse_at_once(self, text: str) -> tuple[pl.DataFrame, Array] | None:
        """The rows and their lines, by polars. None unless each line is exactly one sound row."""
        separator, has_quotes = self._separator, '"' in text
        if not text or separator == " " or (has_quotes and f'{separator} "' in text):
            return None
        raw = text.encode(errors="replace")
        try:
            frame = pl.read_csv(raw, has_header=False, separator=separator, schema=self._schema)
        except pl.exceptions.PolarsError:
            return None

        # polars refuses a long row but pads a short one, so the separators must add up too.
        characters = np.frombuffer(raw, np.uint8)
        lines, separators, quotes = (
            int(np.count_nonzero(characters == ord(mark))) for mark in ("\n", separator, '"')
        )
        expected_separators = lines * (self._layout.width - 1)
        if has_quotes and separators != expected_separators:
            separators -= pl.concat(frame.get_columns()).str.join().item().count(separator)
        if frame.height != lines or separators != expected_separators or quotes % 2:
            return None
        first_line = self._lines_read + 1
        self._lines_read += lines
        return frame, np.arange(first_line, first_line + lines)

    def _parse_row_by_row(self, text: str) -> tuple[pl.DataFrame, Array]:
        """The rows and their lines, by the csv module, which can name a damaged row."""
        width = self._layout.width
        ahead = io.StringIO(self._ahead)  # a quoted field may run on past the block
        reader = _csv_reader(chain(io.StringIO(text), ahead), self._separator)
        rows, lines, line_count = [], [], text.count("\n")
        while reader.line_num < line_count:
            lines_before = reader.line_num
            line = self._lines_read + lines_before + 1
            try:
                cells = next(reader)
            except csv.Error:
                cells = None
            spans_lines = reader.line_num > lines_before + 1

            if cells is None or (spans_lines and self._holds_rows(cells)):
                problem = (
                    "a quotation mark is not closed, or a cell has over "
                    f"{MAX_CELL_CHARACTERS:,} characters"
                )
            elif len(cells) != width and layout.any_filled(cells):
                problem = f"{len(cells)} fields where the table has {width}"
            else:
                rows.append(cells if len(cells) == width else [""] * width)
                lines.append(line)
                continue
            if spans_lines:  # it swallowed the rows after it, so it cannot be left out alone
                raise InputError(Fault(problem, line=line))
            self._report(Fault(problem, line=line))
        self._lines_read += reader.line_num
        self._ahead = ahead.read() or self._read()
        return pl.DataFrame(rows, self._schema, orient="row"), np.array(lines, int)

    def _holds_rows(self, cells: list[str]) -> bool:
        """Whether two stray quotation marks made one field of all the rows between them."""
        gaps = self._layout.width - 1
        lines = self._separator.join(cells).split("\n")
        return gaps > 1 and all(line.count(self._separator) >= gaps for line in lines)

    def _report(self, fault: Fault) -> None:
        self.damaged.append(fault)
        if len(self.damaged) > MAX_DAMAGED_ROWS:
            raise InputError(*self.damaged)

    def _as_block(self, frame: pl.DataFrame, lines: Array) -> Block:
        """The rows under the header's names. One that spills past the last column is damaged."""
        spare = frame.columns[len(self.names) :]
        named = frame.drop(spare) if spare else frame
        is_empty = self._layout.empty_rows(named)
        named.columns = self.names
        block = Block(named, lines, is_empty)
        if not spare:
            return block
        is_filled = pl.col(spare).fill_null("").str.strip_chars() != ""
        spills = frame.select(pl.any_horizontal(is_filled)).to_series().to_numpy()
        for line in lines[spills].tolist():
            self._report(Fault("its values run past the last column", line=line))
        return block.take(np.flatnonzero(~spills))


def _csv_reader(lines: Iterable[str], separator: str) -> "Reader":
    if separator == " ":
        lines = map(str.strip, lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _split(line: str, separator: str) -> list[str]:
    """The cells of one line. A line that is not valid CSV is split at every separator."""
    try:
        return next(_csv_reader([line], separator), None) or [""]
    except csv.Error:
        return line.split(separator)


def _rows(lines: Sequence[str], start: int, separator: str) -> Iterator[Row]:
    """The rows from the line at position `start` on. A quoted cell may span lines."""
    while start < len(lines):
        rest = (line + "\n" for line in islice(lines, start, start + MAX_HEADER_BREAKS))
        reader, first_line = _csv_reader(rest, separator), start + 1
        try:
            for cells in reader:
                yield Row(start + 1, cells)
                start = first_line + reader.line_num - 1
        except csv.Error:
            if start + 1 == first_line:  # or the reader may only have run out of lines
                yield Row(first_line, lines[start].split(separator))
                start += 1


def _find_header(lines: Sequence[str], known: Collection[str]) -> Candidate:
    """The header and its separator. No guess is needed, since we know names that it holds."""
    first_words = [canonical(name).replace('"', " ").strip().partition(" ")[0] for name in known]
    hints = first_words
    candidates = []
    for start, line in enumerate(caseless("\n".join(lines[:HEAD_LINES])).split("\n")):
        # Only a row with the first word of some name is worth splitting.
        may_continue = line.count('"') % 2 == 1
        if not may_continue and not any(map(line.__contains__, hints)):
            continue
        for separator in SEPARATORS:
            rows = _rows(lines, start, separator)
            row = next(rows)
            name_count = layout.known_names(row.cells, known)
            if name_count:
                candidates.append(Candidate(row, list(islice(rows, 10)), separator))
                # A later row that holds as many names must hold one of these.
                hints = hints[: len(first_words) - name_count + 1]
    if not candidates:
        first_rows = [_split(line, mark) for line in lines[:20] for mark in SEPARATORS[:-1]]
        raise InputError(layout.no_header(first_rows, known))
    header = layout.choose_header(candidates, known)
    _, *below = islice(_rows(lines, header.row.line - 1, header.separator), HEAD_LINES)
    return header._replace(below=below)
