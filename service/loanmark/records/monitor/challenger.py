"""Replaying the recorded applicants through another version."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.errors import ConflictError, InputError, quoted
from loanmark.evaluation.confusion import ratio
from loanmark.evaluation.ranking import Ranks
from loanmark.records.monitor.page import (
    DECISION,
    HAS_DEFAULTED,
    HAS_OUTCOME,
    OUTCOME,
    STATE_COUNT,
    Page,
)
from loanmark.schema.bins import crosstab
from loanmark.schema.text import canonical
from loanmark.scoring.policy import APPROVE, DECISIONS, DECLINE, REFER, Decision
from loanmark.scoring.version import Version

Reason = Literal["missing", "unreadable"]


class Challenger(NamedTuple):
    """A version to replay, with the function that checks an applicant as its `/predict` would."""

    version: Version
    validate: Callable[[dict[str, Any]], dict[str, Any]]


class Swapped(TypedDict):
    """Some replayed decisions. `default_rate` is among those whose outcome is known."""

    decisions: int
    outcomes_known: int
    defaults: int
    default_rate: float | None


class SwapCell(Swapped):
    """The applicants who got one decision from the model and one from the challenger."""

    recorded: Decision
    challenger: Decision


class Skipped(TypedDict):
    """The records that could not be replayed, by the first column that stood in the way."""

    column: str
    reason: Reason
    records: int


class Replay(TypedDict):
    """How another version would have decided.

    Both AUCs are on the replayed records whose outcome is known. The challenger was trained on
    `training_rows` of those, which flatter it.
    """

    version: str
    replayed: int
    not_replayed: int
    not_replayed_reasons: list[Skipped]
    table: list[SwapCell]
    newly_approved: Swapped
    newly_declined: Swapped
    outcomes_known: int
    training_rows: int
    recorded_auc: float | None
    challenger_auc: float | None


class ReplayTracker:
    """A running count of records by state and by the challenger's decision."""

    def __init__(self, challenger: Challenger, monitored: Version) -> None:
        _require_comparable(challenger.version, monitored)
        self._version, self._validate = challenger
        self._inputs = self._version.manifest.inputs
        # If it reads its columns as the monitored version does, the stored input values serve.
        columns = self._inputs.columns
        self.needs_applicants = columns != monitored.manifest.inputs.columns[: len(columns)]
        self._counts = np.zeros((STATE_COUNT, len(DECISIONS)), int)
        self._skipped: Counter[tuple[str, Reason]] = Counter()
        self._training_rows = 0
        self._defaulted = [np.zeros(0, bool)]
        self._recorded_risks = [np.zeros(0)]
        self._challenger_risks = [np.zeros(0)]

    def add(self, page: Page) -> None:
        rows, input_values = self._readable_rows(page)
        if not len(rows):
            return
        states = page.states[rows]
        scores = self._version.score(input_values, self._version.manifest.default_model)
        if scores.decisions is not None:
            self._counts += crosstab(states, STATE_COUNT, scores.decisions, len(DECISIONS))

        is_known = HAS_OUTCOME[states]
        is_training_row = self._version.trained_on(input_values, OUTCOME[states])
        self._training_rows += int((is_training_row & is_known).sum())
        self._defaulted.append(HAS_DEFAULTED[states[is_known]])
        self._recorded_risks.append(page.risks[rows[is_known]])
        self._challenger_risks.append(scores.probabilities[is_known, 0])

    def replay(self) -> Replay:
        defaulted = np.concatenate(self._defaulted)
        return {
            "version": self._version.name,
            "replayed": int(self._counts.sum()),
            "not_replayed": self._skipped.total(),
            "not_replayed_reasons": [
                {"column": column, "reason": reason, "records": records}
                for (column, reason), records in self._skipped.most_common()
            ],
            "table": [
                {
                    "recorded": old_name,
                    "challenger": new_name,
                    **self._swapped([old], new),
                }
                for old, old_name in enumerate(DECISIONS)
                for new, new_name in enumerate(DECISIONS)
            ],
            "newly_approved": self._swapped([REFER, DECLINE], APPROVE),
            "newly_declined": self._swapped([APPROVE, REFER], DECLINE),
            "outcomes_known": len(defaulted),
            "training_rows": self._training_rows,
            "recorded_auc": Ranks(defaulted, np.concatenate(self._recorded_risks)).auc,
            "challenger_auc": Ranks(defaulted, np.concatenate(self._challenger_risks)).auc,
        }

    def _readable_rows(self, page: Page) -> tuple[Array, Array]:
        """Return the rows that the challenger can read, and its input values for them."""
        if page.applicants is None or not self.needs_applicants:
            return np.arange(len(page.states)), page.input_values[: len(self._inputs.columns)]
        contexts = page.contexts or [{}] * len(page.applicants)
        readable = {}
        for row, (applicant, context) in enumerate(zip(page.applicants, contexts)):
            valid = self._read(context | applicant)
            if valid is not None:
                readable[row] = valid
        if not readable:
            return np.zeros(0, int), np.zeros(0)
        return np.array(list(readable)), self._inputs.encode_rows(list(readable.values()))

    def _read(self, fields: dict[str, Any]) -> dict[str, Any] | None:
        """Return the challenger's applicant from a record's fields, or count why there is none."""
        try:
            return self._validate({name: fields[name] for name in self._inputs.names})
        except KeyError as error:
            self._skipped[error.args[0], "missing"] += 1
        except InputError as error:
            self._skipped[error.faults[0].field or "", "unreadable"] += 1
        return None

    def _swapped(self, old_decisions: list[int], new_decision: int) -> Swapped:
        """Sum up the records that had one of some decisions, and got this from the challenger."""
        counts = self._counts[:, new_decision] * np.isin(DECISION, old_decisions)
        known, defaults = int(counts[HAS_OUTCOME].sum()), int(counts[HAS_DEFAULTED].sum())
        return {
            "decisions": int(counts.sum()),
            "outcomes_known": known,
            "defaults": defaults,
            "default_rate": ratio(defaults, known),
        }


def _require_comparable(challenger: Version, monitored: Version) -> None:
    labels, monitored_labels = challenger.manifest.labels, monitored.manifest.labels
    is_same_target = canonical(labels.target) == canonical(monitored_labels.target)
    # Each class of the monitored version must be the same class of the challenger.
    class_numbers = [labels.codes[name] for name in monitored_labels.classes]
    if not is_same_target or labels.positive is None or class_numbers != [0, 1]:
        raise ConflictError(
            f"{challenger.name} predicts {quoted(labels.classes[0])} in {labels.target}, but "
            f"{monitored.name} predicts {quoted(monitored_labels.classes[0])} in "
            f"{monitored_labels.target}. A challenger needs the same target and classes."
        )
    if challenger.manifest.policy is None:
        raise ConflictError(
            f"{challenger.name} has no policy, so it makes no decisions to compare. Set one with "
            f"`loanmark policy --version {challenger.name}`, and name the version that this saves."
        )
