"""Fit a difference equation to a record of inputs and outputs."""

from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from lsbook.batch.estimators import fit_rows
from lsbook.fit import Fit
from lsbook.identification.armax import ARMAX
from lsbook.identification.extended import ELSPath
from lsbook.identification.prediction_error import Likelihood
from lsbook.identification.regression import Regression
from lsbook.inputs.problems import Rows


class ModelFit(Fit):
    """A `Fit` with one more attribute, ``model``, the fitted `ARMAX`."""

    model: ARMAX


def arx(
    u: ArrayLike | None, y: ArrayLike, na: int, nb: Any,
    *, delay: Any = 1, offset: bool = False, missing: str = "raise",
) -> ModelFit:  # fmt: skip
    """Fit A(q)y = B(q)u + e by ordinary least squares. Coloured noise misleads it; see `pem`.

    Nothing is assumed about samples before the record, so the first few outputs serve only as
    regressors, and ``residuals`` belong to the samples after them.

    Parameters
    ----------
    u
        The input, a column for each if there are several, or None for a time series.
    y
        The output.
    na, nb
        The numbers of coefficients in A(q) and B(q). ``nb`` may be a list, one for each input.
    delay
        b₁ multiplies u[k − delay]; MATLAB calls it nk. It too may be a list.
    offset
        Add a constant term. Use it when zero input does not mean zero output.
    missing
        With ``"skip"``, a NaN in u or y, or a hole in the times of a pandas index, splits the
        record into runs. All share one model, and nothing reaches across a gap, so each run loses
        its first few outputs too. Their ``residuals`` are NaN, like those in the gap.

    Returns
    -------
    Fit
        ``coef`` is (a₁, …, b₁, …), input by input, and then the offset if there is one. It also
        has ``model``, the fitted `ARMAX`.

    Examples
    --------
    >>> u, y = [1, 0, 0, 1, 1, 0, 0, 0], [0, 0, 2, 1, 0.5, 2.25, 3.125, 1.5625]
    >>> arx(u, y, 1, 1, delay=2).model
    y[k] - 0.5 y[k-1] = 2 u[k-2] + e[k]
    """
    return pem(u, y, na, nb, 0, delay=delay, offset=offset, missing=missing)


def pem(
    u: ArrayLike | None, y: ArrayLike, na: int, nb: Any, nc: int,
    *, delay: Any = 1, offset: bool = False, missing: str = "raise",
) -> ModelFit:  # fmt: skip
    """Fit A(q)y = B(q)u + C(q)e by minimising the one-step prediction errors.

    It is more precise than `els`, and does not need a positive `ARMAX.convergence_margin`. The
    noise before each run is not set to zero: the fit maximises the exact normal likelihood of
    A(q)y − B(q)u, and over several runs corrects the bias that their first outputs bring. The
    search starts from `arx`, finds a local minimum, and leaves no root of C(q) outside the unit
    circle. With nc = 0 it is `arx`.

    Parameters
    ----------
    u, y, na, nb, delay, offset, missing
        As for `arx`.
    nc
        The number of coefficients in C(q). If the record has no noise they are zero, and their
        standard errors are NaN.

    Returns
    -------
    Fit
        ``coef`` is (a₁, …, b₁, …, c₁, …) and then any offset, and ``model`` is the `ARMAX`.
        ``cov`` is σ̂²(Σψψ′)⁻¹, with ψ the regressor filtered by 1/C(q), so intervals and tests are
        those of a long record. ``residuals`` estimate e, for the same samples as in `arx`.
        ``rss`` is not quite their sum of squares, since it allows for the noise before each run.

    Examples
    --------
    >>> from numpy.random import default_rng
    >>> rng = default_rng(0)
    >>> u, e = rng.normal(size=(2, 5000))
    >>> y = ARMAX([-0.8], [1.0], [-0.9]).simulate(u, e)
    >>> y[2000:2100] = float("nan")
    >>> pem(u, y, 1, 1, 1, missing="skip").coef.round(1)
    array([-0.8,  1. , -0.9])
    """
    problem = Regression(u, y, na, nb, nc, delay, offset, missing)
    rows = Rows(problem.X, problem.y, names=problem.names).take(part := slice(problem.first, None))
    if nc == 0 or (likelihood := Likelihood(problem)).noiseless:
        fit = fit_rows(rows, missing == "skip", kind=ModelFit)
    else:
        best, settled = likelihood.minimise()
        if not settled:
            raise ValueError("The search found no minimum. Lower the orders, or use more samples.")
        e = best.W[-1]
        fit = ModelFit(best.solution, best.coef, likelihood.by_sample(e)[part], e, rows.names)
        fit.dof -= nc * len(problem.runs)  # the noise before each run is no observation
    spread = partial(tuple, (fit.cov, fit.sigma2, fit.dof))  # only `els` must put off finding it
    fit.model = problem.model(fit.coef, fit.determined, spread)
    if nc and len(problem.runs) > 1:  # the estimates of e are slightly coloured where a run starts
        fit.residuals = rows.y - fit.model.predict(u, y, missing=missing, exact=True)[part]
    return fit


def els(
    u: ArrayLike | None, y: ArrayLike, na: int, nb: Any, nc: int,
    *, delay: Any = 1, forgetting: float = 1.0, offset: bool = False, missing: str = "raise",
) -> ELSPath:  # fmt: skip
    """Fit A(q)y = B(q)u + C(q)e by extended least squares.

    The recursion's own residuals, taken after each update, stand in for the past noise. It is
    consistent when the input excites and `ARMAX.convergence_margin` is positive.

    Parameters
    ----------
    u, y, na, nb, delay, offset, missing
        As for `arx`. After a gap the past residuals start again from zero.
    nc
        The number of coefficients in C(q). If the record has no noise they are NaN in ``coef``,
        and zero in ``model``.
    forgetting
        As for `recursive`.

    Returns
    -------
    Path
        It also has ``model``, the `ARMAX` of its last row.
        Row k of ``coef`` is (a₁, …, b₁, …, c₁, …) from samples 0 to k, and then any offset.
        ``stderr`` counts the error inherited from the start: it is the standard error of `pem` on
        the same samples and the distance between the two estimates, added in quadrature.

    Examples
    --------
    >>> from numpy.random import default_rng
    >>> rng = default_rng(0)
    >>> u, e = rng.normal(size=(2, 20000))
    >>> y = ARMAX([-0.8], [1.0], [0.5]).simulate(u, e)
    >>> els(u, y, 1, 1, 1).coef[-1].round(1)
    array([-0.8,  1. ,  0.5])
    """
    return ELSPath(Regression(u, y, na, nb, nc, delay, offset, missing), forgetting)
