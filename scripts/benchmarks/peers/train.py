"""What `loanmark train` does, in scikit-learn: FILE TARGET [DROPPED...]. Prints each test AUC."""

import sys

import joblib
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.peers.pipeline import prepared

X = pd.read_csv(sys.argv[1]).drop(columns=sys.argv[3:])
y = X.pop(sys.argv[2])
X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
ks = {"kneighborsclassifier__n_neighbors": [1, 3, 5, 9, 15, 25, 51, 101, 201]}
models = {
    "knn": (KNeighborsClassifier(), ks),
    "logistic": (None, {}),
    "lda": (LinearDiscriminantAnalysis(), {}),
}
for name, (model, grid) in models.items():
    search = GridSearchCV(prepared(X, model), grid, scoring="neg_brier_score", cv=5).fit(X, y)
    joblib.dump(search.best_estimator_, f"{name}.joblib")
    print(name, roc_auc_score(y_test, search.predict_proba(X_test)[:, 1]))
