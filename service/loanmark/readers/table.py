"""A table of any format, as blocks of rows that know their lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Fault, InputError, Message, Part, listed, quoted, suggestion
from loanmark.schema.text import MAX_VALUE_CHARACTERS, canonical

MAX_COLUMNS = 2000
# The most that a spreadsheet's cell can hold.
MAX_CELL_CHARACTERS = MAX_VALUE_CHARACTERS


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a table, with the line of the file that each came from.

    A column of `frame` holds text, or numbers if the format has a type for them. Where a column of
    text also has cells that the file stores as numbers, `stored_numbers` marks those: their point
    is a decimal point, whatever the text around them uses.

    `is_empty` marks the rows that hold no applicant, if there are any. They are kept so that
    answers can stay in line with the input. With `counts_rows`, as for a frame, `lines` are
    positions from 0.
    """

    frame: pl.DataFrame
    lines: Array
    is_empty: Array | None = None
    stored_numbers: dict[str, Array] = field(default_factory=dict)
    counts_rows: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, name: str) -> pl.Series:
        """One column, without its name, which polars could take for a pattern such as `^a.*$`."""
        return self.frame.get_column(name).alias("cells")

    def take(self, rows: Array | slice) -> "Block":
        """The rows at these positions."""
        return replace(
            self,
            frame=self.frame[rows],
            lines=self.lines[rows],
            is_empty=None if self.is_empty is None else self.is_empty[rows],
            stored_numbers={name: cells[rows] for name, cells in self.stored_numbers.items()},
        )

    def without_empty_rows(self) -> "Block":
        if self.is_empty is None:
            return self
        return replace(self.take(np.flatnonzero(~self.is_empty)), is_empty=None)

    def fault(self, message: Part, name: str | None, row: int) -> Fault:
        """A fault in the row at this position."""
        place = int(self.lines[row])
        if self.counts_rows:
            return Fault(Message(message), name, row=place)
        return Fault(Message(message), name, line=place)

    def describe_rows(self, rows: Array) -> str:
        """Where these rows are, as in "lines 3, 8"."""
        unit = "row" if self.counts_rows else "line"
        return f"{unit}{'s' if len(rows) > 1 else ''} {listed(self.lines[rows].tolist())}"


def concatenate(blocks: Sequence[Block]) -> Block:
    """Blocks that have no empty rows, as one."""
    stored_numbers = {
        name: np.concatenate([block.stored_numbers[name] for block in blocks])
        for name in blocks[0].stored_numbers
    }
    return replace(
        blocks[0],
        frame=pl.concat([block.frame for block in blocks]),
        lines=np.concatenate([block.lines for block in blocks]),
        stored_numbers=stored_numbers,
    )


class Table:
    """A header, and rows that can be read once. Each format is a subclass that gives `blocks`.

    `notes` and `damaged` fill as the blocks are read, and `share_read` rises to 1.
    `comma_may_be_decimal` is true for text whose cells are not separated by commas.
    """

    comma_may_be_decimal = False

    def __init__(self, header: Sequence[str]) -> None:
        if len(header) > MAX_COLUMNS:
            raise InputError(Fault(f"A table may have at most {MAX_COLUMNS:,} columns."))
        self.names: list[str] = []
        seen: dict[str, int] = {}
        self._spellings: dict[str, str] = {}
        for position, text in enumerate(header, 1):
            name = " ".join(text.split()) or f"unnamed_{position}"
            key = canonical(name)
            repeats = seen.get(key, 0)
            seen[key] = repeats + 1
            if repeats:
                name = f"{name} (repeat {repeats})"
                key = canonical(name)
            self.names.append(name)
            self._spellings[key] = name
        self.repeated = {name for name, count in seen.items() if count > 1}
        self.notes: list[str] = []
        self.damaged: list[Fault] = []
        self.share_read = 0.0

    def blocks(self, needed: Sequence[str]) -> Iterator[Block]:
        """The rows, without the damaged ones. Every block has the same columns and types.

        A block has at least the `needed` columns. The others must never be a cause of failure.
        """
        raise NotImplementedError

    def is_readable(self, name: str) -> bool:
        """Whether a column looks safe to ask for. Formats whose blocks have every column say no."""
        return False

    def sound_blocks(self, needed: Sequence[str]) -> Iterator[Block]:
        """The rows, for answers that need every one of them: the first damaged row is an error."""
        for block in self.blocks(needed):
            if self.damaged:
                raise InputError(*self.damaged)
            yield block

    def find(self, names: Sequence[str]) -> list[str]:
        """This table's own spelling of each name."""
        keys = {name: canonical(name) for name in names}
        absent = [name for name in names if keys[name] not in self._spellings]
        if absent:
            raise InputError(Fault(no_such_columns(absent, self.names, names), field=absent[0]))
        twice = [name for name in names if keys[name] in self.repeated]
        if twice:
            raise InputError(*(Fault("two columns have this name; rename one", n) for n in twice))
        return [self._spellings[keys[name]] for name in names]


def no_such_columns(absent: Sequence[str], header: Sequence[str], wanted: Sequence[str]) -> str:
    """The message for the `absent` columns among those `wanted`."""
    taken = set(map(canonical, wanted))
    spare = [name for name in header[:MAX_COLUMNS] if canonical(name) not in taken]
    return (
        f"The table has no column {listed([quoted(name) for name in absent])}."
        f"{suggestion(absent[0], spare)}"
        f" Its header is: {listed([quoted(name) for name in header], 30)}."
    )


def check_cell_lengths(block: Block) -> None:
    """Refuses a cell that is longer than the limit."""
    columns = [
        column
        for column in block.frame
        if column.dtype == pl.String and column.estimated_size() > MAX_CELL_CHARACTERS
    ]
    # Bytes are counted at no cost, and a text has no more characters than bytes.
    if (
        not columns
        or pl.concat(columns).alias("cells").str.len_bytes().le(MAX_CELL_CHARACTERS).all()
    ):
        return
    for column in columns:
        is_too_long = block.column(column.name).str.len_chars() > MAX_CELL_CHARACTERS
        for row in is_too_long.arg_true().head(1):
            message = f"a cell may hold at most {MAX_CELL_CHARACTERS:,} characters"
            raise InputError(block.fault(message, column.name, row))
