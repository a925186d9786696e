"""The scikit-learn preparation that every peer shares: medians, standard units, one-hot."""

from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def categories(X: pd.DataFrame) -> list[str]:
    return [name for name in X if not pd.api.types.is_numeric_dtype(X[name])]


def prepared(X: pd.DataFrame, model: Any = None) -> Pipeline:
    numbers = [name for name in X if name not in categories(X)]
    filling = [SimpleImputer(strategy="median")] if X[numbers].isna().any().any() else []
    columns = ColumnTransformer([
        ("numbers", make_pipeline(*filling, StandardScaler()), numbers),
        ("categories", OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories(X)),
    ])  # fmt: skip
    return make_pipeline(columns, LogisticRegression(max_iter=1000) if model is None else model)


def fitted(file: str, target: str, *dropped: str) -> tuple[Pipeline, pd.DataFrame]:
    X = pd.read_csv(file).drop(columns=list(dropped))
    y = X.pop(target)
    return prepared(X).fit(X, y), X
