"""Which labels mean default, which mean repaid, and which mean nothing yet."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from loanmark.arrays import Array
from loanmark.errors import Message, Option, listed, quoted, suggestion
from loanmark.readers.cells import value_counts
from loanmark.schema.config import Config
from loanmark.schema.labels import BLANK_LABELS, Labels
from loanmark.schema.numerals import is_currency, parse
from loanmark.schema.text import canonical
from loanmark.training.diagnostics import Diagnostics

MIN_CLASS_ROWS = 5
MAX_CLASSES = 1000
# Only ever used to word a question: nothing is trained on a guess.
_DEFAULTED = re.compile(
    r"bad|(in )?default(ed)?|charged?[ _-]?off|writ(e|ten)[ _-]?off|delinquent|(in )?collections?"
)
_OPEN = re.compile(r"current|open|active|ongoing|outstanding|issued|in grace.*")
_REPAID = re.compile(r"good|(fully[ _-]?|re)?paid([ _-]?(off|in[ _-]full))?|p ?i ?f|settled")

# The labels of each class.
Members = list[list[str]]
_NOT_LOANS = Message("\nIf the table is not of loans, give ", Option("lending", False), ".")


def find_labels(column: pl.Series, config: Config, diagnostics: Diagnostics) -> Labels | None:
    """The classes of the target column.

    Where a question is asked, they are a likely guess, so that the guards can run and add their own
    questions. They are None if there is no such guess.
    """
    named = set(map(canonical, [*config.positive, *config.negative]))
    blanks = {""} | (set(BLANK_LABELS) - named)
    counts = {
        label: rows
        for label, rows in value_counts(column).items()
        if canonical(label) not in blanks
    }
    target = _Target(config.target, counts, diagnostics)
    if not 2 <= len(counts) <= MAX_CLASSES:
        diagnostics.ask(
            f"{target.description} Training needs from 2 to {MAX_CLASSES:,} classes, and a blank "
            f"is no label ({len(column) - sum(counts.values()):,} rows). Check ",
            Option("target"),
            ".",
        )
        return None
    members = target.as_named(config) if named else target.by_label(config)
    if members is None or not target.has_enough_rows(members):
        return None
    used = {label for labels in members for label in labels}
    unused = [label for label in counts if label not in used]
    return Labels(target=config.target, members=members, open=unused)


def amounts_among_labels(column: pl.Series) -> Array:
    """The rows whose label is a stray amount of money, as where a row's cells have shifted."""
    rare = column.cast(pl.String).value_counts().filter(pl.nth(1) < MIN_CLASS_ROWS).to_series()
    if len(rare) > MAX_CLASSES:
        return np.zeros(0, int)
    numerals = {label: parse(label) for label in rare.drop_nulls()}
    amounts = [
        label for label, numeral in numerals.items() if numeral and is_currency(numeral.unit)
    ]
    return np.flatnonzero(column.cast(pl.String).is_in(amounts).fill_null(False))


class _Target:
    """The target column's labels, with the rows that each has."""

    def __init__(self, name: str, counts: dict[str, int], diagnostics: Diagnostics) -> None:
        self.name = name
        self.counts = counts
        self.labels = list(counts)
        self.diagnostics = diagnostics

    @property
    def description(self) -> str:
        if not self.counts:
            return f"{self.name} is blank."
        shown = [f"{quoted(label)} ({rows:,})" for label, rows in self.counts.items()]
        return f"{self.name} has the labels {listed(shown, 20)}."

    def as_named(self, config: Config) -> Members | None:
        """The two classes that `positive` and `negative` name."""
        ask = self.diagnostics.ask
        spelling = {canonical(label): label for label in self.labels}
        for label in [*config.positive, *config.negative]:
            if canonical(label) not in spelling:
                nearest = suggestion(label, self.labels)
                ask(f"No row has the label {quoted(label)}.{nearest} {self.description}")
                return None
        positive = list(dict.fromkeys(spelling[canonical(label)] for label in config.positive))
        negative = list(dict.fromkeys(spelling[canonical(label)] for label in config.negative))
        others = [label for label in self.labels if label not in positive]
        if not positive or not others or set(positive) & set(negative):
            both = Message(Option("positive"), " and ", Option("negative"))
            ask(both, f" need labels of their own. {self.description}")
            return None
        if negative:
            return [positive, negative]
        if len(others) == 1:
            if config.lending and _matching(_OPEN, others):
                ask(
                    f"{self.description} Open loans may yet default, so they cannot count as "
                    "repaid. Export repaid loans too or, if these are no open loans, add ",
                    Option("negative", others),
                    _NOT_LOANS,
                )
            return [positive, others]
        likely_repaid = _matching(_REPAID, others)
        ask(
            f"{self.description} Say which mean repaid with ",
            Option("negative"),
            ". Rows with any other label, such as open loans, are left out.",
            _perhaps([], likely_repaid),
        )
        return [positive, likely_repaid] if likely_repaid else None

    def by_label(self, config: Config) -> Members | None:
        """A class for each label. Of two, the user must say which is the positive one."""
        if len(self.labels) == 2:
            rarer, commoner = sorted(self.labels, key=self.counts.__getitem__)
            self.diagnostics.ask(
                f"{self.description} Say which means default: ",
                Option("positive", rarer),
                " or ",
                Option("positive", commoner),
            )
            return [[rarer], [commoner]]
        positive, negative = _matching(_DEFAULTED, self.labels), _matching(_REPAID, self.labels)
        if positive and config.lending:
            self.diagnostics.ask(
                f"{self.description} These look like the outcomes of loans. Say which mean default "
                "and which mean repaid; rows with any other label are then left out.",
                _perhaps(positive, negative),
                _NOT_LOANS,
            )
            return [positive, negative] if negative else None
        return [[label] for label in self.labels]

    def has_enough_rows(self, members: Members) -> bool:
        """Whether each class has enough rows to train on. Asks for more if not."""
        sizes = {labels[0]: sum(self.counts[label] for label in labels) for labels in members}
        small = [f"{quoted(name)} has {n}" for name, n in sizes.items() if n < MIN_CLASS_ROWS]
        if not small:
            return True
        two_classes = Message(
            f" {self.description} For two classes, name them with ",
            Option("positive"),
            " and ",
            Option("negative"),
            ".",
        )
        self.diagnostics.ask(
            f"Too few rows of a class: {listed(small)}, and each needs at least {MIN_CLASS_ROWS}. "
            "Add rows, or remove these.",
            two_classes if len(members) > 2 else "",
        )
        return False


def _matching(pattern: re.Pattern[str], labels: Sequence[str]) -> list[str]:
    return [label for label in labels if pattern.fullmatch(canonical(label))]


def _perhaps(positive: list[str], negative: list[str]) -> Message:
    """The options for a likely guess, or nothing."""
    sides = {"positive": positive, "negative": negative}
    options = [Option(name, labels) for name, labels in sides.items() if labels]
    return Message(" Perhaps: ", Message.join(" ", options)) if options else Message()
