"""Read the estimate off a factor, with NaN for what the rows do not determine."""

import numpy as np
from numba import uint64

from lsbook import tolerances as tol
from lsbook.compiled import helper
from lsbook.inputs.arrays import Array, Indexes
from lsbook.recursion.factor import ESTIMATE, SHARES, parts


@helper("contract")
def estimate(F: Array, order: Indexes, work: Array, coef: Array) -> None:
    """Solve Uβ = U's last column, as in Theorem 9.2, and put β in the user's order of columns."""
    p = len(order)
    (D, squares, _, U, _, _), beta = parts(F, p), work[ESTIMATE]
    determined = in_range = True  # only a window admits values whose squares overflow
    for i in range(p):
        beta[i] = U[i, p]
        determined &= D[i] != 0
        in_range &= squares[i] < tol.HUGE
    for back in range(p // 2):  # back substitution, two columns at a time to halve the writes
        j, k = uint64(p - 2 * back - 2), uint64(p - 2 * back - 1)
        last = beta[k]
        before = beta[j] = beta[j] - U[j, k] * last
        for i in range(j):
            beta[i] = beta[i] - U[i, k] * last - U[i, j] * before
    if not determined:
        _mark_undetermined(F, p, work)
    for j in range(p):
        coef[uint64(order[j])] = beta[j] if in_range else np.nan


@helper("contract", "reassoc")
def _mark_undetermined(F: Array, p: int, work: Array) -> None:
    """Set to NaN each coefficient that moves along some direction which the rows do not see.

    There is one such direction for each Dᵢ = 0. A blend of them all, in irrational proportions so
    that nothing cancels, moves the same coefficients, and takes a single back substitution.
    """
    f, blend, size = parts(F, p), work[SHARES], 0.0
    for i in range(p - 1, -1, -1):
        total, terms, length = 0.0, 0.0, np.sqrt(f.squares[i])
        if f.D[i] == 0:
            total = np.sqrt(np.pi + i) / np.sqrt(f.squares[i] + tol.TINY)
        else:
            for k in range(uint64(i + 1), uint64(p)):
                total -= f.U[i, k] * blend[k]
                terms += abs(f.U[i, k] * blend[k])
            unseen = abs(total) * np.sqrt(f.D[i]) <= tol.ACCUMULATED * size
            slight = abs(total) * length <= tol.SHARE * size
            if (unseen and slight) or abs(total) <= tol.SUBSTITUTED * terms:
                total = 0.0
        blend[i] = total
        if total != 0:
            work[ESTIMATE, i] = np.nan
            size += abs(total) * length
