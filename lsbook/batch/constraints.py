"""Solve Aβ = b for some coefficients in terms of the others, by Gauss–Jordan elimination."""

from typing import Any, NamedTuple

import numpy as np
from numba import uint64

from lsbook import tolerances as tol
from lsbook.compiled import INDEXES, OWN_2, VECTOR, kernel
from lsbook.inputs.arrays import Array, Indexes


class NullSpace(NamedTuple):
    """The directions N of Theorem 2.6: the free coefficients move, the basic ones follow by −C."""

    basic: Indexes
    free: Indexes
    C: Array

    def times(self, moves: Array) -> Array:
        """Return N @ moves."""
        whole = np.empty((sum(self.C.shape), *moves.shape[1:]))
        whole[self.free], whole[self.basic] = moves, -self.C.dot(moves)
        return whole

    def seen_by(self, rows: Array) -> Array:
        """Return rows @ N."""
        return rows.take(self.free, 1) - rows.take(self.basic, 1).dot(self.C)

    def cleanly_seen_by(self, rows: Array) -> Array:
        """Return rows @ N, with zero for each entry that has cancelled to rounding."""
        seen, terms = self.seen_by(rows), self._replace(C=-abs(self.C)).seen_by(abs(rows))
        return np.where(abs(seen) <= tol.CANCELLED * terms, 0, seen)


class Elimination(NamedTuple):
    """All solutions of Aβ = b, as β = Gb + Nz with z free."""

    G: Array
    null: NullSpace
    independent: Indexes  # the rows of A that the rows before them do not imply

    def conflicts(self, A: Array, b: Array, coef: Array) -> Any:
        """Mark each row that those before it rule out. ``coef`` shows how large β may be."""
        miss, terms, implied_by = A @ coef - b, abs(A) @ abs(coef) + abs(b), A @ self.G
        conflict = abs(miss - implied_by @ miss) > tol.CONFLICT * (terms + abs(implied_by) @ terms)
        conflict[self.independent] = False
        return conflict

    def require_consistent(self, A: Array, b: Array, coef: Array) -> None:
        """Refuse constraints that no β meets."""
        if len(self.independent) < len(b) and (conflict := self.conflicts(A, b, coef)).any():
            k = np.argmax(conflict)
            raise ValueError(
                f"The constraints are inconsistent: row {k} of A and b asks for {b[k]:.15g}, but "
                f"any β that meets the rows before it gives {A[k] @ coef:.15g}."
            )


@kernel(OWN_2, OWN_2, VECTOR, INDEXES)
def _gauss_jordan(work: Array, terms: Array, scale: Array, pivots: Indexes) -> None:
    """Reduce [A | I] in ``work``, and note each row's pivot, or -1 for a row that vanishes."""
    r, p = len(work), len(scale)
    for k in range(r):
        pivot, largest = -1, 0.0
        for j in range(p):
            if abs(work[k, j]) * scale[j] > largest:
                pivot, largest = j, abs(work[k, j]) * scale[j]
        pivots[k], divisor = pivot, work[k, pivot]
        if pivot < 0:
            continue
        for j in range(p + r):
            work[k, j], terms[k, j] = work[k, j] / divisor, terms[k, j] / abs(divisor)
        for i in range(r):
            multiple, behind = work[i, pivot], terms[i, pivot]
            for j in range(uint64(p + r if i != k and multiple != 0 else 0)):
                entry = work[i, j] - multiple * work[k, j]
                size = max(terms[i, j], abs(multiple) * terms[k, j], behind * abs(work[k, j]))
                terms[i, j] = size
                work[i, j] = 0.0 if j < p and abs(entry) <= (k + 2) * tol.ROUNDING * size else entry


def eliminate(A: Array, scale: Array) -> Elimination:
    """Solve each row of A for its largest entry, with the columns multiplied by ``scale``.

    An entry counts as zero when it is rounding error beside the terms it was computed from, a test
    that no unit of a row or a column can change.
    """
    r, p = A.shape
    work, pivots = np.eye(r, p + r, p), np.empty(r, np.int64)
    work[:, :p] = A
    _gauss_jordan(work, abs(work), scale, pivots)
    independent = (pivots >= 0).nonzero()[0]
    basic, work, is_free = pivots[independent], work.take(independent, 0), np.ones(p, bool)
    G = np.zeros((p, r))
    G[basic], is_free[basic] = work[:, p:], False
    free = is_free.nonzero()[0]
    return Elimination(G, NullSpace(basic, free, work.take(free, 1)), independent)


def column_sizes(A: Array, sizes: Array) -> Array:
    """Give each column of X that is all zero a size that suits its entries in A."""
    if sizes.all():
        return sizes
    seen = sizes > 0
    row_size = np.abs(A[:, seen] / sizes[seen]).max(axis=1, initial=0, keepdims=True)
    implied = np.abs(A / np.where(row_size > 0, row_size, np.inf)).max(axis=0, initial=0)
    return np.where(seen, sizes, np.where(implied > 0, implied, 1.0))
