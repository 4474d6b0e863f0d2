import math
import sys
from array import array
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures

from calfit import CalibrationError, Fit
from support import nist
from support.fitting import fed, noisy_plane


def test_three_points_give_their_line():
    model = fed(Fit(), [0, 1, 2], [1, 3, 5]).solve()
    assert model.coefficients() == [[1, 2]]
    assert model.predict(10) == 21


@pytest.mark.parametrize(
    ("inputs", "outputs", "degree", "intercept"),
    [(1, 1, 1, True), (3, 2, 1, True), (3, 1, 1, False), (2, 2, 2, True), (2, 1, 2, False)],
)
def test_agrees_with_scikit_learn(inputs, outputs, degree, intercept):
    rng = np.random.default_rng(1)
    x = rng.uniform(-1, 1, (200, inputs))
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform(x)
    y = terms @ rng.uniform(1, 2, (terms.shape[1], outputs)) + rng.normal(1, 0.1, (200, outputs))
    expected = LinearRegression(fit_intercept=intercept).fit(terms, y)
    model = fed(Fit(inputs, outputs, degree, intercept=intercept), x, y).solve()
    wanted = np.column_stack([expected.intercept_, expected.coef_]) if intercept else expected.coef_
    np.testing.assert_allclose(model.coefficients(), wanted, rtol=1e-12)
    out = np.zeros(y.size)
    assert model.predict_many(x.ravel(), out) == len(x)
    np.testing.assert_allclose(out, expected.predict(terms).ravel(), atol=1e-12)


@given(st.lists(st.tuples(*[st.integers(-(2**23), 2**23)] * 2), min_size=3, max_size=20))
def test_a_line_through_counts_equals_the_exact_fractions(points):
    xs, ys = zip(*points, strict=True)
    fit = fed(Fit(), xs, ys)
    if len(set(xs)) < 2 or len(set(ys)) < 2:
        with pytest.raises(CalibrationError, match="is constant"):
            fit.solve()
        return
    mean_x, mean_y = Fraction(sum(xs), len(xs)), Fraction(sum(ys), len(ys))
    slope = sum((x - mean_x) * (y - mean_y) for x, y in points) / sum((x - mean_x) ** 2 for x in xs)
    model = fit.solve()
    for x in xs:
        assert model.predict(x) == pytest.approx(float(mean_y + slope * (x - mean_x)), abs=1e-6)


def test_a_slope_on_unix_timestamps_has_nine_digits():
    times = [1_800_000_000 + 7 * at for at in range(500)]
    model = fed(Fit(), times, [20 + 1.25e-4 * (time - times[0]) for time in times]).solve()
    assert model.coefficients()[0][1] == pytest.approx(1.25e-4, rel=1e-9)


@pytest.mark.parametrize("name", nist.NAMES)
def test_nist_with_any_row_first(reference_data, name):
    data = nist.load(reference_data, name)
    ranges = list(zip(data.x.min(0), data.x.max(0), strict=True))
    solved = 0
    for first in range(len(data.y)):
        x, y = np.roll(data.x, -first, 0), np.roll(data.y, -first)
        model = fed(Fit(**data.options, ranges=ranges), x, y).solve()
        assert data.digits(model.coefficients()[0]) >= 9
        try:
            model = fed(Fit(**data.options), x, y).solve()
        except CalibrationError as error:
            assert "too few digits" in str(error) or "depends on" in str(error)
        else:
            assert data.digits(model.coefficients()[0]) >= 5
            solved += 1
    assert solved > len(data.y) / 2


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ((1, math.nan), 1),
        ((1, 2), math.inf),
        ((1,), 1),
        ((1, 2, 3), 1),
        ((1, 2), (1, 2)),
        ((1, None), 1),
        ("12", 1),
        ((1e100, 2), 1),  # finite, but its square's square is not
    ],
)
@pytest.mark.parametrize("rows", [0, 9])
def test_a_bad_sample_changes_nothing(x, y, rows):
    inputs, outputs = noisy_plane(inputs=2, rows=20)
    fit = fed(Fit(2, degree=2, ranges=[(-9, 9)] * 2), inputs[:rows], outputs[:rows])
    assert fit.add(x, y) is False
    assert (fit.samples, fit.rejected) == (rows, 1)
    clean = fed(Fit(2, degree=2, ranges=[(-9, 9)] * 2), inputs, outputs)
    assert fed(fit, inputs[rows:], outputs[rows:]).to_bytes() == clean.to_bytes()


def test_a_block_skips_its_bad_rows_and_refuses_a_wrong_size():
    fit = Fit(2)
    assert fit.add_many([0, 0, 1, 0, math.nan, 0, 0, 1], array("h", (1, 3, 9, 4))) == 3
    assert fit.add_many([1, 2, 3], [1]) == fit.add_many([1, 2], [1, 2]) == 0
    assert fit.add_many([], []) == 0
    assert fit.solve().coefficients() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("fit", "x", "y", "message"),
    [
        (Fit(), [], [], "too few samples: 0"),
        (Fit("raw", degree=2), [1, 2], [1, 2], r"too few samples: 2, where 1, raw, raw\^2 need 3"),
        (Fit(("a", "b")), [(1, 5), (2, 5), (3, 5)], [1, 2, 4], "input 'b' is constant"),
        (Fit(1, "grams"), [1, 2, 3], [4, 4, 4], "output 'grams' is constant"),
        (Fit(("a", "b")), [(1, 0.3), (2, 0.5), (4, 0.9)], [1, 2, 4], "term 'b' depends"),
        (Fit(("a", "b")), [(1, 1), (2, 2.00001), (4, 4)], [1, 2, 4], "'b' is so close"),
        (Fit(terms="x + step(x,9)"), [1, 2, 3], [1, 2, 4], r"'step\(x,9\)' depends"),
    ],
)
def test_a_refusal_names_its_cause(fit, x, y, message):
    with pytest.raises(CalibrationError, match=message):
        fed(fit, x, y).solve()


def test_repeated_readings_do_not_make_up_for_too_few_references():
    grams = np.tile([0, 500], 200)
    fit = fed(Fit(degree=3), grams * 420 + np.random.default_rng(0).normal(0, 30, 400), grams)
    with pytest.raises(CalibrationError, match=r"distinct reference values of 'y': 2, .* need 4"):
        fit.solve()
    fed(fit, [42_000, 126_000], [100, 300])
    assert fit.solve().predict(125 * 420) == pytest.approx(125, abs=0.5)


def test_too_few_samples_mentions_those_rejected():
    fit = Fit(2)
    fit.add(1, 1)
    with pytest.raises(CalibrationError, match="1 were rejected, the last for the wrong number"):
        fit.solve()


def test_one_reference_is_enough_for_a_line_through_zero():
    assert fed(Fit(intercept=False), [4, 4], [10, 10]).solve().coefficients() == [[2.5]]


def test_a_refusal_leaves_the_last_good_model():
    model = fed(Fit(), [0, 1], [1, 3]).solve()
    with pytest.raises(CalibrationError):
        fed(Fit(), [5, 5], [1, 2]).solve_into(model)
    with pytest.raises(CalibrationError, match="another kind of fit"):
        fed(Fit(degree=2), [0, 1, 2], [0, 1, 4]).solve_into(model)
    assert model.predict(10) == 21


def test_a_solved_model_is_independent_of_later_samples():
    fit = fed(Fit(), [0, 1], [1, 3])
    first = fit.solve()
    second = fed(fit, [2], [11]).solve()
    assert (first.predict(1), second.predict(1)) == (3, 5)


def test_an_unsolved_model_gives_no_prediction():
    model, out = Fit().new_model(), array("f", [7])
    assert model.predict_into(1, out) is False
    assert (out[0], model.in_range(0)) == (7, False)
    for use in (lambda: model.predict(1), model.coefficients, model.to_bytes):
        with pytest.raises(CalibrationError, match="unsolved"):
            use()


def test_an_integer_prediction_is_scaled_rounded_and_saturated():
    model, out = fed(Fit(), [0, 8], [0, 1]).solve(scale=100), array("h", [0])
    for x, wanted in ((3, 38), (1, 12), (-3, -38), (10**6, 32767), (-(10**6), -32768)):
        assert model.predict_into(x, out)
        assert out[0] == wanted


@pytest.mark.parametrize(("x", "out"), [((1, 2), array("f", [0])), (1, [0]), (1, array("f"))])
def test_a_misshapen_prediction_raises(x, out):
    with pytest.raises(ValueError, match="for each"):
        fed(Fit(), [0, 1], [1, 3]).solve().predict_into(x, out)


def test_the_largest_fit_works():
    x, y = noisy_plane(rows=80, inputs=35, outputs=8)
    expected = np.linalg.lstsq(np.column_stack([np.ones(80), x]), y, rcond=None)[0].T
    for options in ({}, {"ridge": 1e-12, "weighted": True}):
        model = fed(Fit(35, 8, **options), x, y).solve()
        np.testing.assert_allclose(model.coefficients(), expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": 36}, "1 to 35 inputs"),
        ({"outputs": 9}, "1 to 8 outputs"),
        ({"inputs": 8, "degree": 2}, "36 terms at most"),
        ({"inputs": 30, "degree": 10**9}, "36 terms at most"),
        ({"degree": 0}, "whole number from 1"),
        ({"inputs": ("a", "a")}, "same name"),
        ({"inputs": ("a\nb",)}, "plain text"),
        ({"ranges": [(0, 1), (0, 1)]}, "ranges needs 1"),
        ({"ranges": (0, 1)}, "ranges needs 1"),
        ({"forget": 1.5}, "forget must be"),
        ({"ridge": -1}, "ridge must be"),
        ({"degree": 2, "terms": "x"}, "not both"),
    ],
)
def test_a_bad_setting_is_refused(options, message):
    with pytest.raises(CalibrationError, match=message):
        Fit(**options)


@pytest.mark.parametrize("weighted", [False, True])
def test_no_sample_is_lost_between_the_tiers_of_a_long_run(weighted):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-1, 1, 5000), rng.normal(size=5000)
    fit = Fit.from_bytes(fed(Fit(degree=2, weighted=weighted), x[:3000], y[:3000]).to_bytes())
    model = fed(fit, x[3000:], y[3000:]).solve()
    assert model.statistics().samples == 5000
    np.testing.assert_allclose(model.coefficients()[0], np.polyfit(x, y, 2)[::-1], rtol=1e-11)


def test_a_reference_of_zero_tells_a_fit_through_zero_nothing():
    grams = np.tile([0, 500], 50)
    counts = grams * 420 + np.random.default_rng(0).normal(0, 30, 100)
    with pytest.raises(CalibrationError, match=r": 1, .* need 2 besides zero"):
        fed(Fit(degree=2, intercept=False), counts, grams).solve()
    with pytest.raises(CalibrationError, match="besides zero"):
        fed(Fit(intercept=False), counts[::2], grams[::2]).solve()


def test_models_in_different_threads_do_not_disturb_each_other():
    models = [fed(Fit(), [1, 2], [slope + 1, 2 * slope + 1]).solve() for slope in (3, 7)]
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(2) as pool:
            found = list(pool.map(lambda model: model.coefficients(), models * 200))
    finally:
        sys.setswitchinterval(usual)
    assert found == [[[1, 3]], [[1, 7]]] * 200
