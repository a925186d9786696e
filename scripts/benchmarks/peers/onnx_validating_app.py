"""The same service as `onnx_app`, but with pydantic models that validate each request."""

from fastapi import FastAPI, Response
from typing_extensions import TypedDict

from benchmarks.peers.onnx_app import number_names, reply, score, text_names

field_types = dict.fromkeys(number_names, float) | dict.fromkeys(text_names, str)
Applicant = TypedDict("Applicant", field_types)


class Batch(TypedDict):
    rows: list[Applicant]


app = FastAPI()


@app.post("/predict")
async def predict(applicant: Applicant) -> Response:
    return reply(score([applicant])[0])


@app.post("/predict/batch")
async def predict_batch(batch: Batch) -> Response:
    return reply({"predictions": score(batch["rows"])})
