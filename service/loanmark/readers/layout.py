"""Where a text table starts and ends: its header, its separator, and the lines around it."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from loanmark.errors import Fault, InputError, listed, quoted, suggestion
from loanmark.schema.numerals import BLANKS, parse
from loanmark.schema.text import canonical

SEPARATORS = ",;\t| "
HEAD_LINES = 100
MOST_COLUMNS = 2000
_TOTAL = re.compile(r"((grand |sub ?)?totals?|sum|average|mean|count)(:? |:$|$)")
_WORD = re.compile(r"[^\W\d_]{2}")


def split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


@dataclass(frozen=True)
class Layout:
    """Rows have `width` fields. Any after the last of `header` come from a trailing separator."""

    separator: str
    header: list[str]
    width: int
    header_line: int
    second_header_line: int | None
    sample: list[list[str]]

    def is_footer(self, line: str, after_blank: bool) -> bool:
        """Whether a last line is a remark or a total. A row that was cut short is neither."""
        cells = split(line, self.separator)
        filled = _filled(cells)
        if not filled or line.count('"') % 2:
            return False
        above = [canonical(row[cells.index(filled[0]) % self.width]) for row in self.sample]
        opening = canonical(filled[0])
        if above.count(opening) > (cells in self.sample) or opening in BLANKS:
            return False
        if self.separator == " ":
            return len(cells) != self.width and parse(opening) is None
        names_above = sum(" " in cell for cell in above) > len(above) / 2
        total = _TOTAL.fullmatch(opening) if names_above else _TOTAL.match(opening)
        if total and all(map(parse, filled[1:])):
            return True
        prose = bool(_WORD.search(opening)) and bool(re.search(r"[ :]|^\D+$", opening))
        if len(cells) == self.width:
            few = len(filled) == 1 and cells[0] == filled[0] and len(self.header) > 2
        else:
            few = len(filled) <= 2
        return prose and few and (after_blank or not names_above)


def find(lines: Sequence[str], known: Collection[str]) -> Layout:
    """The header is the line that holds most of the `known` names, split as the rows below are."""
    wanted = {canonical(name) for name in known}
    hints = [hint for name in wanted for hint in name.replace('"', " ").split()[:1]]
    options = []
    for at, line in enumerate(lines[:HEAD_LINES]):
        if not any(map(canonical(line).__contains__, hints)):
            continue
        below = _filled(lines[at + 1 : at + 6])
        for separator in SEPARATORS:
            cells = split(line, separator)[: MOST_COLUMNS + 1]
            if matches := len(wanted.intersection(map(canonical, cells))):
                width = len(_filled(cells))
                fits = any(
                    len(cells) <= len(split(row, separator)) <= len(cells) + 1 for row in below
                )
                options.append(
                    ((matches, width > 1, separator != " ", fits, width, -at), separator)
                )
    if not options:
        raise InputError(_no_header(lines, known))
    rank, separator = max(options, key=lambda option: option[0])
    return _measure(lines, -rank[-1], separator)


def _measure(lines: Sequence[str], at: int, separator: str) -> Layout:
    header = split(lines[at], separator)
    if len(header) > MOST_COLUMNS:
        raise InputError(Fault(f"a table may have at most {MOST_COLUMNS:,} columns", line=at + 1))
    numbered = [
        (number, cells)
        for number, line in enumerate(lines[at + 1 : at + HEAD_LINES], at + 2)
        if _filled(cells := split(line, separator))
    ]
    width = len(header)
    while not header[-1].strip():
        if sum(bool(_filled(row[len(header) - 1 :])) for _, row in numbered) > len(numbered) / 2:
            break
        header.pop()
    widths = Counter(
        len(row) for _, row in numbered if len(header) <= len(row) <= len(header) + 50
        and not _filled(row[len(header) :])
    )  # fmt: skip
    if widths and max(widths.values()) > max(widths[width], len(numbered) / 2):
        width = widths.most_common(1)[0][0]
    sample = [row for _, row in numbered if len(row) == width]
    second = bool(numbered) and _is_second_header(numbered[0][1], sample[1:])
    return Layout(separator, header, width, at + 1, numbered[0][0] if second else None, sample)


def _is_second_header(first: list[str], rows: list[list[str]]) -> bool:
    """Units or descriptions: words above numbers, and no value that the rows below have."""
    above_numbers = 0
    for cell, *column in zip(first, *rows):
        if canonical(cell) in BLANKS:
            continue
        if parse(cell) or canonical(cell) in map(canonical, column):
            return False
        above_numbers += sum(parse(other) is not None for other in column) > len(column) / 2
    return above_numbers >= 2


def _no_header(lines: Sequence[str], known: Collection[str]) -> Fault:
    candidates = (split(line, separator) for line in lines[:20] for separator in SEPARATORS[:-1])
    likely = max(candidates, key=lambda cells: len(_filled(cells)), default=[])
    if not _filled(likely):
        return Fault("The table is empty.")
    return absent(list(known)[:1], likely if len(likely) > 1 else likely[0].split())


def absent(names: Sequence[str], header: Sequence[str], taken: Collection[str] = ()) -> Fault:
    spare = [name for name in header[:MOST_COLUMNS] if canonical(name) not in taken]
    return Fault(
        f"The table has no column {listed([quoted(name) for name in names])}."
        f"{suggestion(names[0], spare)}"
        f" Its header is: {listed([quoted(name) for name in header], 30)}.",
    )
