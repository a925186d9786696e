"""Which labels mean default, which mean repaid, and which mean nothing yet."""

import re
from collections.abc import Sequence

import polars as pl

from loanmark.errors import listed, quoted, suggestion
from loanmark.tables.labels import BLANK_LABELS, Labels
from loanmark.tables.text import fold, tally
from loanmark.training.options import Findings, Options, flag

FEWEST_ROWS = 5
MOST_CLASSES = 1000
# Only ever used to word a question: nothing is trained on a guess.
_DEFAULTED = re.compile(r"bad|default(ed)?|charged?[ _-]?off|chgoff|writ(e|ten)[ _-]?off")
_OPEN = re.compile(r"current|open|active|ongoing|outstanding|issued|in grace.*")
_REPAID = re.compile(r"good|(fully[ _-]?|re)?paid([ _-]?(off|in[ _-]full))?|p ?i ?f|settled")


def value_counts(column: pl.Series) -> dict[str, int]:
    return tally(column.cast(pl.String).rename("value").value_counts().iter_rows())


def settle(column: pl.Series, options: Options, findings: Findings) -> Labels | None:
    """The classes. With a question asked they are a likely guess, so that the guards can run."""
    blanks = {""} | set(BLANK_LABELS) - set(map(fold, [*options.positive, *options.negative]))
    counts = {label: n for label, n in value_counts(column).items() if fold(label) not in blanks}
    seen = listed([f"{quoted(label)} ({rows:,})" for label, rows in counts.items()], 20)
    has = f"{column.name} has the labels {seen}." if counts else f"{column.name} is blank."
    if not 2 <= len(counts) <= MOST_CLASSES:
        findings.questions.append(
            f"{has} Training needs from 2 to {MOST_CLASSES:,} classes, and a blank is no label "
            f"({len(column) - sum(counts.values()):,} rows). Check --target."
        )
        return None
    if options.positive or options.negative:
        members = _as_asked(list(counts), options, has, findings)
    else:
        members = _unasked(counts, column.name, has, findings)
    if members is None:
        return None
    sizes = {labels[0]: sum(counts[label] for label in labels) for labels in members}
    if few := [f"{quoted(name)} has {rows}" for name, rows in sizes.items() if rows < FEWEST_ROWS]:
        fix = "Add rows, or remove these."
        if len(members) > 2:
            fix += f" {has} For two classes, name them with --positive LABEL --negative LABEL."
        findings.questions.append(
            f"Too few rows of a class: {listed(few)}, and each needs at least {FEWEST_ROWS}. {fix}"
        )
        return None
    used = {label for labels in members for label in labels}
    others = [label for label in counts if label not in used]
    return Labels(target=column.name, members=members, open=others)


def _as_asked(
    labels: list[str], options: Options, has: str, findings: Findings
) -> list[list[str]] | None:
    known = {fold(label): label for label in labels}
    asked = [*options.positive, *options.negative]
    if strangers := [label for label in asked if fold(label) not in known]:
        near = suggestion(strangers[0], labels)
        findings.questions.append(f"No row has the label {quoted(strangers[0])}.{near} {has}")
        return None
    positive, negative = (
        list(dict.fromkeys(known[fold(label)] for label in side))
        for side in (options.positive, options.negative)
    )
    others = [label for label in labels if label not in positive]
    if not positive or not others or set(positive) & set(negative):
        findings.questions.append(f"--positive and --negative need labels of their own. {has}")
        return None
    if not negative and len(others) == 1 and _matching(_OPEN, others):
        findings.questions.append(
            f"{has} Open loans may yet default, so they cannot count as repaid. Export repaid "
            f"loans too or, if these are no open loans, add {flag('negative', *others)}"
        )
    if not negative and len(others) > 1:
        negative = _matching(_REPAID, others)
        findings.questions.append(
            f"{has} Say which mean repaid with --negative LABEL, once for each. Rows with any "
            f"other label, such as open loans, are left out.{_perhaps([], negative)}"
        )
        return [positive, negative] if negative else None
    return [positive, negative or others]


def _unasked(counts: dict[str, int], name: str, has: str, findings: Findings) -> list[list[str]]:
    labels = list(counts)
    positive, negative = _matching(_DEFAULTED, labels), _matching(_REPAID, labels)
    if len(labels) == 2:
        first, second = sorted(labels, key=counts.__getitem__)
        findings.questions.append(
            f"{has} Say which means default: {flag('positive', first)} or "
            f"{flag('positive', second)}"
        )
        return [[first], [second]]
    if positive and negative and min(counts.values()) < FEWEST_ROWS:
        findings.questions.append(
            f"{has} Some have too few rows to be classes of their own. Say which mean default and "
            f"which mean repaid; open loans are then left out.{_perhaps(positive, negative)}"
        )
        return [positive, negative]
    if positive:
        findings.notes.append(
            f"Each label of {name} is a class of its own, so the guard against leaks did not run. "
            f"For a model of default, name the two sides.{_perhaps(positive, negative)}"
        )
    return [[label] for label in labels]


def _matching(pattern: re.Pattern[str], labels: Sequence[str]) -> list[str]:
    return [label for label in labels if pattern.fullmatch(fold(label))]


def _perhaps(positive: Sequence[str], negative: Sequence[str]) -> str:
    flags = [flag("positive", label) for label in positive]
    flags += [flag("negative", label) for label in negative]
    return f" Perhaps: {' '.join(flags)}" if flags else ""
