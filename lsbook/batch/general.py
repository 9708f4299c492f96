"""Generalised least squares, for any covariance and any rank."""

import numpy as np
from numpy.linalg import norm
from numpy.typing import ArrayLike
from scipy.linalg import qr

from lsbook import tolerances as tol
from lsbook.batch.estimators import warn_of_rank
from lsbook.batch.householder import factor
from lsbook.batch.refinement import refine
from lsbook.batch.solution import Solution, solve
from lsbook.batch.whitening import Whitening
from lsbook.fit import Fit
from lsbook.inputs.arrays import Array, require_finite
from lsbook.inputs.labels import line_up, row_labels
from lsbook.inputs.problems import Rows, as_covariance, as_rows


def gls(X: ArrayLike, y: ArrayLike, V: ArrayLike) -> Fit:
    """Generalised least squares: the best linear unbiased estimate when Cov e = σ²V.

    For a positive definite V it minimises (y − Xβ)′V⁻¹(y − Xβ). A singular V is handled as by
    Goldman and Zelen: the combinations of y that have no error become exact constraints.

    Parameters
    ----------
    X, y
        As for `ols`. X may have any rank.
    V
        n × n, symmetric and positive semidefinite. Its scale changes only ``rss`` and ``sigma2``.

    Returns
    -------
    Fit
        ``residuals`` are y − Xβ̂, ``rss`` is their quadratic form in a generalised inverse of V,
        and ``dof`` is rank [V X] − rank X.

    Examples
    --------
    >>> gls([1, 1], [0, 4], np.diag([1, 1 / 3])).coef
    array([3.])
    >>> gls([1, 1], [1, 3], np.diag([0, 1])).coef
    array([1.])
    """
    labels = row_labels(X=X, y=y, V=V)
    rows, shape = as_rows(X, y, None, labels), line_up(V, "V", labels).shape
    n = len(require_finite(rows.y, "y"))
    if shape != (n, n):
        raise ValueError(
            f"V has shape {shape}, but {n} observations need ({n}, {n}). For "
            "uncorrelated errors, use ols with weights = 1 / variances."
        )
    errors = Whitening(as_covariance(V, "V"))
    data = errors.standardise(np.column_stack([require_finite(rows.X, "X"), rows.y]))
    white = errors.white(data)
    solution = solve(factor(Rows(white[:, :-1], white[:, -1]))) if errors.plain else None
    if solution is None or solution.null or solution.magnification * tol.PLAINLY_DEFINITE > 1:
        first = solve(factor(Rows(data[:, :-1], data[:, -1])))
        solution = _solve_in_basis(errors, data, white, first)
    coef, residuals, _ = refine(rows, solution, True, errors.weigh)
    left = errors.white(standard := errors.standardise(residuals))
    if len(left) < n:
        terms = abs(data) @ np.append(abs(coef) + abs(first.coef), 1)
        _require_possible(errors, terms, standard, left)
    return warn_of_rank(Fit(solution, coef, residuals, left, rows.names))


def _solve_in_basis(errors: Whitening, data: Array, white: Array, first: Solution) -> Solution:
    """Solve when the rank of X or of V is in doubt, since whitening magnifies rounding.

    The ``first`` fit has ignored the correlations. It settles the rank, and gives a basis G in
    which the columns are orthonormal. What remains is to find β = Gγ.
    """
    G, R, m, constraints = first.root, white[:, :-1], len(white), None
    if len(exact := errors.exact(data, white)):
        # Keep the exact rows that are independent by more than their rounding and their variance.
        rounding = tol.EMPTY_ROW * norm(abs(data[m:, :-1]) @ abs(G), axis=1)
        noise = rounding + errors.neglected * norm(R @ G)
        T, order = qr((exact[:, :-1] @ G).T / np.where(noise, noise, 1), mode="r", pivoting=True)
        kept = exact[order[: np.count_nonzero(abs(T.diagonal()) > 1)]]
        first = first._replace(A=kept[:, :-1], b=kept[:, -1])
        constraints = (first.A @ G, first.b) if len(kept) else None
    gamma = solve(factor(Rows(R @ G, white[:, -1])), constraints, one_unit=bool(constraints))
    restore = G @ gamma.restore
    if np.any(abs(restore) @ (tol.EPS * abs(first.A) @ first.scale) > first.scale):
        raise ValueError(
            "The rows that V leaves without error so nearly repeat each other that rounding would "
            "leave no correct digit in the estimate."
        )
    return first._replace(coef=G @ gamma.coef, root=G @ gamma.root, restore=restore, R=R)


def _require_possible(errors: Whitening, terms: Array, residuals: Array, white: Array) -> None:
    """Refuse a y that misses an exact row by more than rounding and the neglected variance."""
    m, miss = len(white), abs(errors.exact(residuals, white))
    allowed = tol.CONFLICT * (terms[m:] + terms.mean())
    allowed += tol.LEEWAY * errors.neglected * norm(white)
    if miss[worst := np.argmax(miss - allowed)] > allowed[worst]:
        row = errors.order[m + worst]
        raise ValueError(
            f"This model cannot have produced y. V is singular, and leaves row {row} no error of "
            "its own, yet y there is inconsistent with the rest by "
            f"{miss[worst] * errors.unit[row]:.3g}. Rounding can also do this, if X is nearly "
            "rank deficient once each row is divided by its standard deviation."
        )
