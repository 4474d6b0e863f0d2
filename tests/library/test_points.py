"""`PointFit`: how readings become points, and that every platform judges them alike."""

import numpy as np
import pytest

from calfit import CalibrationError, Fit, Model, PointFit
from calfit.recipes.load_cell import LoadCell
from support import targets
from support.fitting import fed

GRAMS = np.array([0, 100, 200, 500, 1000])
RAIL = 2**23 - 1


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def runs(rng, grams=GRAMS, readings=40):
    """A row of counts for each weight. The noise is bounded, so none of it is a spike."""
    return 8000 + 420 * np.c_[grams] + rng.uniform(-300, 300, (len(grams), readings))


def pooled(counts, grams=GRAMS, fit=None):
    references = np.repeat(grams, [len(run) for run in counts])
    return fed(fit or PointFit("raw", "grams"), np.concatenate(counts), references)


def line_of(fit):
    return fit.solve().coefficients()[0][::-1]


def test_each_point_has_the_mean_and_variance_of_its_readings(rng):
    counts = runs(rng)
    points = pooled(counts).points()
    assert [(point.count, *point.y) for point in points] == [(40, grams) for grams in GRAMS]
    np.testing.assert_allclose([point.x[0] for point in points], counts.mean(axis=1), 1e-13)
    variances = [point.variance[0] for point in points]
    np.testing.assert_allclose(variances, counts.var(axis=1, ddof=1), 1e-9)


def test_the_line_and_its_errors_are_those_of_the_means_however_long_each_run(rng):
    counts = [
        run[:n] for run, n in zip(runs(rng, readings=500), (500, 20, 33, 64, 25), strict=True)
    ]
    expected, covariance = np.polyfit([run.mean() for run in counts], GRAMS, 1, cov=True)
    model = pooled(counts).solve()
    np.testing.assert_allclose(model.coefficients()[0][::-1], expected, 1e-11)
    assert model.statistics().samples == 5
    errors = model.statistics().standard_errors()[0][::-1]
    np.testing.assert_allclose(errors, np.sqrt(covariance.diagonal()), 1e-6)


def test_noise_in_the_readings_does_not_flatten_the_slope(rng):
    counts = 420 * np.c_[GRAMS] + rng.normal(0, 42_000, (5, 2000))
    assert line_of(pooled(counts))[0] == pytest.approx(1 / 420, rel=0.01)
    assert np.polyfit(counts.ravel(), np.repeat(GRAMS, 2000), 1)[0] < 0.95 / 420


def test_spikes_are_counted_and_left_out_of_the_means(rng):
    counts = runs(rng)
    spikes = np.zeros(counts.shape, dtype=bool)
    spikes[[0, 1, 1, 3, 4], [0, 7, 8, 20, 39]] = True
    fit = pooled(np.where(spikes, [[RAIL], [0], [0], [-RAIL], [RAIL]], counts))
    assert fit.dropped == 5
    means = counts.mean(axis=1, where=~spikes)
    np.testing.assert_allclose([point.x[0] for point in fit.points()], means, 1e-13)


def test_a_reference_within_the_jitter_given_stays_one_point(rng):
    counts, meter = runs(rng), np.c_[GRAMS] + rng.uniform(-10, 10, (5, 40))
    fit = fed(PointFit(jitter=20), counts.ravel(), meter.ravel())
    assert fit.samples == 5
    expected = np.polyfit(counts.mean(axis=1), meter.mean(axis=1), 1)
    np.testing.assert_allclose(line_of(fit), expected, 1e-11)


@pytest.mark.parametrize("jitter", [-1, float("nan"), float("inf")])
def test_a_jitter_that_is_no_distance_is_refused(jitter):
    with pytest.raises(CalibrationError, match="jitter"):
        PointFit(jitter=jitter)


def test_points_beyond_those_listed_are_still_fitted(rng):
    grams = 10 * np.arange(100)
    counts = runs(rng, grams, 24)
    fit = pooled(counts, grams)
    assert fit.samples == 100
    assert [point.number for point in fit.points()] == [*range(1, 65), 100]
    np.testing.assert_allclose(line_of(fit), np.polyfit(counts.mean(axis=1), grams, 1), 1e-11)


def test_a_mistyped_point_beyond_those_listed_is_still_refused(rng):
    grams = 10 * np.arange(100)
    with pytest.raises(CalibrationError, match=r"miss|disagrees"):
        pooled(runs(rng, grams, 10), np.where(grams == 800, 8000, grams)).solve()


def test_a_clipped_point_is_left_out_and_noted(rng):
    counts = runs(rng)
    model = pooled([*counts, np.full(40, RAIL)], [*GRAMS, 25_000]).solve()
    assert model.notes["dropped"] == "the reading is clipped at point 6 (grams = 25000)"
    expected = np.polyfit(counts.mean(axis=1), GRAMS, 1)
    np.testing.assert_allclose(model.coefficients()[0][::-1], expected, 1e-11)
    assert not model.in_range(RAIL)


def test_a_point_has_the_mean_weight_of_its_readings(rng):
    counts, weights = runs(rng), np.c_[[1, 9, 0.5, 4, 2]] * rng.uniform(0.5, 1.5, (5, 40))
    fit = fed(PointFit(weighted=True), counts.ravel(), np.repeat(GRAMS, 40), weights.ravel())
    expected = np.polyfit(counts.mean(axis=1), GRAMS, 1, w=np.sqrt(weights.mean(axis=1)))
    np.testing.assert_allclose(line_of(fit), expected, 1e-11)


@pytest.mark.parametrize("taken", [0, 1, 39, 40, 41, 113, 199])
def test_a_fit_saved_in_mid_point_carries_on_to_the_same_bits(rng, taken):
    counts, grams = runs(rng).ravel(), np.repeat(GRAMS, 40)
    counts[::23] = RAIL
    whole = fed(PointFit(), counts, grams)
    saved = fed(PointFit(), counts[:taken], grams[:taken]).to_bytes()
    reopened = fed(Fit.from_bytes(saved), counts[taken:], grams[taken:])
    assert reopened.to_bytes() == whole.to_bytes()
    assert reopened.solve().to_bytes() == whole.solve().to_bytes()


def test_a_forced_model_keeps_its_refusal_in_its_file(rng):
    fit = pooled(runs(rng), [0, 100, 2000, 500, 1000])
    with pytest.raises(CalibrationError, match=r"point 3 \(grams = 2000\)") as refusal:
        fit.solve()
    reopened = Model.from_bytes(fit.solve(force=True).to_bytes())
    assert reopened.notes == {"verdict": "forced", "reason": str(refusal.value)}


VERDICTS = """
from calfit import CalibrationError, PointFit
for applied, typed in (
    ((0, 100, 200, 500, 1000), (0, 100, 2000, 500, 1000)),
    ((0, 100, 200, 200, 1000), (0, 100, 200, 500, 1000)),
    ((0, 0, 0), (0, 100, 200)),
    ((0, 100, 500), (0, 100, 500)),
):
    fit, noise = PointFit("raw", "grams"), 1
    for load, grams in zip(applied, typed):
        for _ in range(12):
            noise = noise * 75 % 65537
            fit.add(8000 + 420 * load + noise % 61, grams)
    try:
        print(fit.solve().notes["verdict"])
    except CalibrationError as refusal:
        print(refusal)
"""


@pytest.mark.parametrize("target", targets.slow_on(["unix-viper", "pico-rp2040"], *targets.PICO))
def test_a_board_gives_the_hosts_verdict_in_the_same_words(target):
    found = targets.run(target, VERDICTS)
    assert found == targets.run("cpython-plain", VERDICTS)
    mistyped, forgotten, dead, sound = found.splitlines()
    assert (
        "point 3 (grams = 2000) disagrees with the others, which put its grams at 200" in mistyped
    )
    assert "between point 3 (grams = 200) and point 4 (grams = 500)" in forgotten
    assert "'raw' did not move beyond its noise" in dead
    assert sound == "passed"


def test_a_solve_that_is_not_judged_takes_the_verdict_off_the_model(rng):
    fit = pooled(runs(rng))
    model = fit.solve()
    assert model.notes["verdict"] == "passed"
    fit.solve_into(model)
    assert "verdict" not in model.notes


def test_a_tolerance_is_refused_where_the_points_are_not_kept(rng):
    fit = pooled(runs(rng), fit=PointFit(pool=False))
    with pytest.raises(CalibrationError, match="a tolerance needs every point"):
        fit.solve(tolerance=5)


def test_a_coarse_thermometer_that_stands_still_is_not_taken_for_clipped():
    for seed in range(20):
        rng, cell = np.random.default_rng(seed), LoadCell(2)
        for degrees in (10, 35):
            for grams in (0, 200, 500, 1000):
                counts = 8000 + 30 * degrees + (420 + degrees) * grams + rng.normal(0, 20, 15)
                felt = np.rint(16 * rng.normal(degrees, 0.05, 15)) / 16
                cell.add_many(np.c_[counts, felt].ravel().tolist(), [grams] * 15)
        assert cell.solve().predict((8300 + 430 * 1000, 10)) == pytest.approx(1000, abs=1)


@pytest.mark.parametrize("grams", [(0, 500), (0, 200, 500, 1000)])
@pytest.mark.parametrize("readings", [4, 5])
def test_two_spikes_among_a_few_readings_are_dropped_or_refused(grams, readings):
    for seed in range(20):
        rng, fit = np.random.default_rng(seed), PointFit()
        for weight in grams:
            raw = rng.normal(8000 + 420 * weight, 20, readings).round()
            if weight == grams[-1]:
                raw[rng.choice(readings, 2, replace=False)] += rng.uniform(1e4, 3e5, 2).round()
            fit.add_many(raw.tolist(), [weight] * readings)
        try:
            assert fit.solve().predict(8000 + 420 * 500) == pytest.approx(500, abs=grams[-1] / 100)
        except CalibrationError as refusal:
            assert f"(y = {grams[-1]})" in str(refusal)


def test_a_scattered_log_too_long_to_list_is_refused_for_its_spike():
    fit = PointFit()
    for at in range(200):
        fit.add(at + 900 * (at == 150), 2 * at)
    with pytest.raises(CalibrationError, match="too many to tell which is wrong"):
        fit.solve()
