"""The adapter for loanmark as a library. No other benchmark file imports the package."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.loan_tables import LoanTable
from loanmark.classifiers.base import TrainingSet
from loanmark.classifiers.forest import Forest, grow
from loanmark.classifiers.knn import KNN
from loanmark.evaluation import calibration
from loanmark.features.curves import fit_curves
from loanmark.features.terms import CategoryTerm
from loanmark.readers.source import open_table
from loanmark.schema.config import Config
from loanmark.threads import single_threaded_blas
from loanmark.training.cross_validation import cross_validate
from loanmark.training.fitting import Fitter, TrainingRows
from loanmark.training.prepare import prepare

CLASSIFIERS = ("logistic", "lda", "knn", "forest")
POSITIVE_CLASS = 0


@dataclass(frozen=True)
class Dataset:
    """A labelled table, read once so that loanmark and its peers get the same values.

    `rows` and `config` are for loanmark. The peers get the frame `X` and `is_positive`, which has
    shape (rows,).
    """

    rows: TrainingRows
    config: Config
    X: pd.DataFrame
    is_positive: np.ndarray


def read_dataset(
    table: LoanTable, classifiers: Sequence[str] = CLASSIFIERS, *, lending: bool = True
) -> Dataset:
    """Read every column but those excluded. Naming them as features turns the guards off."""
    with open_table(table.path, [table.target]) as opened:
        features = [name for name in opened.names if name not in (table.target, *table.exclude)]
    config = Config.from_options(
        target=table.target,
        positive=table.positive,
        features=features,
        test_size=0,
        classifiers=classifiers,
        lending=lending,
    )
    rows = prepare(table.path, config).rows
    return Dataset(rows, config, _as_frame(rows), rows.y == POSITIVE_CLASS)


def fit_and_predict(
    dataset: Dataset, train_rows: np.ndarray, test_rows: np.ndarray
) -> dict[str, np.ndarray]:
    """Fit each classifier on one mask of rows, and return its risks for the other mask."""
    training = dataset.rows.take(np.flatnonzero(train_rows))
    test = dataset.rows.take(np.flatnonzero(test_rows))
    fitter = Fitter(training, dataset.config)
    risks = {}
    with single_threaded_blas():
        for name in dataset.config.classifiers:
            k = _choose_k(training, dataset.config) if name == "knn" else None
            model = fitter.fit(name, k).model
            probabilities = model.classifier.probabilities(test.matrix(model.transform))
            risks[name] = probabilities[:, POSITIVE_CLASS]
    return risks


def prepare_curves_fit(dataset: Dataset, train_rows: np.ndarray) -> Callable[[], object]:
    """Return a function that fits the curves once and does nothing else, for timing."""
    rows = dataset.rows.take(np.flatnonzero(train_rows))
    fit = partial(fit_curves, rows.terms, rows.values, rows.y == POSITIVE_CLASS)
    return single_threaded_blas()(fit)


def fit_knn(X: np.ndarray, y: np.ndarray, k: int) -> Callable[[np.ndarray], np.ndarray]:
    """Fit KNN on two classes, and return its function from queries to class probabilities."""
    return KNN.fit(TrainingSet(X, y, 2, k=k)).probabilities


def fit_forest(X: np.ndarray, y: np.ndarray) -> tuple[Callable[[np.ndarray], np.ndarray], Any]:
    """Fit a forest on two classes. Return its function from rows to class probabilities, and
    scikit-learn's forest of the same trees.
    """
    training = TrainingSet(X, y, 2)
    return Forest.fit(training).probabilities, grow(training)


def calibration_error(is_positive: np.ndarray, risks: np.ndarray) -> float:
    """The gap between expected and observed rates in each band of risk, averaged over the rows."""
    return calibration.calibration_error(calibration.calibration_table(is_positive, risks))


def _choose_k(training: TrainingRows, config: Config) -> int | None:
    """KNN's k, chosen as `train` does, by cross-validation within the training rows."""
    only_knn = config.model_copy(update={"classifiers": ["knn"]})
    return cross_validate(training, only_knn, lambda _: None)["knn"].k


def _as_frame(rows: TrainingRows) -> pd.DataFrame:
    """The terms as columns c0, c1 and so on, with categories as text."""
    columns = {}
    for index, (term, values) in enumerate(zip(rows.terms, rows.values)):
        if isinstance(term, CategoryTerm):
            labels = [term.categories[int(code)] if code >= 0 else "(blank)" for code in values]
            columns[f"c{index}"] = pd.Series(labels, dtype=object)
        else:
            columns[f"c{index}"] = values
    return pd.DataFrame(columns)
