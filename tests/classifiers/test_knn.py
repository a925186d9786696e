import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from loanmark.classifiers import KNN, neighbours
from loanmark.classifiers.base import Problem
from loanmark.scoring.model import predict, tie_order


def by_definition(X, y, query, k):
    squares = ((X - query) ** 2).sum(axis=1)
    edge = np.sort(squares)[k - 1]
    tied = np.isclose(squares, edge, rtol=1e-10, atol=0)
    inside = (squares < edge) & ~tied
    return np.bincount(y, inside + tied * (k - inside.sum()) / tied.sum(), 3) / k


@given(
    seed=st.integers(0, 999),
    columns=st.integers(1, 8),
    k=st.integers(1, 60),
    kind=st.sampled_from(["grid", "outlier", "far clusters"]),
    index=st.sampled_from([neighbours.Tree, neighbours.Product]),
)
def test_both_searches_are_exact_among_ties_and_where_float32_fails(seed, columns, k, kind, index):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(700, columns)), random.integers(3, size=700)
    if kind == "grid":
        X = X.round()
    else:
        X[: 1 if kind == "outlier" else 350] += 1e7
    model, queries = KNN.fit(Problem(X[:680], y[:680], 3, k=k)), X[670:]
    vars(model)["_index"] = index(model.points)
    expected = [by_definition(X[:680], y[:680], query, k) for query in queries]
    assert_allclose(model.probabilities(queries), expected, atol=1e-12)


def test_identical_rows_share_the_last_places_in_any_order():
    for seed in range(3):
        y = np.random.default_rng(seed).permutation(np.arange(2000) % 2)
        model = KNN.fit(Problem(np.ones((2000, 3)), y, 2, k=5))
        assert_array_equal(model.probabilities(np.zeros((1, 3))), [[0.5, 0.5]])


def test_one_search_gives_every_smaller_k():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(500, 6)).round(), random.integers(2, size=500)
    ks, score = KNN.trial(Problem(X, y, 2), [1, 9, 51])
    for k, shares in zip(ks, score(X[:50] + 0.5)):
        assert_array_equal(shares, KNN.fit(Problem(X, y, 2, k=k)).probabilities(X[:50] + 0.5))


def test_a_tied_vote_goes_to_the_commoner_class_and_then_to_the_first():
    tied = np.array([[0.4, 0.4, 0.2]])
    assert predict(tied, tie_order([10, 20, 90])) == [1]
    assert predict(tied, tie_order([20, 20, 90])) == [0]
