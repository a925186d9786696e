"""A script that does the work of `loanmark train` with scikit-learn, on both cores.

Arguments: FILE TARGET MODEL,MODEL [DROPPED_COLUMN...]. It holds out a fifth of the rows, and
cross-validates, fits, saves and tests each model. It prints their held-out figures as JSON.
"""

import json
import sys

import joblib
import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.peers.pipeline import build_logistic, build_pipeline, read_table

KNN_GRID = {"kneighborsclassifier__n_neighbors": [1, 3, 5, 9, 15, 25, 51, 101, 201]}


def held_out_figures(search: GridSearchCV, X: pd.DataFrame, y: np.ndarray) -> dict[str, float]:
    """The accuracy, and the mean AUC of each class against the rest."""
    probabilities = search.predict_proba(X)
    predicted = probabilities.argmax(axis=1)
    scores = probabilities[:, 1] if len(search.classes_) == 2 else probabilities
    return {
        "accuracy": accuracy_score(y, predicted),
        "auc": roc_auc_score(y, scores, multi_class="ovr"),
    }


def main() -> None:
    file, target, models, *dropped = sys.argv[1:]
    X, labels = read_table(file, target, dropped)
    y, _ = pd.factorize(labels, sort=True)  # the Brier score needs numbers, which are faster too
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    candidates = {
        "knn": (build_pipeline(X, KNeighborsClassifier()), KNN_GRID),
        "logistic": (build_logistic(X), {}),
        "lda": (build_pipeline(X, LinearDiscriminantAnalysis()), {}),
    }
    figures = {}
    for name in models.split(","):
        pipeline, grid = candidates[name]
        search = GridSearchCV(
            pipeline, grid, scoring="neg_brier_score", cv=5, n_jobs=2, error_score="raise"
        )
        joblib.dump(search.fit(X, y).best_estimator_, f"{name}.joblib")
        figures[name] = held_out_figures(search, X_test, y_test)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
