"""The loop of extended least squares, and the size of its error."""

from functools import cached_property, partial
from itertools import pairwise, starmap

import numpy as np
lazy from scipy.signal import lfilter

from lsbook import tolerances as tol
from lsbook.compiled import FLOAT, INDEXES, INT, OWN_2, VECTOR, kernel
from lsbook.identification.armax import Spread, invertible
from lsbook.identification.prediction_error import Likelihood
from lsbook.identification.regression import Regression
from lsbook.inputs.arrays import Array, Indexes, require
from lsbook.inputs.problems import Rows
from lsbook.recursion.estimate import estimate
from lsbook.recursion.factor import ROW
from lsbook.recursion.feed import read
from lsbook.recursion.givens import add_row, forget
from lsbook.recursion.path import Path, Uncertainty
from lsbook.recursion.stream import Options, Stream


@kernel(OWN_2, VECTOR, INT, INT, OWN_2, INDEXES, OWN_2, OWN_2, FLOAT)
def _extend(
    X: Array, y: Array, first: int, stop: int, coefs: Array,
    order: Indexes, work: Array, F: Array, forgetting: float,
) -> None:  # fmt: skip
    """Run the recursion, filling X from column ``first`` to ``stop`` with past residuals."""
    n, p = X.shape
    size = 0.0
    for k in range(n):
        if forgetting < 1:
            forget(F, p, forgetting, k)
        w = read(X, y, y[:0], k, order, work[ROW])  # NaN in a gap
        # The residual after the update is the prediction error times the weight left over. There
        # are no constraints, but for a literal 0 Numba would compile `add_row` a second time.
        residual = add_row(F, p, 0 * k, work, w) * work[ROW, p] if w > 0 else 0.0
        estimate(F, order, work, coefs[k])
        size = max(forgetting * size, abs(y[k]) if w > 0 else 0.0)
        if abs(residual) > tol.NOISELESS * size:
            for lag in range(1, min(stop - first + 1, n - k)):
                X[k + lag, first + lag - 1] = residual


class ELSPath(Path):
    """A `Path` with one more attribute, ``model``, the `ARMAX` of its last row.

    σ²P would leave out the error that the recursion inherits from its start, which can be most of
    it. So each estimate is compared with the prediction-error fit to the same samples. That fit is
    efficient, so its error is uncorrelated with the distance between the two, and the squares add.
    """

    def __init__(self, problem: Regression, forgetting: float) -> None:
        rows, self._problem = Rows(problem.X.copy(), problem.y, names=problem.names), problem
        for name, values in (("y", rows.y), ("u", rows.X)):
            require(~(abs(values) >= tol.LARGEST), values, name, "That is too large. Rescale it.")
        super().__init__(Options(len(problem.names), forgetting, missing="skip"), rows)
        spread = partial(getattr, self, "_spread")  # found when the model first needs it
        self.model = problem.model(self.coef[-1], ~np.isnan(self.coef[-1]), spread)

    def _run(self, stream: Stream) -> None:
        (n, p), noise, runs = self.coef.shape, self._problem.noise, self._problem.runs
        *_, work = stream.setup
        # With the noise terms last, the others keep their meaning while C(q) is undetermined.
        order, self.coef[: runs[0].start] = np.r_[: noise.start, noise.stop : p, noise], np.nan
        for part in starmap(slice, pairwise([*(run.start for run in runs), n])):
            X, y, _, _ = self._rows.take(part)
            _extend(X, y, noise.start, noise.stop, self.coef[part], order, work, *stream.memory)

    @property
    def scaled_errors(self) -> Array:
        raise ValueError("Proposition 4.3 fails when a path regresses on its own residuals.")

    @cached_property
    def _refined(self) -> Path:
        """Linearised, the prediction-error fit is a recursion: that of (y + (C − 1)e)/C on X/C."""
        if self._options.forgetting == 1:
            best = (likelihood := Likelihood(self._problem)).minimise()[0]
            psi, z = (W := likelihood.by_sample(best.W))[:-1].T, np.append(best.coef, 1) @ W
        else:  # no one fit need suit the whole record, so take our own residuals and last C(q)
            (X, y, *_), C = self._rows, invertible(self.model.c)[0]
            W = np.vstack([X.T, y + X[:, self._problem.noise] @ C[1:]])
            for run in self._problem.runs:
                W[:, run] = lfilter([1.0], C, W[:, run])
            psi, z = W[:-1].T, W[-1]
        return Path(self._options, Rows(psi, z))

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        found, distance = self._refined._uncertainty, np.nan_to_num(self.coef - self._refined.coef)
        sigma2 = np.where((found.sigma2 > 0) & (found.rounding == 0), found.sigma2, np.inf)
        return found._replace(variance=found.variance + distance**2 / sigma2[:, None])

    @cached_property
    def _spread(self) -> Spread:
        stream = Stream(self._options, self._refined._rows)
        stream.feed(self._refined._rows, stream.coef)
        cov, sigma2, dof = stream.latest_covariance()
        distance = np.nan_to_num(self.coef[-1] - stream.coef[0])
        return np.nan_to_num(cov) + np.outer(distance, distance), sigma2, dof
