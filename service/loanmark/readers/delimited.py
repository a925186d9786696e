"""Text tables: CSV and its kin, read a block at a time."""

import csv
import io
from collections.abc import Collection, Iterator
from itertools import chain
from math import inf
from typing import IO

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import (
    Fault,
    InputError,
    LoanmarkError,
    Message,
    Option,
    TooLargeError,
    listed,
    quoted,
)
from loanmark.readers import layout
from loanmark.readers.table import Block, Table

BLOCK_CHARACTERS = 1 << 21
LOOK_AHEAD = 1 << 16


class TextTable(Table):
    def __init__(
        self,
        file: IO[bytes],
        known: Collection[str],
        encoding: str = "utf-8",
        most_rows: float = inf,
    ) -> None:
        if not file.seekable():
            raise LoanmarkError("A table cannot be read from a pipe. Save it to a file first.")
        self._size = max(file.seek(0, io.SEEK_END), 1)
        file.seek(0)
        self._file, self._encoding, self._most_rows = file, encoding, most_rows
        try:
            self._stream = io.TextIOWrapper(file, encoding)
        except (LookupError, ValueError):
            raise InputError(Fault(f"There is no text encoding {quoted(encoding)}.")) from None
        self._ahead = self._read(BLOCK_CHARACTERS).removeprefix("\ufeff")
        lines = self._ahead.split("\n", 2 * layout.HEAD_LINES)
        self.layout = layout.find(lines[: 2 * layout.HEAD_LINES], known)
        super().__init__(self.layout.header)
        self._line = self.layout.second_header_line or self.layout.header_line
        self._ahead = "\n".join(lines[self._line :])
        if any(line.strip() for line in lines[: self.layout.header_line - 1]):
            self.notes.append(f"The header is on line {self.layout.header_line}.")
        if self.layout.second_header_line:
            self.notes.append(f"Line {self._line} is a second header, and was passed over.")
        self._schema = {f"{at}": pl.String for at in range(self.layout.width)}

    def _read(self, size: int) -> str:
        """About `size` characters, to the end of a line."""
        try:
            text, rest = self._stream.read(size), self._stream.readline(BLOCK_CHARACTERS)
        except UnicodeError:
            raise InputError(
                Fault(
                    Message(
                        f"The table is not {self._encoding} text. Save it as UTF-8, or "
                        "name its encoding: ",
                        Option("encoding", "cp1252"),
                        " or ",
                        Option("encoding", "utf-16"),
                    )
                )
            ) from None
        if len(rest) == BLOCK_CHARACTERS:
            raise InputError(Fault(f"A line is longer than {BLOCK_CHARACTERS:,} characters."))
        self.done = self._file.tell() / self._size
        return text + rest

    def blocks(self) -> Iterator[Block]:
        rows = 0
        while self._ahead:
            text, self._ahead = self._ahead, self._read(BLOCK_CHARACTERS)
            if len(self._ahead) < LOOK_AHEAD:
                text, self._ahead = self._without_footer(text + self._ahead), ""
            block = self._tidied(*(self._all_at_once(text) or self._row_by_row(text)))
            if (rows := rows + len(block.lines)) > self._most_rows:
                raise TooLargeError(f"A request may hold {self._most_rows:,} rows. Send several.")
            yield block

    def _without_footer(self, text: str) -> str:
        lines = text.rstrip("\n").rsplit("\n", 30)
        blank = [not line.strip(f' \t"{self.layout.separator}') for line in lines]
        footer = []
        while lines and "\n" not in lines[-1]:
            after_blank = any(blank[max(0, len(lines) - 5) : len(lines) - 1])
            if not blank[len(lines) - 1]:
                if not self.layout.is_footer(lines[-1], after_blank):
                    break
                footer.append(quoted(lines[-1]))
            lines.pop()
        if footer:
            self.notes.append(f"A footer was passed over: {listed(footer[::-1], 3)}.")
        return "\n".join([*lines, ""])

    def _all_at_once(self, text: str) -> tuple[pl.DataFrame, Array] | None:
        """polars refuses a long row but pads a short one, so the separators must add up too."""
        separator, quotes = self.layout.separator, '"' in text
        if not text or separator == " " or (quotes and f'{separator} "' in text):
            return None
        raw = text.encode(errors="replace")
        try:
            frame = pl.read_csv(raw, has_header=False, separator=separator, schema=self._schema)
        except pl.exceptions.PolarsError:
            return None
        characters = np.frombuffer(raw, np.uint8)
        lines, separators, marks = (
            int(np.count_nonzero(characters == ord(mark))) for mark in ("\n", separator, '"')
        )
        if quotes and separators != lines * (self.layout.width - 1):
            within = pl.sum_horizontal(pl.all().str.count_matches(separator, literal=True).sum())
            separators -= frame.select(within).item()
        if (frame.height, separators, marks % 2) != (lines, lines * (self.layout.width - 1), 0):
            return None
        self._line += frame.height
        return frame, np.arange(self._line - frame.height, self._line) + 1

    def _row_by_row(self, text: str) -> tuple[pl.DataFrame, Array]:
        separator, width = self.layout.separator, self.layout.width
        ahead = io.StringIO(self._ahead)  # a quoted field may run on past the block
        source: Iterator[str] = chain(io.StringIO(text), ahead)
        if separator == " ":
            source = map(str.strip, source)
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
        rows, lines, last = [], [], text.count("\n")
        while (before := reader.line_num) < last:
            line = self._line + before + 1
            try:
                row = next(reader) or [""]
                if reader.line_num > before + 1 and self._holds_rows(row):
                    raise csv.Error
                if len(row) == width:
                    rows.append(row)
                    lines.append(line)
                    continue
                if not "".join(row).strip():
                    continue
                fault = Fault(f"{len(row)} fields where the table has {width}", line=line)
            except csv.Error:
                fault = Fault("a quotation mark is not closed, or a field is too long", line=line)
            if reader.line_num > before + 1:  # it swallowed the rows after it
                raise InputError(fault)
            self._report(fault)
        self._line += reader.line_num
        self._ahead = ahead.read() or self._read(BLOCK_CHARACTERS)
        return pl.DataFrame(rows, self._schema, orient="row"), np.array(lines, int)

    def _holds_rows(self, row: list[str]) -> bool:
        """Two stray quotation marks make one field of all the rows between them."""
        separator, gaps = self.layout.separator, self.layout.width - 1
        return gaps > 1 and all(
            line.count(separator) >= gaps for line in separator.join(row).split("\n")
        )

    def _report(self, fault: Fault) -> None:
        self.damaged.append(fault)
        if len(self.damaged) > 100_000:
            raise InputError(*self.damaged)

    def _tidied(self, frame: pl.DataFrame, lines: Array) -> Block:
        """Without blank or ruled rows, repeats of the header, and rows that spill over."""
        header = self.layout.header
        cells = [pl.col(name).fill_null("").str.strip_chars() for name in frame.columns]
        dropped = np.zeros(frame.height, bool)
        suspects = frame.select(
            cells[0].is_in(["", header[0].strip()]) | cells[0].str.ends_with("-")
        ).to_series()
        if suspects.any() and len(header) > 1:  # in a table of one column, a blank is a value
            blank = pl.all_horizontal(cell.str.strip_chars("-") == "" for cell in cells)
            repeat = pl.all_horizontal(cell == name.strip() for cell, name in zip(cells, header))
            dropped[suspects.to_numpy()] = frame.filter(suspects).select(blank | repeat).to_series()
        if spare := cells[len(header) :]:
            spills = frame.select(pl.any_horizontal(cell != "" for cell in spare)).to_series()
            for line in lines[spills.to_numpy()].tolist():
                self._report(Fault("its values run past the last column", line=line))
            dropped |= spills.to_numpy()
        frame = frame[:, : len(header)]
        frame.columns = self.names
        block = Block(frame, lines, self.layout.separator != ",")
        return block.take(np.flatnonzero(~dropped)) if dropped.any() else block
