"""loanmark's models as a scikit-learn classifier. It needs the extra `sklearn`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    assert_all_finite,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from loanmark.arrays import Array
from loanmark.errors import LoanmarkError
from loanmark.readers import cells
from loanmark.readers.frames import FrameTable
from loanmark.readers.numbers import NumberReader
from loanmark.readers.table import Block, concatenate
from loanmark.schema.config import Config, TransformName
from loanmark.scoring.model import predict, tie_order
from loanmark.threads import single_threaded_blas
from loanmark.training.cross_validation import cross_validate
from loanmark.training.fitting import Fitter, design_matrix
from loanmark.training.prepare import prepare

_TARGET = "(y)"


class DataError(LoanmarkError, ValueError):
    """Data or parameters that cannot be used. scikit-learn expects a `ValueError`."""


class LoanmarkClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """One of loanmark's models, fitted to every row and every column that it is given.

    `X` is an array of numbers, or a pandas or polars frame, which may also hold categories. NaN is
    a blank. The parameters are those of `loanmark.train`, where `features_as` is its `transform`
    and `columns` is the config's table of that name.

    `positive` is the label that means default, which the guarantees of two classes depend on. By
    default it is the larger of two numbers, or the rarer of two texts.

    After `fit`, `positive_` is that label, `learned_` holds the curves or coefficients, and
    `notes_` has what training remarked on.
    """

    def __init__(
        self,
        model: str = "logistic",
        *,
        positive: Any = None,
        lending: bool = True,
        features_as: TransformName | None = None,
        k: int | None = None,
        penalty: float | None = None,
        columns: dict[str, dict[str, Any]] | None = None,
        random_state: int = 0,
    ) -> None:
        self.model = model
        self.positive = positive
        self.lending = lending
        self.features_as = features_as
        self.k = k
        self.penalty = penalty
        self.columns = columns
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fits the model. Without a `k`, KNN chooses one by cross-validation."""
        with _as_value_errors(), single_threaded_blas():
            frame = self._block(X, reset=True).frame
            labels = self._labels(y, frame)
            data = prepare(frame.hstack([pl.Series(_TARGET, labels)]), self._config(frame.columns))
            k = self.k
            if self.model == "knn" and k is None:
                k = cross_validate(data.rows, data.config, lambda _: None)["knn"].k
            self._model, self.learned_ = Fitter(data.rows, data.config).fit(self.model, k)
        self._inputs, self._terms = data.features.inputs, data.features.terms
        self._tie_order = tie_order(data.summary.class_rows)
        # For each of loanmark's classes, its position in `classes_`.
        self._positions = np.array([int(label) for label in data.labels.classes])
        self.notes_ = data.notes
        return self

    def predict_proba(self, X: Any) -> Array:
        """Each row's probabilities, (rows, classes), in the order of `classes_`."""
        return self._probabilities(X)[:, np.argsort(self._positions)]

    def predict(self, X: Any) -> Array:
        """Each row's most probable class."""
        predicted = predict(self._probabilities(X), self._tie_order)
        return self.classes_[self._positions[predicted]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _probabilities(self, X: Any) -> Array:
        check_is_fitted(self, "learned_")
        with _as_value_errors(), single_threaded_blas():
            reader = NumberReader()
            block = self._block(X, reset=False)
            input_values = cells.input_values(block, self._inputs.names, self._inputs, reader)
            reader.finish()
            values = self._terms.evaluate(input_values)
            matrix = design_matrix(self._model.transform, self._terms, values)
            return self._model.classifier.probabilities(matrix)

    def _block(self, X: Any, *, reset: bool) -> Block:
        """`X` as cells, with the column names that it had in `fit`."""
        is_frame = hasattr(X, "columns")
        X = validate_data(
            self, X, reset=reset, skip_check_array=is_frame, ensure_all_finite="allow-nan"
        )
        table = FrameTable(X if is_frame else pl.DataFrame(X.astype(float), orient="row"))
        if reset:
            self._names = table.names if is_frame else [f"x{n}" for n in range(X.shape[1])]
        blocks = list(table.blocks(table.names))
        if not blocks:
            raise DataError("X has no rows.")
        block = concatenate(blocks)
        block.frame.columns = self._names
        return Block(block.frame, block.lines, counts_rows=True)

    def _labels(self, y: Any, frame: pl.DataFrame) -> Array:
        """Sets `classes_` and `positive_`, and returns each row's position among the classes."""
        if y is None:
            raise DataError("fit requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        check_consistent_length(frame, y)
        self.classes_, labels, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(self.classes_) < 2:
            raise DataError("y has one class, and a model needs two or more.")
        self.positive_ = None
        if len(self.classes_) == 2:
            is_text = isinstance(self.classes_[0], str)
            likely = self.classes_[counts.argmin() if is_text else 1]
            self.positive_ = likely if self.positive is None else self.positive
        if self.positive is not None and self.positive_ not in self.classes_.tolist():
            raise DataError(f"positive={self.positive!r} needs y to have that label and one other.")
        return labels

    def _config(self, names: list[str]) -> Config:
        columns = self.columns or {}
        is_binary = self.positive_ is not None
        return Config.from_options(
            target=_TARGET,
            positive=self.classes_.tolist().index(self.positive_) if is_binary else None,
            features=[n for n in names if columns.get(n, {}).get("role", "scored") == "scored"],
            lending=self.lending and is_binary,
            test_size=0,
            seed=self.random_state,
            transform=self.features_as,
            k=self.k,
            penalty=self.penalty,
            classifiers=self.model,
            columns=columns,
        )


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except LoanmarkError as error:
        raise DataError(error.message) from None
