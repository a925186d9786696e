"""The manifest: the readable part of a version. It holds only aggregates, and may be published."""

from datetime import UTC, datetime
from typing import Any, Literal

from loanmark.evaluation.figures import Figures
from loanmark.features.terms import NumberTerm, Term
from loanmark.schema.base import Frozen
from loanmark.schema.config import Config, TransformName
from loanmark.schema.inputs import Inputs, NumberInput
from loanmark.schema.labels import Labels
from loanmark.schema.roles import LeftOut
from loanmark.scoring.backtest import GroupOutcomes, Strategy
from loanmark.scoring.cutoff_curve import CutoffCurve
from loanmark.scoring.policy import Policy
from loanmark.scoring.policy_results import PolicyResults
from loanmark.scoring.rule_results import RuleResults

GuaranteeName = Literal["shape", "support", "blanks", "age", "range"]

# The probability of default as a term, so that its drift is measured like any other's.
RISK = NumberTerm(name="The score", inputs=[], low=0, high=1, has_blanks=False)


class DataSummary(Frozen):
    """The training table, and how its rows were used. `class_rows` counts training rows."""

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


class Strength(Frozen):
    """A term's cross-validated AUC on its own."""

    name: str
    auc: float


class Profile(Frozen):
    """A term's training rows by bin, which live rows are compared with for drift."""

    edges: list[float]
    counts: list[int]


class Histogram(Frozen):
    """Each class's training rows over a term's `levels`, or between its `edges`."""

    name: str
    edges: list[float] | None
    levels: list[str] | None
    counts: dict[str, list[int]]


class ModelResults(Frozen):
    """How one model did, and what it learned."""

    parameters: dict[str, Any]
    cross_validation: Figures
    test: Figures | None
    learned: dict[str, Any]

    @property
    def measured(self) -> Figures:
        """The figures on the held-out rows or, if there were none, from cross-validation."""
        return self.test or self.cross_validation


class Manifest(Frozen):
    """Everything about a version but its models' arrays.

    `identity` comes from all that an answer depends on, and `model_identity` from all of that but
    the policy. They are empty until they are first saved. `config` is the one that it was trained
    with, apart from the policy. Format 1 kept none. `repeat_share` is the share of training rows
    that equal another, and so the chance that a new row equals one too.

    `inputs` are all that callers send. If they were added to after training, `trained_inputs` are
    those from before. `unscored_numbers` say how the table's other columns of numbers are written,
    for a later policy that names one. `data_cautions` say why the training table may mislead.
    """

    created: str
    identity: str = ""
    model_identity: str = ""
    config: Config | None = None
    data: DataSummary
    labels: Labels
    inputs: Inputs
    trained_inputs: Inputs | None = None
    unscored_numbers: list[NumberInput] = []
    terms: list[Term]
    transform: TransformName
    default_model: str
    models: dict[str, ModelResults]
    left_out: list[LeftOut]
    strongest: list[Strength]
    histograms: list[Histogram]
    profiles: list[Profile]
    risk_profile: Profile | None
    repeat_share: float
    notes: list[str]
    data_cautions: list[str] = []
    guarantees: list[GuaranteeName] = []
    policy: Policy | None = None
    policy_notes: list[str] = []
    policy_results: PolicyResults | None = None
    rule_results: list[RuleResults] = []
    strategy: list[Strategy] = []
    cutoff_curve: CutoffCurve | None = None
    groups: list[GroupOutcomes] = []

    @property
    def model_inputs(self) -> Inputs:
        """The inputs that the models need. They are the first of `inputs`."""
        return self.trained_inputs or self.inputs

    def with_inputs(self, inputs: Inputs) -> "Manifest":
        """This manifest, with other inputs for callers and the same ones for the models."""
        trained = None if inputs == self.model_inputs else self.model_inputs
        return self.model_copy(update={"inputs": inputs, "trained_inputs": trained})

    @property
    def curves(self) -> list[dict[str, Any]]:
        """The default model's curves as they are published, if it has any."""
        return self.models[self.default_model].learned.get("curves", [])


def now() -> str:
    """The time, as `Manifest.created` has it."""
    return datetime.now(UTC).isoformat(timespec="seconds")
