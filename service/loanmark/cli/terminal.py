"""Printing. Users' text is never read as markup, and cannot send the terminal commands."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_FIGURE = re.compile(r"[-+]?[0-9,.]*%?|\S+ to \S+")


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def say(text: str = "") -> None:
    print(_printable(text), flush=True)


def warn(text: str) -> None:
    print(_printable(text), file=sys.stderr, flush=True)


def figure(value: float | None, pattern: str = ".4f") -> str:
    return "-" if value is None else format(value, pattern)


def percent(value: float | None) -> str:
    return figure(value, ".1%")


def interval(ends: Sequence[float] | None) -> str:
    return f"{ends[0]:.3f} to {ends[1]:.3f}" if ends else ""


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Plain columns that no width cuts short, with figures to the right."""
    columns = []
    for name, *cells in zip(header, *rows):
        width = max(map(len, [name, *cells]))
        pad = str.rjust if all(map(_FIGURE.fullmatch, cells)) else str.ljust
        columns.append([pad(cell, width) for cell in (name, "-" * width, *cells)])
    say("\n".join(["", title, *(("  " + "  ".join(line)).rstrip() for line in zip(*columns))]))


@contextmanager
def progress(doing: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done. The bar goes to standard error."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(doing, total=1)
        yield lambda share: bar.update(task, completed=share)
        bar.update(task, completed=1)
