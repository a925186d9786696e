"""Printing. Users' text is never read as markup, and cannot send the terminal commands."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from loanmark.errors import Message, flag_spelling

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_FIGURE = re.compile(r"[-+]?[0-9,.]*%?|\S+ to \S+")
# Wider than any table, so that none is ever cut short or folded.
_UNLIMITED_WIDTH = 100_000


def _printable(text: str | Message) -> str:
    """The text with its options as flags, and its control characters spelled out."""
    spelled = text if isinstance(text, str) else text.spelled(flag_spelling)
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], spelled)


def escape_unencodable_output() -> None:
    """Makes standard output spell out a character that its encoding lacks, instead of failing."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def say(text: str | Message = "") -> None:
    print(_printable(text), flush=True)


def warn(text: str | Message) -> None:
    print(_printable(text), file=sys.stderr, flush=True)


def figure(value: float | None, pattern: str = ".4f") -> str:
    return "-" if value is None else format(value, pattern)


def percent(value: float | None) -> str:
    return figure(value, ".1%")


def interval(ends: Sequence[float] | None) -> str:
    return f"{ends[0]:.3f} to {ends[1]:.3f}" if ends else ""


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints a table, with its columns of figures aligned to the right."""
    from rich import box
    from rich.console import Console
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, heading in enumerate(header):
        has_figures = all(_FIGURE.fullmatch(row[position]) for row in rows)
        grid.add_column(Text(_printable(heading)), justify="right" if has_figures else "left")
    for row in rows:
        grid.add_row(*(Text(_printable(cell)) for cell in row))
    say(f"\n{title}")
    Console(width=_UNLIMITED_WIDTH).print(Padding.indent(grid, 2))


@contextmanager
def progress(activity: str) -> Iterator[Callable[[float], None]]:
    """A function that takes the share done. Its bar appears on standard error at the first call."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), redirect_stdout=False)
    task = bar.add_task(activity, total=1)

    def advance(share: float) -> None:
        bar.start()
        bar.update(task, completed=share)

    try:
        yield advance
        advance(1)
    finally:
        if bar.live.is_started:
            bar.stop()
