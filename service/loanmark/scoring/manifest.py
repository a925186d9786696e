"""The readable part of a version. Only aggregates: all of it may be published."""

from typing import Any, Literal

from loanmark.evaluation.figures import Figures
from loanmark.scoring.backtest import GroupOutcomes, Strategy
from loanmark.scoring.policy import Policy
from loanmark.tables.columns import Columns, Frozen
from loanmark.tables.labels import Labels

TransformName = Literal["curves", "standard", "none"]


class Data(Frozen):
    """The training file, and how its rows were used. `class_rows` counts training rows."""

    file: str
    sha256: str
    rows: int
    damaged_rows: int
    unlabelled_rows: int
    training_rows: int
    test_rows: int
    class_rows: list[int]
    split: str
    folds: int
    seed: int


class LeftOut(Frozen):
    name: str
    reason: str


class Strength(Frozen):
    """A column's cross-validated AUC on its own."""

    name: str
    auc: float


class Profile(Frozen):
    """Training rows by bin, as in `tables.bins`."""

    edges: list[float]
    counts: list[int]


class Spread(Frozen):
    """Each class's training rows over a column's `levels`, or between its `edges`."""

    name: str
    edges: list[float] | None
    levels: list[str] | None
    counts: dict[str, list[int]]


class Trained(Frozen):
    parameters: dict[str, Any]
    cross_validation: Figures
    test: Figures | None
    learned: dict[str, Any]

    @property
    def measured(self) -> Figures:
        """On the held-out rows, if there were any."""
        return self.test or self.cross_validation


class Manifest(Frozen):
    created: str
    data: Data
    labels: Labels
    columns: Columns
    transform: TransformName
    default_model: str
    models: dict[str, Trained]
    left_out: list[LeftOut]
    strongest: list[Strength]
    spreads: list[Spread]
    profiles: list[Profile]
    risk_profile: Profile | None
    # The share of training rows that equal another: the chance that a new row equals one too.
    repeat_share: float
    notes: list[str]
    policy: Policy | None = None
    strategy: list[Strategy] = []
    groups: list[GroupOutcomes] = []
