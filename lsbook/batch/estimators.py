"""Ordinary and constrained least squares, and the four steps of every batch fit."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lsbook.batch.householder import Triangle, factor
from lsbook.batch.refinement import needs_twice, refine
from lsbook.batch.solution import Solution, solve
from lsbook.fit import Fit
from lsbook.inputs.arrays import skips_missing
from lsbook.inputs.problems import Rows, as_constraints, as_rows, require_values


class RankWarning(UserWarning):
    """The data do not determine every coefficient."""


def ols(
    X: ArrayLike, y: ArrayLike, *, weights: ArrayLike | None = None, missing: str = "raise"
) -> Fit:
    """Ordinary or weighted least squares: minimise Σ wₖ(yₖ − xₖ′β)².

    Parameters
    ----------
    X
        n rows of p regressors; a one-dimensional X is one column. No intercept is added.
    y
        n observations.
    weights
        n weights, each the reciprocal of a row's error variance up to a common factor. A row of
        weight zero takes no part, not even in the degrees of freedom.
    missing
        ``"raise"`` refuses NaN, and ``"skip"`` passes over each row that has one.

    Returns
    -------
    Fit
        If the columns of X are dependent, it holds the shortest of the minimisers, and a
        `RankWarning` is given.

    Examples
    --------
    >>> fit = ols([[1, 0], [1, 1], [1, 2]], [1, 2, 4])
    >>> fit.coef.round(3)
    array([0.833, 1.5  ])
    """
    rows = as_rows(X, y, weights)
    return warn_of_rank(fit_rows(rows, skips_missing(missing)))


def constrained(
    X: ArrayLike, y: ArrayLike, A: ArrayLike, b: ArrayLike,
    *, weights: ArrayLike | None = None, missing: str = "raise",
) -> Fit:  # fmt: skip
    """Constrained least squares: minimise Σ wₖ(yₖ − xₖ′β)² subject to Aβ = b.

    X need not have full rank if the constraints make up for it. A constraint that the ones before
    it imply is allowed, and has multiplier zero; one that contradicts them is an error.

    Parameters
    ----------
    X, y, weights, missing
        As for `ols`.
    A, b
        r rows of p entries, and r values. A may be a single row, and b one number for all rows.

    Examples
    --------
    >>> fit = constrained(np.eye(3), [60.0, 70.0, 53.0], [1, 1, 1], 180)
    >>> fit.coef, fit.multipliers
    (array([59., 69., 52.]), array([1.]))
    """
    rows = as_rows(X, y, weights)
    constraints = as_constraints(A, b, rows.X.shape[1], rows.names)
    return warn_of_rank(fit_rows(rows, skips_missing(missing), constraints))


def fit_rows(rows: Rows, skip: bool, constraints: Any = None, kind: type = Fit) -> Any:
    """Factor, solve, refine and report, as a `Fit` of the given kind."""
    triangle = checked_factor(rows, skip)
    if triangle.used == 0 and constraints is None:
        raise ValueError("No rows are left to fit: each one has a NaN or a weight of zero.")
    solution = solve(triangle, constraints)
    refined = refine(rows, solution, needs_twice(triangle, solution))
    return report(rows, triangle.used, solution, refined, kind)


def checked_factor(rows: Rows, skip: bool) -> Triangle:
    """Factor the rows. Any value that must be refused shows in the triangle, so look there."""
    triangle = factor(rows, skip)
    if not np.isfinite(triangle.T).all():
        require_values(rows, skip)
        raise ValueError("X or y is so large that the length of a column overflows. Rescale it.")
    return triangle


def report(rows: Rows, used: int, solution: Solution, refined: Any, kind: type) -> Any:
    """Assemble a fit. Its sum of squares is over the ``used`` rows that take part."""
    (coef, residuals, multipliers), w = refined, rows.weights.copy()
    white = residuals * np.sqrt(w) if len(w) else residuals
    if used < len(white):
        residuals[np.isnan(white)] = np.nan
        white = white[~np.isnan(white) & (w > 0 if len(w) else True)]
    fit = kind(solution, coef, residuals, white, rows.names, w)
    fit.multipliers = multipliers
    return fit


def warn_of_rank(fit: Fit) -> Fit:
    """Warn the caller of an estimator if its fit is not unique."""
    if fit.rank < len(fit.coef):
        lost = [fit.names[j] for j in np.flatnonzero(~fit.determined)[:11]]
        warnings.warn(
            f"The problem has rank {fit.rank} of {len(fit.coef)}: the data do not determine "
            f"{', '.join(lost[:10])}{' and others' * (len(lost) > 10)}. The fit holds the "
            "minimum-norm solution.",
            RankWarning,
            stacklevel=3,
        )
    return fit
