"""A script that does the work of `loanmark train` with scikit-learn.

Arguments: FILE TARGET [DROPPED_COLUMN...]. It cross-validates and saves three models, and prints
each one's name and test AUC on a line.
"""

import sys

import joblib
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.peers.pipeline import build_logistic, build_pipeline, read_table

KNN_GRID = {"kneighborsclassifier__n_neighbors": [1, 3, 5, 9, 15, 25, 51, 101, 201]}


def main() -> None:
    file, target, *dropped = sys.argv[1:]
    X, y = read_table(file, target, dropped)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    candidates = [
        ("knn", build_pipeline(X, KNeighborsClassifier()), KNN_GRID),
        ("logistic", build_logistic(X), {}),
        ("lda", build_pipeline(X, LinearDiscriminantAnalysis()), {}),
    ]
    for name, pipeline, grid in candidates:
        search = GridSearchCV(pipeline, grid, scoring="neg_brier_score", cv=5).fit(X, y)
        joblib.dump(search.best_estimator_, f"{name}.joblib")
        print(name, roc_auc_score(y_test, search.predict_proba(X_test)[:, 1]))


if __name__ == "__main__":
    main()
