"""Read σ̂² and the covariance of the estimate off a stack of factors."""

import numpy as np

from lsbook import tolerances as tol
from lsbook.batch.householder import add
from lsbook.compiled import INDEXES, OWN_3, kernel
from lsbook.inputs.arrays import Array, Indexes
from lsbook.inputs.problems import Rows
from lsbook.recursion.factor import COUNT, EXPECTED, SQUARED, parts


@kernel(OWN_3, INDEXES, OWN_3)
def _invert(factors: Array, order: Indexes, inverses: Array) -> None:
    """Fill the zeros of ``inverses`` with each U⁻¹, its rows in the user's order of columns."""
    p = len(order)
    for m in range(len(factors)):
        U = parts(factors[m], p).U
        for i in range(p - 1, -1, -1):  # back substitution
            inverses[m, order[i], i] = 1.0
            for k in range(i + 1, p):
                add(-U[i, k], inverses[m, order[k], k:], inverses[m, order[i], k:])


class Covariance:
    """β̂ is U⁻¹ times U's last column, whose covariance is σ²D⁻¹, or σ²·spread if forgetting.

    So for each factor, cov = sigma2 · left @ inverse.T, in the user's order of coefficients.
    ``rounding`` is how far rounding may have moved the data, if that explains the residuals, or
    else 0. The factors include the rows of the ``prior``, with the weights ``faded``.
    """

    @np.errstate(all="ignore")  # no degrees of freedom yet, or an overflow inside a window
    def __init__(self, factors: Array, order: Indexes, prior: Rows | None, faded: Array) -> None:
        p = len(order)
        self.inverse = inverse = np.zeros((len(factors), p, p))
        _invert(factors, order, inverse)
        f = parts(np.moveaxis(factors, 0, -1), p)  # the last axis runs over the stack
        D, rss, coef = f.D[:p].T, f.D[p], np.matvec(inverse, f.U[:p, p].T)
        reciprocal = np.where(D > 0, 1 / D, 0.0)
        if len(f.spread):
            self.left = inverse @ np.moveaxis(f.spread[:p, :p], -1, 0)
            expected, squares = f.totals[EXPECTED], f.totals[SQUARED]
        else:
            self.left = inverse * reciprocal[:, None, :]
            expected = squares = f.totals[COUNT] - np.count_nonzero(reciprocal, axis=1)
        if prior:
            # A prior is not data: take out its penalty, and what that is expected to be. With its
            # rows Z and without forgetting, that is p − tr ZPZ′, which leaves n − tr H.
            ZU = prior.X @ inverse
            hat = np.einsum("kij,kij,kj->k", ZU, ZU, reciprocal)
            share = faded * (p - 2 * faded * hat + np.einsum("kij,kij->k", prior.X @ self.left, ZU))
            rss = np.fmax(rss - faded * np.sum((coef @ prior.X.T - prior.y) ** 2, axis=1), 0)
            expected, squares = expected - share, squares - faded * share
        self.variances = np.vecdot(self.left, inverse)  # of the coefficients, over σ²
        self.dof = np.where(squares > 0, expected**2 / squares, 0)  # Satterthwaite's approximation
        self.sigma2 = np.where(self.dof > tol.LEAST_DOF, rss / expected, np.nan)
        rounding = tol.EXACT_FIT * np.vecdot(np.sqrt(f.squares[:p].T), abs(coef[:, order]))
        self.rounding = rounding * (rss <= rounding**2)

    def variance(self, X: Array) -> Array:
        """Return the variance of x′β̂ over σ², with one row x for each factor."""
        return np.vecdot(np.vecmat(X, self.left), np.vecmat(X, self.inverse))
