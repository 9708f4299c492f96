import multiprocessing
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracle import digits, exact, nist

from lsbook import RankWarning, ols

NIST = ["Filip", "Longley", "NoInt1", "NoInt2", "Norris", "Pontius"]
NIST += [f"Wampler{k}" for k in range(1, 6)]
seeds = st.integers(0, 2**32 - 1)


def householder(X, y):
    Q, R = np.linalg.qr(X)
    return scipy.linalg.solve_triangular(R, Q.T @ y)


@pytest.mark.parametrize("name", NIST)
def test_nist_coefficients_are_as_good_as_householder(name):
    case = nist(name)
    coef = ols(case.X, case.y).coef
    assert digits(coef, case.coef) >= (7 if name == "Filip" else 12)
    # Rounding the data to float64 sets a limit, which a method can pass only by luck.
    best = exact(case.X, case.y)
    plain = min(digits(householder(case.X, case.y), case.coef), digits(best, case.coef))
    assert digits(coef, case.coef) >= plain - 0.5
    # Refinement in twice the precision squares the error of the plain solution.
    error = len(coef) * np.linalg.cond(case.X / np.linalg.norm(case.X, axis=0)) * 2.0**-53
    assert_allclose(coef, best, rtol=1e-14 + error**2)


@pytest.mark.parametrize("name", NIST)
def test_nist_standard_errors_and_f_statistics(name):
    case = nist(name)
    fit = ols(case.X, case.y)
    F = fit.f_test(case.slopes, np.zeros(len(case.slopes))).statistic
    wanted = 6.5 if name == "Filip" else 11
    assert digits(fit.stderr, case.stderr) >= wanted
    assert F > 1e25 if np.isinf(case.F) else digits(F, case.F) >= wanted


@pytest.mark.parametrize("weighted", [False, True])
def test_inference_agrees_with_statsmodels(weighted):
    data = sm.datasets.stackloss.load_pandas()
    X, y = sm.add_constant(data.exog), data.endog
    w = np.linspace(1, 5, len(y)) if weighted else None
    ours, theirs = ols(X, y, weights=w), sm.WLS(y, X, weights=w if weighted else 1.0).fit()
    assert_allclose(ours.coef, theirs.params)
    assert_allclose(ours.cov, theirs.cov_params())
    assert_allclose(ours.residuals, theirs.resid)
    assert_allclose(ours.conf_int(0.9), theirs.conf_int(0.1))
    assert_allclose([ours.rss, ours.sigma2, ours.dof], [theirs.ssr, theirs.scale, theirs.df_resid])
    A, b = np.array([[0, 1, -1, 0], [0, 0, 0, 1.0]]), np.array([0.1, 0])
    test = theirs.f_test((A, b))
    expected = [test.fvalue, test.pvalue, test.df_num, test.df_denom]
    assert_allclose(ours.f_test(A, b), expected)
    assert_allclose(ours.f_test([*A, A.sum(axis=0)], [*b, b.sum()]), expected)


@pytest.mark.filterwarnings("ignore::lsbook.RankWarning")
@given(seeds, st.integers(1, 9), st.integers(1, 5))
def test_any_small_problem_matches_exact_arithmetic_in_any_units(seed, n, p):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-1, 3, (n, p)), rng.integers(-9, 9, n)
    w = np.append(rng.integers(0, 3, n - 1), 1)
    units = 10.0 ** rng.integers(-12, 13, p)
    truth = exact(X, y, w)
    known = ~np.isnan(truth)
    fit = ols(X * units, y, weights=w)
    assert_array_equal(fit.is_estimable(np.eye(p)), known)
    assert_allclose((fit.coef * units)[known], truth[known], atol=1e-10)
    assert fit.dof == np.sum(w > 0) - np.linalg.matrix_rank(X[w > 0])
    root = np.sqrt(w)
    shortest = np.linalg.pinv(X * root[:, None], rcond=1e-10) @ (y * root)
    assert_allclose(ols(X, y, weights=w).coef, shortest, atol=1e-10)
    terms = np.max(np.abs(X * units) @ np.abs(fit.coef))  # the shortest solution may cancel badly
    fitted = X * units @ fit.coef
    assert_allclose(fitted[w > 0], (X @ shortest)[w > 0], atol=1e-10 + 1e-14 * terms)


def test_scale_is_not_taken_for_rank_loss():
    fit = ols(np.column_stack([np.ones(3), [1e15, 2e15, 3e15]]), [3, 2, 1])
    assert_allclose(fit.coef, [4, -1e-15], rtol=1e-14)


@pytest.mark.parametrize("unit", [1e-200, 1e150])
def test_extreme_units_change_nothing(unit):
    X, y = np.vander([1.0, 2, 3, 5], 2), np.array([3.0, 1, 4, 1])
    assert_allclose(ols(X * unit, y * unit).coef, exact(X, y), rtol=1e-14)


def test_rank_loss_warns_and_gives_the_shortest_solution():
    with pytest.warns(RankWarning, match="rank 1 of 2.*x0, x1"):
        fit = ols([[1, 1], [2, 2], [3, 3]], [2, 4, 6])
    assert_allclose(fit.coef, [1, 1])
    assert (fit.rank, fit.dof) == (1, 2)
    assert np.isnan(fit.stderr).all()
    assert fit.is_estimable([1, 1]) and not fit.is_estimable([1, 0])
    assert_allclose(fit.predict([[4, 4], [1, 0]]), [8, np.nan])
    with pytest.raises(ValueError, match="not estimable"):
        fit.f_test([1, 0], 0)


def test_the_dummy_trap_is_noticed_in_a_million_rows():
    rng = np.random.default_rng(0)
    group, x = rng.integers(0, 2, 10**6), rng.normal(size=10**6)
    X, y = np.column_stack([np.full(10**6, 0.1), group, 1 - group, x]), x + rng.normal(size=10**6)
    with pytest.warns(RankWarning):
        fit = ols(X, y)
    assert_allclose(fit.stderr, [np.nan] * 3 + [sm.OLS(y, X[:, 1:]).fit().bse[-1]])


def test_integers_do_not_overflow():
    x = np.array([50000, 60000], dtype=np.int32)
    assert ols(x, 2 * x).coef == 2


def test_a_column_shaped_y_is_not_broadcast():
    fit = ols([[1], [2], [3]], [[1], [2], [3]])
    assert fit.residuals.shape == (3,)
    assert fit.rss == pytest.approx(0, abs=1e-40)


def test_weights_count():
    assert_allclose(ols([1, 1], [0, 4], weights=[1, 3]).coef, 3)


def test_skipped_rows_are_as_if_absent_in_every_block():
    rng = np.random.default_rng(1)
    X, y, w = rng.normal(size=(9000, 3)), rng.normal(size=9000), rng.uniform(1, 2, 9000)
    X[5, 1] = y[2000] = w[8999] = np.nan
    keep = ~np.isnan(X.sum(axis=1) + y + w)
    fit, theirs = ols(X, y, weights=w, missing="skip"), sm.WLS(y[keep], X[keep], w[keep]).fit()
    assert_allclose([fit.coef, fit.stderr], [theirs.params, theirs.bse])
    assert_array_equal(np.isnan(fit.residuals), ~keep)


@pytest.mark.parametrize(
    ("n", "p"), [(300_001, 3), (40_000, 30), (5000, 80), (5000, 170), (2500, 410)]
)
def test_large_weighted_fits_with_gaps_agree_with_numpy(n, p):
    rng = np.random.default_rng(p)
    X, y, w = rng.normal(size=(n, p)), rng.normal(size=n), rng.uniform(0, 2, n)
    X[: n // 2, 1], y[-7] = 0, np.nan
    keep, root = ~np.isnan(y), np.sqrt(w)
    coef, rss, *_ = np.linalg.lstsq((X * root[:, None])[keep], (y * root)[keep])
    fit = ols(X, y, weights=w, missing="skip")
    assert_allclose(fit.coef, coef, atol=1e-14)
    assert_allclose([fit.rss, fit.dof], [rss[0], n - 1 - p])
    assert_allclose(fit.residuals, y - X @ coef, atol=1e-12)
    with pytest.raises(ValueError, match=f"y has NaN in row {n - 7}"):
        ols(X, y)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_fits_large_data_as_its_parent_does():
    X = np.random.default_rng(0).normal(size=(100_000, 4))
    here = ols(X[:, :3], X[:, 3])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        there = pool.apply_async(ols, (X[:, :3], X[:, 3])).get(timeout=120)
    assert there.coef.tolist() == here.coef.tolist()


def test_large_fits_from_several_threads_are_the_same_to_the_last_bit():
    rng = np.random.default_rng(0)
    X, ys = rng.normal(size=(100_000, 4)), rng.normal(size=(12, 100_000))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda y: ols(X, y), ys))
    for fit, y in zip(together, ys):
        assert_array_equal(fit.residuals, ols(X, y).residuals)
        assert_allclose(fit.coef, np.linalg.lstsq(X, y)[0], atol=1e-15)


def test_every_layout_gives_the_same_fit_and_stays_unchanged():
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(5000, 4)), rng.normal(size=5000)
    expected, frozen = ols(X, y).coef, X.copy()
    frozen.flags.writeable = False
    for same in (np.asfortranarray(X), X.repeat(2, 1)[:, ::2], X.tolist(), pd.DataFrame(X), frozen):
        assert_array_equal(ols(same, y).coef, expected)
        assert_array_equal(same, frozen)


@pytest.mark.parametrize("layout", [np.array, np.asfortranarray, pd.DataFrame, np.flipud])
def test_a_fit_makes_no_copy_of_x(layout):
    X = layout(np.random.default_rng(3).normal(size=(200_000, 20)))
    y = np.arange(200_000.0)
    ols(X[:50], y[:50])
    tracemalloc.start()
    ols(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000 * 20 * 8 / 4


def test_tables_show_column_names_as_text_and_predict_goes_by_them():
    X = pd.DataFrame({"one": 1.0, "<b>x</b>": [0, 1, 2, 4]})
    fit = ols(X, [1, 3, 4, 9])
    assert "<b>x</b>" in repr(fit)
    assert "&lt;b&gt;x" in fit._repr_html_() and "<b>" not in fit._repr_html_()
    assert_allclose(fit.predict(X.iloc[:, ::-1]), X.to_numpy() @ fit.coef)
    assert_allclose(fit.predict(X.iloc[3, ::-1]), X.to_numpy()[3] @ fit.coef)
    with pytest.raises(ValueError, match="has columns"):
        fit.predict(X.rename(columns={"one": "two"}))


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (pd.DataFrame({"x": [1, 2]}), pd.Series([1, 2], index=[1, 0]), {}, "different indexes"),
        (pd.DataFrame({"x": [1, 2], "town": ["1", "b"]}), [1, 2], {}, "row 0, column 'town'"),
        (pd.DataFrame({"x": 1, "day": pd.date_range("2020", periods=2)}), [1, 2], {}, "'day'"),
        (np.array(["2020", "2021"], "M8[ns]"), [1, 2], {}, "X holds dates"),
        ([1, 2], [1, 2j], {}, "y has .*complex"),
        (np.empty((0, 2)), [], {}, "no rows"),
        ([[1, 2], [3]], [1, 2], {}, "different lengths"),
        (np.ones((50, 2)), np.ones(49), {}, "X has 50 rows but y has 49"),
        ([1, 2], np.eye(2), {}, "single column"),
        ([[1, 2], [3, np.nan]], [1, 2], {}, "X has NaN in row 1, column 1"),
        ([1, 2], pd.Series([1, None], dtype="Int64"), {}, "y has NaN in row 1"),
        ([1, 2], np.ma.array([1, 2], mask=[1, 0]), {}, "y has NaN in row 0"),
        ([1, 2], [1, np.inf], {"missing": "skip"}, "y has inf in row 1"),
        ([1, 2], [1, 2], {"weights": [1, -1]}, "weights has -1 in row 1"),
        ([1, 2], [1, 2], {"weights": [1, np.nan]}, "weights has NaN in row 1"),
        ([1, 2], [1, 2], {"weights": [0, 0]}, "No rows are left"),
        ([1, 2], [1, 2], {"missing": "drop"}, "missing is 'drop'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(X, y, options, message):
    with pytest.raises(ValueError, match=message):
        ols(X, y, **options)


@pytest.mark.parametrize(("n", "rank", "p"), [(50, 50, 1000), (20, 7, 300), (200, 30, 170)])
def test_wide_and_dependent_columns_give_numpys_shortest_solution(n, rank, p):
    rng = np.random.default_rng(p)
    X, y = rng.normal(size=(n, rank)) @ rng.normal(size=(rank, p)), rng.normal(size=n)
    with pytest.warns(RankWarning, match=f"rank {rank} of {p}.*x9 and others"):
        fit = ols(X, y)
    assert_allclose(fit.coef, np.linalg.lstsq(X, y)[0], atol=1e-12)
    assert_allclose(fit.predict(X), y - fit.residuals, atol=1e-12)


def test_a_test_without_full_rank_is_that_of_the_independent_columns():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20, 3)), rng.normal(size=20)
    with pytest.warns(RankWarning):
        fit = ols(np.column_stack([X, 0.3 * X[:, 0]]), y)
    theirs = sm.OLS(y, X).fit().f_test(([[1, 1, 0]], [2]))
    assert_allclose(fit.f_test([1, 1, 0, 0.3], 2).statistic, theirs.fvalue)


@pytest.mark.parametrize("n", [30, 500])
def test_a_large_mean_costs_the_standard_errors_no_digit(n):
    rng = np.random.default_rng(n)
    x, y = rng.normal(size=(n, 3)), rng.normal(size=n)
    far = ols(np.column_stack([np.ones(n), 1e6 + x]), y)
    near = sm.OLS(y, sm.add_constant((1e6 + x) - 1e6)).fit()  # the same slopes, well conditioned
    assert digits(far.stderr[1:], near.bse[1:]) >= 13.5
