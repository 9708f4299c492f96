"""Set a recursion up from its options, and feed it rows of numbers."""

from collections.abc import Iterator
from copy import deepcopy
from numbers import Real
from typing import Any

import numpy as np

from lsbook import tolerances as tol
from lsbook.batch.constraints import column_sizes, eliminate
from lsbook.inputs.arrays import Array, as_count, require, skips_missing
from lsbook.inputs.labels import column_labels
from lsbook.inputs.problems import Rows, as_constraints, as_prior, require_values
from lsbook.recursion import window
from lsbook.recursion.covariance import Covariance
from lsbook.recursion.factor import blank, parts
from lsbook.recursion.feed import advance

NO_SNAPSHOTS = np.empty((0, 0, 0))


class Options:
    """The options of `recursive`, checked and copied.

    The constraint and the prior keep their labels until the data's are known. Failing those, the
    first of them gives the coefficients their ``names``.
    """

    def __init__(
        self, p: int, forgetting: Any = 1.0, window: int | None = None,
        constraint: Any = None, prior: Any = None, missing: str = "raise",
    ) -> None:  # fmt: skip
        if not isinstance(forgetting, Real) or not 0 < float(forgetting) <= 1:
            raise ValueError(f"forgetting is {forgetting!r}, but it must be above 0 and at most 1.")
        self.p, self.forgetting = as_count(p, "p", 1), float(forgetting)
        self.window = 0 if window is None else as_count(window, "window", 1)
        if self.window and self.forgetting < 1:
            raise ValueError("forgetting and window are two rules for an old row. Choose one.")
        for name, pair, form in ("constraint", constraint, "A, b"), ("prior", prior, "coef, P0"):
            if pair is not None and (not isinstance(pair, tuple | list) or len(pair) != 2):
                raise ValueError(f"{name} must be a pair ({form}).")
        self.constraint, self.prior = deepcopy(constraint), deepcopy(prior)
        self.skip, self.fades = skips_missing(missing), bool(self.window) or self.forgetting < 1
        labelled = [*(constraint or ())[:1], *(prior or ())]
        labels = (column_labels(value, one_row=p > 1) for value in labelled)
        self.names = next((given for given in labels if given and len(given) == p), None)


class Stream:
    """A factor that holds the constraints and the prior, and then the rows that it is fed.

    ``first`` are the first rows to come, if known. They show the names of the coefficients and
    their units, and so which are best solved for. Without ``spread`` it is quicker under
    forgetting, but has no covariance.
    """

    def __init__(self, options: Options, first: Rows, *, spread: bool = True) -> None:
        self.options, p, forgetting, length = options, options.p, options.forgetting, options.window
        F, work = blank(p, spread=spread and forgetting < 1)
        order, r = np.arange(p), 0
        if constraint := options.constraint:  # rows of infinite weight, which no rotation changes
            A, b = as_constraints(constraint[0], constraint[1], p, first.names)
            sizes = abs(np.nan_to_num(first.X[0], posinf=0, neginf=0))
            solved = G, (basic, free, C), _ = eliminate(A, 1 / column_sizes(A, sizes))
            solved.require_consistent(A, b, G @ b)
            order, r, f = np.append(basic, free), len(basic), parts(F, p)
            f.D[:r], f.U[:r, r:p], f.U[:r, p] = np.inf, C, G[basic] @ b
        if 0 < length < p - r and not options.prior:
            raise ValueError(f"window is {length}, too few rows for {p - r} free coefficients.")

        # The prior's rows all have the same age. With no prior, a row of weight zero
        # reads off what the constraints alone determine.
        self.order, self.time, self.coef, empty = order, 0, np.full((1, p), np.nan), F.copy()
        self.prior = options.prior and as_prior(options.prior, p, first.names)
        X, y, w, _ = self.prior or Rows(np.zeros((1, p)), np.zeros(1), np.zeros(1))
        self.setup = setup = options.skip, order, r, work
        if (self.prior or r) and not advance(X, y, w, self.coef, NO_SNAPSHOTS, 0, *setup, F, 1.0):
            raise ValueError("P0 is too small. To fix a coefficient, use constraint=(A, b).")
        self.memory: Any = window.allocate(empty, F, p, length) if length else (F, forgetting)

    @property
    def factor(self) -> Array:
        """The factor of the rows that count now."""
        return self.memory[0][window.ANSWER] if self.options.window else self.memory[0]

    def feed(self, rows: Rows, coefs: Array, snapshots: Array = NO_SNAPSHOTS) -> None:
        """Take in all the rows or none, and record the last len(coefs) estimates."""
        loop, (X, y, w, names) = window.slide if self.options.window else advance, rows
        if loop(X, y, w, coefs, snapshots, self.time, *self.setup, *self.memory):
            self.time += len(y)
            return
        require_values(rows, self.options.skip)
        limit = tol.LARGEST / np.sqrt(np.fmax(w, 1) if len(w) else 1)
        advice = f"A recursion takes weighted values below {tol.LARGEST:g}. Rescale the data."
        require(~(abs(X.T) >= limit).T, X, "X", advice, names)
        require(~(abs(y) >= limit), y, "y", advice)

    def covariance(self, factors: Array) -> Covariance:
        """Return the covariance for each of the latest factors."""
        faded = self.options.forgetting ** np.arange(self.time + 1 - len(factors), self.time + 1.0)
        return Covariance(factors, self.order, self.prior, faded)

    def latest_covariance(self) -> tuple[Array, float, float]:
        """Return the covariance of the latest estimate, σ̂², and its degrees of freedom."""
        now = self.covariance(self.factor[None])
        half = now.sigma2[0] / 2 * now.left[0] @ now.inverse[0].T
        half[np.isnan(self.coef[0])] = np.nan
        return half + half.T, now.sigma2[0], now.dof[0]

    def covariances(self, rows: Rows) -> Iterator[tuple[slice, Covariance]]:
        """Take in rows a block at a time, and yield the covariance after each row of the block."""
        size = max(1, 2**17 // self.factor.size)
        for part in (slice(start, start + size) for start in range(0, len(rows.y), size)):
            block = rows.take(part)
            factors = np.empty((len(block.y), *self.factor.shape))
            self.feed(block, np.empty(block.X.shape), factors)
            yield part, self.covariance(factors)
