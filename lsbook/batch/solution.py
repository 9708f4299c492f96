"""Solve: judge the triangle's rank, and read the estimate off it (Theorem 9.2)."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.linalg.blas import dnrm2, dtrsv
from scipy.linalg.lapack import dtrtri

from lsbook import tolerances as tol
from lsbook.batch.constraints import NullSpace, column_sizes, eliminate
from lsbook.batch.householder import Triangle, factor
from lsbook.inputs.arrays import Array
from lsbook.inputs.problems import Rows


class Solution(NamedTuple):
    """A solved problem: minimise ‖y − Xβ‖ subject to Aβ = b, where there may be no rows in A."""

    coef: Array
    root: Array  # root @ root.T is the covariance over σ²
    restore: Array  # how the estimate moves with b
    null: NullSpace | None  # the directions that nothing determines, if there are any
    R: Array  # R′R = X′X
    scale: Array  # the powers of two that bring the columns of R to a size near 1
    A: Array
    b: Array

    @property
    def magnification(self) -> float:
        """By how much an error in y can grow in a coefficient, with the columns scaled."""
        scaled = self.root / self.scale[:, None]
        return np.vecdot(scaled, scaled).max() ** 0.5


def solve(
    triangle: Triangle, constraints: tuple[Array, Array] | None = None, *, one_unit: bool = False
) -> Solution:
    """Return the shortest minimiser. Rank is judged on scaled columns, so units never matter.

    With ``one_unit`` the columns are comparable as they are, and a tiny one is only rounding.
    """
    R, z = triangle.T[:, :-1], triangle.T[:, -1]
    p = R.shape[1]
    A, b = constraints or (np.empty((0, p)), np.empty(0))
    sizes = np.full(p, abs(R).max() or 1) if one_unit else np.maximum.reduce(abs(R), initial=0)
    scale = np.ldexp(1.0, -np.frexp(column_sizes(A, sizes) if constraints else sizes)[1])
    tolerance = tol.RANK * max(p, triangle.used**0.5)
    if not constraints:
        coef, root, null = _rank_and_solve(R * scale, z, scale, tolerance)
        return shortest(Solution(coef, root, A.T, null, R, scale, A, b))

    # Theorem 2.6: β = Gb + Nz meets the constraints for any z, and z is an unconstrained problem.
    solved = G, N, _ = eliminate(A, scale)
    coef, free_scale = G.dot(b), scale[N.free]
    reduced = factor(Rows(N.seen_by(R) * free_scale, z - R.dot(coef))).T
    if len(b) > 1:  # elimination may have let the entries of N grow, and their rounding with them
        tolerance *= abs(N.C * free_scale / scale[N.basic, None]).max(initial=1)
    moves, root, null = _rank_and_solve(reduced[:, :-1], reduced[:, -1], free_scale, tolerance)
    coef, root = coef + N.times(moves), N.times(root)
    if null:
        C = np.vstack([null.cleanly_seen_by(N.C), null.C])
        null = NullSpace(np.append(N.basic, N.free[null.basic]), N.free[null.free], C)
    solved.require_consistent(A, b, coef)
    # A step G goes back to the constraints; the rest goes along them to the minimum.
    scaled = root / scale[:, None]
    restore = G - root.dot(scaled.T.dot((R * scale).T.dot(R.dot(G))))
    return shortest(Solution(coef, root, restore, null, R, scale, A, b))


def _rank_and_solve(
    M: Array, z: Array, scale: Array, tolerance: float
) -> tuple[Array, Array, NullSpace | None]:
    """Minimise ‖Mγ − z‖ for β = scale·γ. Returns β, its root and the null space, as in Solution."""
    k = M.shape[1]
    if k == 0:
        return np.empty(0), np.empty((0, 0)), None
    if len(M) > k:
        inverse, singular = dtrtri(M[:k])
        if not singular and dnrm2(inverse.ravel("F")) * tolerance < 1:  # M⁻¹ is moderate: full rank
            return dtrsv(M[:k], z[:k]) * scale, inverse * scale[:, None], None
    # Take the columns in order of what they add, and hold at zero those that add only rounding.
    # Of very many columns, the first few may do: no choice can explain more than every row.
    for candidates in (M[:, : 2 * len(M)], M):
        Q, R, order = qr(candidates, mode="economic", pivoting=True, check_finite=False)
        if len(order) == k or abs(R[-1, len(R) - 1]) * tol.MILD_MULTIPLIER > 1:
            break
    rank = np.count_nonzero(abs(R.diagonal()) > tolerance)
    basic, free = order[:rank], np.append(order[rank:], np.arange(len(order), k))
    inverse = dtrtri(R[:rank, :rank])[0] if rank else np.empty((0, 0))
    root, C = np.zeros((k, rank)), inverse @ (Q[:, :rank].T @ M[:, free])
    root[basic] = inverse * scale[basic, None]
    if abs(C).min(initial=1) < tol.SHARE:  # rounding would make a determined coefficient look free
        noise = np.outer(np.linalg.norm(inverse, axis=1), abs(C).max(axis=0, initial=1))
        C *= abs(C) >= np.minimum(tolerance * noise, tol.SHARE)
    C *= scale[basic, None] / scale[free]
    return root @ (z @ Q[:, :rank]), root, NullSpace(basic, free, C) if rank < k else None


def shortest(solution: Solution) -> Solution:
    """Of all the minimisers, go to the one of least length, and make every later step keep it so.

    The minimisers solve β[basic] + Cβ[free] = g. The shortest has β[free] = C′β[basic].
    """
    if not (null := solution.null) or not len(null.basic):
        return solution
    g = np.column_stack([part[null.basic] for part in solution[:3]])  # coef, root and restore
    if abs(null.C).max() > tol.MILD_MULTIPLIER:  # choose the basic coefficients in the user's units
        equations = np.eye(len(solution.coef))[null.basic]
        equations[:, null.free] = null.C
        G, null, _ = eliminate(equations, np.ones(len(solution.coef)))
        g = G[null.basic] @ g
    # Not by SciPy, whose BLAS threads would fight for the cores with NumPy's.
    moves = np.empty((len(solution.coef), g.shape[1]))
    moves[null.basic] = basic = np.linalg.solve(np.eye(len(g)) + null.C @ null.C.T, g)
    moves[null.free] = null.C.T @ basic
    coef, root, restore = np.split(moves, [1, 1 + solution.root.shape[1]], axis=1)
    return solution._replace(coef=coef[:, 0], root=root, restore=restore)
