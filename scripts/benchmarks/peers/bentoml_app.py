"""The scikit-learn pipeline as a BentoML service. The variable WORKERS counts its processes."""

import os
from typing import Any

import bentoml
import joblib
import pandas as pd

# More than the load test has connections, so that BentoML chooses each batch's size by itself.
MAX_BATCH_ROWS = 16_000


@bentoml.service(
    workers=int(os.environ["WORKERS"]),
    logging={"access": {"enabled": False}},
    metrics={"enabled": False},
)
class Loans:
    def __init__(self) -> None:
        self.model = joblib.load("pipeline.joblib")

    # Not async, so that it runs on a thread while the next batch's requests are read.
    @bentoml.api(batchable=True, max_batch_size=MAX_BATCH_ROWS)
    def predict(self, rows: list[dict[str, Any]]) -> list[list[float]]:
        return self.model.predict_proba(pd.DataFrame(rows)).tolist()

    # Requests that are already large gain nothing from being batched.
    @bentoml.api
    async def predict_batch(self, rows: list[dict[str, Any]]) -> list[list[float]]:
        return self.model.predict_proba(pd.DataFrame(rows)).tolist()
