"""The races: each piece of work, done by lsbook and by its peers on the same data."""

import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import padasip
import pandas as pd
import polars as pl
import polars_ols  # noqa: F401  (adds .least_squares to Polars)
import scipy.linalg
import statsmodels.api as sm
from measure import reference
from statsmodels.regression.rolling import RollingOLS

import lsbook

FORGETTING = 0.99


class Race(NamedTuple):
    """Each entrant returns its final coefficients. ``truth`` is None if they differ by design."""

    work: str
    size: str
    goal: float
    truth: Any
    entrants: dict[str, Callable[[], Any]]


def regression(n: int, p: int) -> tuple[Any, Any]:
    rng = np.random.default_rng([n, p])
    X = rng.normal(size=(n, p))
    return X, X @ rng.uniform(1, 2, p) + rng.normal(size=n)


def polars(X: Any, y: Any, method: str, **options: Any) -> Callable[[], Any]:
    """The frame is built beforehand, so the peer is not charged for conversion."""
    frame = pl.DataFrame({f"x{j}": X[:, j].copy() for j in range(X.shape[1])} | {"y": y})
    fit = attrgetter(f"least_squares.{method}")(pl.col("y"))
    query = fit(*map(pl.col, frame.columns[:-1]), mode="coefficients", **options)
    return lambda: np.array(list(frame.select(query).item(-1, 0).values()), dtype=float)


def forgetting(X: Any, y: Any, size: str, goal: float, factor: float = FORGETTING) -> Race:
    def adaptive_filter() -> Any:
        rls = padasip.filters.FilterRLS(X.shape[1], mu=factor, w="zeros")
        rls.run(y, X)
        return rls.w

    entrants = {
        "lsbook": lambda: lsbook.recursive(X, y, forgetting=factor).coef[-1],
        "polars-ols": polars(X, y, "rls", half_life=math.log(0.5, factor) if factor < 1 else None),
        "padasip": adaptive_filter,
    }
    if factor == 1:
        entrants["statsmodels"] = lambda: sm.RecursiveLS(y, X).fit().params
    truth = reference(X, y, factor ** np.arange(len(y))[::-1])
    return Race(
        "recursive, forgetting" if factor < 1 else "recursive, plain", size, goal, truth, entrants
    )


def window(X: Any, y: Any, length: int, size: str, goal: float) -> Race:
    entrants = {
        "lsbook": lambda: lsbook.recursive(X, y, window=length).coef[-1],
        "polars-ols": polars(X, y, "rolling_ols", window_size=length),
        "polars-ols, Woodbury": polars(X, y, "rolling_ols", window_size=length, use_woodbury=True),
        "RollingOLS": lambda: RollingOLS(y, X, window=length).fit(params_only=True).params[-1],
    }
    return Race("recursive, window", size, goal, reference(X[-length:], y[-length:]), entrants)


def batch(X: Any, y: Any, size: str, goal: float, constrained_goal: float = 3) -> Iterator[Race]:
    entrants = {
        "lsbook": lambda: lsbook.ols(X, y).coef,
        "NumPy lstsq": lambda: np.linalg.lstsq(X, y)[0],
        "SciPy gelsy": lambda: scipy.linalg.lstsq(X, y, lapack_driver="gelsy")[0],
        "polars-ols": polars(X, y, "ols"),
    }
    yield Race("ols", size, goal, reference(X, y), entrants)
    A, b = np.ones((1, X.shape[1])), np.array([1.5 * X.shape[1]])
    lwork = int(scipy.linalg.lapack.dgglse_lwork(*X.shape, 1)[0])
    entrants = {
        "lsbook": lambda: lsbook.constrained(X, y, A, b).coef,
        "LAPACK dgglse": lambda: scipy.linalg.lapack.dgglse(X, A, y, b, lwork=lwork)[3],
    }
    yield Race("constrained", size, constrained_goal, reference(X, y, None, A, b), entrants)


def row_by_row(p: int) -> Race:
    X, y = regression(4000, p)

    def ours() -> Any:
        estimator = lsbook.RecursiveLS(p, forgetting=FORGETTING)
        for row, value in zip(X, y):
            estimator.update(row, value)
            coef = estimator.coef
        return coef

    def theirs() -> Any:
        rls = padasip.filters.FilterRLS(p, mu=FORGETTING, w="zeros")
        for row, value in zip(X, y):
            rls.adapt(value, row)
            coef = rls.w
        return coef

    truth = reference(X, y, FORGETTING ** np.arange(len(y))[::-1])
    return Race("update, then coef", f"4,000 × {p}", 3, truth, {"lsbook": ours, "padasip": theirs})


def small_with_errors() -> Race:
    X, y = regression(100, 3)
    entrants = {
        "lsbook": lambda: ((fit := lsbook.ols(X, y)).stderr, fit.coef)[1],
        "statsmodels": lambda: ((fit := sm.OLS(y, X).fit()).bse, fit.params)[1],
    }
    return Race("ols with standard errors", "100 × 3", 3, reference(X, y), entrants)


def correlated(n: int) -> Race:
    """Errors with correlation 2^−|i − j|, whose exact whitening is a first difference."""
    X, y = (np.round(array * 2**20) / 2**20 for array in regression(n, 4))
    V = scipy.linalg.toeplitz(0.5 ** np.arange(n))
    difference, weights = np.eye(n) - np.eye(n, k=-1) / 2, np.append(0.75, np.ones(n - 1))
    entrants = {
        "lsbook": lambda: ((fit := lsbook.gls(X, y, V)).stderr, fit.coef)[1],
        "statsmodels": lambda: ((fit := sm.GLS(y, X, V).fit()).bse, fit.params)[1],
    }
    return Race(
        "gls with standard errors",
        f"{n:,} × 4",
        2,
        reference(difference @ X, difference @ y, weights),
        entrants,
    )


def awkward(draw: Callable[[int, int], int]) -> Iterator[Race]:
    """More columns than rows, dependent columns, and a DataFrame."""
    wide = regression(draw(40, 60), draw(800, 1200))
    X, y = regression(draw(50_000, 90_000), draw(6, 14))
    frame = pd.DataFrame(X).add_prefix("x"), pd.Series(y)
    dependent = np.column_stack([X, X[:, 0], 0 * y]), y
    for kind, goal, data in ("wide", 1, wide), ("dependent", 2, dependent), ("DataFrame", 4, frame):
        entrants: dict[str, Callable[[], Any]] = {
            "lsbook": partial(lambda X, y: lsbook.ols(X, y).coef, *data),
            "NumPy lstsq": partial(lambda X, y: np.linalg.lstsq(X, y)[0], *data),
            "SciPy gelsy": partial(scipy.linalg.lstsq, *data, cond=1e-10, lapack_driver="gelsy"),
        }
        yield Race(f"ols, {kind}", "{:,} × {:,}".format(*data[0].shape), goal, None, entrants)


def undetermined(n: int, p: int) -> Race:
    """A recursion should take little longer when half its columns are zero."""
    X, y = regression(n, p)
    half = X * (np.arange(p) % 2)
    entrants = {
        "lsbook": lambda: lsbook.recursive(half, y),
        "lsbook at full rank": lambda: lsbook.recursive(X, y),
    }
    return Race("recursive, undetermined", f"{n:,} × {p}", 0.7, None, entrants)


def speed() -> Iterator[Race]:
    """Every size is drawn afresh from a range, so that no code can be tuned to it."""
    draw = random.randint
    for low, high in (2, 3), (4, 7), (8, 15), (16, 30), (31, 50):
        p = draw(low, high)
        n, length = 1000 * (draw(200, 400) // (p + 5)), draw(2 * p, 500)
        yield forgetting(*regression(n, p), f"{n:,} × {p}", 3)
        yield window(*regression(n, p), length, f"{n:,} × {p}, L = {length}", 2)
    yield window(*regression(20_000, 25), 5000, "20,000 × 25, L = 5,000", 2)
    yield forgetting(*regression(20_000, 4), "20,000 × 4", 3, factor=1)
    for low, high in (10, 25), (26, 49):  # `ols` has no goal below 50,000 rows
        n, p = 1000 * draw(low, high), draw(2, 4)
        yield [*batch(*regression(n, p), f"{n:,} × {p}", 0, 1.5)][1]
    for thousands, low, high in (
        (50, 2, 2),
        (50, 3, 4),
        (500, 2, 5),
        (50, 6, 9),
        (200, 6, 9),
        (50, 10, 30),
        (50, 31, 100),
    ):
        n, p = 1000 * draw(thousands, 3 * thousands // 2), draw(low, high)
        yield from batch(*regression(n, p), f"{n:,} × {p}", 4, 3 if p >= 6 else 1.5)
    yield from awkward(draw)
    yield undetermined(draw(1000, 2000), draw(60, 100))
    yield from (row_by_row(draw(2, 6)), row_by_row(draw(7, 25)), small_with_errors())
    yield from (correlated(draw(low, high)) for low, high in ((100, 150), (200, 300), (800, 1200)))


def accuracy() -> Iterator[Race]:
    """Ill-conditioned data, with every library's default settings. Only digits are counted."""
    data = sm.datasets.longley.load_pandas()
    longley = sm.add_constant(data.exog).to_numpy(), data.endog.to_numpy()
    rng, k = np.random.default_rng(0), np.arange(500)
    unix = np.column_stack([np.ones(500), 1.7e9 + k]), 20 + 0.01 * k + rng.normal(0, 0.1, 500)
    for name, (X, y) in {"Longley": longley, "Unix time": unix}.items():
        yield next(batch(X, y, name, 0))
        yield forgetting(X, y, name, 0, factor=1)
        yield window(X, y, 12, f"{name}, L = 12", 0)
    X = np.column_stack([np.ones(4600), rng.normal(size=4600)])
    X[500:4500, 1] = 0.37
    yield forgetting(X, X @ [1, 2] + rng.normal(0, 0.1, 4600), "after 4,000 rows at rest", 0, 0.95)
    X, y = regression(500, 3)
    X[100, 1] = 1e9
    yield window(X, y, 20, "after a spike of 10⁹", 0)
