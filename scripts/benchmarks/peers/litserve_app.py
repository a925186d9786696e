"""The scikit-learn pipeline behind LitServe. Its one argument is the port."""

import sys
from typing import Any

import joblib
import litserve
import pandas as pd


class Loans(litserve.LitAPI):
    def setup(self, device: str) -> None:
        self.model = joblib.load("pipeline.joblib")

    def predict(self, request: dict[str, Any]) -> list[list[float]]:
        return self.model.predict_proba(pd.DataFrame(request["rows"])).tolist()


if __name__ == "__main__":
    server = litserve.LitServer(Loans(), accelerator="cpu")
    server.run(
        host="127.0.0.1", port=int(sys.argv[1]), log_level="warning", generate_client_file=False
    )
