"""Scores as JSON text, in the form of `answers.Answer`.

All of an answer but its numbers is one of a few fragments, which are made once. The fragments of
some rows are joined into one template, and `%` fills in all their numbers at once. That is several
times as fast as making a dict for each row and each reason.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from loanmark.arrays import Array
from loanmark.scoring.answers import warning
from loanmark.scoring.policy import DECISIONS, points
from loanmark.scoring.reasons import Reasons
from loanmark.scoring.version import Scores, Version
from loanmark.scoring.wording import Wording

# In a template, the first takes the next number, and the second passes over it.
NUMBER = b"%b"
SKIPPED = b"%.0b"


class AnswerWriter:
    """The writer of one model's answers."""

    def __init__(self, version: Version, model: str) -> None:
        self._version = version
        classes = version.manifest.labels.classes
        explainer = version.explainers.get(model)
        self._predictions = [b'{"prediction":' + _literal(label) for label in classes]
        probabilities = b",".join(_literal(label) + b":" + NUMBER for label in classes)
        opening, self._closing = (b"[", b"]") if explainer else (b"null", b"")
        self._decisions = [
            b',"probabilities":{%b},"decision":%b,"score":%b,"reasons":%b'
            % (probabilities, _literal(decision), NUMBER, opening)
            for decision in (DECISIONS if version.manifest.policy else [None])
        ]
        self._reasons = list(map(_reason, explainer.wordings)) if explainer else []
        self._plain_ending = self._ending([], [])

    def write(self, scores: Scores, separator: bytes, lines: Array | None = None) -> bytes:
        """Return each row's answer, with `separator` between. With `lines`, each has its `line`."""
        row_count, class_count = scores.probabilities.shape
        decisions = [0] * row_count if scores.decisions is None else scores.decisions.tolist()
        parts = [separator] * (5 * row_count - 1)
        parts[0::5] = map(self._predictions.__getitem__, scores.predicted.tolist())
        parts[1::5] = map(self._decisions.__getitem__, decisions)
        parts[2::5] = self._reason_lists(scores.reasons) if scores.reasons else [b""] * row_count
        parts[3::5] = self._endings(scores, lines)

        # NaN becomes null: for the score without a policy, for a blank, and for no expected loss.
        places = scores.reasons.cases.shape[1] if scores.reasons else 0
        numbers = np.empty((row_count, class_count + 2 * places + 2))
        numbers[:, :class_count] = scores.probabilities
        numbers[:, class_count] = (
            np.nan if scores.decisions is None else points(scores.probabilities)
        )
        if scores.reasons:
            numbers[:, class_count + 1 : -1 : 2] = scores.reasons.numbers
            numbers[:, class_count + 2 : -1 : 2] = scores.reasons.effects
        losses = self._version.expected_losses(scores)
        numbers[:, -1] = np.nan if losses is None else losses
        texts = orjson.dumps(numbers.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")
        return b"".join(parts) % tuple(texts)

    def _reason_lists(self, reasons: Reasons) -> list[bytes]:
        """Each row's reasons, which pass over the numbers of its unused places."""
        places, fragment = reasons.cases.shape[1], self._reasons.__getitem__
        cases, counts = reasons.cases.tolist(), reasons.counts.tolist()
        lists = [
            b",".join(map(fragment, row_cases))
            if count == places
            else b",".join(map(fragment, row_cases[:count])) + 2 * (places - count) * SKIPPED
            for row_cases, count in zip(cases, counts)
        ]
        for row, shortfalls in reasons.shortfalls.items():
            with_shortfalls = [
                fragment(case)[:-1] + b',"shortfall":%b}' % _literal(shortfall)
                for case, shortfall in zip(cases[row][: counts[row]], shortfalls)
            ]
            lists[row] = b",".join(with_shortfalls) + 2 * (places - counts[row]) * SKIPPED
        return lists

    def _endings(self, scores: Scores, lines: Array | None) -> list[bytes]:
        """What follows each row's reasons. Most rows have no warning and no rule."""
        endings = [self._plain_ending] * len(scores.flagged)
        terms, rulebook = self._version.terms, self._version.rulebook
        is_unusual = scores.flagged
        if scores.caught is not None:
            is_unusual = is_unusual | np.logical_or.reduce(scores.caught)
        for row in is_unusual.nonzero()[0].tolist():
            flagged = scores.flags[:, row].nonzero()[0].tolist()
            warnings = [warning(terms[term], scores.values[term, row]) for term in flagged]
            rules = []
            if rulebook and scores.caught is not None:
                rules = [rulebook.checks[i].said for i in scores.caught[:, row].nonzero()[0]]
            endings[row] = self._ending(warnings, rules)
        if lines is None:
            return endings
        return [
            ending[:-1] + b',"line":%d}' % line for ending, line in zip(endings, lines.tolist())
        ]

    def _ending(self, warnings: Sequence[Any], rules: Sequence[Any]) -> bytes:
        members = _literal(warnings), _literal(rules), NUMBER
        return self._closing + b',"warnings":%b,"rules":%b,"expected_loss":%b}' % members


def _reason(wording: Wording) -> bytes:
    value = NUMBER if wording.category is None else SKIPPED + _literal(wording.category)
    members = (
        _literal(wording.feature),
        value,
        NUMBER,
        _literal(wording.text),
        _literal(wording.code),
    )
    return b'{"feature":%b,"value":%b,"effect":%b,"text":%b,"code":%b}' % members


def _literal(value: object) -> bytes:
    """A value as JSON that a template leaves as it is."""
    return orjson.dumps(value).replace(b"%", b"%%")
