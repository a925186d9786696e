"""A table of any format, as blocks of rows that know their lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Fault, InputError
from loanmark.readers import layout
from loanmark.schema.text import canonical


@dataclass(frozen=True)
class Block:
    """Only where commas do not separate the cells is a lone `1.234` in doubt."""

    frame: pl.DataFrame
    lines: Array
    free_commas: bool = False

    def take(self, rows: Array) -> "Block":
        return Block(self.frame[rows], self.lines[rows], self.free_commas)


class Table:
    """`notes` and `damaged` fill as the blocks are read. `done` is the share read so far."""

    def __init__(self, header: Sequence[str]) -> None:
        names = [" ".join(name.split()) or f"unnamed_{at}" for at, name in enumerate(header, 1)]
        seen: Counter[str] = Counter()
        self.names: list[str] = []
        for name in names:
            seen[key := canonical(name)] += 1
            self.names.append(name if seen[key] == 1 else f"{name} (repeat {seen[key] - 1})")
        self.repeated = {key for key, count in seen.items() if count > 1}
        self.notes: list[str] = []
        self.damaged: list[Fault] = []
        self.done = 0.0

    def find(self, names: Sequence[str]) -> list[str]:
        """This table's own spelling of each name."""
        own = {canonical(name): name for name in self.names}
        if lacking := [name for name in names if canonical(name) not in own]:
            missing = layout.absent(lacking, self.names, taken=set(map(canonical, names)))
            raise InputError(Fault(missing.message, field=lacking[0]))
        if twice := [name for name in names if canonical(name) in self.repeated]:
            raise InputError(*(Fault("two columns have this name; rename one", n) for n in twice))
        return [own[canonical(name)] for name in names]

    def noted(self) -> dict[str, list[str]]:
        """The notes, as a reply holds them."""
        return {"notes": self.notes} if self.notes else {}

    def blocks(self) -> Iterator[Block]:
        raise NotImplementedError

    def whole_blocks(self) -> Iterator[Block]:
        """For answers that need every row: the first damaged one is an error."""
        for block in self.blocks():
            if self.damaged:
                raise InputError(*self.damaged)
            yield block
