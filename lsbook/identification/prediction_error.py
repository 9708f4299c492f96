"""The prediction-error fit: Gauss–Newton steps on the exact likelihood of C(q)e = y − Xβ.

Each run gets nc extra rows in front, for the noise that came before it. Their values of y − Xβ are
unknown, and so e = (y − Xβ)/C(q) + Zs, where Z holds nc shifted impulse responses of 1/C(q).
Least squares chooses s, which takes every filtered column's projection on Z out of it. The noise
in the extra rows counts in the sum of squares S, and twice the negative log-likelihood of N rows
is then N log S + Σ log det Z′Z. Without the determinants, many short runs would bias C(q).

That likelihood takes each run's first outputs as given, although they hold some of the noise in
the extra rows. The bias that follows is negligible for one run, but grows with their number. With
Ψ the filtered regressors, each run is expected to add Ψ′Ψv/(Nσ²) to the gradient for the terms
outside C(q), where v has jcⱼ in the place of cⱼ and zeros elsewhere. (Its projection on Z has
lag-h sums Σρʰ over the roots ρ of C(q), and these are the impulse response of −Σjcⱼq⁻ʲ/C(q).)
The search takes that much away for every run after the first.
"""

from math import hypot, log

import numpy as np
from numba import uint64

from lsbook import tolerances as tol
from lsbook.batch.estimators import checked_factor
from lsbook.batch.householder import Triangle, add, dot
from lsbook.batch.solution import solve
from lsbook.compiled import INDEXES, INT, OWN_1, OWN_2, helper, kernel
from lsbook.identification.armax import invertible
from lsbook.identification.regression import Regression
from lsbook.inputs.arrays import Array, Indexes
from lsbook.inputs.problems import Rows

MOST_STEPS, MOST_HALVINGS = 200, 30


@helper("contract")
def _filter(c: Array, signals: Array, basis: Array) -> None:
    """Divide each row of ``signals`` by C(q), and take out its projection on ``basis``."""
    for k in range(uint64(signals.shape[1])):
        for j in range(min(uint64(len(c)), k)):
            for i in range(uint64(len(signals))):  # innermost, so that no step waits for the last
                signals[i, k] -= c[j] * signals[i, k - j - uint64(1)]
    for i, j in np.ndindex(len(signals), len(basis)):
        add(-dot(basis[j], signals[i]), basis[j], signals[i])


@kernel(OWN_1, INT, INDEXES, OWN_2, OWN_2, OWN_1)
def _whiten(c: Array, first: int, edges: Indexes, W: Array, space: Array, tilt: Array) -> float:
    """Turn W from [X | y − Xβ]′ into [Ψ | e]′, where −Ψ is the Jacobian of e.

    The noise terms start at row ``first``. Returns ½ Σ log det Z′Z, and adds minus its gradient to
    ``tilt``. ``space`` is as long as the impulse response takes to die away.
    """
    nc, volume = len(c), 0.0
    for r in range(len(edges) - 1):
        run = W[:, edges[r] : edges[r + 1]]
        Z, again = space[:nc, : run.shape[1]], space[nc:, : run.shape[1]]
        Z[:], again[:] = 0.0, 0.0
        for i in range(nc):  # make Z orthonormal, by Gram and Schmidt
            again[i, i] = 1.0
            _filter(c, again[i : i + 1], Z[:i])
            length = np.sqrt(dot(again[i], again[i]))
            volume += np.log(length)
            add(1 / length, again[i], Z[i])
            _filter(c, again[i : i + 1], Z[:0])
            for j in range(nc):
                tilt[first + j] += dot(Z[i, j + 1 :], again[i]) / length
        _filter(c, run[-1:], Z)
        for j in range(nc):
            add(1.0, run[-1, : -j - 1], run[first + j, j + 1 :])
        _filter(c, run[:-1], Z)
    return volume


class Point:
    """The problem linearised at ``coef``, where the negative log-likelihood is ``cost``.

    W is [Ψ | e]′, with the extra rows. ``downhill`` is minus the gradient of the cost, less the
    ``bias``, and ``root @ root.T`` is the covariance.
    """

    @np.errstate(all="ignore")  # σ may be zero
    def __init__(self, problem: Likelihood, coef: Array) -> None:
        noise, n, tilt = problem.noise, problem.n, np.zeros(len(coef))
        self.coef, self.W = coef, W = coef.copy(), problem.data.copy()
        C, radius = invertible(coef[noise])  # mirroring a root leaves the cost as it is
        c = coef[noise] = C[1:]
        W[-1] -= np.einsum("j,jk", coef, W[:-1])
        memory = log(tol.EPS) / log(min(max(radius, 0.5), 1 - tol.EPS))
        space = np.empty((2 * len(c), int(min(len(c) + memory, W.shape[1]))))
        volume = _whiten(c, noise.start, problem.edges, W, space, tilt)
        T = checked_factor(Rows(W[:-1].T, W[-1]), False).T
        sigma, self.solution = hypot(*T[:, -1]) / n**0.5, solve(Triangle(T, n))
        R, z = T[:, :-1] / sigma, T[:, -1] / sigma
        self.bias = (len(problem.edges) - 2) / n * R[:, noise] @ (c * np.arange(1, len(C))) @ R
        self.bias[noise], self.cost = 0, n * np.log(sigma) + volume
        self.downhill, self.root = z @ R + tilt - self.bias, sigma * self.solution.root


class Likelihood:
    """The rows of a regression, run after run, with room for the noise before each."""

    def __init__(self, problem: Regression) -> None:
        noise, runs, p = problem.noise, problem.runs, len(problem.names)
        self.noise, nc = noise, noise.stop - noise.start
        self.edges = np.cumsum([0, *(nc + run.stop - run.start for run in runs)])
        self.data, self.place = np.zeros((p + 1, self.edges[-1])), np.full(len(problem.y), -1)
        for run, start, stop in zip(runs, self.edges + nc, self.edges[1:]):
            self.data[:p, start:stop], self.data[p, start:stop] = problem.X[run].T, problem.y[run]
            self.place[run] = np.arange(start, stop)
        self.n = int(self.edges[-1]) - nc * len(runs)
        T = checked_factor(Rows(self.data[:p].T, self.data[p]), False).T
        T[noise, noise] = np.eye(nc)  # these rows were empty, and now ask for C(q) = 1
        self.start = solve(Triangle(T, self.n)).coef
        self.noiseless = abs(T[p, p]) <= tol.NOISELESS * max(abs(T[:, :p]) @ abs(self.start))

    def by_sample(self, values: Array) -> Array:
        """Put rows of W back on the record's clock."""
        return np.where(self.place < 0, np.nan, values.take(self.place, axis=-1))

    def minimise(self) -> tuple[Point, bool]:
        """Go downhill, and say whether a minimum was reached.

        ``root @ root.T`` stands for the inverse Hessian. While the cost falls fast it is that of
        Gauss and Newton. Near the minimum, where they creep if the model has terms to spare, it
        learns the curvature from each step, by the formula of BFGS in product form.
        """
        root = (here := Point(self, self.start)).root
        for _ in range(MOST_STEPS):
            step = slope = here.downhill @ root
            if self.noiseless or slope @ slope < tol.NEGLIGIBLE_STEP**2:
                return here, True
            for _ in range(MOST_HALVINGS):
                there = Point(self, aim := here.coef + root @ step)
                tilted = (here.bias + there.bias) @ (there.coef - here.coef) / 2
                if (fall := here.cost - there.cost - tilted) > tol.SUFFICIENT_FALL * (step @ slope):
                    break
                step = step / 2
            else:  # rounding hides any further fall
                return here, bool(slope @ slope < tol.LARGE_FALL)
            here, change = there, slope - there.downhill @ root
            if fall > tol.LARGE_FALL or (curved := step @ change) <= 0 or any(aim != here.coef):
                root = here.root
            else:
                turn = change / curved - step / np.sqrt(curved * (step @ step))
                root = root - np.outer(root @ step, turn)
        return here, False
