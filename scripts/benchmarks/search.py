"""Speed of loanmark's exact KNN against scikit-learn and faiss, and of its forest.

KNN runs on random normal data. The times of loanmark and scikit-learn include the vote, and that of
faiss is for the search alone. The forest runs on the loan tables, against scikit-learn's
`predict_proba` on the same trees.
"""

import os
from dataclasses import dataclass
from functools import partial

import faiss
import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from benchmarks.harness.arguments import read_arguments
from benchmarks.harness.results import print_table, record_ratio
from benchmarks.harness.timing import time_call
from benchmarks.loan_tables import LoanTable, list_tables
from benchmarks.loanmark_adapter import fit_forest, fit_knn, read_dataset

K = 25
QUERY_COUNT = 4000
# Training rows by columns.
SHAPES = [(100_000, 4), (30_000, 8), (30_000, 16), (30_000, 24), (30_000, 64)]
MAX_KD_TREE_COLUMNS = 8
FOREST_ROW_COUNT = 50_000


@dataclass(frozen=True)
class Timing:
    """The seconds taken to answer all the queries at once, and to answer a single query."""

    batch: float
    single: float


def time_loanmark(X: np.ndarray, y: np.ndarray, queries: np.ndarray) -> tuple[Timing, np.ndarray]:
    """Return loanmark's timing, and the probabilities that the peers must agree with."""
    predict = fit_knn(X, y, K)
    with threadpool_limits(1):
        probabilities = predict(queries)
        batch_seconds = time_call(lambda: predict(queries), repeats=7)
        single_seconds = time_call(lambda: predict(queries[:1]), repeats=200)
    return Timing(batch_seconds, single_seconds), probabilities


def time_sklearn(X: np.ndarray, y: np.ndarray, queries: np.ndarray, expected: np.ndarray) -> Timing:
    """scikit-learn gets the better of its two algorithms, which is not always the one it picks."""
    algorithms = ["brute"]
    if X.shape[1] <= MAX_KD_TREE_COLUMNS:
        algorithms.append("kd_tree")
    models = [KNeighborsClassifier(K, algorithm=name, n_jobs=-1).fit(X, y) for name in algorithms]
    np.testing.assert_allclose(models[0].predict_proba(queries), expected)

    batch_times = []
    for model in models:
        batch_times.append(time_call(partial(model.predict_proba, queries), repeats=5))
    single_times = []
    for model in models:
        model.set_params(n_jobs=1)  # one query cannot be shared among workers
        single_times.append(time_call(partial(model.predict_proba, queries[:1]), repeats=200))
    return Timing(min(batch_times), min(single_times))


def time_faiss(X: np.ndarray, y: np.ndarray, queries: np.ndarray, expected: np.ndarray) -> float:
    """Return the seconds that a flat index takes to search for all the queries."""
    index = faiss.IndexFlatL2(X.shape[1])
    index.add(X.astype(np.float32))
    float32_queries = queries.astype(np.float32)

    # In single precision, a few queries get a different last neighbour.
    _, neighbours = index.search(float32_queries, K)
    votes = y[neighbours].mean(axis=1)
    assert np.isclose(votes, expected[:, 1]).mean() > 0.99

    return time_call(lambda: index.search(float32_queries, K), repeats=5)


def compare_on_shape(row_count: int, column_count: int) -> list[str]:
    generator = np.random.default_rng(column_count)
    X = generator.normal(size=(row_count, column_count))
    y = generator.integers(2, size=row_count)
    queries = generator.normal(size=(QUERY_COUNT, column_count))

    ours, probabilities = time_loanmark(X, y, queries)
    with threadpool_limits(os.cpu_count()):
        sklearn = time_sklearn(X, y, queries, probabilities)
        faiss_seconds = time_faiss(X, y, queries, probabilities)

    shape = f"{row_count:,} by {column_count}"
    single_speedup = sklearn.single / ours.single
    return [
        shape,
        f"{ours.batch * 1000:.0f} ms",
        record_ratio(f"KNN, {shape}: scikit-learn", sklearn.batch / ours.batch, target=3),
        record_ratio(f"KNN, {shape}: faiss", faiss_seconds / ours.batch, target=2),
        f"{ours.single * 1000:.3f} ms",
        record_ratio(f"KNN, {shape}, one query: scikit-learn", single_speedup, target=5),
    ]


def compare_forests(table: LoanTable) -> list[str]:
    """Fit on a table, and score rows drawn from it. Both sides have every core."""
    dataset = read_dataset(table)
    columns = pd.get_dummies(dataset.X, dtype=float)
    X = columns.fillna(columns.median()).to_numpy()
    predict, sklearn = fit_forest(X, dataset.is_positive.astype(int))
    rows = np.random.default_rng(0).choice(X, FOREST_ROW_COUNT)

    sklearn.set_params(n_jobs=-1)
    np.testing.assert_allclose(predict(rows), sklearn.predict_proba(rows), rtol=0, atol=1e-12)
    batch_seconds = time_call(lambda: predict(rows), repeats=3)
    sklearn_batch_seconds = time_call(lambda: sklearn.predict_proba(rows), repeats=3)

    sklearn.set_params(n_jobs=1)  # starting the workers would take longer than one row does
    single_seconds = time_call(lambda: predict(rows[:1]), repeats=20)
    sklearn_single_seconds = time_call(lambda: sklearn.predict_proba(rows[:1]), repeats=20)

    batch_speedup = sklearn_batch_seconds / batch_seconds
    return [
        table.name,
        f"{batch_seconds * 1000:.0f} ms",
        record_ratio(f"Forest, {table.name}: scikit-learn", batch_speedup, target=1),
        f"{single_seconds * 1000:.2f} ms",
        f"{sklearn_single_seconds / single_seconds:.0f}x",
    ]


def print_forest_table() -> None:
    header = [
        "Table",
        f"{FOREST_ROW_COUNT:,} rows",
        "Against scikit-learn",
        "One row",
        "Against scikit-learn",
    ]
    print_table("Forest", header, map(compare_forests, list_tables(read_arguments().data)))


def print_knn_table() -> None:
    header = [
        "Training rows by columns",
        f"{QUERY_COUNT:,} queries",
        "Against scikit-learn",
        "Against faiss",
        "One query",
        "Against scikit-learn",
    ]
    rows = (compare_on_shape(row_count, column_count) for row_count, column_count in SHAPES)
    print_table("KNN", header, rows)


def main() -> None:
    print_knn_table()
    print_forest_table()


if __name__ == "__main__":
    main()
