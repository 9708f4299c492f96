"""Refine: solve again for what the rounded estimate leaves over, as in (9.6)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import uint64
from numba.extending import intrinsic
from scipy.linalg.blas import dnrm2

from lsbook import tolerances as tol
from lsbook.batch.householder import TILE, Triangle, dot, in_parts, transpose
from lsbook.batch.solution import Solution
from lsbook.compiled import BOOL, COLUMN, FLOAT, MATRIX, OWN_1, OWN_3, VECTOR, helper, kernel, zeros
from lsbook.inputs.arrays import Array
from lsbook.inputs.problems import Rows


@intrinsic
def _fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """The processor's a * b + c, which rounds only once."""
    return FLOAT(a, b, c), lambda _, builder, __, arguments: builder.fma(*arguments)


@helper()
def _add_product(high: float, low: float, a: float, b: float) -> tuple[float, float]:
    """Add a * b to the number high + low, where ``low`` collects every rounding error."""
    total = high + a * b
    part = total - high
    return total, low + ((high - (total - part)) + _fma(a, b, -part))


@kernel(MATRIX, COLUMN, VECTOR, VECTOR, VECTOR, BOOL, OWN_3, OWN_1, OWN_1)
def _leftover(
    X: Array, y: Array, w: Array, coef: Array, scale: Array, twice: bool,
    work: Array, residuals: Array, gradient: Array,
) -> None:  # fmt: skip
    """The two products of (9.6): r = y − Xβ, and then X′Wr, added to ``gradient``."""
    n, p = X.shape
    # In twice the precision, each place in the tile has its own sums, in a high and a low part.
    tile, high, low = work[0], work[1], work[2]
    r, r_low = tile[p], low[p]  # the tile's y turns into the residual
    for first in range(0, n, len(r)):
        m = len(r) if len(r) < n - first else n - first
        start, rows = uint64(first), range(uint64(m))
        transpose(X, y, first, m, tile)
        for j in range(p):
            minus_coef, unit = -coef[j] / scale[j], scale[j]
            for i in rows:
                tile[j, i] *= unit
                if twice:
                    r[i], r_low[i] = _add_product(r[i], r_low[i], tile[j, i], minus_coef)
                else:
                    r[i] += tile[j, i] * minus_coef
        for i in rows:
            residuals[start + i] = r[i] + r_low[i]
        if len(w):
            for i in rows:
                r[i], r_low[i] = _add_product(0.0, w[start + i] * r_low[i], w[start + i], r[i])
        if np.isnan(dot(r[:m], r)):  # some rows are skipped
            for i in rows:
                if np.isnan(r[i]):
                    tile[:, i], r_low[i] = 0.0, 0.0
        for j in range(p):
            if not twice:
                gradient[j] += dot(r[:m], tile[j])
                continue
            for i in rows:
                x = tile[j, i]
                high[j, i], low[j, i] = _add_product(high[j, i], low[j, i] + x * r_low[i], x, r[i])
        r_low[:] = 0.0
    for j in range(p if twice else 0):
        total = error = 0.0
        for i in range(len(r)):
            total, error = _add_product(total, error + low[j, i], high[j, i], 1.0)
        gradient[j] = total + error


def leftover(rows: Rows, coef: Array, scale: Array, twice: bool = True) -> tuple[Array, Array]:
    """Return the residuals r = y − Xβ, and X′Wr for the columns of X multiplied by ``scale``.

    With ``twice``, every sum is carried in twice the working precision.
    """
    (n, p), X, y, w = rows.X.shape, rows.X, np.ascontiguousarray(rows.y), rows.weights
    # The tile is short for few rows, to be quick to clear, and for many columns, to stay cached.
    residuals, size = np.empty(n), 16 + 16 * min(n // 128, 2**7 // p, 32)

    def gradient(part: slice) -> Array:
        work, sums = zeros(3, p + 1, size, aligned=n > TILE), np.zeros(p)
        _leftover(X[part], y[part], w[part], coef, scale, twice, work, residuals[part], sums)
        return sums

    # Sums in twice the precision cancel between parts, so they are not split.
    return residuals, gradient(slice(n)) if twice else np.add.reduce(in_parts(gradient, X))


def needs_twice(triangle: Triangle, solution: Solution) -> bool:
    """Say whether the leftover needs twice the precision, as it does unless the problem is easy."""
    T, used = triangle
    if used < tol.MANY_ROWS or abs(T[-1, -1]) <= tol.CANCELLED * dnrm2(T[:, -1]):
        return True  # too few rows to average the rounding out, or too little noise to hide it
    return not solution.magnification < tol.MILD_MAGNIFICATION


def refine(
    rows: Rows, solution: Solution, twice: bool, weigh: Callable[[Array], Array] | None = None
) -> tuple[Array, Array, Array]:
    """Return the refined estimate, its residuals and the multipliers of its constraints.

    ``weigh`` multiplies residuals by V⁻¹, if the errors are correlated.
    """
    coef, root, restore, _, _, scale, A, b = solution
    scaled_root = root / scale[:, None]
    for _ in range(4):  # each step multiplies the error by about κ·EPS: Proposition 9.3
        residuals, gradient = leftover(rows, coef, scale, twice)
        if weigh:
            gradient = leftover(Rows(rows.X, weigh(residuals)), 0 * coef, scale)[1]
        step = root.dot(gradient.dot(scaled_root))
        if len(b):
            step += restore.dot(leftover(Rows(A, b), coef, scale)[0])
        previous, coef = coef, coef + step
        if dnrm2(step / scale) <= tol.REFINED * dnrm2(coef / scale):
            break
    if twice:
        residuals -= rows.X @ (coef - previous)
    return coef, residuals, gradient.dot(restore / scale[:, None]) if len(b) else b
