import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from calfit import CalibrationError, Fit
from support import targets
from support.fitting import fed, noisy_plane


def test_weights_equal_scikit_learns():
    x, y = noisy_plane(outputs=2)
    weights = np.random.default_rng(1).uniform(0.1, 10, len(x))
    expected = LinearRegression().fit(x, y, weights)
    found = fed(Fit(3, 2, weighted=True), x, y, weights).solve().coefficients()
    np.testing.assert_allclose(found, np.column_stack([expected.intercept_, expected.coef_]), 1e-12)


@pytest.mark.parametrize("weight", [0, -1, float("nan"), None])
def test_a_bad_weight_rejects_only_its_own_sample(weight):
    fit = Fit(weighted=True)
    assert not fit.add(1, 1, weight)
    assert fit.add(1, 1)
    assert fit.samples == 1


def test_forgetting_is_an_exponential_weight():
    x, y = noisy_plane()
    expected = LinearRegression().fit(x, y[:, 0], 0.9 ** np.arange(len(x))[::-1])
    found = fed(Fit(3, forget=0.9), x, y).solve().coefficients()[0]
    np.testing.assert_allclose(found, [expected.intercept_, *expected.coef_], rtol=1e-11)


def test_forgetting_tracks_a_drifting_gain():
    x = np.random.default_rng(0).uniform(0, 100, 2000)
    model = fed(Fit(forget=0.95), x, np.linspace(2, 3, 2000) * x).solve()
    assert model.coefficients()[0][1] == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize(("stuck", "noise"), [(1000, 0), (2500, 0), (2500, 3), (2500, 25)])
def test_a_million_stuck_samples_give_no_wrong_model(stuck, noise):
    script = f"""
import random
from array import array
from calfit import CalibrationError, Fit
random.seed(1)
fit = Fit(forget=0.99)
model = fit.new_model()
def sweep(gain):
    for x in range(1000, 4000, 5):
        fit.add(x, gain * x + random.uniform(-1, 1))
    fit.solve_into(model)
sweep(2)
xs = array("h", ({stuck} + random.randint(-{noise}, {noise}) for _ in range(50)))
ys = array("d", (2 * {stuck} + random.uniform(-1, 1) for _ in xs))
worst = 0
for _ in range(20_000):
    fit.add_many(xs, ys)
    try:
        fit.solve_into(model)
    except CalibrationError as error:
        refusal = error
    worst = max(worst, abs(model.predict(4000) - 8000), abs(model.predict(1000) - 2000))
print(refusal)
sweep(3)
print(fit.samples, worst, model.predict(3000))
"""
    refusal, figures = targets.run("unix-viper", script).splitlines()
    samples, worst, recovered = map(float, figures.split())
    assert "'x' has barely moved" in refusal
    assert samples > 1_000_000
    assert worst < 20  # of a span of 6000; fitting the noise would be out by 3000
    assert recovered == pytest.approx(9000, rel=0.005)


@pytest.mark.parametrize("rows", [60, 4])
@pytest.mark.parametrize("degree", [1, 2])
def test_ridge_equals_scikit_learns_whichever_sample_is_first(degree, rows):
    x, y = noisy_plane(rows=rows, outputs=2)
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform(x)
    scaler = StandardScaler().fit(terms)
    ridge = Ridge(alpha=2.5).fit(scaler.transform(terms), y)
    slopes = ridge.coef_ / scaler.scale_
    expected = np.column_stack([ridge.intercept_ - slopes @ scaler.mean_, slopes])
    for first in range(3):
        fit = fed(Fit(3, 2, degree, ridge=2.5), np.roll(x, first, 0), np.roll(y, first, 0))
        np.testing.assert_allclose(fit.solve().coefficients(), expected, rtol=1e-10)


def test_ridge_towards_a_prior_equals_ridge_on_what_the_prior_misses():
    x, y = noisy_plane(inputs=2)
    prior = fed(Fit(2, degree=2), x, y).solve()
    expand = PolynomialFeatures(2, include_bias=False).fit_transform
    scaler = StandardScaler().fit(expand(x))
    field, missed = x[[x.sum(axis=1).argmin(), x.sum(axis=1).argmax()]], np.array([0.8, -0.3])
    ridge = Ridge(alpha=0.5).fit(scaler.transform(expand(field)), missed)
    measured = [prior.predict(row) for row in field] + missed
    fit = Fit.from_bytes(Fit(2, degree=2, ridge=0.5, prior=prior).to_bytes())
    model = fed(fit, field, measured).solve()
    change = [model.predict(row) - prior.predict(row) for row in x]
    np.testing.assert_allclose(change, ridge.predict(scaler.transform(expand(x))), atol=1e-9)
    assert all(model.in_range(row) for row in x)


def test_one_field_point_moves_only_the_zero_of_a_prior():
    prior = fed(Fit(degree=2), [0, 1, 2, 3], [3, 4, 7, 12]).solve()
    model = fed(Fit(degree=2, ridge=1, prior=prior), [2], [9]).solve()
    np.testing.assert_allclose(model.coefficients(), [[5, 0, 1]], atol=1e-12)


def test_a_prior_with_other_terms_is_refused():
    with pytest.raises(CalibrationError, match="must be the same"):
        Fit(degree=2, ridge=1, prior=fed(Fit(), [0, 1], [0, 1]).solve())


def test_tare_moves_the_zero_and_keeps_the_span():
    model = fed(Fit(), [0, 1, 2], [1, 3, 5]).solve(scale=1000)
    model.tare(10)
    assert (model.predict(10), model.predict(11)) == (0, 2000)
    model.tare(10, 50)
    assert (model.predict(10), model.coefficients()) == (50_000, [[1, 2]])


def test_tare_of_a_transformed_output_hits_the_value():
    model = fed(Fit(terms="log(y) ~ x"), [0, 1, 2], [1, 2, 4]).solve()
    model.tare(1, 3)
    assert [model.predict(1), model.predict(2)] == pytest.approx([3, 5])


def curve(x):
    return 0.1 * x + 1e-6 * x * x


def factory():
    x = np.arange(0, 4001, 500)
    return fed(Fit(degree=2), x, curve(x)).solve()


@pytest.mark.parametrize("forget", [1, 0.999])
def test_noisy_repeats_at_one_reference_move_only_the_zero_of_a_prior(forget):
    x = np.random.default_rng(0).normal(10, 5, 1000)
    model = fed(Fit(degree=2, ridge=0.001, prior=factory(), forget=forget), x, 0 * x).solve()
    assert model.predict(4000) == pytest.approx(curve(4000) - curve(10), abs=0.1)


def test_a_refined_calibration_can_be_refined_again():
    once = fed(Fit(degree=2, ridge=0.001, prior=factory()), [9, 11, 10], [0, 0, 0]).solve()
    twice = fed(Fit(degree=2, ridge=0.001, prior=once), [0, 4000], [2, 422]).solve()
    direct = fed(Fit(degree=2, ridge=0.001, prior=factory()), [0, 4000], [2, 422]).solve()
    np.testing.assert_allclose(twice.coefficients(), direct.coefficients(), rtol=1e-9)


def test_a_prior_with_its_inputs_in_another_order_is_refused():
    prior = fed(Fit(("counts", "celsius")), *noisy_plane(inputs=2)).solve()
    with pytest.raises(CalibrationError, match="counts, celsius: give them in that order"):
        Fit(("celsius", "counts"), ridge=1, prior=prior)
    with pytest.raises(CalibrationError, match="must be a Model"):
        Fit(2, ridge=1, prior="scale.cal")


def test_a_spike_does_not_lock_out_a_forgetting_fit():
    x = np.random.default_rng(0).uniform(0, 4000, 4000)
    fit = fed(Fit(forget=0.99), [0, 8_388_607], [0, 1])
    assert fed(fit, x, x / 10).solve().predict(4000) == pytest.approx(400)
