"""The types of what is published about a version. They hold aggregates, never a borrower's row.

They are the bodies of `/models`, `/models/{name}` and `/versions`, and what the charts draw. Their
names and docstrings appear in the OpenAPI document.
"""

from typing import Any, Literal, NotRequired

from pydantic import with_config
from typing_extensions import TypedDict

from loanmark.evaluation.figures import Figures
from loanmark.features.curves.shapes import ShapeName
from loanmark.schema.config import Formula, TransformName
from loanmark.schema.roles import LeftOut
from loanmark.schema.text import Value
from loanmark.scoring.backtest import GroupOutcomes, Strategy
from loanmark.scoring.cutoff_curve import CutoffCurve
from loanmark.scoring.findings import Guarantee
from loanmark.scoring.manifest import DataSummary, GuaranteeName, Histogram, Strength
from loanmark.scoring.policy import Decision, Policy
from loanmark.scoring.policy_results import PolicyResults
from loanmark.scoring.reasons import ReasonGroup
from loanmark.scoring.rule_results import RuleResults


class PublicFeature(TypedDict):
    """A column that callers send. A category has `categories`, a number its `unit` and codes."""

    name: str
    label: str | None
    type: Literal["number", "category", "date"]
    has_blanks: bool
    categories: NotRequired[list[str]]
    unit: NotRequired[str]
    missing_codes: NotRequired[list[str]]


class DerivedColumn(TypedDict):
    """A column that is scored, and that the service works out from its `inputs`."""

    name: str
    label: str | None
    formula: Formula
    inputs: list[str]


class Headline(TypedDict):
    """The main figures of an evaluation. With very many classes the matrix is left out."""

    rows: int
    gini: float | None
    accuracy: float
    accuracy_interval: list[float]
    sensitivity: float | None
    specificity: float | None
    auc: float | None
    auc_interval: list[float] | None
    brier_score: float
    log_loss: float
    calibration_error: float
    confusion_matrix: NotRequired[dict[str, Any]]


class ModelSummary(TypedDict):
    """One model, measured by cross-validation and on the held-out rows, if there were any."""

    name: str
    parameters: dict[str, Any]
    cross_validation: Headline
    test: Headline | None


class Overview(TypedDict):
    """A version: its labels, its columns, its policy, its training data and its models.

    `cutoff_scores` are the policy's `approve_below` and `decline_from` as scores. `cutoff_curve`
    is the `strategy` table at finer steps, for drawing.
    """

    version: str
    identity: str
    versions: list[str]
    created: str
    target: str
    classes: list[str]
    positive: str | None
    labels: dict[str, list[str]]
    open_labels: list[str]
    default_model: str
    transform: TransformName
    policy: Policy | None
    cutoff_scores: list[float] | None
    features: list[PublicFeature]
    derived: list[DerivedColumn]
    example: dict[str, Value]
    left_out: list[LeftOut]
    models: list[ModelSummary]
    data: DataSummary
    notes: list[str]
    cautions: list[str]
    guarantees: list[Guarantee]
    strongest: list[Strength]
    spreads: list[Histogram]
    policy_notes: list[str]
    policy_results: PolicyResults | None
    rule_results: list[RuleResults]
    strategy: list[Strategy]
    cutoff_curve: CutoffCurve | None
    groups: list[GroupOutcomes]


class Axis(TypedDict):
    """A column, and the values that it takes along one side of a grid."""

    name: str
    values: list[Value]


class Regions(TypedDict):
    """Answers over the two strongest columns, `[y][x]`, with the others at typical values."""

    x: Axis
    y: Axis | None
    predicted: list[list[int]]
    risk: list[list[float]] | None
    decisions: list[list[Decision]] | None


# One term's coefficient for one class. `class` is a keyword, so this cannot be a class statement.
Coefficient = TypedDict(
    "Coefficient",
    {
        "class": str,
        "term": str,
        "estimate": float,
        "odds_ratio": float | None,
        "standard_error": float | None,
        "p_value": float | None,
    },
)


# The one effect of all protected ages. `from` is a keyword, so this cannot be a class statement.
ProtectedAges = TypedDict("ProtectedAges", {"from": float, "effect": float})


class Curve(TypedDict):
    """One column's effect on the log odds.

    For a number it is straight between the `values`, and flat beyond their ends. Its
    `special_values` and any `protected` ages stand outside its `shape`. A category has no shape.
    """

    feature: str
    type: Literal["number", "category"]
    values: list[float] | list[str]
    effects: list[float]
    standard_errors: list[float]
    blank_effect: float | None
    label: str | None
    shape: ShapeName | None
    special_values: list[float | str]
    special_effects: list[float]
    protected: ProtectedAges | None


class DiscriminantAxis(TypedDict):
    """One of LDA's axes, with its share of the separation between the classes."""

    share: float
    intercept: float
    coefficients: dict[str, float]


class AccuracyAtK(TypedDict):
    """How KNN did in cross-validation with `k` neighbours."""

    k: int
    accuracy: float
    brier_score: float


class Learned(TypedDict):
    """What a model learned. Which fields it has depends on the classifier."""

    base_log_odds: NotRequired[float]
    coefficients: NotRequired[list[Coefficient]]
    curves: NotRequired[list[Curve]]
    reason_groups: NotRequired[list[ReasonGroup]]
    axes: NotRequired[list[DiscriminantAxis]]
    accuracy_by_k: NotRequired[list[AccuracyAtK]]


@with_config(extra="allow")
class Details(Learned):
    """One model's figures and what it learned. A model may add fields of its own."""

    name: str
    version: str
    parameters: dict[str, Any]
    cross_validation: Figures
    test: Figures | None
    regions: Regions


class VersionSummary(TypedDict):
    """One line of the version list. Its figures are the default model's."""

    version: str
    identity: str
    model_identity: str
    live: bool
    created: str
    target: str
    rows: int
    default_model: str
    policy: Policy | None
    measured_on: Literal["test", "cross_validation"]
    gini: float | None
    accuracy: float
    auc: float | None
    guarantees: list[GuaranteeName]


class RefusedVersion(TypedDict):
    """A version that cannot be read, and why."""

    version: str
    refusal: str
