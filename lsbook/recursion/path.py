"""The result of a recursion: the estimate after every row."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lsbook.fit import t_interval
from lsbook.inputs.arrays import Array
from lsbook.inputs.problems import Rows, as_coefficient_rows
from lsbook.recursion.stream import Options, Stream
lazy from lsbook.plotting import Figure, draw_path


class Uncertainty(NamedTuple):
    """For each step: the variances over σ², and the rest as in `Covariance`."""

    variance: Array
    sigma2: Array
    dof: Array
    rounding: Array


class Path:
    """The estimates of a recursion. All but ``coef`` is computed when it is first asked for.

    Attributes
    ----------
    coef
        n × p. Row k is the estimate from rows 0 to k, with NaN for what they do not determine.
    names
        The names of the coefficients.
    """

    def __init__(self, options: Options, rows: Rows) -> None:
        self.names = rows.names or [f"x{j}" for j in range(options.p)]
        self.coef, stream = np.empty(rows.X.shape), Stream(options, rows, spread=False)
        self._options, self._rows, self._start = options, rows, stream.coef[0]
        self._run(stream)

    def _run(self, stream: Stream) -> None:
        stream.feed(self._rows, self.coef)

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        """Run the recursion again, now with its covariance, which few callers ask for."""
        steps = Stream(self._options, self._rows).covariances(self._rows)
        parts = [(c.variances, c.sigma2, c.dof, c.rounding) for _, c in steps]
        return Uncertainty(*map(np.concatenate, zip(*parts)))

    @cached_property
    def errors(self) -> Array:
        """One-step prediction errors, ``y[k] - X[k] @ coef[k - 1]``, with the prior before row 0.

        NaN for a skipped row, and where the prediction needs a coefficient that is NaN.
        """
        X, before = self._rows.X, np.vstack([self._start, self.coef[:-1]])
        before[X == 0] = 0
        return self._rows.y - np.einsum("kj,kj->k", X, before)

    @cached_property
    def scaled_errors(self) -> Array:
        """`errors` scaled to variance σ²: the recursive residuals of Proposition 4.3.

        Error k is divided by √(1/wₖ + xₖ′Cxₖ), where σ²C is the covariance of the estimate before
        it. That assumes constant coefficients, and that any prior or constraint is right. The
        results are uncorrelated, except under forgetting or a window. NaN for a weight of zero.
        """
        stream, (X, _, w, _) = Stream(self._options, self._rows), self._rows
        w = np.where(w > 0, w, np.nan) if len(w) else np.ones(1)
        variances = [stream.covariance(stream.factor[None]).variance(X[:1])]
        for part, now in stream.covariances(self._rows.take(slice(-1))):
            variances.append(now.variance(X[1:][part]))
        return self.errors / np.sqrt(np.concatenate(variances) + 1 / w)

    @property
    def sigma2(self) -> Array:
        """The estimate of σ² at each step, the weighted sum of squares over its expectation."""
        return self._uncertainty.sigma2

    @cached_property
    def stderr(self) -> Array:
        """n × p standard errors, for constant coefficients and uncorrelated errors.

        Under forgetting they come from the estimate's real covariance, σ²P(Σλ²⁽ᵏ⁻ⁱ⁾wᵢxᵢxᵢ′)P,
        and not from σ²P. They are NaN until a row is left over to estimate σ².
        """
        variance = np.maximum(self._uncertainty.variance, 0) * self.sigma2[:, None]
        return np.where(np.isnan(self.coef), np.nan, np.sqrt(variance))

    def conf_int(self, level: float = 0.95) -> Array:
        """Return n × p × 2 confidence limits, each valid for its own step.

        They use Student's t; under forgetting, with Satterthwaite's degrees of freedom.
        """
        variance, _, dof, rounding = self._uncertainty
        least = rounding[:, None] * np.sqrt(abs(variance))
        return t_interval(self.coef, self.stderr, dof[:, None], level, least)

    def plot(
        self, t: ArrayLike | None = None,
        *, truth: ArrayLike | None = None, level: float = 0.95, color: str | None = None,
    ) -> Figure:  # fmt: skip
        """Draw each coefficient with its confidence band, and return the figure.

        Parameters
        ----------
        t
            The n times for the horizontal axis. By default the number of rows seen, 1 to n.
        truth
            The true coefficients, p or n × p, to draw as dashed lines.
        level, color
            The confidence level of the bands, and the colour of the estimates.
        """
        if truth is not None:
            truth = as_coefficient_rows(truth, "truth", self._options.p, self._rows.names)
        return draw_path(self, t, truth, level, color)

    def __repr__(self) -> str:
        last = ", ".join(f"{name} = {value:.12g}" for name, value in zip(self.names, self.coef[-1]))
        return f"Path of {len(self.coef)} estimates, ending at {last}"
