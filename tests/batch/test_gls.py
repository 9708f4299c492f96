"""`gls` against the three classical treatments of a singular covariance, and other references."""

import numpy as np
import pytest
import scipy.linalg
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import digits, exact

from lsbook import RankWarning, constrained, gls


def pinv(matrix):
    return scipy.linalg.pinv(matrix, atol=1e-10)


def goldman_zelen(X, y, V):
    """White errors plus exact constraints. Each method returns β̂ and its covariance over σ²."""
    values, vectors = np.linalg.eigh(V)
    noisy = values > 1e-10
    W, A = (vectors[:, noisy] / np.sqrt(values[noisy])).T, vectors[:, ~noisy].T
    particular = pinv(A @ X) @ A @ y
    G = pinv(W @ X @ (np.eye(X.shape[1]) - pinv(A @ X) @ A @ X))
    return particular + G @ W @ (y - X @ particular), G @ G.T


def unified_theory(X, y, V):
    T = pinv(V + X @ X.T)
    G = pinv(X.T @ T @ X)
    return G @ X.T @ T @ y, G - np.eye(X.shape[1])


def partitioned_inverse(X, y, V):
    n, p = X.shape
    C = pinv(np.block([[V, X], [X.T, np.zeros((p, p))]]))
    return C[n:, :n] @ y, -C[n:, n:]


@st.composite
def models(draw):
    """Any rank of X and of V, with a y that the model can produce."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    n, p = draw(st.integers(1, 8)), draw(st.integers(1, 4))
    X, B = rng.integers(-1, 2, (n, p)), rng.integers(-1, 2, (n, draw(st.integers(0, n + 1))))
    if draw(st.booleans()):
        X[:, 0] = B @ rng.integers(-1, 2, B.shape[1])
    return X, X @ rng.normal(size=p) + B @ rng.normal(size=B.shape[1]), B @ B.T


@pytest.mark.filterwarnings("ignore::lsbook.RankWarning")
@pytest.mark.parametrize("method", [goldman_zelen, unified_theory, partitioned_inverse])
@given(models())
def test_gls_agrees_with_each_classical_method(method, model):
    X, y, V = model
    fit, (coef, cov) = gls(X, y, V), method(X, y, V)
    dof = np.linalg.matrix_rank(np.hstack([V, X])) - np.linalg.matrix_rank(X)
    rss = (y - X @ coef) @ pinv(V) @ (y - X @ coef)
    assert (fit.rank, fit.dof) == (np.linalg.matrix_rank(X), dof)
    assert_allclose(fit.coef, coef, atol=1e-6)
    assert_allclose(fit.residuals, y - X @ coef, atol=1e-6)
    if dof:
        assert_allclose(X @ fit.cov @ X.T, rss / dof * X @ cov @ X.T, atol=1e-6)


@pytest.mark.filterwarnings("ignore::lsbook.RankWarning")
@given(models(), st.integers(-30, 30), st.integers(0, 2**32 - 1))
def test_the_scale_of_v_and_the_units_of_columns_change_nothing(model, power, seed):
    X, y, V = model
    units = 10.0 ** np.random.default_rng(seed).integers(-12, 13, X.shape[1])
    fit, scaled = gls(X, y, V), gls(X * units, y, V * 10.0**power)
    known = fit.is_estimable(np.eye(len(units)))
    assert_allclose((scaled.coef * units)[known], fit.coef[known], atol=1e-8)
    assert_allclose(scaled.stderr * units, fit.stderr, atol=1e-8)


def test_a_positive_definite_v_agrees_with_statsmodels_in_any_row_units():
    rng = np.random.default_rng(0)
    X, y, units = rng.normal(size=(200, 3)), rng.normal(size=200), 10.0 ** rng.integers(-5, 6, 200)
    V = scipy.linalg.toeplitz(0.9 ** np.arange(200))
    ours, theirs = (
        gls(X * units[:, None], y * units, V * np.outer(units, units)),
        sm.GLS(y, X, V).fit(),
    )
    assert_allclose(ours.coef, theirs.params)
    assert_allclose(ours.cov, theirs.cov_params())
    assert_allclose(ours.f_test([1, 1, 0], 0).pvalue, theirs.f_test([[1, 1, 0]]).pvalue)


def test_longley_loses_no_digits_to_a_diagonal_v():
    data = sm.datasets.longley.load_pandas()
    X, w = sm.add_constant(data.exog), 4.0 ** (np.arange(16) % 3)
    assert digits(gls(X, data.endog, np.diag(1 / w)).coef, exact(X, data.endog, w)) >= 13


def test_a_computed_projection_is_taken_as_singular():
    rng = np.random.default_rng(0)
    Q = np.linalg.qr(
        np.column_stack([np.eye(300)[0] * 3.3, rng.normal(size=(300, 2))]) @ rng.normal(size=(3, 3))
    )[0]
    X, V = rng.normal(size=(300, 5)), np.eye(300) - Q @ Q.T
    y = X.sum(axis=1) + V @ rng.normal(size=300)
    fit, expected = gls(X, y, V), constrained(X, y, Q.T @ X, Q.T @ y)
    assert_allclose(fit.coef, expected.coef)
    assert fit.dof == 295


def test_a_diagonal_v_weights_and_a_zero_variance_binds():
    assert_allclose(gls([1, 1], [0, 4], np.diag([1, 1 / 3])).coef, 3)
    assert_allclose(gls([1, 1], [1, 3], np.diag([0, 1])).coef, 1)


def test_levelling_network_gives_ghilanis_figures():
    """Ghilani (2010), Adjustment Computations, example 12.6."""
    X = np.eye(4)[[1, 2, 3, 0, 3, 2]] - np.eye(4)[[0, 1, 2, 3, 1, 0]]
    y, sd = [10.509, 5.360, -8.523, -7.348, -3.167, 15.881], np.array([6, 4, 5, 3, 4, 12])
    with pytest.warns(RankWarning):
        assert np.isnan(gls(X, y, np.diag(sd**2)).stderr).all()
    fit = gls([*X, [1, 0, 0, 0]], [*y, 437.596], np.diag([*sd**2, 0]))
    assert_array_equal(fit.coef.round(4), [437.596, 448.1087, 453.4685, 444.9436])
    assert_array_equal((1000 * fit.stderr).round(2), [0, 2.30, 2.64, 1.76])
    with pytest.raises(ValueError, match="inconsistent"):
        fit.f_test([1, 0, 0, 0], 437)


@pytest.mark.parametrize(
    ("V", "message"),
    [
        ([[1, 0.5], [0, 1]], "must be symmetric"),
        ([[1, 2], [2, 1]], "indefinite, with an eigenvalue of -1"),
        ([[0, 1], [1, 0]], "indefinite"),
        (-1e-20 * np.eye(2), "indefinite"),
        (np.zeros((2, 2)), "cannot have produced y"),
        (np.ones((2, 2)), "cannot have produced y"),
        ([1, 2], r"need \(2, 2\)"),
        ([[1, 0], [0, np.nan]], "V has NaN in row 1, column 1"),
    ],
)
def test_an_impossible_model_is_refused(V, message):
    with pytest.raises(ValueError, match=message):
        gls([1, 1], [1, 3], V)


def test_nearly_dependent_columns_and_one_error_in_very_different_units_are_possible():
    error = np.array([20, 0, -1e-6])
    fit = gls([[1, 1.0000002], [2, 1.9999997], [1, 0.9999997]], error, np.outer(error, error))
    assert_allclose(fit.coef, 0, atol=1e-6)


def test_exact_rows_that_rounding_has_spoilt_are_refused_and_not_solved():
    """β = (3, 1, 2) exactly, but X in units of the errors has a condition number of 10¹⁴."""
    X = np.array([[-3, -1, 0], [-1, -3, 2], [-2, 0, -2], [-2, -3, -3], [3, 2, 0]], float)
    X[:, 1] = X[:, 0] + X[:, 1] / 2**27
    sizes = 2.0 ** np.array([[-14], [15], [-16], [19], [3]])
    B = sizes * [[-3, -2], [-1, -1], [-2, 3], [-1, -1], [-1, 0]]
    with pytest.raises(ValueError, match="no correct digit"):
        gls(X, X @ [3, 1, 2] - B[:, 0], B @ B.T)
