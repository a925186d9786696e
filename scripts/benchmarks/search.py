"""Exact KNN at k = 25. Ours and scikit-learn's times include the vote; faiss's is search alone."""

import os

import faiss
import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from benchmarks.harness import fastest, ratio, table
from loanmark.classifiers.base import Problem
from loanmark.classifiers.knn import KNN

K, QUERIES = 25, 4000
SHAPES = [(100_000, 4), (30_000, 8), (30_000, 16), (30_000, 24), (30_000, 64)]


def measure(rows: int, columns: int) -> list[str]:
    random = np.random.default_rng(columns)
    X, y = random.normal(size=(rows, columns)), random.integers(2, size=rows)
    queries, shape = random.normal(size=(QUERIES, columns)), f"{rows:,} by {columns}"
    ours = KNN.fit(Problem(X, y, 2, k=K))
    with threadpool_limits(1):
        answers = ours.probabilities(queries)
        many, one = (
            fastest(lambda: ours.probabilities(queries), 7),
            fastest(lambda: ours.probabilities(queries[:1]), 200),
        )
    with threadpool_limits(os.cpu_count()):
        # scikit-learn gets the better of its two methods, which is not always the one it picks.
        methods = ["brute", "kd_tree"][: 1 + (columns <= 8)]
        peers = [
            KNeighborsClassifier(K, algorithm=method, n_jobs=-1).fit(X, y) for method in methods
        ]
        np.testing.assert_allclose(peers[0].predict_proba(queries), answers)
        their_many = min(fastest(lambda own=own: own.predict_proba(queries), 5) for own in peers)
        peers = [own.set_params(n_jobs=1) for own in peers]
        their_one = min(
            fastest(lambda own=own: own.predict_proba(queries[:1]), 200) for own in peers
        )
        index, single = faiss.IndexFlatL2(columns), queries.astype(np.float32)
        index.add(X.astype(np.float32))
        assert np.isclose(y[index.search(single, K)[1]].mean(axis=1), answers[:, 1]).mean() > 0.99
        flat = fastest(lambda: index.search(single, K), 5)
    return [
        shape,
        f"{many * 1000:.0f} ms",
        ratio(f"KNN, {shape}: scikit-learn", their_many / many, 3),
        ratio(f"KNN, {shape}: faiss", flat / many, 1),
        f"{one * 1000:.3f} ms",
        ratio(f"KNN, {shape}, one query: scikit-learn", their_one / one, 5),
    ]


if __name__ == "__main__":
    header = ["Training rows by columns", "4,000 queries", "Against scikit-learn", "Against faiss"]
    table(
        "KNN", [*header, "One query", "Against scikit-learn"], (measure(*shape) for shape in SHAPES)
    )
