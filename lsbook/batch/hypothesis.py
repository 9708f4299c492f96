"""The F test's numerator: how much the sum of squares rises when a fit must meet Aβ = b."""

import numpy as np

from lsbook.batch.constraints import column_sizes, eliminate
from lsbook.batch.householder import factor
from lsbook.batch.solution import Solution, solve
from lsbook.inputs.arrays import Array
from lsbook.inputs.problems import Rows


def rise(solution: Solution, coef: Array, A: Array, b: Array) -> tuple[float, int]:
    """Return the rise in the sum of squares under an estimable Aβ = b, and its degrees of freedom.

    It is the least ‖Rd‖² over the steps d that reach the hypothesis. Inverting A·cov·A′ would give
    the same, but cov is an inverse already, and going back loses digits in proportion to κ.
    """
    imposed = len(solution.b)
    A, b = np.vstack([solution.A, A]), np.append(solution.b, b)
    errors = abs(solution.root).max(axis=1, initial=0)
    solved = eliminate(A, 1 / column_sizes(A, 1 / np.where(errors > 0, errors, np.inf)))
    if solved.conflicts(A, b, coef).any():
        raise ValueError("A and b are inconsistent, in themselves or with the fit's constraints.")
    rows = solved.independent
    if not (new := rows >= imposed).any():
        raise ValueError("A and b say nothing that the fit does not already impose.")
    moving = solution.null.basic if solution.null else slice(None)
    R, gap = solution.R[:, moving], (b - A @ coef)[rows] * new
    step = solve(factor(Rows(R, np.zeros(len(R)))), (A[rows][:, moving], gap)).coef
    return float(np.sum((R @ step) ** 2)), int(new.sum())
