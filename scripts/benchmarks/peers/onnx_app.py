"""The pipeline as an ONNX graph, run by ONNX Runtime behind typed FastAPI routes."""

import json
from operator import attrgetter
from pathlib import Path

import numpy as np
import onnxruntime
from fastapi import FastAPI
from pydantic import BaseModel, create_model

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession("model.onnx", options)

number_names, text_names = json.loads(Path("columns.json").read_text())
get_numbers = attrgetter(*number_names)
get_texts = attrgetter(*text_names)
field_types = dict.fromkeys(number_names, float) | dict.fromkeys(text_names, str)
Applicant = create_model("Applicant", **field_types)

app = FastAPI()


class Batch(BaseModel):
    rows: list[Applicant]


class Prediction(BaseModel):
    prediction: str
    probabilities: dict[str, float]


class Predictions(BaseModel):
    predictions: list[Prediction]


def score(rows: list[Applicant]) -> list[dict[str, object]]:
    inputs = {
        "numbers": np.array(list(map(get_numbers, rows)), np.float32),
        "texts": np.array(list(map(get_texts, rows)), object),
    }
    labels, probabilities = session.run(None, inputs)
    return [
        {"prediction": label, "probabilities": {"bad": bad, "good": good}}
        for label, (bad, good) in zip(labels.tolist(), probabilities.tolist())
    ]


@app.post("/predict", response_model=Prediction)
async def predict(applicant: Applicant) -> object:
    return score([applicant])[0]


@app.post("/predict/batch", response_model=Predictions)
async def predict_batch(batch: Batch) -> object:
    return {"predictions": score(batch.rows)}
