"""The pipeline as an ONNX graph, run by ONNX Runtime behind FastAPI routes.

It is written for speed: orjson reads and writes the bodies, no model validates them, and the
garbage collector is set as loanmark's is.
"""

import gc
import json
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import orjson
from fastapi import FastAPI, Request, Response

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession("model.onnx", options)

number_names, text_names = json.loads(Path("columns.json").read_text())
get_numbers = itemgetter(*number_names)
get_texts = itemgetter(*text_names)

app = FastAPI()
gc.freeze()
gc.set_threshold(100_000)


def score(rows: list[dict[str, Any]]) -> list[dict[str, object]]:
    inputs = {
        "numbers": np.array(list(map(get_numbers, rows)), np.float32),
        "texts": np.array(list(map(get_texts, rows)), object),
    }
    labels, probabilities = session.run(None, inputs)
    return [
        {"prediction": label, "probabilities": {"bad": bad, "good": good}}
        for label, (bad, good) in zip(labels.tolist(), probabilities.tolist())
    ]


def reply(body: object) -> Response:
    return Response(orjson.dumps(body), media_type="application/json")


@app.post("/predict")
async def predict(request: Request) -> Response:
    return reply(score([orjson.loads(await request.body())])[0])


@app.post("/predict/batch")
async def predict_batch(request: Request) -> Response:
    return reply({"predictions": score(orjson.loads(await request.body())["rows"])})
