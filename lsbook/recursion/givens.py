"""Add a row to a factor by Gentleman's rotations without square roots (9.8), or let it fade."""

import numpy as np

from lsbook import tolerances as tol
from lsbook.batch.householder import dot
from lsbook.compiled import helper
from lsbook.inputs.arrays import Array
from lsbook.recursion.factor import COUNT, EXPECTED, ROW, SHARES, SQUARED, TERMS, parts, right_of


@helper()
def add_row(F: Array, p: int, r: int, work: Array, w: float) -> float:
    """Add work[ROW] with weight w > 0, under r constraints. Returns the weight that is left."""
    f, row, terms = parts(F, p), work[ROW], work[TERMS]
    for j in range(p + 1):
        terms[j] = abs(row[j])
    for i in range(r):  # substitute the constraints, and note the size of the terms that cancel
        for j in range(r, p + 1):
            term = row[i] * f.U[i, j]
            row[j] -= term
            terms[j] += abs(term)
        terms[i] = 0.0
    for j in range(p):
        terms[j] *= w * terms[j]
    if len(f.spread):  # the new y has variance σ²/w, and is independent of the past
        for i in range(p):
            f.spread[i, p] = f.spread[p, i] = 0.0
        f.spread[p, p] = 1 / w
    left = rotate(F, p, r, work, w)
    for j in range(p):
        f.squares[j] += terms[j]
    f.totals[COUNT] += 1
    if len(f.spread):
        expected = left * f.spread[p, p]
        f.totals[EXPECTED] += expected
        f.totals[SQUARED] += expected * expected
    return left


@helper("contract")
def rotate(F: Array, p: int, first: int, work: Array, w: float) -> float:
    """Apply (9.8) to work[ROW], the v there, for each of its entries from ``first`` on.

    Returns the weight that is left. The row's last entry is then its prediction error.
    """
    (D, squares, _, U, lost, spread), v = parts(F, p), work[ROW]
    absorbed = 0.0  # the share of the row's weight that the rotations have taken so far
    for i in range(first if first > 0 else 0, p):
        x, d = v[i], D[i]
        square = w * x * x
        suspect = tol.SUSPECT * (absorbed * squares[i] + (1 - absorbed) * work[TERMS, i])
        if square <= suspect + tol.TINY and _is_rounding(F, p, i, work, square, absorbed):
            continue  # the row says nothing new about coefficient i; this is what stops wind-up
        D[i] = d + square
        keep, gain = d / (d + square), w * x / (d + square)
        if d > square:  # a small change to U: keep what rounding drops, as Kahan's summation does
            for j in right_of(i, p):
                u = U[i, j]
                reduced = v[j] - x * u
                change = lost[i, j] + gain * reduced
                v[j], U[i, j], lost[i, j] = reduced, u + change, change - ((u + change) - u)
        else:  # the row outweighs the past, and a difference of the two would cancel
            for j in range(i + 1, p + 1):
                v[j], U[i, j], lost[i, j] = v[j] - x * U[i, j], keep * U[i, j] + gain * v[j], 0.0
        if len(spread):
            _carry_spread(spread, p, i, x, keep, gain)
        w *= keep
        absorbed += (1 - absorbed) * gain * x
        if w == 0:  # the row has determined a new coefficient, and is fitted exactly
            return 0.0
    D[p] += w * v[p] * v[p]
    return w


@helper()
def _is_rounding(F: Array, p: int, j: int, work: Array, square: float, absorbed: float) -> bool:
    """Say whether a reduced entry in column j, of this weighted square, is only rounding error.

    The column carries its own rounding, and that of the columns which were subtracted from it.
    """
    f, shares, size = parts(F, p), work[SHARES], 0.0
    shares[j] = -1.0
    for i in range(j, -1, -1):
        if i < j:  # back substitution writes column j as a combination of those before it
            shares[i] = -dot(shares[i + 1 : j + 1], f.U[i, i + 1 :])
        size += abs(shares[i]) * np.sqrt(absorbed * f.squares[i] + (1 - absorbed) * work[TERMS, i])
        if square <= (tol.ROUNDING * size) * (tol.ROUNDING * size) + tol.TINY:
            return True
    return False


@helper()
def _carry_spread(S: Array, p: int, i: int, x: float, keep: float, gain: float) -> None:
    """Follow the covariance through one rotation: (u, y) becomes (keep·u + gain·y, y − x·u)."""
    for k in range(p + 1):  # on the rows of S, and then on its columns
        S[i, k], S[p, k] = keep * S[i, k] + gain * S[p, k], S[p, k] - x * S[i, k]
    for k in range(p + 1):
        S[k, i], S[k, p] = keep * S[k, i] + gain * S[k, p], S[k, p] - x * S[k, i]


@helper()
def forget(F: Array, p: int, forgetting: float, time: int) -> None:
    """Multiply the weight of every row so far by λ. U, and so the estimate, stays as it is."""
    f = parts(F, p)
    for i in range(p + 1):  # what was once determined never underflows to unknown
        f.D[i] *= forgetting if forgetting * f.D[i] > tol.TINY else 1.0
        f.squares[i] *= forgetting if forgetting * f.squares[i] > tol.TINY else 1.0
    f.totals[EXPECTED] *= forgetting
    f.totals[SQUARED] *= forgetting * forgetting
    if time % 256 == 0:  # what decays at rest would turn subnormal, which is slow
        for i in range(F.size):
            F.flat[i] = 0.0 if abs(F.flat[i]) < tol.TINY else F.flat[i]
