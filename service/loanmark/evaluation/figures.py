"""The shape of an evaluation, as it is saved, printed and served."""

from typing import Literal

from typing_extensions import TypedDict


class ConfusionMatrix(TypedDict):
    labels: list[str]
    rows: Literal["predicted"]
    columns: Literal["actual"]
    counts: list[list[int]]


class Rates(TypedDict):
    """One class against the rest."""

    sensitivity: float | None
    specificity: float | None
    positive_predictive_value: float | None
    negative_predictive_value: float | None
    f1: float | None
    prevalence: float | None
    detection_rate: float | None
    detection_prevalence: float | None
    balanced_accuracy: float | None
    auc: float | None


class ClassRates(Rates):
    label: str


class Agreement(TypedDict):
    accuracy: float
    accuracy_interval: list[float]
    no_information_rate: float
    no_information_p_value: float
    kappa: float | None
    mcnemar_p_value: float | None


class RocCurve(TypedDict):
    """At each threshold, a row counts as positive when its probability is above it."""

    thresholds: list[float]
    sensitivity: list[float]
    false_positive_rate: list[float]


class CalibrationBin(TypedDict):
    rows: int
    expected: float
    observed: float


class Ranking(TypedDict):
    auc_interval: list[float] | None
    gini: float | None
    ks: float | None
    roc: RocCurve | None


class Figures(Agreement, Rates, Ranking):
    """With more than two classes, the rates and the AUC are means over `per_class`."""

    rows: int
    confusion_matrix: ConfusionMatrix
    positive: str | None
    true_positives: int | None
    false_positives: int | None
    false_negatives: int | None
    true_negatives: int | None
    auc_rows: int
    brier_score: float
    log_loss: float
    calibration_error: float
    calibration: list[CalibrationBin]
    per_class: list[ClassRates] | None


class Difference(TypedDict):
    """One model less another, on the same rows. Two classes are judged by AUC, more by accuracy."""

    model: str
    accuracy_difference: float
    accuracy_p_value: float
    auc_difference: float | None
    auc_p_value: float | None
    differs: bool
    verdict: str
