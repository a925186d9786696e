"""The fields of an evaluation, as it is saved, printed and served."""

from typing import Literal

from typing_extensions import TypedDict


class ConfusionMatrix(TypedDict):
    """The rows counted by predicted class and by actual class."""

    labels: list[str]
    rows: Literal["predicted"]
    columns: Literal["actual"]
    counts: list[list[int]]


class Rates(TypedDict):
    """The rates of one class against the rest."""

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
    """The rates of the class called `label` against the rest."""

    label: str


class Agreement(TypedDict):
    """The accuracy, and how it compares with what needs no model."""

    accuracy: float
    accuracy_interval: list[float]
    no_information_rate: float
    no_information_p_value: float
    kappa: float | None
    mcnemar_p_value: float | None


class RocCurve(TypedDict):
    """Points of the ROC curve. A row counts as positive when its risk is above the threshold."""

    thresholds: list[float]
    sensitivity: list[float]
    false_positive_rate: list[float]


class CalibrationBin(TypedDict):
    """Rows of similar risk, with their mean risk and the rate that was observed."""

    rows: int
    expected: float
    observed: float


class Ranking(TypedDict):
    """How well the risks put the rows in order. It is defined only for two classes."""

    auc_interval: list[float] | None
    gini: float | None
    ks: float | None
    roc: RocCurve | None


class OverallFigures(Agreement):
    """The part of `Figures` that is built in the same way for any number of classes."""

    rows: int
    confusion_matrix: ConfusionMatrix
    brier_score: float
    log_loss: float
    calibration_error: float


class Figures(Agreement, Rates, Ranking):
    """All the figures of one model on one set of rows.

    With more than two classes, the rates and the AUC are means over `per_class`.
    """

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
