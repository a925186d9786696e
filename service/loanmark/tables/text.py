"""When two spellings of a name, a label or a category mean the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Context, Decimal

Value = str | int | float | bool | None

# What makes a spreadsheet run a cell. Files that we write put an apostrophe before it.
FORMULA = r"\s*[=+\-@]|[\t\r]"
_ESCAPED = re.compile(f"^'(?={FORMULA})")
_NUMERAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+|[0-9]+,(?![0-9]{3}$)[0-9]+)")
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id \w+"
    r"|(cust(omer)?|client|borrower|member|user|loan|acct|account|app(lication)?)"
    r" ?(id|no|nr|num(ber)?)"
)
_EXACT = Context(prec=60)


def unescaped(text: str) -> str:
    return _ESCAPED.sub("", text)


def tidy(value: Value) -> str:
    """Text without stray spaces. `1`, `1.0` and `"01"` all become "1"."""
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    text = format(Decimal(repr(value)), "f") if isinstance(value, float) else str(value)
    text = " ".join(unicodedata.normalize("NFC", unescaped(text)).split())
    if len(text) < 60 and _NUMERAL.fullmatch(text):
        return format(_EXACT.add(Decimal(text.replace(",", ".")), 0).normalize(_EXACT), "f")
    return text


def fold(value: Value) -> str:
    """The form in which values are compared."""
    return tidy(value).casefold()


def words(name: str) -> list[str]:
    """`MaritalStatus`, `marital_status` and `MARITAL STATUS` give the same words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(" ".join(words(name))))


def tally(counts: Iterable[tuple[Value, int]]) -> dict[str, int]:
    """Counts by value, in sorted order, each under its commonest spelling. Blanks are under ""."""
    spellings: dict[str, Counter[str]] = {}
    for value, count in counts:
        spellings.setdefault(fold(value), Counter())[tidy(value)] += count
    ordered = (spellings[key] for key in sorted(spellings, key=_numbers_first))
    return {max(sorted(seen), key=seen.__getitem__): seen.total() for seen in ordered}


def _numbers_first(key: str) -> tuple[float, str]:
    return (float(key) if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", key) else float("inf"), key)


class Codes(dict[Value, float]):
    """Values to numbers, in any spelling. The usual spellings are found without folding."""

    def __init__(self, codes: Mapping[str, float], unknown: float) -> None:
        self.folded = {fold(name): code for name, code in codes.items()}
        self.unknown = unknown
        whole = {
            int(key): code for key, code in codes.items() if re.fullmatch(r"-?[0-9]{1,9}", key)
        }
        super().__init__([*codes.items(), *whole.items()])

    def __missing__(self, value: Value) -> float:
        return self.folded.get(fold(value), self.unknown)
