"""A script that fits the logistic pipeline, and saves it in the format that one peer loads.

Arguments: PEER FILE TARGET [DROPPED_COLUMN...]. It always writes pipeline.joblib, and
expected.json with each row's risk. Peers are imported late, since an environment holds only one.
"""

import json
import sys
from pathlib import Path

import joblib
import pandas as pd
from sklearn.pipeline import Pipeline

from benchmarks.peers.pipeline import (
    build_logistic,
    categorical_columns,
    numeric_columns,
    read_table,
)

PIPELINE_FILE = Path("pipeline.joblib")


def export_onnx(model: Pipeline, X: pd.DataFrame) -> None:
    """Write a graph that takes two matrices, which is faster than a tensor for each column."""
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType, StringTensorType

    number_names = numeric_columns(X)
    text_names = categorical_columns(X)
    select_columns_by_position(model, len(number_names), len(text_names))
    inputs = [
        ("numbers", FloatTensorType([None, len(number_names)])),
        ("texts", StringTensorType([None, len(text_names)])),
    ]
    graph = convert_sklearn(model, initial_types=inputs, options={"zipmap": False})
    Path("model.onnx").write_bytes(graph.SerializeToString())
    Path("columns.json").write_text(json.dumps([number_names, text_names]))


def select_columns_by_position(model: Pipeline, number_count: int, text_count: int) -> None:
    """Make a fitted pipeline take the numbers and then the texts, and forget their names."""
    positions = {
        "numbers": list(range(number_count)),
        "categories": list(range(number_count, number_count + text_count)),
    }
    preprocessing = model[0]
    preprocessing.transformers_ = [
        (name, transformer, positions[name]) for name, transformer, _ in preprocessing.transformers_
    ]
    del preprocessing.feature_names_in_


def export_weights(model: Pipeline, X: pd.DataFrame) -> None:
    """Write the pipeline as weights on the raw columns, for the log odds of its last class."""
    preprocessing, logistic = model
    imputer, scaler = preprocessing["numbers"]
    weights = logistic.coef_[0]
    slopes = weights[preprocessing.output_indices_["numbers"]] / scaler.scale_
    numbers = {
        name: {"median": median, "weight": slope}
        for name, median, slope in zip(numeric_columns(X), imputer.statistics_, slopes)
    }

    category_weights = iter(weights[preprocessing.output_indices_["categories"]])
    categories = {}
    for name, levels in zip(categorical_columns(X), preprocessing["categories"].categories_):
        by_level = {None if pd.isna(level) else level: next(category_weights) for level in levels}
        categories[name] = {"blank": by_level.pop(None, 0.0), "weights": by_level}

    exported = {
        "classes": model.classes_.tolist(),
        "intercept": logistic.intercept_[0] - slopes @ scaler.mean_,
        "numbers": numbers,
        "categories": categories,
    }
    Path("weights.json").write_text(json.dumps(exported))


def export_mlflow(model: Pipeline) -> None:
    import mlflow.sklearn

    mlflow.sklearn.save_model(
        model,
        "mlflow-model",
        pyfunc_predict_fn="predict_proba",
        pip_requirements=[],
        serialization_format="cloudpickle",
    )


def export_mlserver() -> None:
    """Write the settings that point MLServer at the saved pipeline, with adaptive batching on."""
    settings = {
        "name": "loans",
        "implementation": "mlserver_sklearn.SKLearnModel",
        "parameters": {"uri": str(PIPELINE_FILE.absolute())},
        "max_batch_size": 16,
        "max_batch_time": 0.05,
    }
    Path("mlserver").mkdir()
    Path("mlserver/model-settings.json").write_text(json.dumps(settings))
    Path("mlserver/settings.json").write_text(json.dumps({"metrics_endpoint": None}))


def main() -> None:
    peer, file, target, *dropped = sys.argv[1:]
    X, y = read_table(file, target, dropped)
    model = build_logistic(X).fit(X, y)
    joblib.dump(model, PIPELINE_FILE)
    risks = model.predict_proba(X)[:, 0]  # classes are sorted, so "bad" comes first
    Path("expected.json").write_text(json.dumps(risks.tolist()))

    if peer == "onnx":
        export_onnx(model, X)
    elif peer == "polars":
        export_weights(model, X)
    elif peer == "mlflow":
        export_mlflow(model)
    elif peer == "mlserver":
        export_mlserver()


if __name__ == "__main__":
    main()
