"""The errors that users see. Each message names the cause and the fix.

A message that mentions an option holds it as an `Option`, and each interface spells that in its
own way: `--test-size 0.3` on the command line, and `test_size=0.3` in Python.
"""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches

MAX_SHOWN = 10
# These flags are given once for each value, since a label may hold a comma.
_REPEATED_FLAGS = ("positive", "negative")
_USAGES = {"train": "train FILE --target COL", "promote": "promote VERSION", "set_policy": "policy"}


@dataclass(frozen=True)
class Option:
    """An option that a message mentions, with the value to give it if the message has one."""

    name: str
    value: str | list[str] | bool | None = None


@dataclass(frozen=True)
class Command:
    """A step of the workflow that a message mentions, such as `train` or `promote`."""

    name: str
    version: str | None = None


Spelling = Callable[[Option | Command], str]


def python_spelling(mention: Option | Command) -> str:
    """An option as a keyword argument, or a command as a function."""
    if isinstance(mention, Command):
        arguments = f"models_dir, {mention.version!r}" if mention.version else ""
        return f"loanmark.{mention.name}({arguments})"
    return f"`{mention.name}`" if mention.value is None else f"{mention.name}={mention.value!r}"


def flag_spelling(mention: Option | Command) -> str:
    """An option or a command as it can be pasted into a shell."""
    if isinstance(mention, Command):
        usage = _USAGES[mention.name]
        return f"loanmark {usage.replace('VERSION', mention.version or 'VERSION')}"
    name, value = mention.name.replace("_", "-"), mention.value
    if value is None or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    values = [value] if isinstance(value, str) else value
    if name not in _REPEATED_FLAGS:
        values = [",".join(values)]
    return " ".join(_flag(name, shlex.quote(text)) for text in values)


def _flag(name: str, value: str) -> str:
    return f"--{name}={value}" if value.startswith("-") else f"--{name} {value}"


class Message:
    """Text with options and commands in it, which are spelled only when it is shown."""

    def __init__(self, *parts: "Part") -> None:
        self.parts: list[str | Option | Command] = []
        for part in parts:
            self.parts += part.parts if isinstance(part, Message) else [part]

    @classmethod
    def join(cls, separator: str, parts: Iterable["Part"]) -> "Message":
        separated = [piece for part in parts for piece in (separator, part)]
        return cls(*separated[1:])

    def spelled(self, spelling: Spelling) -> str:
        return "".join(part if isinstance(part, str) else spelling(part) for part in self.parts)

    def __str__(self) -> str:
        return self.spelled(python_spelling)


Part = str | Option | Command | Message


class LoanmarkError(Exception):
    """A failure that the user can act on. As a string, it is worded for Python."""

    def __init__(self, *parts: Part) -> None:
        self.message = Message(*parts)
        super().__init__(str(self.message))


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
    """One thing wrong in the input.

    `row` counts the rows of a JSON body or a frame from 0, and `line` a file's lines from 1.
    """

    message: str | Message
    field: str | None = None
    row: int | None = None
    line: int | None = None

    def with_place(self) -> Message:
        """The message, behind the line or row and the field."""
        place = [
            None if self.line is None else f"line {self.line}",
            None if self.row is None else f"rows[{self.row}]",
            self.field,
        ]
        where = ", ".join(filter(None, place))
        return Message(f"{where}: " if where else "", self.message)

    def __str__(self) -> str:
        return str(self.with_place())


class InputError(LoanmarkError):
    """Faults in rows of input. Only the first few are kept, so the message stays short."""

    def __init__(self, *faults: Fault) -> None:
        self.faults = faults[:MAX_SHOWN]
        lines: list[Part] = [fault.with_place() for fault in self.faults]
        if len(faults) > MAX_SHOWN:
            lines.append("and more faults after these")
        super().__init__(Message.join("\n", lines))


@contextmanager
def os_errors_explained() -> Iterator[None]:
    """Turns a file that cannot be read or written into a `LoanmarkError`."""
    try:
        yield
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        raise LoanmarkError(cause) from error


def quoted(text: object) -> str:
    """Users' text for a message: short, and with control characters spelled out."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:60] + "...")


def listed(items: Sequence[object], limit: int = MAX_SHOWN) -> str:
    """The first `limit` items with commas between, and a count of the rest."""
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + rest


def suggestion(name: str, valid_names: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or nothing if none is near."""
    by_lower_case = {valid.casefold(): valid for valid in valid_names}
    nearest = get_close_matches(name[:100].casefold(), by_lower_case, n=1)
    return f" Did you mean {quoted(by_lower_case[nearest[0]])}?" if nearest else ""
