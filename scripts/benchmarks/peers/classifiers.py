"""One adapter for each peer classifier in the `accuracy` and `learning` benchmarks."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier
from optbinning import BinningProcess
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from benchmarks.peers.pipeline import build_logistic, build_pipeline, categorical_columns


@dataclass(frozen=True)
class ClassifierAdapter:
    """A peer with scikit-learn's interface. `build` makes an unfitted model for a table."""

    label: str
    build: Callable[[pd.DataFrame], Any]
    needs_category_dtype: bool = False

    def fit_and_predict(
        self, X: pd.DataFrame, y: np.ndarray, train_rows: np.ndarray, test_rows: np.ndarray
    ) -> np.ndarray:
        """Fit on one mask of rows, and return the probability of y = 1 for the other mask."""
        model = self.build(X)
        if self.needs_category_dtype:
            X = X.astype(dict.fromkeys(categorical_columns(X), "category"))
        model.fit(X[train_rows], y[train_rows])
        return model.predict_proba(X[test_rows])[:, 1]


class MonotoneLightGBM(LGBMClassifier):
    """LightGBM with monotone constraints, whose directions come from the rows it is fitted to."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        directions = [monotone_direction(X[name], y) for name in X.columns]
        self.set_params(monotone_constraints=directions)
        return super().fit(X, y)


def monotone_direction(column: pd.Series, y: np.ndarray) -> int:
    """The sign of Spearman's correlation with y, over the rows where the column is not blank.

    It is 0, for no constraint, for categories and where the correlation is undefined.
    """
    if not pd.api.types.is_numeric_dtype(column):
        return 0
    correlation = column.corr(pd.Series(y, index=column.index), method="spearman")
    return 0 if np.isnan(correlation) else int(np.sign(correlation))


def build_forest(X: pd.DataFrame) -> Pipeline:
    forest = RandomForestClassifier(n_estimators=200, min_samples_leaf=3, n_jobs=-1, random_state=0)
    return build_pipeline(X, forest)


def build_optbinning(X: pd.DataFrame) -> Pipeline:
    """A scorecard: optimal bins, an empirical bin for blanks, and logistic regression."""
    binning = BinningProcess(
        variable_names=list(X.columns),
        categorical_variables=categorical_columns(X),
        binning_transform_params={name: {"metric_missing": "empirical"} for name in X.columns},
    )
    return make_pipeline(binning, LogisticRegression(max_iter=1000))


def build_lightgbm(X: pd.DataFrame) -> LGBMClassifier:
    return LGBMClassifier(verbose=-1)


def build_monotone_lightgbm(X: pd.DataFrame) -> MonotoneLightGBM:
    return MonotoneLightGBM(verbose=-1)


def build_ebm(X: pd.DataFrame) -> ExplainableBoostingClassifier:
    """An explainable boosting machine without interactions, so additive like loanmark's curves."""
    return ExplainableBoostingClassifier(interactions=0, n_jobs=-1)


def build_catboost(X: pd.DataFrame) -> CatBoostClassifier:
    return CatBoostClassifier(
        iterations=500, cat_features=categorical_columns(X), verbose=0, allow_writing_files=False
    )


# A new peer's name also goes in `ACCURACY_PEERS`, in harness/arguments.py.
ADAPTERS = {
    "sklearn-logistic": ClassifierAdapter("scikit-learn logistic", build_logistic),
    "sklearn-forest": ClassifierAdapter("scikit-learn forest", build_forest),
    "optbinning": ClassifierAdapter("optbinning", build_optbinning),
    "lightgbm": ClassifierAdapter("LightGBM", build_lightgbm, needs_category_dtype=True),
    "lightgbm-monotone": ClassifierAdapter(
        "monotone LightGBM", build_monotone_lightgbm, needs_category_dtype=True
    ),
    "ebm": ClassifierAdapter("additive EBM", build_ebm),
    "catboost": ClassifierAdapter("CatBoost", build_catboost),
}


def choose_peers(names: Collection[str]) -> list[ClassifierAdapter]:
    """The adapters of the classifiers among the peers named."""
    return [adapter for name, adapter in ADAPTERS.items() if name in names]
