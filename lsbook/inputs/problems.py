"""The parts of a least-squares problem: observations, constraints, covariances and priors."""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from lsbook import tolerances as tol
from lsbook.inputs.arrays import Array, Names, as_matrix, as_vector, require, require_finite
from lsbook.inputs.labels import RowLabels, as_table, column_labels, line_up, row_labels

UNWEIGHTED = np.empty(0)  # stands for a weight of 1 on every row


class Rows(NamedTuple):
    """The observations of a regression, with matching shapes."""

    X: Array
    y: Array
    weights: Array = UNWEIGHTED
    names: Names = None

    def take(self, part: slice) -> Rows:
        """Return some of the rows, without copying them."""
        return Rows(self.X[part], self.y[part], self.weights[part], self.names)


def as_rows(X: Any, y: Any, weights: Any, labels: RowLabels = None) -> Rows:
    """Convert the data of a regression and check their shapes; see also `require_values`."""
    labels, names = labels or row_labels(X=X, y=y, weights=weights), column_labels(X)
    X = as_matrix(line_up(X, "X"), "X")
    n, p = X.shape
    if n == 0 or p == 0:
        raise ValueError(f"X has no {'rows' if n == 0 else 'columns'}, so there is nothing to fit.")

    def column(value: Any, name: str, item: str) -> Array:
        array = as_vector(line_up(value, name, labels), name)
        if len(array) != n:
            raise ValueError(
                f"X has {n} rows but {name} has {len(array)}. Each row of X needs one {item}."
            )
        return array

    w = UNWEIGHTED if weights is None else column(weights, "weights", "weight")
    return Rows(X, column(y, "y", "observation"), w, names)


def require_values(rows: Rows, skip: bool) -> None:
    """Name the first value that no estimator accepts.

    The estimators notice such a value as they read the rows, and only then come here.
    """
    for name, array in zip(("X", "y", "weights"), rows[:3]):
        require(~np.isinf(array), array, name, "Every value must be finite.", rows.names)
        advice = 'Remove the row, or pass over it with missing="skip".'
        require(~np.isnan(array) | skip, array, name, advice, rows.names)
    require(~(rows.weights < 0), rows.weights, "weights", "A weight cannot be negative.")


def as_coefficient_rows(value: Any, name: str, p: int, names: Names = None) -> Array:
    """Convert to rows of p entries, one for each coefficient. If p is 1, a vector is a column."""
    array = line_up(value, name, columns=None if p == 1 and np.ndim(value) == 1 else names)
    if array.ndim < 2:
        array = array.reshape((-1, 1) if p == 1 else (1, -1))
    if array.shape[1:] != (p,):
        raise ValueError(
            f"{name} has shape {np.shape(value)}, but each of its rows needs {p} entries, "
            "one for each coefficient."
        )
    return array


def as_constraints(A: Any, b: Any, p: int, names: Names = None) -> tuple[Array, Array]:
    """Convert and check the two sides of Aβ = b. They are copied, because fits keep them."""
    left = require_finite(as_coefficient_rows(A, "A", p, names), "A")
    right = line_up(b, "b", row_labels(A=A) if column_labels(A) or p == 1 else None)
    right = as_vector(right, "b") if right.ndim else right.repeat(len(left))
    if len(left) != len(right):
        raise ValueError(
            f"A has {len(left)} rows but b has {len(right)}. Each row of A needs one entry of b."
        )
    return left.copy(), require_finite(right, "b").copy()


def as_covariance(value: Any, name: str, names: Names = None) -> Array:
    """Convert a square matrix, whose triangles may differ by rounding and no more."""
    if hasattr(value := as_table(value), "iloc"):  # both axes follow the names, or else its labels
        numbered = value.index.tolist() == list(range(len(value)))
        if numbered and set(value.columns) != set(value.index):  # a header serves the rows too
            value = value.set_axis(value.columns)
        names = names or column_labels(value.T)
        rows = type(value)(line_up(value, name, columns=names).T, columns=value.index)
        value = line_up(rows, name, columns=names).T
    if not ((matrix := line_up(value, name)) == matrix.T).all():
        require_finite(matrix, name)
        spread, largest = np.sqrt(np.abs(matrix.diagonal())), np.abs(matrix).max()
        allowed = tol.CANCELLED * np.outer(spread, spread) + tol.STRAY_COVARIANCE * largest
        advice = f"That differs from its mirror image, but {name} must be symmetric."
        require(np.abs(matrix - matrix.T) <= allowed, matrix, name, advice)
    return matrix


def as_prior(prior: Any, p: int, names: Names) -> Rows:
    """Write a prior as p observations: the rows of L⁻¹, where P0 = LL′ (Theorem 4.4)."""
    (mean, P0), name = prior, "The prior's coef"
    coef = line_up(mean.squeeze(1) if hasattr(mean, "columns") else mean, name, columns=names)
    if coef.size not in (1, p) or np.shape(P0) not in ((), (p,), (p, p)):
        raise ValueError(
            f"The prior has {coef.size} coefficients and a P0 of shape {np.shape(P0)}, but the "
            f"model has {p}. P0 may be a number, {p} variances, or a {p} × {p} matrix."
        )
    P0 = P0 if np.ndim(P0) == 2 else np.diag(line_up(P0, "P0", columns=names) * np.ones(p))
    L, failed = lapack.dpotrf(require_finite(as_covariance(P0, "P0", names), "P0"), lower=True)
    if failed:
        raise ValueError("P0 must be positive definite. A constraint fixes a coefficient exactly.")
    X = lapack.dtrtri(L, lower=True)[0]
    return Rows(X, X @ np.broadcast_to(require_finite(as_vector(coef, name), name), p))
