"""The errors that users see. Each message names the cause and the fix."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

SHOWN = 10


class LoanmarkError(Exception):
    """A failure that the user can act on."""


class NotFoundError(LoanmarkError):
    """No version, model or decision has that name."""


class ConflictError(LoanmarkError):
    """The request is sound, but what is stored rules it out."""


class TooLargeError(LoanmarkError):
    """The input is past a stated limit."""


class UnavailableError(LoanmarkError):
    """Something that the answer depends on cannot be used now."""


@dataclass(frozen=True)
class Fault:
    """One thing wrong in the input: `row` counts JSON rows from 0, `line` a file's from 1."""

    message: str
    field: str | None = None
    row: int | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = [
            None if self.line is None else f"line {self.line}",
            None if self.row is None else f"rows[{self.row}]",
            self.field,
        ]
        where = ", ".join(filter(None, place))
        return f"{where}: {self.message}" if where else self.message


class InputError(LoanmarkError):
    """Faults in rows of input. Only the first few are kept, so the message stays short."""

    def __init__(self, *faults: Fault) -> None:
        self.faults = faults[:SHOWN]
        more = ["and more faults after these"] if len(faults) > SHOWN else []
        super().__init__("\n".join([*map(str, self.faults), *more]))


def quoted(text: object) -> str:
    """Users' text for a message: short, and with control characters spelled out."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:60] + "...")


def listed(items: Sequence[object], most: int = SHOWN) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + rest


def suggestion(name: str, names: Iterable[str]) -> str:
    """A sentence that offers the nearest of `names`, or nothing if none is near."""
    known = {known.casefold(): known for known in names}
    near = get_close_matches(name[:100].casefold(), known, n=1)
    return f" Did you mean {quoted(known[near[0]])}?" if near else ""
