"""The scikit-learn pipeline that the peers share."""

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def numeric_columns(X: pd.DataFrame) -> list[str]:
    return [name for name in X.columns if pd.api.types.is_numeric_dtype(X[name])]


def categorical_columns(X: pd.DataFrame) -> list[str]:
    return [name for name in X.columns if not pd.api.types.is_numeric_dtype(X[name])]


def build_pipeline(X: pd.DataFrame, classifier: BaseEstimator) -> Pipeline:
    """An unfitted pipeline: medians for blanks, standard units, one-hot categories, `classifier`.

    A table with no blank numbers gets no imputer, which would only slow the peer down.
    """
    numbers = numeric_columns(X)
    if X[numbers].isna().any(axis=None):
        number_steps = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    else:
        number_steps = make_pipeline(StandardScaler())
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    preprocessing = ColumnTransformer(
        [("numbers", number_steps, numbers), ("categories", one_hot, categorical_columns(X))]
    )
    return make_pipeline(preprocessing, classifier)


def build_logistic(X: pd.DataFrame) -> Pipeline:
    return build_pipeline(X, LogisticRegression(max_iter=1000))


def read_table(file: str, target: str, dropped: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """Read a CSV file as X and y, without the columns `dropped`."""
    X = pd.read_csv(file).drop(columns=dropped)
    y = X.pop(target)
    return X, y
