"""The scikit-learn pipeline as a BentoML service."""

from typing import Any

import bentoml
import joblib
import pandas as pd


@bentoml.service(workers=1, logging={"access": {"enabled": False}})
class Loans:
    def __init__(self) -> None:
        self.model = joblib.load("pipeline.joblib")

    @bentoml.api
    async def predict(self, rows: list[dict[str, Any]]) -> list[list[float]]:
        return self.model.predict_proba(pd.DataFrame(rows)).tolist()
