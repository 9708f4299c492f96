"""Labels are obeyed or refused, never ignored, whichever argument carries them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas import DataFrame, Series

from lsbook import ARMAX, RecursiveLS, arx, constrained, els, gls, ols, recursive

X, Y = DataFrame({"a": [1, 0], "b": [0, 1]}), [1, 2]
NAMES = ["a", "b", "c"]
BOTH = "'r', 's'.*'s', 'r'"


def test_rows_of_a_stream_go_by_their_labels():
    estimator = RecursiveLS(2)
    estimator.update(Series({"a": 1, "b": 0}), 1)
    estimator.update(Series({"b": 1, "a": 0}), 2.0)
    assert_allclose(estimator.coef, [1, 2])


def test_a_constraint_given_before_the_data_goes_by_its_labels():
    estimator = RecursiveLS(2, constraint=(DataFrame({"b": [1], "a": [0]}), 5))
    estimator.update(X, Y)
    assert_allclose(estimator.coef, [1, 5])


def test_a_prior_goes_by_its_labels():
    assert_allclose(recursive(X, Y, prior=(Series({"b": 20, "a": 10}), 1)).coef[-1], [5.5, 11])


@settings(max_examples=15)
@given(st.lists(st.permutations(NAMES), min_size=6, max_size=6))
def test_no_order_of_any_labelled_argument_changes_the_answer(orders):
    rng = np.random.default_rng(0)
    X, y, A, mean = rng.normal(size=(9, 3)), rng.normal(size=9), [[1.0, 2, 3]], [4.0, 5, 6]
    P0 = np.cov(rng.normal(size=(3, 9)))
    frame, labelled_A = DataFrame(X, columns=NAMES), DataFrame(A, columns=NAMES)[orders[0]]
    variances = Series(P0.diagonal(), NAMES)[orders[1]]
    matrix = DataFrame(P0, NAMES, NAMES).loc[orders[2], orders[3]]
    for plain, labelled in (P0, matrix), (P0.diagonal(), variances):
        expected = recursive(X, y, constraint=(A, 1), prior=(mean, plain)).coef[-1]
        options = {
            "constraint": (labelled_A, 1),
            "prior": (Series(mean, NAMES)[orders[4]], labelled),
        }
        assert_allclose(recursive(frame, y, **options).coef[-1], expected)
        estimator = RecursiveLS(3, **options)
        estimator.update(frame[:4], y[:4])
        estimator.update([row[orders[5]] for _, row in frame[4:].iterrows()], y[4:])
        assert_allclose(estimator.coef, expected)
    assert_allclose(constrained(frame, y, labelled_A.iloc[0], 1).coef, constrained(X, y, A, 1).coef)
    assert_allclose(ols(frame, y).f_test(labelled_A, 1), ols(X, y).f_test(A, 1))


def test_a_list_of_labelled_rows_is_a_table():
    assert_allclose(ols([Series({"a": 1, "b": 0}), Series({"b": 1, "a": 0})], Y).coef, [1, 2])


def test_the_columns_of_v_follow_its_rows():
    V = DataFrame([[1, 0], [0, 1 / 3]], ["r", "s"], ["r", "s"])
    assert_allclose(gls([1, 1], [0, 4], V[["s", "r"]]).coef, 3)
    assert_allclose(gls([1, 1], [0, 4], V.reset_index(drop=True)).coef, 3)


def test_pandas_own_numbering_goes_by_position():
    assert_allclose(ols(X, Y).predict(Series([1, 0])), 1)


def test_the_truth_in_a_plot_goes_by_its_labels():
    fig = recursive(X, Y).plot(truth=Series({"b": 20, "a": 10}))
    assert [ax.lines[1].get_ydata()[0] for ax in fig.axes] == [10, 20]


@pytest.mark.parametrize("fit", [arx, lambda *data: els(*data, 1)], ids=["arx", "els"])
def test_a_model_knows_its_inputs_by_name(fit):
    rng = np.random.default_rng(0)
    U = DataFrame(rng.normal(size=(60, 2)), columns=["fan", "heat"])
    y = ARMAX([-0.5], [[1], [5]], []).simulate(U, rng.normal(size=60))
    model, swapped = fit(U, y, 1, 1).model, U[["heat", "fan"]]
    assert_allclose(model.simulate(swapped), model.simulate(U.to_numpy()))
    assert_allclose(model.predict(swapped, y), model.predict(U.to_numpy(), y))
    with pytest.raises(ValueError, match="'pump'"):
        model.simulate(U.rename(columns={"fan": "pump"}))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: constrained(X, Y, X.set_axis(["r", "s"]), Series({"s": 4, "r": 3})),
            BOTH,
        ),
        (
            lambda: ols(X, Y).f_test(X.set_axis(["r", "s"]), Series({"s": 4, "r": 3})),
            BOTH,
        ),
        (lambda: ols(X, Y).predict(Series({"b": 1, "A": 0})), "'A'"),
        (lambda: ols(X, Y).is_estimable(Series({"b": 1, "A": 0})), "'A'"),
        (lambda: recursive(X, Y, prior=(Series({"b": 1, "A": 0}), 1)), "'A'"),
        (lambda: recursive(X, Y, prior=(0, Series({"b": 1, "A": 1}))), "'A'"),
        (lambda: RecursiveLS(2, weights=Series([1, 2], [1, 0])).update(X, Y), "different indexes"),
        (lambda: gls(X, Y, DataFrame(np.eye(2), [1, 0], [1, 0])), "different indexes"),
        (lambda: arx(X, Y, 0, Series({"b": 1, "a": 0})), "order of the inputs"),
    ],
)
def test_labels_that_cannot_be_obeyed_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_names_of_listed_series_label_their_rows():
    A = [Series({"a": 1, "b": 0}, name="r"), Series({"b": 1, "a": 0}, name="s")]
    assert_allclose(constrained(X, Y, A, Series({"r": 3, "s": 4})).coef, [3, 4])
    for call in (
        lambda: constrained(X, Y, A, Series({"s": 4, "r": 3})),
        lambda: ols(A, Series({"s": 4, "r": 3})),
    ):
        with pytest.raises(ValueError, match="different indexes"):
            call()


@pytest.mark.parametrize("other", [Series({"a": 1}), Series({"a": 1, "c": 0})])
def test_a_list_of_series_gains_no_missing_values(other):
    with pytest.raises(ValueError, match="has columns"):
        ols([Series({"a": 1, "b": 0}), other], Y, missing="skip")


def test_a_list_may_mix_series_and_plain_rows():
    assert_allclose(ols([Series({"a": 1, "b": 0}), [0, 1]], Y).coef, [1, 2])


def test_a_prior_covariance_may_be_a_list_of_labelled_rows():
    P0 = DataFrame([[4, 1], [1, 2]], ["a", "b"], ["a", "b"])
    expected = np.linalg.solve(np.eye(2) + np.linalg.inv(P0), Y)
    for rows in [P0.loc["b"], P0.loc["a"]], [Series({"b": 2, "a": 1}), Series({"a": 4, "b": 1})]:
        assert_allclose(recursive(X, Y, prior=(0, rows)).coef[-1], expected)


def test_a_table_of_b_names_the_inputs():
    b, U = DataFrame([[5], [1]], ["heat", "fan"]), DataFrame({"fan": [1, 0], "heat": [0, 0]})
    for inputs in None, ["fan", "heat"]:
        assert_allclose(ARMAX([], b, [], inputs=inputs).simulate(U), [0, 1])


def test_a_missing_category_is_missing():
    X, y = DataFrame({"one": 1, "x": pd.Categorical([1, 2, None, 4])}), [3, 5, 7, 9]
    with pytest.raises(ValueError, match="NaN in row 2, column 'x'"):
        ols(X, y)
    assert_allclose(ols(X, y, missing="skip").coef, [1, 2])


@pytest.mark.parametrize("shape", [(4,), (4, 1)])
def test_masks_survive_in_a_list(shape):
    x = list(np.ma.masked_equal(np.reshape([1, 2, -999, 4], shape), -999))
    assert_allclose(ols(x, [2, 4, 5, 8], missing="skip").coef, 2)
