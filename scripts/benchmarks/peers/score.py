"""What `loanmark score` does, in pandas and scikit-learn: FILE OUT."""

import sys

import joblib
import pandas as pd

model, X = joblib.load("pipeline.joblib"), pd.read_csv(sys.argv[1])
shares = model.predict_proba(X)
scored = pd.DataFrame({"id": X["id"], "prediction": model.classes_[shares.argmax(axis=1)]})
scored[[f"probability_{label}" for label in model.classes_]] = shares
scored.to_csv(sys.argv[2], index=False)
