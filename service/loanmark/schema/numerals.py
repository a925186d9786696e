"""Numbers as people write them: `$60,000.00`, `83.7%`, `1.234,5`, `(250)`, `KSh 6,000`."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

Mark = Literal[".", ","]
# A training value past this would overflow when it is squared.
LARGEST = 1e100
MAX_LENGTH = 400
MAX_UNIT_LENGTH = 20

# Marks that tools write for a missing value. They are blank in any column that never had them.
MISSING_MARKS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "(null)", "\\n", "?", ".", "-", "--"}
    | {"\N{EN DASH}", "\N{EM DASH}"}
)
# Among numbers, these words are blank too.
BLANKS = MISSING_MARKS | {"none", "nil", "missing", "unknown"}

# Currencies that are written in letters: the codes of ISO 4217, and the usual abbreviations.
_CURRENCY_WORDS = re.compile(
    "aed|afn|amd|aoa|ars|aud|azn|bam|bdt|bgn|bhd|bif|bob|brl|bwp|byn|cad|cdf|chf|clp|cny|cop|crc"
    "|czk|dkk|dop|dzd|egp|etb|eur|fjd|gbp|gel|ghs|gmd|gnf|gtq|hkd|hnl|htg|huf|idr|ils|inr|iqd|irr"
    "|isk|jmd|jod|jpy|kes|kgs|khr|krw|kwd|kzt|lak|lbp|lkr|lrd|lsl|mad|mdl|mga|mkd|mmk|mnt|mur|mwk"
    "|mxn|myr|mzn|nad|ngn|nio|nok|npr|nzd|omr|pen|pgk|php|pkr|pln|pyg|qar|ron|rsd|rub|rwf|sar|sdg"
    "|sek|sgd|sle|sos|ssp|szl|thb|tjs|tnd|try|ttd|twd|tzs|uah|ugx|usd|uyu|uzs|ves|vnd|xaf|xof|yer"
    "|zar|zmw|zwl|rmb|[ktu]?shs?|rs|rp|rm|tk|bs|kr|tl|lei|zł|kč|s/|f?cfa"
    "|руб|грн|лв"  # noqa: RUF001
    "|रु|रू|টাকা|บาท|ر\\.س|د\\.إ|ريال|درهم"
)
# Words for thousands, millions and so on.
_MULTIPLES = frozenset({"k", "m", "mm", "mn", "b", "bn", "l", "lakh", "lac", "cr", "crore"})

_UNIT = r"[^\d\s.,'()+<>=/-][^\d,'()+<>=-]*"
_PARTS = re.compile(
    r"(?P<bound>[<>]?) ?(?P<sign>[-+(]?) ?"
    rf"(?P<before>(?:{_UNIT})?)(?P<inner_sign>[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,']| (?=[0-9]))*)(?P<power>(?:[eE][-+]?[0-9]+)?)"
    rf"(?P<or_more>\+?) ?(?P<after>(?:/? ?{_UNIT})?)(?P<closing_sign>[-)]?)"
)
_SQUARED = re.compile(r"(?:(?<=[ \d]m)|(?<=ft))2$")
_YEARS_AND_MONTHS = re.compile(r"(?i)([0-9]+) ?(y(?:(?:ea)?rs?)?)\.?,? ?([0-9]+) ?m[onths]*\.?")
# The digits under each decimal mark. The other mark, a space or an apostrophe may group them.
_DIGITS: dict[Mark, re.Pattern[str]] = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}})"  # lakhs and crores
        rf"(?:[{mark}](?P<fraction>[0-9]*))?"
    )
    for mark, group in dict[Mark, Mark]({".": ",", ",": "."}).items()
}
# Unicode's letters, their marks, and its currency signs.
_UNIT_CATEGORIES = {"Lu", "Ll", "Lo", "Lm", "Mn", "Mc", "Sc"}
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}
_PLAIN_FORMS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})


class Numeral(NamedTuple):
    """A written number: its value under each decimal mark that can read it, and its unit."""

    readings: dict[Mark, float]
    unit: str = ""
    unit_is_before: bool = False

    @property
    def is_ambiguous(self) -> bool:
        """Whether its value depends on the decimal mark, as that of `1,234` does."""
        return len(set(self.readings.values())) > 1

    @property
    def proven_mark(self) -> Mark | None:
        """The only decimal mark that can read it, if there is one, as for `12,5`."""
        return next(iter(self.readings)) if len(self.readings) == 1 else None

    @property
    def has_word_unit(self) -> bool:
        """Whether its unit is a word. Only a whole column can show that this is not a code."""
        return bool(self.unit) and self.unit != "%" and not is_currency(self.unit)

    def value(self, mark: Mark) -> float:
        """Its value. `mark` matters only if it is ambiguous."""
        return self.readings[self.proven_mark or mark]


@lru_cache(maxsize=1 << 12)
def parse(text: str) -> Numeral | None:
    """The number that a text holds, or None."""
    if len(text) > MAX_LENGTH:
        return None
    text = " ".join(text.split()).translate(_PLAIN_FORMS)
    text = text.removesuffix("/-").removesuffix(
        "/="
    )  # these close an amount in rupees or shillings
    period = _YEARS_AND_MONTHS.fullmatch(text)
    if period:
        years = int(period[1]) + int(period[3]) / 12
        return Numeral({".": years, ",": years}, period[2])
    parts = _PARTS.fullmatch(_SQUARED.sub("²", text))
    if not parts:
        return None
    before, digits, after = parts["before"].strip(), parts["digits"], parts["after"].strip()
    if before.endswith(".") and is_currency(before[:-1]):  # `$.50`, but `Rs.50`
        before, digits = before[:-1], "." + digits
    sign = _SIGNS.get(parts["sign"] + parts["inner_sign"] + parts["closing_sign"])
    unit = f"{before} {after}".strip()
    is_phrase = before and after and (after == "%" or not is_money(before))
    if sign is None or is_phrase or not _is_unit(unit):
        return None

    readings = _readings(sign, digits, parts["power"])
    if (before or is_currency(after)) and "," in digits and "." in readings:
        readings.pop(",", None)  # money is not written with a comma and three decimals
    if not readings or not all(map(math.isfinite, readings.values())):
        return None
    numeral = Numeral(readings, unit, unit_is_before=bool(before))
    if parts["bound"] or parts["or_more"]:
        return _band(numeral, parts["bound"])
    return numeral


def _readings(sign: str, digits: str, power: str) -> dict[Mark, float]:
    readings = {}
    for mark, pattern in _DIGITS.items():
        match = pattern.fullmatch(digits)
        if not match:
            continue
        whole = re.sub("[^0-9]", "", match["whole"])
        if not (power and whole != match["whole"]):  # scientific notation has no groups
            readings[mark] = float(f"{sign}{whole}.{match['fraction'] or 0}{power}")
    return readings


def _band(numeral: Numeral, bound: str) -> Numeral | None:
    """The open end of a scale, in its order: `< 1 year` is 0.5, and `10+ years` is 10."""
    if not numeral.has_word_unit or numeral.unit_is_before:
        return None
    step = {"<": -0.5, "": 0.0, ">": 0.5}[bound]
    return numeral._replace(readings={m: value + step for m, value in numeral.readings.items()})


def _is_unit(text: str) -> bool:
    """Whether a text is empty, or a few letters and currency or percent signs."""
    return len(text) <= MAX_UNIT_LENGTH and all(
        character in "%./ ²³" or unicodedata.category(character) in _UNIT_CATEGORIES
        for character in text
    )


def is_currency(unit: str) -> bool:
    """Whether a unit is a currency sign, alone or as in `US$`."""
    sign, prefix = unit[-1:], unit[:-1]
    is_sign = bool(sign) and unicodedata.category(sign) == "Sc"
    return is_sign and re.fullmatch("[A-Z]{0,3}", prefix) is not None


def is_money(unit: str) -> bool:
    """Whether a unit begins with a currency, as a sign or in letters: `$ /mo`, `KES`, `Rs.`."""
    first = unit.partition(" ")[0]
    return is_currency(first) or bool(_CURRENCY_WORDS.fullmatch(first.casefold().rstrip(".")))


def is_multiple(unit: str) -> bool:
    """Whether a unit ends with a word for a size, as those of `688k` and `$1.2M` do."""
    return unit_key(unit.rpartition(" ")[2]) in _MULTIPLES


def unit_key(unit: str) -> str:
    """The form in which units are compared: `Years`, `year` and `year.` are one."""
    return unit.casefold().replace(".", "").removesuffix("s")


def numbers_among(texts: Iterable[str]) -> list[float]:
    """The values of those texts that are numbers, and have no word beside them."""
    numerals = filter(None, map(parse, texts))
    return [numeral.value(".") for numeral in numerals if not numeral.has_word_unit]
