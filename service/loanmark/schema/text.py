"""When two spellings of a name, a label or a category mean the same."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from decimal import Context, Decimal
from typing import Literal

Value = str | int | float | bool | None

# The longest value in a request: the most that a spreadsheet's cell can hold.
MAX_VALUE_CHARACTERS = 32_767

# What makes a spreadsheet run a cell. Files that we write put an apostrophe before it.
FORMULA = r"\s*[=+\-@]|[\t\r]"
_ESCAPE = re.compile(f"^'(?={FORMULA})")
_PLAIN_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+|[0-9]+,(?![0-9]{3}$)[0-9]+)")
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id \w+"
    r"|(cust(omer)?|client|borrower|member|user|loan|acct|account|app(lication)?)"
    r" ?(id|no|nr|num(ber)?)"
)
_CAMEL_CASE_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# The accents of Latin and Cyrillic letters, and Arabic's optional vowel signs.
_ACCENT = re.compile(r"[\u0300-\u036f\u064b-\u065f]")
# Letters that Unicode does not split into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans("\N{LATIN SMALL LETTER DOTLESS I}łđø", "ildo")
# No language puts more accents on one letter than this.
_MAX_ACCENTS = 30
# An accent is no word character, except for the two of half-width katakana.
_POSSIBLE_ACCENTS = re.compile(rf"([\W\uff9e\uff9f]{{{_MAX_ACCENTS}}})")
_EXACT_DIGITS = 60
_EXACT = Context(prec=_EXACT_DIGITS)


def unescaped(text: str) -> str:
    """Text without the apostrophe that kept a spreadsheet from running it."""
    return _ESCAPE.sub("", text)


def _normalized(form: Literal["NFC", "NFKD"], text: str) -> str:
    """Text in a normal form. A run of accents goes in pieces, since sorting one is quadratic."""
    if len(text) <= _MAX_ACCENTS or text.isascii():
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, piece) for piece in _POSSIBLE_ACCENTS.split(text))


def tidy(value: Value) -> str:
    """A value as text, without stray spaces.

    `1`, `1.0` and `"01"` all become "1". A fraction keeps its zeros, since the codes `1.1` and
    `1.10` differ.
    """
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    text = format(Decimal(repr(value)), "f") if isinstance(value, float) else str(value)
    text = " ".join(_normalized("NFC", unescaped(text)).split())
    if len(text) < _EXACT_DIGITS and _PLAIN_NUMBER.fullmatch(text):
        number = _EXACT.add(Decimal(text.replace(",", ".")), 0)  # adding 0 turns -0 into 0
        whole = number.to_integral_value()
        return format(whole if number == whole else number, "f")
    return text


def canonical(value: Value) -> str:
    """The form in which values are compared: tidy, and in lower case."""
    return tidy(value).casefold()


def caseless(text: str) -> str:
    """Text in which to search for a canonical word. Its spaces and lines stay as they are."""
    return _normalized("NFC", text).casefold()


def words(name: str) -> list[str]:
    """The words of a column's name, in lower case and without accents or digits.

    `MaritalStatus` and `MARITAL_STATUS` give the same, as do `Género` and `genero`.
    """
    plain = _normalized("NFC", _ACCENT.sub("", _normalized("NFKD", name)))
    spaced = _CAMEL_CASE_BREAK.sub(" ", plain).casefold().translate(_PLAIN_LETTERS)
    # Hindi, Bengali and Thai write vowels as marks (M), which belong to the word like letters (L).
    return "".join(
        char if unicodedata.category(char)[0] in "LM" else " " for char in spaced
    ).split()


def is_id_name(name: str) -> bool:
    """Whether a column is named like an ID. Its values may still show that it is a count."""
    return bool(_ID_NAME.fullmatch(" ".join(words(name))))


def merge_spellings(counts: Iterable[tuple[Value, int]]) -> dict[str, int]:
    """Counts by value, in sorted order, each under its commonest spelling. Blanks are under ""."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for value, count in counts:
        spellings[canonical(value)][tidy(value)] += count
    merged = {}
    for key in sorted(spellings, key=_numbers_first):
        commonest = max(sorted(spellings[key]), key=spellings[key].__getitem__)
        merged[commonest] = spellings[key].total()
    return merged


def _numbers_first(key: str) -> tuple[float, str]:
    is_number = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key)
    return (float(key) if is_number else float("inf"), key)


class Codes(dict[Value, float]):
    """A mapping from a category or a label, in any spelling, to its number.

    The spellings of training are keys of the dict itself, so they cost one lookup. Any other is
    made canonical first, and gets `unknown` if that does not match either. Of two `codes` with one
    canonical form, the later counts.
    """

    def __init__(
        self, codes: Mapping[str, float], unknown: float, *, ignore_trailing_zeros: bool = False
    ) -> None:
        self.by_canonical = {canonical(name): code for name, code in codes.items()}
        self.ignore_trailing_zeros = ignore_trailing_zeros
        self.unknown = unknown
        integers = {
            int(name): code for name, code in codes.items() if re.fullmatch(r"-?[0-9]{1,9}", name)
        }
        spellings = {name: self.by_canonical[canonical(name)] for name in codes}
        super().__init__([*spellings.items(), *integers.items()])

    def __missing__(self, value: Value) -> float:
        key = canonical(value)
        if self.ignore_trailing_zeros and "." in key and _PLAIN_NUMBER.fullmatch(key):
            key = key.rstrip("0")
        return self.by_canonical.get(key, self.unknown)
