"""The scikit-learn pipeline behind LitServe. Its one argument is the port."""

import sys
from itertools import islice
from typing import Any

import joblib
import litserve
import pandas as pd

# Half of the load test's connections: one batch is scored while the next is read.
MAX_BATCH_REQUESTS = 8
BATCH_TIMEOUT_SECONDS = 0.01


class Loans(litserve.LitAPI):
    def setup(self, device: str) -> None:
        self.model = joblib.load("pipeline.joblib")

    def predict(self, requests: list[dict[str, Any]]) -> list[list[list[float]]]:
        """Score all the requests' rows at once, and return each request's probabilities."""
        rows = [row for request in requests for row in request["rows"]]
        probabilities = iter(self.model.predict_proba(pd.DataFrame(rows)).tolist())
        return [list(islice(probabilities, len(request["rows"]))) for request in requests]


if __name__ == "__main__":
    api = Loans(max_batch_size=MAX_BATCH_REQUESTS, batch_timeout=BATCH_TIMEOUT_SECONDS)
    server = litserve.LitServer(api, accelerator="cpu")
    server.run(
        host="127.0.0.1", port=int(sys.argv[1]), log_level="warning", generate_client_file=False
    )
