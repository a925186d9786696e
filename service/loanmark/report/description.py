"""A version in aggregates: the bodies of `/models` and `/models/{name}`, which the charts draw."""

from typing import Any, Literal, NotRequired, cast

import numpy as np
from pydantic import with_config
from typing_extensions import TypedDict

from loanmark.errors import UnavailableError
from loanmark.evaluation.figures import Figures
from loanmark.scoring.backtest import GroupOutcomes, Strategy
from loanmark.scoring.manifest import Data, LeftOut, Spread, Strength, TransformName
from loanmark.scoring.policy import Policy
from loanmark.scoring.version import Version
from loanmark.store import Store
from loanmark.tables.columns import Category, Number
from loanmark.tables.text import Value

GRID = 40


class PublicFeature(TypedDict):
    name: str
    type: Literal["number", "category"]
    has_blanks: bool
    categories: NotRequired[list[str]]
    unit: NotRequired[str]


class Headline(TypedDict):
    rows: int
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
    name: str
    parameters: dict[str, Any]
    cross_validation: Headline
    test: Headline | None


class Overview(TypedDict):
    version: str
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
    features: list[PublicFeature]
    example: dict[str, Value]
    left_out: list[LeftOut]
    models: list[ModelSummary]
    data: Data
    notes: list[str]
    strongest: list[Strength]
    spreads: list[Spread]
    strategy: list[Strategy]
    groups: list[GroupOutcomes]


class Axis(TypedDict):
    name: str
    values: list[Value]


class Regions(TypedDict):
    """Answers over the two strongest columns, `[y][x]`, with the others at typical values."""

    x: Axis
    y: Axis | None
    predicted: list[list[int]]
    risk: list[list[float]] | None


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


class Curve(TypedDict):
    """Straight between a number's `values`, and flat beyond their ends."""

    feature: str
    type: Literal["number", "category"]
    values: list[float] | list[str]
    effects: list[float]
    standard_errors: list[float]
    blank_effect: float | None


class DiscriminantAxis(TypedDict):
    share: float
    intercept: float
    coefficients: dict[str, float]


class AccuracyAtK(TypedDict):
    k: int
    accuracy: float
    brier_score: float


@with_config(extra="allow")
class Details(TypedDict):
    """Beside these, a model adds whatever else it learned."""

    name: str
    version: str
    parameters: dict[str, Any]
    cross_validation: Figures
    test: Figures | None
    regions: Regions
    base_log_odds: NotRequired[float]
    coefficients: NotRequired[list[Coefficient]]
    curves: NotRequired[list[Curve]]
    axes: NotRequired[list[DiscriminantAxis]]
    accuracy_by_k: NotRequired[list[AccuracyAtK]]


class VersionSummary(TypedDict):
    version: str
    live: bool
    created: str
    target: str
    rows: int
    default_model: str
    policy: Policy | None
    measured_on: Literal["test", "cross_validation"]
    accuracy: float
    auc: float | None


class RefusedVersion(TypedDict):
    version: str
    refusal: str


VersionList = list[VersionSummary | RefusedVersion]


def _headline(figures: Any) -> Headline:
    # With hundreds of classes the matrices would swamp the list; each model's own page has its own.
    large = {"confusion_matrix"} if len(figures["confusion_matrix"]["labels"]) > 30 else set()
    return cast(
        Headline, {key: figures[key] for key in Headline.__annotations__ if key not in large}
    )


def _feature(feature: Number | Category) -> PublicFeature:
    shown = feature.model_dump(include=set(PublicFeature.__annotations__))
    return cast(PublicFeature, {"name": feature.name} | shown)


def overview(version: Version, versions: list[str]) -> Overview:
    manifest, labels = version.manifest, version.manifest.labels
    found = {
        "version": version.name,
        "versions": versions,
        "target": labels.target,
        "classes": labels.classes,
        "positive": labels.positive,
        "labels": dict(zip(labels.classes, labels.members)),
        "open_labels": labels.open,
        "features": [_feature(feature) for feature in manifest.columns.features],
        "example": manifest.columns.example,
        "models": [
            {
                "name": name,
                "parameters": own.parameters,
                "cross_validation": _headline(own.cross_validation),
                "test": own.test and _headline(own.test),
            }
            for name, own in manifest.models.items()
        ],
    }
    rest = manifest.model_dump(include=set(Overview.__annotations__) - set(found))
    return cast(Overview, found | rest)


def details(version: Version, name: str) -> Details:
    own = version.manifest.models[version.choose(name)]
    found = {"name": name, "version": version.name, "parameters": own.parameters, **own.learned}
    measured = {"cross_validation": own.cross_validation, "test": own.test}
    return cast(Details, found | measured | {"regions": _regions(version, name)})


def listing(store: Store, live: str | None) -> VersionList:
    return [_summary(store, name, live) for name in store.names()]


def _summary(store: Store, name: str, live: str | None) -> VersionSummary | RefusedVersion:
    try:
        manifest = store.manifest(name)
    except UnavailableError as error:
        return {"version": name, "refusal": str(error)}
    own = manifest.models[manifest.default_model]
    return {
        "version": name,
        "live": name == live,
        "created": manifest.created,
        "target": manifest.labels.target,
        "rows": manifest.data.training_rows,
        "default_model": manifest.default_model,
        "policy": manifest.policy,
        "measured_on": "test" if own.test else "cross_validation",
        "accuracy": own.measured["accuracy"],
        "auc": own.measured["auc"],
    }


def _axis(spread: Spread) -> Axis:
    if spread.edges:
        steps = np.linspace(np.mean(spread.edges[:2]), np.mean(spread.edges[-2:]), GRID)
        return {"name": spread.name, "values": steps.tolist()}
    return {"name": spread.name, "values": list((spread.levels or [])[:GRID])}


def _regions(version: Version, name: str) -> Regions:
    columns = version.manifest.columns
    x, *others = map(_axis, version.manifest.spreads)
    y = others[0] if others else None
    across = [columns.example | {x["name"]: value} for value in x["values"]]
    grid = [row | {y["name"]: value} for value in y["values"] for row in across] if y else across
    scores = version.score(columns.encode_rows(grid), name)
    risk = scores.probabilities[:, 0].reshape(-1, len(across)).round(4)
    return {
        "x": x,
        "y": y,
        "predicted": scores.predicted.reshape(risk.shape).tolist(),
        "risk": risk.tolist() if version.manifest.labels.positive else None,
    }
