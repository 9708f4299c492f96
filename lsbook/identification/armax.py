"""The model A(q)y = B(q)u + C(q)e: a difference equation that simulates and predicts."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.lapack import dgeev
lazy from scipy.signal import dlti, lfilter

from lsbook import tolerances as tol
from lsbook.fit import t_interval
from lsbook.identification.record import Record, as_record, stretches
from lsbook.inputs.arrays import Array, Names, as_count, as_floats, as_vector, require_finite
from lsbook.inputs.labels import column_labels, line_up, row_labels
from lsbook.recursion.estimators import recursive

#: What a fit tells its model: the covariance of the coefficients, σ̂², and its degrees of freedom.
type Spread = tuple[Array, float, float]


class Gain(NamedTuple):
    """A steady gain and its confidence limits: numbers for one input, and arrays for several."""

    value: Any
    low: Any
    high: Any


class Forecast(NamedTuple):
    """The outputs to come, and the standard deviation of each one's error."""

    value: Array
    stderr: Array


def invertible(c: Array) -> tuple[Any, Any]:
    """Return 1, c₁, c₂, … with any root outside the unit circle mirrored, and the largest modulus.

    That changes the noise's spectrum only by a constant factor, and makes 1/C(q) stable.
    """
    C, companion = np.append(1.0, c), np.eye(len(c) + 1, k=-1)
    companion[0, :-1] = -c
    real, imaginary, *_ = dgeev(companion, compute_vl=False, compute_vr=False)  # np.roots is slow
    roots = real + 1j * imaginary  # one more than C(q) has, at zero, so that there is always one
    if (outside := abs(roots) > 1).any():
        roots[outside] = 1 / roots[outside].conj()
        C = np.poly(roots).real[:-1]
    return C, abs(roots).max()


def per_input(value: Any, name: str, inputs: int) -> list[int]:
    """Spread an order or a delay, given once or for each input, over the inputs."""
    if np.ndim(value) == 0:
        return [as_count(value, name, 0)] * inputs
    if len(value) != inputs or hasattr(value, "iloc"):
        raise ValueError(f"{name} must list {inputs} numbers, in the order of the inputs.")
    return [as_count(entry, name, 0) for entry in value]


def _impulse(top: Any, bottom: Array, n: int) -> Array:
    return lfilter(top, bottom, np.eye(1, as_count(n, "n", 1))[0])


def _coefficients(value: ArrayLike | None, name: str) -> Array:
    return require_finite(as_vector([] if value is None else value, name), name).copy()


class ARMAX:
    """The model y[k] + a₁y[k−1] + … = b₁u[k−delay] + … + e[k] + c₁e[k−1] + … + offset.

    It prints as its difference equation.

    Parameters
    ----------
    a, c
        (a₁, a₂, …) and (c₁, c₂, …), without the leading 1. Either may be empty.
    b
        (b₁, b₂, …), empty for no input, or one such row for each of several inputs.
    delay
        b₁ multiplies u[k − delay]. One delay for all inputs, or one for each.
    offset
        A constant term, for signals that do not rest at zero.
    inputs
        The names of the inputs, by which a DataFrame's columns are matched. A fit supplies them.

    Examples
    --------
    >>> model = ARMAX([-0.5], [2], [0.3], delay=2)
    >>> model
    y[k] - 0.5 y[k-1] = 2 u[k-2] + e[k] + 0.3 e[k-1]
    >>> model.simulate([1, 0, 0, 0, 0])
    array([0. , 0. , 2. , 1. , 0.5])
    """

    def __init__(
        self, a: ArrayLike, b: Any, c: ArrayLike, delay: Any = 1,
        *, offset: float = 0.0, inputs: Names = None,
    ) -> None:  # fmt: skip
        self.a, self.c = _coefficients(a, "a"), _coefficients(c, "c")
        if hasattr(b, "iloc") and b.ndim == 2 and b.index.dtype.kind != "i":  # rows are inputs
            b = line_up(b.T, "b", columns=(inputs := inputs or column_labels(b.T))).T
        self.b = np.array(require_finite(as_floats([] if b is None else b, "b"), "b"), ndmin=1)
        if self.b.ndim > 2:
            raise ValueError(f"b has shape {self.b.shape}, but it needs one row for each input.")
        self.delay, self.inputs = delay, inputs
        self.offset = require_finite(as_floats(offset, "offset"), "offset").item()
        self._input_polynomials()
        self._fitted: tuple[Callable[[], Spread], list[int]] | None = None  # with na and each nb

    def _input_polynomials(self) -> list[Array]:
        """Return each B(q) in powers of q⁻¹, with its delay as leading zeros."""
        rows = np.atleast_2d(self.b) if self.b.size else np.empty((0, 0))
        delays = per_input(self.delay, "delay", len(rows)) if len(rows) else []
        return [np.append(np.zeros(delay), row) for row, delay in zip(rows, delays)]

    @property
    def _reach(self) -> int:
        used = [int(np.flatnonzero(B).max(initial=0)) for B in self._input_polynomials()]
        return max([len(self.a), *used])

    def _record(self, u: Any, y: Any, missing: str, name: str) -> Record:
        record, m = as_record(u, y, missing, name, self.inputs), len(self._input_polynomials())
        if m and record.u.shape[1] != m:
            raise ValueError(f"The model has {m} inputs but u has {record.u.shape[1]}.")
        if len(record.y) == 0:
            raise ValueError("The record has no samples.")
        return record

    def _drive(self, inputs: Array) -> Array:
        """Return B(q)u + offset, with u = 0 before the record."""
        drive = np.full(len(inputs), self.offset)
        for B, column in zip(self._input_polynomials(), inputs.T):
            drive += np.convolve(B, column)[: len(drive)]
        return drive

    def simulate(
        self, u: ArrayLike | None, noise: ArrayLike | None = None,
        *, start: ArrayLike | None = None, missing: str = "raise",
    ) -> Array:  # fmt: skip
        """Run the equation on its own past outputs, with every signal zero before the record.

        Parameters
        ----------
        u
            The input, a column for each if there are several, or None if there is none.
        noise
            The samples of e. By default there is no noise.
        start
            Measured values for the first na outputs or more; the simulation runs freely after them.
            To judge a model on the rest of a record, use
            ``model.simulate(u, start=y[:split])[split:]``.
        missing
            With ``"skip"``, a gap in u splits the record into runs, and without ``start`` each run
            begins from rest. ``start`` may then hold NaN, and be as long as the record: the outputs
            that it gives are kept, and the others are simulated, or are NaN if they depend on a
            gap. To begin every run from its first measured outputs, use
            ``start=np.where(np.isnan(model.predict(u, y, missing="skip")), y, np.nan)``.
        """
        if noise is None and u is None:
            raise ValueError("With u=None, give noise: its length is the length of the record.")
        noise = np.zeros(as_floats(u, "u").shape[:1]) if noise is None else noise
        inputs, e, runs = self._record(u, noise, missing, "noise")
        A, C = np.append(1.0, self.a), np.append(1.0, self.c)
        given = as_record(None, [] if start is None else start, missing, "start").y
        if len(given) and not len(self.a) <= len(given) <= len(e):
            raise ValueError(
                f"start has {len(given)} samples, but the model needs {len(self.a)} past outputs, "
                f"and the record holds {len(e)}."
            )
        if labels := row_labels(u=u, noise=noise):  # start belongs to the first samples
            line_up(start, "start", (labels[0], labels[1][: len(given)]))
        outputs = np.append(given, np.full(len(e) - len(given), np.nan))
        for run in runs:
            y, drive = outputs[run], self._drive(inputs[run]) + lfilter(C, [1.0], e[run])
            for free in stretches(np.isnan(y)):
                if len(given) and free.start < (self._reach if run.start else len(self.a)):
                    continue
                # The outputs before act on the rest through the left side of the equation.
                for lag, past in enumerate(y[: free.start][::-1][: len(self.a)]):
                    drive[free][: len(self.a) - lag] -= past * self.a[lag:][: len(y[free])]
                y[free] = lfilter([1.0], A, drive[free])
        return outputs

    def predict(
        self, u: ArrayLike | None, y: ArrayLike, *, missing: str = "raise", exact: bool = False
    ) -> Array:
        """Predict each y[k] from the measured outputs before it, and from the inputs.

        The first entries, which would need samples from before the record, are NaN. Past noise is
        recovered from the prediction errors, starting from zero. If C(q) has a root outside the
        unit circle, its stable equivalent is used.

        Parameters
        ----------
        u, y, missing
            As for `arx`. The first entries of every run are NaN.
        exact
            Estimate the noise before the record from the samples so far, in place of taking it as
            zero, so that the errors are uncorrelated from the start. After a gap that is always
            done.

        Examples
        --------
        >>> ARMAX([-0.5], [], []).predict(None, [1, 2, 3])
        array([nan, 0.5, 1. ])
        """
        inputs, outputs, runs = self._record(u, y, missing, "y")
        A, C, nc = np.append(1.0, self.a), invertible(self.c)[0], len(self.c)
        errors, first = np.full(len(outputs), np.nan), self._reach
        for run in (run for run in runs if run.start + first < run.stop):
            coloured = lfilter(A, [1.0], outputs[run]) - self._drive(inputs[run])
            e = lfilter([1.0], C, np.append(np.zeros(nc), coloured[first:]))
            if nc and (exact or run.start):
                # The unknown start adds responses of 1/C(q), which a recursion learns as it goes.
                Z = lfilter([1.0], C, np.eye(len(e), nc), axis=0)
                e = recursive(Z * (abs(Z) > tol.EPS), e).errors
            errors[run][first:] = e[nc:]
        return outputs - errors

    def forecast(
        self, u: ArrayLike | None, y: ArrayLike, steps: int, *, missing: str = "raise"
    ) -> Forecast:
        """Forecast the ``steps`` outputs after y. The input u runs that many samples beyond y.

        The last noise is recovered from the record, and acts through C(q). ``stderr`` counts the
        noise to come, but not the error in the coefficients. It uses the fit's σ̂², or for a model
        that was not fitted, the mean square of its prediction errors on this record.

        >>> ARMAX([-0.5], [2], []).forecast([0, 0, 1, 0, 0], [8, 4, 2], 2).value
        array([3. , 1.5])
        """
        n, steps = len(as_vector(y, "y")), as_count(steps, "steps", 1)
        if u is not None and np.shape(u)[:1] != (n + steps,):
            raise ValueError(f"u must have {n + steps} samples: {n} beside y, and {steps} more.")
        past = None if u is None else getattr(u, "iloc", u)[:n]  # type: ignore[index]
        _, outputs, runs = self._record(past, y, missing, "y")
        inputs, _, whole = self._record(u, np.zeros(n + steps), missing, "y")
        begin = max(runs[-1].start, whole[-1].start) if runs and runs[-1].stop == n else n + 1
        if begin + self._reach > n or whole[-1].stop < n + steps:
            raise ValueError(
                f"A forecast needs the last {max(self._reach, 1)} samples of y, and the inputs "
                "from there on, without a gap."
            )
        errors = outputs - self.predict(past, y, missing=missing, exact=True)
        inputs, known = inputs[begin:], outputs[begin:]
        for _ in range(min(len(self.c), steps)):  # further ahead, no known noise is left
            ahead = self.predict(inputs[: len(known) + 1], np.append(known, 0), exact=True)
            known = np.append(known, ahead[-1])
        sigma2 = self._fitted[0]()[1] if self._fitted else np.nanmean(errors**2)
        shocks = _impulse(invertible(self.c)[0], np.append(1.0, self.a), steps)
        value = self.simulate(inputs, start=known)[-steps:]
        return Forecast(value, np.sqrt(sigma2 * np.cumsum(shocks**2)))

    def _each_input(self, response: Callable[[Array, Array], Any]) -> Any:
        """Return ``response(B, A)``, with a column for each input if there are several."""
        if not (polynomials := self._input_polynomials()):
            raise ValueError("The model has no input, so it has no gain or response to one.")
        columns = [response(B, np.append(1.0, self.a)) for B in polynomials]
        return np.stack(columns, axis=-1) if columns[1:] else columns[0]

    def impulse_response(self, n: int) -> Array:
        """Return n outputs after a unit pulse at k = 0, with a column for each of several inputs.

        >>> ARMAX([-0.5], [2], []).impulse_response(4)
        array([0. , 2. , 1. , 0.5])
        """
        return self._each_input(lambda B, A: _impulse(B, A, n))

    def step_response(self, n: int) -> Array:
        """Return n outputs after a unit step at k = 0, from rest and without the offset."""
        return self.impulse_response(n).cumsum(axis=0)

    def frequency_response(self, omega: ArrayLike) -> Any:
        """Return the complex B(e^{iω})/A(e^{iω}), for ω in radians per sample."""
        back = np.exp(-1j * require_finite(as_floats(omega, "omega"), "omega"))
        return self._each_input(lambda B, A: np.polyval(B[::-1], back) / np.polyval(A[::-1], back))

    def gain(self, level: float = 0.95) -> Gain:
        """Return the steady gain B(1)/A(1), at which a stable model's step response settles.

        The limits are Fieller's: they enclose every g for which a t test accepts B(1) − gA(1) = 0.
        They are infinite if A(1) may be zero, and NaN for a model that was not fitted. An unstable
        model settles nowhere, and its gain is NaN.

        >>> ARMAX([-0.5], [2], []).gain()
        Gain(value=4.0, low=nan, high=nan)
        """
        top, bottom = np.atleast_1d(self._each_input(lambda B, _: B.sum())), 1 + self.a.sum()
        V, dof = np.full((len(top) + 1,) * 2, np.nan), np.nan
        if self._fitted:
            (cov, _, dof), orders = self._fitted[0](), self._fitted[1]
            sums = np.eye(len(orders)).repeat(orders, axis=1)  # of a, and of each input's b
            V = sums @ cov[: sum(orders), : sum(orders)] @ sums.T
        with np.errstate(all="ignore"):
            V *= (t_interval(0, 1, dof, level)[1] / bottom) ** 2
            g, room = top / bottom, 1 - V[0, 0]
            g[:] = np.nan if any(abs(self.poles) > 1 + tol.CANCELLED) else g
            lean = g * V[0, 0] - V[0, 1:]
            variance = np.maximum(V.diagonal()[1:] + g * (lean - V[0, 1:]), 0)
            half = np.sqrt(lean**2 + room * variance) * [[-1], [1]]
            limits = np.where(room <= 0, [[-np.inf], [np.inf]], g + (lean + half) / room)
        return Gain(g, *limits) if len(g) > 1 else Gain(g.item(), *limits.ravel().tolist())

    @property
    def poles(self) -> NDArray[Any]:
        """The roots of zⁿ + a₁zⁿ⁻¹ + … + aₙ. A stable model has all inside the unit circle."""
        return np.roots(np.append(1.0, self.a))

    @property
    def convergence_margin(self) -> float:
        """The least value of Re 1/C(e^{iω}) − 1/2, or −∞ if 1/C(q) is not stable.

        A positive margin is sufficient, not necessary, for extended least squares to converge.

        >>> round(ARMAX([], [], [0.5]).convergence_margin, 4)
        0.1667
        """
        C = np.append(1.0, self.c)
        roots = np.roots(C)
        if np.any(np.abs(roots) >= 1):
            return -np.inf
        # The dips lie beside the roots, and are as narrow as a root is near the circle.
        near = np.angle(roots)[:, None] + np.outer(1 - np.abs(roots), np.linspace(-4, 4, 801))
        omega = np.append(np.linspace(0, np.pi, 4097), near)
        return float((1 / np.polyval(C[::-1], np.exp(-1j * omega))).real.min() - 0.5)

    def to_scipy(self, source: int | str = 0, *, dt: float = 1.0) -> dlti:
        """Return B(q)/A(q) for input number ``source``, or C(q)/A(q) for ``"noise"``."""
        numerators: dict[int | str, Array] = {"noise": np.append(1.0, self.c)}
        numerators.update(enumerate(self._input_polynomials()))
        if source not in numerators:
            raise ValueError(f"source is {source!r}, but this model has {list(numerators)}.")
        top, bottom = numerators[source], np.append(1.0, self.a)
        size = max(len(top), len(bottom))  # SciPy takes powers of z, so the lengths must agree
        top, bottom = (np.pad(side, (0, size - len(side))) for side in (top, bottom))
        top = np.trim_zeros(top, "f")
        if len(top) > 1 and abs(top[0]) <= tol.SCIPY_ZERO:
            raise ValueError(f"SciPy would take {top[0]:g} for zero. Rescale the input or output.")
        return dlti(top if len(top) else 0.0, bottom, dt=dt)

    def __repr__(self) -> str:
        def terms(signal: str, polynomial: Array) -> str:
            return "".join(
                f" {'-' if value < 0 else '+'} {'' if abs(value) == 1 else f'{abs(value):.4g} '}"
                f"{signal}[k{-lag or ''}]"
                for lag, value in enumerate(polynomial)
                if value
            )

        inputs = self._input_polynomials()
        right = "".join(terms(f"u{i + 1}" if inputs[1:] else "u", B) for i, B in enumerate(inputs))
        right += terms("e", np.append(1.0, self.c))
        if self.offset:
            right += f" {'-' if self.offset < 0 else '+'} {abs(self.offset):.4g}"
        sign = "-" if right.startswith(" -") else ""
        return f"{terms('y', np.append(1.0, self.a))[3:]} = {sign}{right[3:]}"
