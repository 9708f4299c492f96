"""The result of a batch fit, and the inference that it supports."""

from html import escape
from typing import Any, NamedTuple

import numpy as np
from numpy.linalg import norm
from numpy.typing import ArrayLike, NDArray
lazy from scipy.special import fdtrc, stdtrit

from lsbook import tolerances as tol
from lsbook.batch.householder import sum_of_squares
from lsbook.batch.hypothesis import rise
from lsbook.batch.solution import Solution
from lsbook.inputs.arrays import Array, Names, as_floats
from lsbook.inputs.labels import line_up, row_labels
from lsbook.inputs.problems import as_coefficient_rows, as_constraints


class FTest(NamedTuple):
    """An F statistic, its p-value, and the degrees of freedom of its numerator and denominator."""

    statistic: float
    pvalue: float
    df_num: int
    df_denom: int


def t_interval(coef: Any, stderr: Any, dof: ArrayLike, level: float, least: Any = 0) -> Array:
    """Return Student's intervals, of at least a given half-width, with the limits last."""
    if not 0.5 <= level < 1:
        raise ValueError(f"level is {level}, but it must lie in [0.5, 1): 0.95 means 95%.")
    half = np.maximum(stdtrit(dof, (1 + level) / 2) * stderr, least)
    return np.stack([coef - half, coef + half], axis=-1)


class Fit:
    """A batch least-squares fit. It prints as a table.

    It keeps no copy of X. So `r_squared`, `leverage`, `studentised` and `sandwich_cov` ask for
    the X that was fitted, and refuse another. They also refuse a fit of correlated errors.

    Attributes
    ----------
    coef
        The p estimates.
    residuals
        y − Xβ̂, unweighted, with NaN for a skipped row.
    rss
        The minimised sum of squares, with its weights.
    rank
        The rank of X with any constraints stacked under it. The estimate is unique if this is p.
    dof
        Residual degrees of freedom: rows used, plus independent constraints, minus ``rank``.
    multipliers
        μ, one for each row of A, with A′μ = X′W(y − Xβ̂). Empty without constraints.
    names
        The column names of a DataFrame X, or else x0, x1, and so on.
    """

    _linear = True  # whether the fitted values are Xβ̂; if not, `_rows` gives their Jacobian
    _other_terms = 0.0  # the length of whatever else they hold, such as a constant

    def __init__(
        self, solution: Solution, coef: Array, residuals: Array, white: Array,
        labels: Names, weights: Array | None = None,
    ) -> None:  # fmt: skip
        # `white` are the residuals of the rows that take part, weighted or whitened. `weights` are
        # as in Rows, or None if the whitening has mixed the rows.
        self.coef, self.residuals, self.multipliers = coef, residuals, np.empty(0)
        self.rss = sum_of_squares(white)
        self.rank = len(solution.null.basic) if solution.null else len(coef)
        self.dof = len(white) - solution.root.shape[1]
        self.names = labels or [f"x{j}" for j in range(len(coef))]
        self._solution, self._labels, self._weights = solution, labels, weights

    @property
    def sigma2(self) -> float:
        """The unbiased estimate of σ², ``rss / dof``. NaN if no degree of freedom is left."""
        return self.rss / self.dof if self.dof else np.nan

    @property
    def cov(self) -> Array:
        """The estimated covariance of ``coef``, σ̂²(X′WX)⁻¹ for full rank and no constraints.

        Without full rank it is that of the minimum-norm solution, right for any estimable c′β.
        """
        root = np.sqrt(self.sigma2) * self._solution.root
        return root @ root.T

    def known_cov(self, sigma: float) -> Array:
        """Return `cov` with a known σ in place of σ̂. If the weights are 1/variance, σ is 1.

        >>> from lsbook import ols
        >>> ols([1, 1, 1, 1], [2, 3, 5, 6]).known_cov(2.0)
        array([[1.]])
        """
        if (known := as_floats(sigma, "sigma")).ndim or not 0 < known < np.inf:
            raise ValueError(f"sigma is {sigma!r}, but it must be one finite number above 0.")
        return (root := known * self._solution.root) @ root.T

    def sandwich_cov(self, X: ArrayLike) -> Array:
        """Return `cov` for uncorrelated errors of unknown, unequal variances: HC3.

        It is the sum of the outer products of the changes in ``coef`` as each row is left out.
        A row of leverage 1 is refused: its residual is zero, whatever its variance.
        """
        _, e, Q, redundancy, _ = self._influence(X)
        if (alone := np.isnan(redundancy)).any():
            raise ValueError(f"Row {alone.argmax()} has leverage 1: nothing shows its variance.")
        changes = self._solution.root @ Q.T * (e / redundancy)
        return changes @ changes.T

    @property
    def stderr(self) -> Array:
        """Standard errors, with NaN for a coefficient that is not estimable."""
        return self.sigma2**0.5 * self._unit_errors

    @property
    def determined(self) -> NDArray[np.bool_]:
        """For each coefficient, whether the data and the constraints determine it."""
        known = np.ones(len(self.coef), bool)
        if null := self._solution.null:
            known[null.free], known[null.basic] = False, ~null.C.any(axis=1)
        return known

    def conf_int(self, level: float = 0.95) -> Array:
        """Return a p × 2 array of confidence limits, exact for normal errors.

        If the fit is exact, they allow for the rounding of the data, which is no random error.

        >>> from lsbook import ols
        >>> ols([1, 1, 1, 1], [2, 3, 5, 6]).conf_int().round(2)
        array([[1.09, 6.91]])
        """
        least = self._rounding * self._unit_errors
        return t_interval(self.coef, self.stderr, self.dof, level, least)

    def predict(self, X: ArrayLike) -> Array:
        """Return Xβ̂ for new rows, with NaN for a row whose value is not estimable."""
        rows = self._rows(X)
        return np.where(self._estimable(rows), rows @ self.coef, np.nan)

    def predict_int(
        self, X: ArrayLike, level: float = 0.95, *, weights: Any = None, mean: bool = False
    ) -> Array:
        """Return two limits for a new observation at each new row, exact for normal errors.

        Parameters
        ----------
        X, level
            As for `predict` and `conf_int`.
        weights
            One number, or one for each row: the new error has variance σ²/weight, and is
            uncorrelated with those that were fitted. A fit of errors that are not white needs it.
        mean
            Give the limits for x′β itself, with no new error.

        Examples
        --------
        >>> from lsbook import ols
        >>> ols([1, 1, 1, 1], [2, 3, 5, 6]).predict_int([1]).round(2)
        array([[-2.5, 10.5]])
        """
        if weights is None and not mean and np.any(self._weights != 1):
            raise ValueError("σ² belongs to an error of weight 1. Give weights, or mean=True.")
        unit = np.hypot.reduce(self._rows(X) @ self._solution.root, axis=1, initial=0.0)
        w = line_up(1 if weights is None else weights, "weights", row_labels(X=X))
        if w.shape not in ((), unit.shape) or not np.all(w > 0):
            raise ValueError(f"weights must be above 0: one number, or {len(unit)}, one to a row.")
        unit = unit if mean else np.hypot(unit, w**-0.5)
        stderr = self.sigma2**0.5 * unit
        return t_interval(self.predict(X), stderr, self.dof, level, self._rounding * unit)

    def r_squared(self, X: ArrayLike) -> float:
        """Return 1 − ``rss``/J₀, where J₀ is the weighted sum of squares about a baseline.

        The baseline is the weighted mean if the model can fit a constant, by a column of ones or
        by a combination of columns. Otherwise it is zero. NaN if the baseline fits exactly.
        A nonlinear model, or constraints with b ≠ 0, may exclude the baseline, and are refused.

        >>> from lsbook import ols
        >>> X = [[1, 0], [1, 1], [1, 2]]
        >>> round(ols(X, [1, 2, 4]).r_squared(X), 3)
        0.964
        """
        root, _, Q, _, slack = self._influence(X)
        if self._solution.b.any() or not self._linear:
            raise ValueError("R² needs a linear model, with b = 0 in any constraints. Use sigma2.")
        fitted = root * np.where(root > 0, self._rows(X) @ self.coef, 0)
        rounding = tol.ROUNDING * norm(fitted)
        if norm(root - Q @ (root @ Q)) <= (tol.CANCELLED + slack) * norm(root):
            fitted -= root * (root @ fitted) / (root @ root)
        explained = float(fitted @ fitted)  # J₀ − rss, without the cancellation
        return explained / total if (total := explained + self.rss) > rounding**2 else np.nan

    def leverage(self, X: ArrayLike) -> Array:
        """Return hₖ = wₖxₖ′Pxₖ, the weight of yₖ in its own fitted value; NaN for a skipped row.

        The redundancy numbers 1 − hₖ of the rows that take part add up to ``dof``.
        """
        Q = self._influence(X)[2]
        return np.where(np.isnan(self.residuals), np.nan, np.minimum(np.vecdot(Q, Q), 1))

    def studentised(self, X: ArrayLike) -> Array:
        """Return each residual over its standard error, with σ estimated from the other rows.

        For normal errors each has a t distribution with ``dof - 1`` degrees of freedom. It is NaN
        for a row that takes no part or has leverage 1, if the fit is exact, and if
        ``dof`` is below 2.
        """
        root, e, _, redundancy, _ = self._influence(X)
        with np.errstate(all="ignore"):  # the other rows may fit exactly
            t = e * np.sqrt((self.dof - 1) / np.maximum(self.rss * redundancy - e**2, 0))
        return np.where((root > 0) & (self.dof > 1 and not self._rounding), t, np.nan)

    def is_estimable(self, c: ArrayLike) -> Any:
        """Say whether the data determine c′β; for a matrix, say so for each row.

        >>> from lsbook import ols
        >>> ols([[1, 0], [1, 1], [1, 2]], [1, 2, 4]).is_estimable([0, 1])
        True
        """
        estimable = self._estimable(as_coefficient_rows(c, "c", len(self.coef), self._labels))
        return estimable if np.ndim(c) == 2 else bool(estimable.all())

    def f_test(self, A: ArrayLike, b: ArrayLike) -> FTest:
        """Test the hypothesis Aβ = b, assuming normal errors.

        F = (Aβ̂ − b)′(A cov A′)⁻¹(Aβ̂ − b)/r. Rows of A that follow from the others, or from the
        constraints of the fit, are not counted in r. If both the fit and the hypothesis are exact
        but for rounding, F is 0/0, and the result is NaN.

        >>> from lsbook import ols
        >>> test = ols([1, 1, 1, 1], [2, 3, 5, 6]).f_test([1], 0)
        >>> round(test.statistic, 1), round(test.pvalue, 3)
        (19.2, 0.022)
        """
        A, b = as_constraints(A, b, len(self.coef), self._labels)
        if not (estimable := self._estimable(A)).all():
            raise ValueError(f"Row {np.argmin(estimable)} of A is not estimable, so has no test.")
        if self.dof == 0:
            raise ValueError("The fit has no residual degrees of freedom, which an F test needs.")
        extra, r = rise(self._solution, self.coef, A, b)
        F = extra / r / self.sigma2 if self.sigma2 else np.inf
        if (self._rounding or not self.rss) and extra**0.5 <= self._rounding:
            F = np.nan
        return FTest(F, float(fdtrc(r, self.dof, F)), r, self.dof)

    @property
    def _unit_errors(self) -> Array:
        """The standard errors if σ were 1."""
        errors = np.hypot.reduce(self._solution.root, axis=1, initial=0.0)
        return np.where(self.determined, errors, np.nan) if self._solution.null else errors

    @property
    def _rounding(self) -> float:
        """How far rounding may have moved the data, if that explains the residuals, or else 0."""
        terms = np.hypot.reduce(self._solution.R, initial=0.0) @ abs(self.coef)
        size = tol.EXACT_FIT * (terms + self._other_terms)
        return float(size) if self.rss**0.5 <= size else 0.0

    def _rows(self, X: ArrayLike) -> Array:
        return as_coefficient_rows(X, "X", len(self.coef), self._labels)

    @np.errstate(all="ignore")  # a wrong X may hold anything
    def _influence(self, X: ArrayLike) -> tuple[Array, Array, Array, Array, float]:
        """Check that X gives this fit's X′WX and normal equations, and weight its rows.

        Returns √w, which is 0 for a row that takes no part; the weighted residuals; Q, with QQ′
        the hat matrix; 1 − h, with NaN where that is only rounding; and the rounding in Q.
        """
        if (w := self._weights) is None:
            raise ValueError("This fit allows for correlated errors, so judges no row on its own.")
        if len(X := self._rows(X)) != (n := len(self.residuals)):
            raise ValueError(f"X has {len(X)} rows, but the fit's own X had {n}.")
        root, s = np.sqrt(np.where(np.isnan(self.residuals), 0, w if len(w) else 1)), self._solution
        X, e = np.where(root > 0, root * X.T, 0).T, root * np.nan_to_num(self.residuals)
        Q, X, R = X @ s.root, X * s.scale, s.R * s.scale
        slack = tol.RANK * max(len(self.coef), n**0.5) * float(norm(abs(s.R) @ abs(s.root)))
        allowed = (tol.SHARE + slack) * norm(e) + tol.SUBSTITUTED * norm(abs(s.R) @ abs(self.coef))
        allowed += 0 if self._linear else 2 * norm(s.R @ s.coef)  # the step that a search left
        if norm(e @ Q) > allowed or not np.allclose(X.T @ X, R.T @ R, tol.CANCELLED, tol.CANCELLED):
            raise ValueError("X is not the one that was fitted. Give the same rows, in that order.")
        redundancy = 1 - np.vecdot(Q, Q)
        return root, e, Q, np.where(redundancy > slack, redundancy, np.nan), slack

    def _estimable(self, rows: Array) -> NDArray[np.bool_]:
        null = self._solution.null
        return ~null.cleanly_seen_by(rows).any(axis=1) if null else np.ones(len(rows), bool)

    def _table(self) -> tuple[list[list[str]], str]:
        numbers = np.column_stack([self.coef, self.stderr, self.conf_int()]) + 0.0  # no "-0"
        table = [["", "estimate", "std. error", "95% from", "95% to"]]
        for name, (coef, stderr, low, high) in zip(self.names, numbers):
            # Show two digits of the error. Where there is none, show more than was typed in.
            noisy = stderr > 0 and not self._rounding
            digits = int(np.log10(max(abs(coef) / stderr, 1e3))) + 3 if noisy else 12
            shown = [f"{value:.{digits}g}" for value in (coef, low, high)]
            table.append([name, shown[0], f"{stderr:.4g}", *shown[1:]])
        summary = f"rank {self.rank}, dof {self.dof}, rss {self.rss:.6g}, sigma2 {self.sigma2:.6g}"
        return table, summary

    def __repr__(self) -> str:
        table, summary = self._table()
        widths = [max(map(len, column)) for column in zip(*table)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in table]
        return "\n".join([*lines, summary])

    def _repr_html_(self) -> str:
        (header, *rows), summary = self._table()
        head = "<td></td>" + "".join(f"<th>{cell}</th>" for cell in header[1:])
        body = "".join(
            f"<tr><th>{escape(name)}</th><td>{'</td><td>'.join(cells)}</td></tr>"
            for name, *cells in rows
        )
        return (
            f'<table class="dataframe tex2jax_ignore mathjax_ignore"><thead><tr>{head}</tr></thead>'
            f"<tbody>{body}</tbody></table><p>{summary}</p>"
        )
