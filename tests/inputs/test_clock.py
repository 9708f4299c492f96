"""A record indexed by time must rise in equal steps."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lsbook import ARMAX, RecursiveLS, arx, compare_orders, els, pem, recursive, whiteness

U, Y = [1, 0, 0, 1, 1, 0, 0, 0], [0, 0, 2, 1, 0.5, 2.25, 3.125, 1.5625]
SECONDS = pd.date_range("2026-03-01", periods=9, freq="s")
CLOCKS = {
    "seconds": SECONDS,
    "durations": SECONDS - SECONDS[0],
    "months": pd.date_range("2026-01-01", periods=9, freq="MS"),
    "quarters": pd.period_range("2026Q1", periods=9, freq="Q"),
    "summer time": pd.date_range("2026-03-26", periods=9, tz="Europe/Paris"),
    "dates": pd.Index(pd.date_range("2026-01-01", periods=9).date),
    "jitter": pd.Index(3.0 * np.arange(9) + 0.02 * np.sin(np.arange(9))),
    "text": SECONDS.astype(str),
    "times of day": pd.Index(SECONDS.time),
    "site and time": pd.MultiIndex.from_product([["north"], SECONDS]),
    "samples": pd.RangeIndex(9),
}
USES = {
    "arx": lambda u, y: arx(u, y, 1, 1, delay=2),
    "els": lambda u, y: els(u.to_numpy(), y, 1, 1, 1),
    "pem": lambda u, y: pem(u, y, 1, 1, 1),
    "compare_orders": lambda u, y: compare_orders(u, y, [(1, 1, 0)]),
    "simulate": lambda u, y: ARMAX([-0.5], [2], []).simulate(u),
    "start": lambda u, y: ARMAX([-0.5], [2], []).simulate(U, start=y),
    "predict": lambda u, y: ARMAX([-0.5], [2], []).predict(u, y),
    "whiteness": lambda u, y: whiteness(y, 2),
}


@pytest.mark.parametrize("clock", [*CLOCKS.values(), pd.bdate_range("2026-01-01", periods=9)])
def test_a_regular_clock_is_accepted(clock):
    assert_allclose(USES["arx"](pd.Series(U, clock[:8]), pd.Series(Y, clock[:8])).coef, [-0.5, 2])


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (range(8, 0, -1), "oldest first"),
        ([0, 1, 2, 2, 3, 4, 5, 6], "at row 3, but time must rise"),
        ([0, 1, 2, 3, 5, 6, 7, 8], "at row 4, but .* no hole"),
    ],
)
def test_any_other_clock_is_refused_with_the_time(use, rows, message):
    for clock in CLOCKS.values():
        index = clock[list(rows)]
        with pytest.raises(ValueError, match=message):
            USES[use](pd.Series(U, index), pd.Series(Y, index))


@pytest.mark.parametrize("clock", CLOCKS.values(), ids=CLOCKS)
def test_a_hole_that_is_skipped_starts_a_run(clock):
    y = pd.Series(Y, clock[[0, 1, 2, 3, 5, 6, 7, 8]])
    predictions = ARMAX([-0.5], [], []).predict(None, y, missing="skip")
    assert np.flatnonzero(np.isnan(predictions)).tolist() == [0, 4]


def test_a_short_step_is_no_hole():
    with pytest.raises(ValueError, match="at row 4, but the record needs equal steps"):
        arx(U, pd.Series(Y, [0, 1, 2, 3, 3.5, 4.5, 5.5, 6.5]), 1, 1, missing="skip")


def test_a_hole_is_named_by_its_time():
    with pytest.raises(ValueError, match="00:00:03 to 2026-03-01 00:00:05"):
        arx(U, pd.Series(Y, SECONDS.delete(4)), 1, 1)


@pytest.mark.parametrize("method", [{"forgetting": 0.9}, {"window": 3}], ids=str)
def test_a_fading_memory_needs_the_oldest_row_first_but_no_equal_steps(method):
    y = pd.Series(Y, SECONDS.delete(4))
    assert_allclose(
        recursive(np.ones(8), y, **method).coef, recursive(np.ones(8), Y, **method).coef
    )
    with pytest.raises(ValueError, match="oldest first"):
        recursive(np.ones(8), y[::-1], **method)
    with pytest.raises(ValueError, match="oldest first"):
        RecursiveLS(1, **method).update(np.ones(8), y[::-1])


def test_a_stream_remembers_the_time_between_updates():
    table, estimator = pd.DataFrame({"a": 1.0, "b": U}, SECONDS[:8]), RecursiveLS(2, window=3)
    estimator.update(table[2:4], Y[2:4])
    estimator.update(table.iloc[4], Y[4])
    for earlier, y in (table[:2], Y[:2]), (table.iloc[3], Y[3]):
        with pytest.raises(ValueError, match="oldest first"):
            estimator.update(earlier, y)


@pytest.mark.parametrize("missing", ["raise", "skip"])
def test_even_times_that_were_rounded_lose_no_row(missing):
    fit = arx(U, pd.Series(Y, np.round(np.arange(8) / 30, 2)), 1, 1, delay=2, missing=missing)
    assert_allclose([*fit.coef, fit.dof], [-0.5, 2, 4])


def test_a_change_of_rate_is_taken_neither_for_holes_nor_for_rounding():
    times = np.cumsum([0, 1, 1, 1, 1, 1.35, 1.35, 1.35])
    with pytest.raises(ValueError, match="at row 5, but the record needs equal steps"):
        arx(U, pd.Series(Y, times), 1, 1, missing="skip")


def test_a_start_belongs_to_the_first_samples():
    model, u = ARMAX([-0.5], [1], []), pd.Series(0.0, SECONDS[1:5])
    assert_allclose(model.simulate(u, start=pd.Series(8.0, SECONDS[1:2])), [8, 4, 2, 1])
    with pytest.raises(ValueError, match="different indexes"):
        model.simulate(u, start=pd.Series(8.0, SECONDS[:1]))
