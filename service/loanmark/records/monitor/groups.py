"""Live approval rates by protected group."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from operator import methodcaller

import numpy as np
from typing_extensions import TypedDict

from loanmark.arrays import Array
from loanmark.records.monitor.page import DECISION, FINAL_DECISION, STATE_COUNT, Page
from loanmark.schema import vocabulary
from loanmark.schema.inputs import UNSEEN, CategoryInput, Input, NumberInput, shown_number
from loanmark.schema.roles import Role
from loanmark.schema.text import Value, canonical, is_id_name, merge_spellings
from loanmark.scoring.backtest import MIN_GROUP_ROWS, OTHER_GROUPS, publishable_groups
from loanmark.scoring.policy import APPROVE, REFER
from loanmark.scoring.version import Version

MAX_GROUPS = 20
# A longer value is free text, and no group's name.
MAX_NAME_LENGTH = 60
# These bound the memory. Further values are pooled, and further context keys left out.
MAX_VALUES = 2000
MAX_COLUMNS = 50
BLANK_GROUP = "(blank)"
_NOT_SENT = object()


class Group(TypedDict):
    """The decisions on one protected group.

    `approval_rate` is the model's, and `final_approval_rate` follows the latest reviews. Referrals
    that are `waiting` count as not approved in both.
    """

    column: str
    group: str
    decisions: int
    approval_rate: float
    final_approval_rate: float
    waiting: int


class GroupTracker:
    """A running count of records by state, for each value of each protected column.

    A column's value is the applicant's if the record has it there, and else the context's.
    `recorded_columns` names the inputs of all the versions that are covered.
    """

    def __init__(self, version: Version, recorded_columns: Iterable[str]) -> None:
        manifest = version.manifest
        protected = [*version.require_backtest().groups]
        protected += [column.name for column in manifest.left_out if column.role is Role.PROTECTED]
        # Columns go by their canonical names, so that a context's `sex` is training's `Sex`.
        self._names = {canonical(name): name for name in protected}
        self._counts: dict[str, dict[Value, Array]] = defaultdict(dict)
        self._scored = {
            position: column
            for position, column in enumerate(manifest.model_inputs.columns)
            if canonical(column.name) in self._names
        }
        self._model_columns = set(map(canonical, manifest.model_inputs.names))
        self._policy_columns = [name for name in recorded_columns if self._is_unscored_trait(name)]

    @property
    def needs_applicants(self) -> bool:
        return bool(self._policy_columns)

    def add(self, page: Page) -> None:
        for position, column in self._scored.items():
            values, positions = np.unique(page.input_values[position], return_inverse=True)
            cells = np.bincount(
                positions * STATE_COUNT + page.states, None, len(values) * STATE_COUNT
            )
            for value, counts in zip(values.tolist(), cells.reshape(-1, STATE_COUNT)):
                self._counts_of(canonical(column.name), _as_sent(column, value))[:] += counts

        states = page.states.tolist()
        for column_key, sent_values in self._sent_values(page).items():
            for (value, state), count in Counter(zip(sent_values, states)).items():
                if value is not _NOT_SENT:
                    self._counts_of(column_key, value)[state] += count

    def groups(self) -> list[Group]:
        return [
            _group(name, group, counts)
            for column_key, name in self._names.items()
            for group, counts in _pooled(self._counts[column_key]).items()
        ]

    def _sent_values(self, page: Page) -> dict[str, list[Value]]:
        """Return each record's value in each protected column that the model does not score."""
        sources = []
        if page.applicants:
            sources += [(name, page.applicants) for name in self._policy_columns]
        if page.contexts:
            keys = sorted(filter(self._is_unscored_trait, set().union(*page.contexts)))
            sources += [(key, page.contexts) for key in keys]

        by_column: dict[str, list[Value]] = {}
        for name, rows in sources:
            column_key = canonical(name)
            if column_key not in self._names and len(self._names) >= MAX_COLUMNS:
                continue
            self._names.setdefault(column_key, name)
            values = list(map(methodcaller("get", name, _NOT_SENT), rows))
            if column_key in by_column:
                pairs = zip(by_column[column_key], values)
                values = [value if earlier is _NOT_SENT else earlier for earlier, value in pairs]
            by_column[column_key] = values
        return by_column

    def _is_unscored_trait(self, name: str) -> bool:
        if canonical(name) in self._model_columns:
            return False
        return canonical(name) in self._names or _names_a_trait(name)

    def _counts_of(self, column_key: str, value: Value) -> Array:
        """Return the array, (states,), in which a value is counted."""
        by_value = self._counts[column_key]
        is_one_too_many = value not in by_value and len(by_value) >= MAX_VALUES
        if is_one_too_many or (isinstance(value, str) and len(value) > MAX_NAME_LENGTH):
            value = OTHER_GROUPS
        if value not in by_value:
            by_value[value] = np.zeros(STATE_COUNT, int)
        return by_value[value]


@lru_cache(maxsize=4096)
def _names_a_trait(name: str) -> bool:
    if is_id_name(name):
        return False
    return any(trait.names.found_in(name) for trait in vocabulary.traits())


def _as_sent(column: Input, value: float) -> Value:
    """Return an input value as callers send it. A category that training never saw is pooled."""
    if math.isnan(value):
        return None
    if isinstance(column, CategoryInput):
        return OTHER_GROUPS if value == UNSEEN else column.categories[int(value)]
    return shown_number(value, column.codes) if isinstance(column, NumberInput) else OTHER_GROUPS


def _pooled(counts_by_value: dict[Value, Array]) -> dict[str, Array]:
    """Return the counts of each group that may be shown, with its spellings merged."""
    sizes = merge_spellings((value, int(counts.sum())) for value, counts in counts_by_value.items())
    if sum(sizes.values()) < MIN_GROUP_ROWS or _is_free_text(sizes):
        return {}
    largest = set(sorted(sizes, key=sizes.__getitem__)[-MAX_GROUPS:]) - {OTHER_GROUPS}
    names = [*(name for name in sizes if name in largest), OTHER_GROUPS]
    position_by_value = {canonical(name): position for position, name in enumerate(names)}
    table = np.zeros((len(names), STATE_COUNT), int)
    for value, counts in counts_by_value.items():
        table[position_by_value.get(canonical(value), -1)] += counts

    # Whether a group is pooled depends only on how far it falls short of the least size, and on
    # its rank. So each needs no more stand-in rows than keep those two.
    group_sizes = table.sum(axis=1)
    stand_ins = np.minimum(group_sizes, MIN_GROUP_ROWS + group_sizes.argsort().argsort())
    positions = np.repeat(np.arange(len(names)), stand_ins)
    return {
        name or BLANK_GROUP: table[np.unique(positions[members])].sum(axis=0)
        for name, members in publishable_groups(names, positions).items()
    }


def _is_free_text(sizes: dict[str, int]) -> bool:
    """Whether most records have a value that few others share, as with IDs and notes."""
    in_groups = sum(
        size for name, size in sizes.items() if size >= MIN_GROUP_ROWS and name != OTHER_GROUPS
    )
    return len(sizes) > MAX_GROUPS and 2 * in_groups < sum(sizes.values())


def _group(column: str, name: str, counts: Array) -> Group:
    total = int(counts.sum())
    return {
        "column": column,
        "group": name,
        "decisions": total,
        "approval_rate": int(counts[DECISION == APPROVE].sum()) / total,
        "final_approval_rate": int(counts[FINAL_DECISION == APPROVE].sum()) / total,
        "waiting": int(counts[FINAL_DECISION == REFER].sum()),
    }
