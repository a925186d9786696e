"""A script that does the work of `loanmark score` with pandas and scikit-learn.

Arguments: FILE OUTPUT. The model is pipeline.joblib, from `export_model`.
"""

import sys

import joblib
import pandas as pd


def main() -> None:
    file, output = sys.argv[1:]
    model = joblib.load("pipeline.joblib")
    X = pd.read_csv(file)

    probabilities = model.predict_proba(X)
    predictions = model.classes_[probabilities.argmax(axis=1)]
    scored = pd.DataFrame({"id": X["id"], "prediction": predictions})
    probability_columns = [f"probability_{label}" for label in model.classes_]
    scored[probability_columns] = probabilities
    scored.to_csv(output, index=False)


if __name__ == "__main__":
    main()
