"""Numbers as people write them: `$60,000.00`, `83.7%`, `1.234,5`, `(250)`."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

Mark = Literal[".", ","]
MARKS: tuple[Mark, ...] = (".", ",")
LARGEST = 1e100

BLANKS = frozenset({
    "", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "(null)", "\\n", "none", "nil",
    "missing", "unknown", "?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}",
})  # fmt: skip

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₦₱₽₩₺]|USD|EUR|GBP|CHF|CAD|AUD|INR|kr\.?|zł)"
_PARTS = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{_CURRENCY}?) ?(?P<inner>[-+(]?)"
    rf"(?P<digits>[.,]?[0-9][0-9.,' ]*?)(?P<power>(?:[eE][-+]?[0-9]+)?)"
    rf" ?(?P<after>%|{_CURRENCY}?)(?P<close>[-)]?)"
)
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}})"  # lakhs and crores
        rf"(?:[{mark}](?P<fraction>[0-9]*))?"
    )
    for mark, group in zip(MARKS, reversed(MARKS))
}
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}
_PLAIN_FORMS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})


class Numeral(NamedTuple):
    """What a text is worth under each decimal mark that can read it."""

    readings: dict[Mark, float]
    unit: str

    def value(self, mark: Mark | None) -> float | None:
        """None if it takes a `mark` to tell, as with `1,234`."""
        values = set(self.readings.values())
        return values.pop() if len(values) == 1 else self.readings[mark] if mark else None


def parse(text: str) -> Numeral | None:
    parts = len(text) < 100 and _PARTS.fullmatch(" ".join(text.split()).translate(_PLAIN_FORMS))
    if not parts or (parts["before"] and parts["after"]):
        return None
    sign = _SIGNS.get(parts["sign"] + parts["inner"] + parts["close"])
    readings = {
        mark: float(f"{sign}{re.sub('[^0-9]', '', digits['whole'])}"
                    f".{digits['fraction'] or 0}{parts['power']}")
        for mark, pattern in _DIGITS.items()
        if sign is not None and (digits := pattern.fullmatch(parts["digits"]))
    }  # fmt: skip
    if parts["before"] in ("$", "£") and "," in parts["digits"] and "." in readings:
        readings.pop(",", None)
    if not readings or max(map(abs, readings.values())) == float("inf"):
        return None
    return Numeral(readings, parts["before"] or parts["after"])


def numbers_among(texts: Iterable[str]) -> list[float]:
    """The values of those texts that are numbers."""
    numerals = filter(None, map(parse, texts))
    return [value for numeral in numerals if (value := numeral.value(".")) is not None]
