"""The scaled prediction errors have variance σ², whatever the options."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from statsmodels.regression.recursive_ls import RecursiveLS

from lsbook import els, ols, recursive

n, p = 14, 3
rng = np.random.default_rng(0)
X, y, w = rng.normal(size=(n, p)), rng.normal(size=n), rng.uniform(0.2, 5, n)


def test_scaled_errors_are_the_recursive_residuals_of_statsmodels():
    scaled = recursive(X, y).scaled_errors
    assert np.isnan(scaled[:p]).all()
    assert_allclose(scaled[p:], RecursiveLS(y, X).fit().resid_recursive[p:])


@pytest.mark.parametrize("memory", [{}, {"forgetting": 0.8}, {"window": 5}])
@pytest.mark.parametrize("constraint", [None, ([0, 1, 2], 0)])
@pytest.mark.parametrize("P0", [None, np.array([0.5, 2, 3])])
def test_scaled_errors_have_unit_variance(memory, constraint, P0):
    """They are linear in the errors of y and of the prior, so feed those in one at a time."""

    def response(y, guess):
        prior = None if P0 is None else (guess, P0)
        path = recursive(X, y, weights=w, constraint=constraint, prior=prior, **memory)
        return path.scaled_errors

    M = [response(error, np.zeros(p)) for error in np.diag(w**-0.5)]
    if P0 is not None:
        M += [response(np.zeros(n), error) for error in np.diag(P0**0.5)]
    first = 0 if P0 is not None else p - bool(constraint)
    M = np.array(M)[:, first:]
    assert_allclose(np.diag(M.T @ M), 1)
    assert np.allclose(M.T @ M, np.eye(n - first)) == (not memory)


def test_the_squares_add_up_to_the_rss_of_the_rows_that_take_part():
    X = np.random.default_rng(1).normal(size=(6000, p))  # more than one block of factors
    y, w = np.sin(np.arange(6000)), np.linspace(1, 2, 6000)
    X[5, 1], y[7], w[9], w[11] = np.nan, np.nan, np.nan, 0
    path, rss = recursive(X, y, weights=w, missing="skip"), ols(X, y, weights=w, missing="skip").rss
    X[:], y[:], w[:] = 1, 2, 3
    assert list(np.flatnonzero(np.isnan(path.scaled_errors))) == [0, 1, 2, 5, 7, 9, 11]
    assert_allclose(np.nansum(path.scaled_errors**2), rss)


def test_a_column_that_starts_late_costs_one_error():
    late = X * (np.arange(n)[:, None] >= [8, 0, 0])
    scaled = recursive(late, y).scaled_errors
    assert list(np.flatnonzero(np.isnan(scaled))) == [0, 1, 8]
    assert_allclose(np.nansum(scaled**2), ols(late, y).rss)


def test_extended_least_squares_refuses():
    with pytest.raises(ValueError, match="its own residuals"):
        _ = els(w, y, 1, 1, 1).scaled_errors


def test_a_single_row_is_scaled_by_the_prior():
    assert_allclose(recursive([2], [5], prior=(1, 2)).scaled_errors, [1])


def test_a_path_prints_the_digits_of_a_large_estimate():
    assert repr(recursive([1, 1], [979123456.1, 979123456.3])).endswith("x0 = 979123456.2")
