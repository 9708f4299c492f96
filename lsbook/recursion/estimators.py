"""Least squares one observation at a time: plain, with forgetting, or over a sliding window."""

from copy import deepcopy
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lsbook.inputs.arrays import Array, as_vector
from lsbook.inputs.clock import require_oldest_first
from lsbook.inputs.labels import column_labels, row_labels
from lsbook.inputs.problems import Rows, as_coefficient_rows, as_rows
from lsbook.recursion.path import Path
from lsbook.recursion.stream import Options, Stream

type Pair = tuple[ArrayLike, ArrayLike]


class RecursiveLS:
    """A least-squares estimate that follows a stream, in memory that does not grow.

    It gives the same numbers as `recursive`, by rows or by blocks, and can be pickled and resumed.
    A copy goes its own way, and several threads may update one estimator.

    Parameters
    ----------
    p
        The number of coefficients.
    forgetting, window, constraint, prior, missing
        As for `recursive`.
    weights
        One for each row of the stream, if they are known in advance. Otherwise give them to
        `update` with their rows.

    Examples
    --------
    >>> line = RecursiveLS(2)
    >>> line.update([1, 0], 1)
    >>> line.coef
    array([ 1., nan])
    >>> line.update([[1, 1], [1, 2]], [3, 5])
    >>> line.coef
    array([1., 2.])
    """

    def __init__(
        self, p: int, *, forgetting: float = 1.0, window: int | None = None,
        constraint: Pair | None = None, prior: Pair | None = None,
        weights: ArrayLike | None = None, missing: str = "raise",
    ) -> None:  # fmt: skip
        options = Options(p, forgetting, window, constraint, prior, missing)
        self._stream = Stream(options, Rows(np.ones((1, p)), np.ones(1), names=options.names))
        if weights is not None and not row_labels(weights=weights):
            weights = as_vector(weights, "weights")
        self._weights: Any = deepcopy(weights)
        self._latest: Any = None  # the label of the latest labelled row, as an index
        self._lock = Lock()

    def update(self, x: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> None:
        """Take in one row and its observation, or a block of rows and theirs.

        If any of it is refused, none of it is used. The first labelled row or DataFrame names the
        coefficients. Later ones, and a labelled constraint or prior, are matched to it by name.
        """
        with self._lock:
            stream = self._stream
            one_row = type(x) is np.ndarray and x.shape == stream.order.shape and x.dtype == float
            unweighted = weights is None and self._weights is None
            if one_row and unweighted and stream.time and isinstance(y, float):
                stream.feed(Rows(x[None], np.array((y,))), stream.coef)  # the common case, quickly
            elif np.size(x) or np.size(y):
                rows, latest = self._as_rows(x, y, weights)
                if stream.time == 0:  # the first rows show the names and the units
                    stream = Stream(stream.options, rows)
                stream.feed(rows, stream.coef)
                self._stream, self._latest, stream.options.names = stream, latest, rows.names

    def _as_rows(self, x: Any, y: Any, weights: Any) -> tuple[Rows, Any]:
        """Join rows to their weights, which may have been given in advance, and note the time."""
        options, time, names = self._stream.options, self._stream.time, self._stream.options.names
        if not (names and time):
            names = column_labels(x, one_row=options.p > 1) or names
        X = as_coefficient_rows(x, "x", options.p, names)
        if self._weights is not None:
            if weights is not None or time + len(X) > len(self._weights):
                raise ValueError(
                    f"This estimator was given the weights of its {len(self._weights)} rows in "
                    "advance, so it takes no other weights and no further rows."
                )
            weights = getattr(self._weights, "iloc", self._weights)[time : time + len(X)]
        labels = row_labels(x=x if np.ndim(y) and np.shape(x)[:1] == X.shape[:1] else None, y=y)
        rows, latest = as_rows(X, y, weights, labels)._replace(names=names), self._latest
        if options.fades and (labels or hasattr(x, "to_frame")):
            name, index = labels or ("x", x.to_frame().columns)  # a row is named by its label
            require_oldest_first(name, index if latest is None else latest.append(index))
            latest = index[-1:]
        return rows, latest

    @property
    def coef(self) -> Array:
        """The current estimate, with NaN for what the rows do not determine."""
        with self._lock:
            return self._stream.coef[0].copy()

    @property
    def cov(self) -> Array:
        """The estimated covariance of `coef`; see `Path.stderr`."""
        with self._lock:
            return self._stream.latest_covariance()[0]

    @property
    def stderr(self) -> Array:
        """The standard errors of `coef`."""
        return np.sqrt(np.maximum(self.cov.diagonal(), 0))

    def __repr__(self) -> str:
        return f"RecursiveLS after {self._stream.time} rows, at {self.coef}"

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return deepcopy(vars(self) | {"_lock": None})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=Lock())


def recursive(
    X: ArrayLike, y: ArrayLike, *, forgetting: float = 1.0, window: int | None = None,
    constraint: Pair | None = None, prior: Pair | None = None,
    weights: ArrayLike | None = None, missing: str = "raise",
) -> Path:  # fmt: skip
    """The least-squares estimate after every row.

    Row k of the result minimises Σᵢ λᵏ⁻ⁱ wᵢ(yᵢ − xᵢ′β)² over rows i ≤ k, or over those in the
    window. A coefficient that these rows do not determine is NaN.

    Parameters
    ----------
    X, y, weights
        As for `ols`.
    forgetting
        λ, above 0 and at most 1. At rest, when new rows say nothing about some direction, the
        estimate neither overflows nor drifts: once what is known of that direction has faded to
        rounding level, it is frozen. The first informative rows after a long rest decide it
        almost alone, as they do in the batch fit, so expect a jump there.
    window
        L, the number of latest rows to use. The window grows until it holds that many. It cannot
        be combined with forgetting.
    constraint
        ``(A, b)``: every estimate satisfies Aβ = b, as in `constrained`.
    prior
        ``(coef, P0)``: adds (β − coef)′P0⁻¹(β − coef) to the sum of squares. P0 is a number, p
        variances or a matrix, in units of σ². It fades under forgetting, like rows that
        come before the first, but never leaves a window. It is not counted as data in σ̂², which is
        the data's sum of squares over n − tr H: unbiased if the prior is vague, and if it is right.
    missing
        With ``"skip"`` a row that has a NaN adds nothing, but time passes: older rows fade, and
        the window moves on.

    Examples
    --------
    >>> recursive([1, 1, 1, 1], [1, 3, 8, 2], window=2).coef.ravel()
    array([1. , 2. , 5.5, 5. ])
    """
    labels = row_labels(X=X, y=y, weights=weights)
    rows = deepcopy(as_rows(X, y, weights, labels))  # the path computes more from them on demand
    options = Options(rows.X.shape[1], forgetting, window, constraint, prior, missing)
    if labels and options.fades:
        require_oldest_first(*labels)
    options.window = min(options.window, max(rows.X.shape))  # a longer one needs no more room
    return Path(options, rows._replace(names=rows.names or options.names))
