import numpy as np
import pytest

from loanmark.quadratic import inverse_root


@pytest.mark.parametrize("size", [1, 48, 49, 201])
def test_the_inverse_root_times_itself_is_the_inverse(size):
    rows = np.random.default_rng(size).normal(size=(2 * size, size))
    curvature = rows.T @ rows
    root = inverse_root(curvature)
    np.testing.assert_allclose(root.T @ root, np.linalg.inv(curvature), atol=1e-12)
