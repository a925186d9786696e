"""The search for neighbours is exact, and ties are settled without regard to order."""

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import loanmark
from loanmark.classifiers import KNN, neighbours
from loanmark.classifiers.base import TrainingSet
from loanmark.classifiers.knn import candidate_ks
from loanmark.scoring.model import predict, tie_order


def by_definition(X, y, query, k, weights=1):
    """The vote shares of three classes, from the distance to every row."""
    squared_distances = ((X - query) ** 2).sum(axis=1)
    kth_distance = np.sort(squared_distances)[k - 1]
    is_tied = np.isclose(squared_distances, kth_distance, rtol=1e-10, atol=0)
    is_closer = (squared_distances < kth_distance) & ~is_tied
    votes = is_closer + is_tied * (k - is_closer.sum()) / is_tied.sum()
    return np.bincount(y, votes * weights, minlength=3) / (votes * weights).sum()


@given(
    seed=st.integers(0, 999),
    columns=st.integers(1, 8),
    k=st.integers(1, 60),
    kind=st.sampled_from(["grid", "outlier", "far clusters"]),
    index=st.sampled_from([neighbours.TreeIndex, neighbours.BruteForceIndex]),
)
def test_both_searches_are_exact_among_ties_and_where_float32_fails(seed, columns, k, kind, index):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(700, columns)), random.integers(3, size=700)
    if kind == "grid":
        X = X.round()
    elif kind == "outlier":
        X[0] += 1e7
    else:
        X[:350] += 1e7
    model = KNN.fit(TrainingSet(X[:680], y[:680], class_count=3, k=k))
    queries = X[670:]  # ten training rows, and twenty new ones
    vars(model)["_index"] = index(model.points)
    expected = [by_definition(X[:680], y[:680], query, k) for query in queries]
    assert_allclose(model.probabilities(queries), expected, atol=1e-12)


def test_the_k_nearest_rows_vote_by_weight_even_among_ties_and_copies():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(500, 3)).round(), random.integers(3, size=500)
    weights = random.uniform(0.2, 2, 500)
    queries = random.normal(size=(40, 3)).round(1)
    for k in (1, 9, 51):
        model = KNN.fit(TrainingSet(X, y, class_count=3, k=k, weights=weights))
        expected = [by_definition(X, y, query, k, weights) for query in queries]
        assert_allclose(model.probabilities(queries), expected, atol=1e-12)


def test_identical_rows_share_the_last_places_in_any_order():
    for seed in range(3):
        y = np.random.default_rng(seed).permutation(np.arange(2000) % 2)
        model = KNN.fit(TrainingSet(np.ones((2000, 3)), y, class_count=2, k=5))
        assert_array_equal(model.probabilities(np.zeros((1, 3))), [[0.5, 0.5]])


def test_one_search_gives_every_smaller_k():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(500, 6)).round(), random.integers(2, size=500)
    queries = X[:50] + 0.5
    candidates = KNN.fit_candidates(TrainingSet(X, y, class_count=2), [1, 9, 51])
    for k, shares in zip(candidates.ks, candidates.probabilities(queries), strict=True):
        model = KNN.fit(TrainingSet(X, y, class_count=2, k=k))
        assert_array_equal(shares, model.probabilities(queries))


def test_a_tied_vote_goes_to_the_commoner_class_and_then_to_the_first():
    tied = np.array([[0.4, 0.4, 0.2]])
    assert predict(tied, tie_order([10, 20, 90])) == [1]
    assert predict(tied, tie_order([20, 20, 90])) == [0]


def test_larger_ks_are_tried_while_the_largest_is_the_best():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 3))
    status = np.where(random.logistic(size=2000) < X[:, 0] / 3 - 1, "bad", "good")
    frame = pl.DataFrame(X, list("abc")).with_columns(Status=status)
    knn = loanmark.train(frame, target="Status", positive="bad").manifest.models["knn"]
    tried = [each["k"] for each in knn.learned["accuracy_by_k"]]
    assert max(candidate_ks(1600, is_log_odds=True)) < knn.parameters["k"] < tried[-1]
