"""Write a record as a regression on its own past."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lsbook import tolerances as tol
from lsbook.batch.householder import factor
from lsbook.identification.armax import ARMAX, Spread, per_input
from lsbook.identification.record import as_record
from lsbook.inputs.arrays import Array, as_count
from lsbook.inputs.labels import column_labels
from lsbook.inputs.problems import Rows


class Regression:
    """A record written as y = Xβ + e. A row that would reach outside its run is NaN.

    ``first`` is how far back the equation reaches, and ``runs`` are the rows that are not NaN. The
    columns ``noise`` are for past residuals, and are left at zero.
    """

    def __init__(
        self, u: ArrayLike | None, y: ArrayLike, na: int, nb: Any, nc: int,
        delay: Any, offset: bool, missing: str,
    ) -> None:  # fmt: skip
        inputs, outputs, runs = as_record(u, y, missing)
        (n, m), na, nc = inputs.shape, as_count(na, "na", 0), as_count(nc, "nc", 0)
        if m == 0 and np.any(nb):
            raise ValueError(f"nb is {nb}, but there is no input. With u=None, nb must be 0.")
        nb, delays = per_input(nb, "nb", m), per_input(delay, "delay", m)
        minus_y = -outputs
        terms = [(f"a{lag}", minus_y, lag) for lag in range(1, na + 1)]
        for i in range(m):
            suffix = f" (u{i + 1})" if m > 1 else ""
            terms += [(f"b{j + 1}{suffix}", inputs[:, i], delays[i] + j) for j in range(nb[i])]
        self.names = [name for name, _, _ in terms] + [f"c{j + 1}" for j in range(nc)]
        self.names += ["offset"] if offset else []
        if not (p := len(self.names)):
            raise ValueError("All the orders are zero, so there is nothing to fit.")
        self.first = first = max((lag for _, _, lag in terms), default=0)
        self.runs = [slice(r.start + first, r.stop) for r in runs if r.start + first < r.stop]
        if (rows := sum(run.stop - run.start for run in self.runs)) < p + nc:
            raise ValueError(
                f"The record is too short: {n} samples, of which {rows} have the {first} before "
                f"them that the equation uses. These orders need {p + nc} such samples."
            )

        self.X, self.y = np.zeros((p, n)).T, outputs.copy()
        self.noise = noise = slice(len(terms), len(terms) + nc)
        for j, (_, signal, lag) in enumerate(terms):
            self.X[first:, j] = signal[first - lag : n - lag]
        self.X[:, noise.stop :] = 1.0
        for before, after in pairwise([slice(0), *self.runs, slice(n, n)]):
            self.X[before.stop : after.start] = np.nan
        if sum(nb):
            _require_excitation(self.X[:, [*range(na, noise.start), *range(noise.stop, p)]])
        self._orders, self._delay, self._inputs = [na, *nb], delay, column_labels(u)

    def model(self, coef: Array, determined: Any, spread: Callable[[], Spread]) -> ARMAX:
        """Return the model with these coefficients, if the record has determined them."""
        # A record without noise says nothing of C(q), and need not.
        if lost := [name for name, ok in zip(self.names, determined) if not ok and name[0] != "c"]:
            raise ValueError(
                f"The record does not determine {', '.join(lost)}: it does not excite a model of "
                "these orders. Lower them, or use a richer input."
            )
        (na, *nb), noise = self._orders, self.noise
        b = np.zeros((len(nb), max(nb, default=0)))
        b[np.arange(b.shape[1]) < np.array(nb)[:, None]] = coef[na : noise.start]
        polynomials = coef[:na], b if len(b) > 1 else b.ravel(), np.nan_to_num(coef[noise])
        offset = coef[noise.stop :].sum()
        model = ARMAX(*polynomials, self._delay, offset=offset, inputs=self._inputs)
        model._fitted = spread, self._orders
        return model


def _require_excitation(lagged: Array) -> None:
    """Refuse inputs whose delayed copies are dependent."""
    R = factor(Rows(lagged, lagged[:, 0]), skip=True).T[:-1, :-1]
    sizes = np.abs(R).max(axis=0)
    if not sizes.all() or np.linalg.svd(R / sizes, compute_uv=False)[-1] < tol.UNEXCITED:
        raise ValueError(
            "The input does not excite the model: its delayed copies are dependent, on each other "
            "or on the offset. Lower nb, or use a richer input such as binary_input()."
        )
