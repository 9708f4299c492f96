"""Factor a covariance V, so that correlated errors become white ones and exact constraints."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpstrf, dtrtrs

from lsbook import tolerances as tol
from lsbook.inputs.arrays import Array, require_finite


class Whitening:
    """With each row divided by its ``unit`` and the rows put in ``order``, V = LL′ for a tall L.

    The rows below L's square top have no error of their own, or at most ``neglected``. A ``plain``
    V is so clearly positive definite that it needs no units and no order.
    """

    def __init__(self, V: Array) -> None:
        own = np.sqrt(np.maximum(V.diagonal(), 0))
        self.L, failed = dpotrf(V.T, lower=True, clean=False)
        self.plain = not failed and self.L.diagonal().min() > tol.PLAINLY_DEFINITE * own.max()
        if not self.plain:
            self._pivot(require_finite(V, "V"), own)

    def _pivot(self, V: Array, own: Array) -> None:
        """Take the rows in order of their variance given those before, until none is left."""
        typical = np.median(own[own > 0]) if own.any() else np.sqrt(abs(V).max()) or 1.0
        # Judge each row by its own variance, so that units do not matter. If V then looks
        # indefinite, its smallest variances may be only rounding, so judge them by the largest.
        by_row, least = np.where(own > tol.NO_ERROR * typical, own, typical), len(V) * tol.ROUNDING
        for unit in (by_row, np.full(len(V), max(own.max(), typical))):
            self.unit = np.ldexp(1.0, np.frexp(unit)[1] - 1)  # powers of two, which scale exactly
            scaled = V / self.unit / self.unit[:, None]
            L, pivots, m, _ = dpstrf(scaled.T, tol=least, lower=True)
            self.L, self.order, rest, below = L[:, :m], pivots - 1, pivots[m:] - 1, L[m:, :m]
            self.neglected = np.sqrt(least) * np.linalg.norm(below, axis=1)
            if np.all(abs(scaled[np.ix_(rest, rest)] - below @ below.T) <= tol.LEEWAY * least):
                return
        raise ValueError(
            f"V is indefinite, with an eigenvalue of {np.linalg.eigvalsh(V)[0]:.3g}. A covariance "
            "matrix has no negative eigenvalue. If V was rounded, give more of its digits."
        )

    def standardise(self, data: Array) -> Array:
        """Divide the rows by their units, and put them in order."""
        return data if self.plain else (data.T / self.unit).T[self.order]

    def white(self, standard: Array, transposed: bool = False) -> Array:
        """Return the combinations of the rows whose errors are white: solve with the top of L."""
        top = standard[: self.L.shape[1]]
        return dtrtrs(self.L[: len(top)], top, lower=True, trans=transposed)[0] if len(top) else top

    def exact(self, standard: Array, white: Array) -> Array:
        """Return the combinations that have no error."""
        return standard[len(white) :] - self.L[len(white) :] @ white

    def weigh(self, residuals: Array) -> Array:
        """Multiply by a generalised inverse of V."""
        pull = self.white(self.white(self.standardise(residuals)), transposed=True)
        if self.plain:
            return pull
        return np.bincount(self.order[: len(pull)], pull, len(residuals)) / self.unit
