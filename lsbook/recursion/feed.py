"""The loop over the rows, with or without forgetting: check, fade, add and read off."""

import numpy as np
from numba import uint64

from lsbook import tolerances as tol
from lsbook.compiled import BOOL, FLOAT, INDEXES, INT, MATRIX, OWN_2, OWN_3, VECTOR, helper, kernel
from lsbook.inputs.arrays import Array, Indexes
from lsbook.recursion.estimate import estimate
from lsbook.recursion.factor import ROW, copy
from lsbook.recursion.givens import add_row, forget

# What both `advance` and the window's `slide` take first: the rows (X, y, weights), the arrays to
# fill (coefs, snapshots), the rows so far (time), and the set-up (skip, order, r, work).
COMMON = (MATRIX, VECTOR, VECTOR, OWN_2, OWN_3, INT, BOOL, INDEXES, INT, OWN_2)


@helper()
def read(X: Array, y: Array, weights: Array, k: int, order: Indexes, row: Array) -> float:
    """Copy row k in the factor's order of columns. Returns its weight, or NaN if it has a NaN."""
    row[len(order)], whole = y[k], y[k] == y[k]
    for j in range(len(order)):
        value = row[j] = X[k, uint64(order[j])]
        whole &= value == value
    return (weights[k] if len(weights) else 1.0) if whole else np.nan


@helper()
def acceptable(X: Array, y: Array, weights: Array, skip: bool, largest: float) -> bool:
    """Look through a whole block before any of it is used, so that a refusal changes nothing."""
    for k in range(len(y)):
        w = weights[k] if len(weights) else 1.0
        if w < 0 or w == np.inf or (w != w and not skip):
            return False
        limit = largest / np.sqrt(w) if w > 1 and largest < np.inf else largest
        for j in range(X.shape[1] + 1):
            value = X[k, j] if j < X.shape[1] else y[k]
            if not abs(value) < limit and (value == value or not skip):
                return False
    return True


@kernel(*COMMON, OWN_2, FLOAT)
def advance(
    X: Array, y: Array, weights: Array, coefs: Array, snapshots: Array, time: int,
    skip: bool, order: Indexes, r: int, work: Array, F: Array, forgetting: float,
) -> bool:  # fmt: skip
    """Add the rows to F, recording the last len(coefs) steps. Returns False for a bad block."""
    if not acceptable(X, y, weights, skip, tol.LARGEST):
        return False
    for k in range(len(y)):
        if forgetting < 1:
            forget(F, len(order), forgetting, time + k)
        w = read(X, y, weights, k, order, work[ROW])
        if w > 0:
            add_row(F, len(order), r, work, w)
        at = k - len(y) + len(coefs)
        if at >= 0:
            estimate(F, order, work, coefs[at])
            if len(snapshots):
                copy(F, snapshots[k])
    return True
