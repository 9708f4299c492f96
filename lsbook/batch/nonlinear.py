"""Nonlinear least squares: SciPy descends, and the place where it stops is checked."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import dnrm2 as norm
lazy from scipy.optimize import leastsq

from lsbook import tolerances as tol
from lsbook.batch.estimators import fit_rows
from lsbook.fit import Fit
from lsbook.inputs.arrays import Array, as_vector, require, require_finite
from lsbook.inputs.labels import column_labels, line_up, row_labels
from lsbook.inputs.problems import Rows


class NonlinearFit(Fit):
    """A `Fit` in which X is the Jacobian at the estimate, and ``predict`` runs the model."""

    _linear = False
    _model: Callable
    _steps: Array

    def predict(self, x: Any) -> Array:
        """Return ``model(x, coef)``."""
        return _run(self._model, x, self.coef)

    def _rows(self, x: Any) -> Array:
        return _slopes(lambda beta: _run(self._model, x, beta), self.coef, self._steps)


def nonlinear(model: Callable, x: Any, y: ArrayLike, start: ArrayLike, *,
              weights: ArrayLike | None = None, jacobian: Any = None) -> Fit:  # fmt: skip
    """Nonlinear least squares: minimise Σ wₖ(yₖ − fₖ(x, β))², going downhill from a start.

    Parameters
    ----------
    model
        ``model(x, beta)`` returns n values, for an array of p parameters.
    x
        Whatever the model needs. It is handed over untouched.
    y, weights
        As for `ols`.
    start
        A guess of the p parameters. The index of a Series names them.
    jacobian
        ``jacobian(x, beta)`` returns the n × p derivatives. It saves calls to a slow model, and
        is refused if it disagrees with the model's own differences.

    Returns
    -------
    Fit
        A *local* minimum, checked by its slope, rank and curvature; failing that, a `ValueError`
        says why. X stands for the Jacobian there, so ``cov``, intervals and tests are those of the
        linearised model (chapter 11). ``predict(x)`` runs the model itself.

    Examples
    --------
    >>> def decay(t, beta):
    ...     return beta[0] * np.exp(-beta[1] * t)
    >>> fit = nonlinear(decay, np.arange(4), [8.1, 3.9, 2.1, 0.9], start=[1, 1])
    >>> fit.coef.round(2), fit.predict(4).round(2)
    (array([8.08, 0.71]), array([0.48]))
    """
    labels, beta = row_labels(x=x, y=y, weights=weights), as_vector(start, "start")
    obs = require_finite(as_vector(line_up(y, "y", labels), "y"), "y")
    n, p = len(obs), len(require_finite(beta, "start"))
    names = column_labels(start, one_row=True) or [f"beta[{j}]" for j in range(p)]

    def table(value: Any, name: str, columns: Any = None) -> Array:
        array, shape = line_up(value, name, labels, columns), (n, p) if columns else (n,)
        if array.squeeze().shape != np.empty(shape).squeeze().shape:
            raise ValueError(f"{name} has shape {array.shape}, but for this y it needs {shape}.")
        return array.reshape(shape)

    def misfit(beta: Array) -> Array:
        with suppress(ArithmeticError, ValueError):  # `math` raises where NumPy gives inf or NaN
            if norm(r := (_run(model, x, beta) - obs) * unit) < tol.FAR:
                return r
        return np.full(n, tol.FAR)

    given = jacobian and (lambda b: table(jacobian(x, b.copy()), "jacobian", names) * unit[:, None])
    w = np.ones(n) if weights is None else table(weights, "weights")
    require(np.isfinite(w) & (w >= 0), w, "weights", "A weight must be finite and not negative.")
    if not 0 < p <= np.count_nonzero(w):
        raise ValueError(f"start has {p} parameters, but y can determine 1 to {sum(w > 0)}.")
    with np.errstate(all="ignore"):  # a trial step may overflow, and is then taken back
        f = table(model(x, beta.copy()), "model(x, start)")
        require(np.isfinite(f), f, "model(x, start)", "Check that row of x, or start elsewhere.")
        unit: Array = w**0.5 / (norm(w**0.5 * obs) or norm(w**0.5 * f) or 1)
        beta, steps = _minimum(misfit, given, beta, names)
    X, e = _slopes(lambda beta: _run(model, x, beta), beta, steps), obs - _run(model, x, beta)
    # The linear fit at the minimum has the right covariance, and an estimate of nearly zero.
    fit = fit_rows(Rows(X, e, w, names), skip=False, kind=NonlinearFit)
    fit.coef, fit.residuals, fit.rss = beta, e, norm(w**0.5 * e) ** 2
    fit._model, fit._steps, fit._other_terms = model, steps, norm(w**0.5 * obs)
    return fit


def _run(model: Callable, x: Any, beta: Array) -> Array:
    return as_vector(model(x, beta.copy()), "model(x, beta)")


def _slopes(f: Callable, beta: Array, steps: Array) -> Array:
    """The Jacobian of f, by central differences."""
    return np.array([f(beta + move) - f(beta - move) for move in np.diag(steps)]).T / (2 * steps)


def _probe(misfit: Callable, beta: Array, r: Array, axis: Array, h: float) -> Array:
    """Find a step along an axis that changes the misfit r well above rounding, yet almost linearly.

    Return the step followed by the change, or zeros if there is no such step. The search starts
    from h, but its result belongs to the model, whatever the parameter's unit and origin.
    """
    noise, at = tol.EPS * (1 + norm(r)), abs(beta).dot(axis)
    for _ in range(100):
        h = max((at + h) - at, np.spacing(at))
        up, down = misfit(beta + h * axis) - r, misfit(beta - h * axis) - r
        slope, bend = norm(up - down) / noise, norm(up + down) / noise
        # The error from curvature is near bend²/slope. Both measures grow in proportion to h.
        excess = max(slope * tol.EPS / tol.STEP, (bend * bend / (slope + 1) / tol.BLUR) ** (1 / 3))
        if 0.1 < excess < 10:
            return np.append(h, (up - down) / 2) / excess
        h /= min(max(excess, 1e-3), 1e3)
    return np.zeros(1 + len(r))


def _descend(misfit: Callable, given: Any, beta: Array, reach: Array, fine: bool) -> Array:
    """Run Levenberg–Marquardt on z, where β moves by scale·(z − 1).

    The model is roughly linear within ``reach`` of β. A reach of 0 holds a parameter still.
    """
    # At first a parameter's size is the better guide, unless it is near 0 or has a distant origin.
    one, scale = np.ones(len(beta)), reach if fine else np.clip(abs(beta), reach, 1000 * reach)

    def moved(z: Array) -> Array:
        return misfit(beta + scale * (z - 1))

    # SciPy's own differences take half the calls, but their errors would shift the minimum.
    central = (lambda z: _slopes(moved, z, tol.STEP * one)) if fine else None
    Dfun = (lambda z: given(beta + scale * (z - 1)) * scale) if given else central
    limits = {"ftol": tol.EPS, "xtol": tol.EPS} if fine else {"maxfev": 1000 * len(beta)}
    z = leastsq(moved, one, Dfun=Dfun, full_output=True, diag=one, factor=1, **limits)[0]
    return beta + scale * (z - 1)


def _minimum(misfit: Callable, given: Any, beta: Array, names: list[str]) -> tuple[Array, Array]:
    """Return a minimum of ‖misfit‖ and steps for differences there, or say why there is none."""
    steps, axes = tol.STEP * abs(beta), np.eye(len(beta))
    for turn in range(6):  # roughly, finely, and again for as long as a slope is left
        blur = tol.BLUR * tol.EPS * (1 + norm(r := misfit(beta)))
        found = np.array([_probe(misfit, beta, r, e, h or tol.STEP) for e, h in zip(axes, steps)])
        steps, D = found[:, 0], found[:, 1:].T  # D is the Jacobian times the steps
        U, sizes, directions = np.linalg.svd(D, full_matrices=False)
        if given and not abs(given(beta) * steps - D).max() <= tol.DERIVATIVE * abs(D).max() + blur:
            raise ValueError(f"jacobian(x, beta) is not the model's derivative at beta = {beta}.")
        # What rounding can leave for another step to remove: that of the sum of squares, and of β.
        left = (blur * (norm(r) + blur)) ** 0.5 + np.nansum(abs(D * np.spacing(beta) / steps))
        if turn > 1 and norm(r @ U * (sizes > blur)) <= tol.SETTLED * norm(r) + left:
            break
        beta = _descend(misfit, given, beta, steps / tol.STEP, fine=turn > 0)
    else:
        raise ValueError(f"The search stalled at {beta}: is the minimum at infinity, or a corner?")
    if lost := ", ".join(np.compress((sizes <= blur) @ abs(directions) > tol.DERIVATIVE, names)):
        raise ValueError(f"The data do not determine {lost} at {beta}, where the Jacobian is "
                         "singular or undefined. Change the start or the model.")  # fmt: skip
    # The Hessian is X′X and a second term, taken from second differences along pairs of axes.
    B, wide = np.zeros_like(axes), 10 * np.diag(steps)
    for i, j in zip(*np.tril_indices(len(beta))):
        B[i, j] = r @ (misfit(beta + wide[i] + wide[j]) + misfit(beta - wide[i] - wide[j]) - 2 * r)
    hessian = 100 * D.T @ D + B / 2 - np.add.outer(B.diagonal(), B.diagonal()) / 8
    if np.linalg.eigvalsh(hessian)[0] < -blur * (norm(r) + blur):
        raise ValueError(f"The search stopped on a saddle or a peak, {beta}. Start elsewhere.")
    return beta, (beta + steps) - beta  # so that β ± step is not rounded
