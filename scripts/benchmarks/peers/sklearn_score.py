"""A script that does the work of `loanmark score` with pandas and scikit-learn.

Arguments: FILE OUTPUT. The model is pipeline.joblib, from `export_model`. The file is read in
chunks, which a process on each core scores and formats.
"""

import multiprocessing
import sys
from pathlib import Path

import joblib
import pandas as pd
from threadpoolctl import threadpool_limits

CHUNK_ROWS = 50_000

model = joblib.load("pipeline.joblib")
probability_columns = [f"probability_{label}" for label in model.classes_]


def score_chunk(X: pd.DataFrame) -> str:
    probabilities = model.predict_proba(X)
    predictions = model.classes_[probabilities.argmax(axis=1)]
    scored = pd.DataFrame({"id": X["id"], "prediction": predictions})
    scored[probability_columns] = probabilities
    return scored.to_csv(index=False, header=False)


def main() -> None:
    file, output = sys.argv[1:]
    # Forked workers inherit the model, and this limit, without importing anything again.
    threadpool_limits(1)
    with multiprocessing.get_context("fork").Pool() as pool, Path(output).open("w") as scored:
        print("id", "prediction", *probability_columns, sep=",", file=scored)
        scored.writelines(pool.imap(score_chunk, pd.read_csv(file, chunksize=CHUNK_ROWS)))


if __name__ == "__main__":
    main()
