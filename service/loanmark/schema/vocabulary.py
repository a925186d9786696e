"""The words that the guards and the monitor know, which are kept in vocabulary.toml."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from loanmark.schema.text import words

# Thai, Japanese and Chinese put no spaces between words.
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")


class Phrases:
    """A list of phrases to look for, whatever their case and accents."""

    def __init__(self, listing: str, exceptions: str = "") -> None:
        self._pattern = _compile(listing)
        self._exceptions = _compile(exceptions)

    def found_in(self, text: str) -> bool:
        return bool(self._pattern.search(self._exceptions.sub(" ", _spaced(text))))

    def remove(self, text: str) -> str:
        """The words of a text that are left without these phrases."""
        return self._pattern.sub(" ", _spaced(text)).strip()


@lru_cache(maxsize=4096)
def _spaced(text: str) -> str:
    return " ".join(words(text))


def _compile(listing: str) -> re.Pattern[str]:
    patterns = [_pattern(phrase.strip()) for phrase in listing.split(",") if phrase.strip()]
    return re.compile("|".join(patterns) or "(?!)")


def _pattern(phrase: str) -> str:
    """The regular expression for one phrase. The top of vocabulary.toml gives the notation."""
    body = " ?".join(words(phrase))
    start, end = r"(?<!\S)", r"(?!\S)"
    # A single character is part of too many other words.
    if _UNSPACED_SCRIPT.search(body) and len(body) > 1:
        start = end = ""
    if phrase.startswith("*"):
        start += r"\S*"
    if phrase.endswith("*"):
        end = r"\S*"
    if phrase.startswith("^"):
        start = "^"
    if phrase.endswith("$"):
        end = "$"
    return start + body + end


@cache
def _load() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "vocabulary.toml").read_text(encoding="utf-8"))


@cache
def names(topic: str) -> Phrases:
    """The phrases that mark a column's name as being about a topic."""
    return Phrases(_load()["names"][topic], _load()["exceptions"].get(topic, ""))


class Trait:
    """A protected trait, with the names and values that show it."""

    def __init__(self, label: str, entry: dict[str, Any]) -> None:
        self.label = label
        self.names = Phrases(entry["names"], entry.get("exceptions", ""))
        self.values = Phrases(entry.get("values", ""))
        self.ambiguous_values = Phrases(entry.get("ambiguous_values", ""))
        self.value_sets = [set(listing.split()) for listing in entry.get("value_sets", [])]


@cache
def traits() -> list[Trait]:
    return [Trait(label, entry) for label, entry in _load()["traits"].items()]
