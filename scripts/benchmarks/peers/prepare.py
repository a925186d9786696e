"""Fits the logistic pipeline, and saves it as one peer serves it: PEER FILE TARGET [DROPPED...]."""

import json
import sys
from pathlib import Path

import joblib

from benchmarks.peers.pipeline import categories, fitted

peer = sys.argv[1]
model, X = fitted(*sys.argv[2:])
joblib.dump(model, "pipeline.joblib")
Path("expected.json").write_text(json.dumps(model.predict_proba(X)[:, 0].tolist()))

if peer == "onnx":
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType, StringTensorType

    # Two matrices in, which is faster than a tensor for each column.
    texts = categories(X)
    numbers = [name for name in X if name not in texts]
    model[0].transformers_ = [
        (
            name,
            step,
            list(range(len(numbers)))
            if name == "numbers"
            else [len(numbers) + at for at in range(len(texts))],
        )
        for name, step, _ in model[0].transformers_
    ]
    del model[0].feature_names_in_
    inputs = [
        ("numbers", FloatTensorType([None, len(numbers)])),
        ("texts", StringTensorType([None, len(texts)])),
    ]
    graph = convert_sklearn(model, initial_types=inputs, options={"zipmap": False})
    Path("model.onnx").write_bytes(graph.SerializeToString())
    Path("columns.json").write_text(json.dumps([numbers, texts]))
elif peer == "mlflow":
    import mlflow.sklearn

    mlflow.sklearn.save_model(
        model, "mlflow-model", pyfunc_predict_fn="predict_proba", pip_requirements=[],
        serialization_format="cloudpickle",
    )  # fmt: skip
elif peer == "mlserver":
    Path("mlserver").mkdir()
    uri = str(Path("pipeline.joblib").absolute())
    settings = {"name": "loans", "implementation": "mlserver_sklearn.SKLearnModel"}
    Path("mlserver/model-settings.json").write_text(
        json.dumps(settings | {"parameters": {"uri": uri}})
    )
