"""What `calfit fit` refuses and in which words, and how `--force` and `--tolerance` overrule it."""

import re
from pathlib import Path

import numpy as np
import pytest

from calfit import Model
from calfit.recipes.ellipsoid import Ellipsoid
from support.commands import calfit

GRAMS = np.array([0, 100, 200, 500, 1000])
MISTYPED = np.array([0, 100, 2000, 500, 1000])
READINGS = 20


def counts(grams):
    return 8000 + 420 * np.asarray(grams, dtype=float)


@pytest.fixture
def stepped(write_log, noise):
    """Writes a run of noisy readings about each level, beside its reference."""

    def write(levels, grams):
        raw = np.repeat(levels, READINGS) + noise(0, 20, READINGS * len(grams))
        return write_log(raw=raw.round(), grams=np.repeat(grams, READINGS))

    return write


def refused(log, *options):
    line = calfit("fit", log, "-o", "out.cal", *options).refusal
    assert not Path("out.cal").exists()
    return line


def saved(log, *options):
    calfit("fit", log, "-o", "out.cal", *options).output  # noqa: B018
    return Model.load("out.cal")


def test_a_dead_sensor_is_named(stepped):
    assert "'raw' did not move beyond its noise" in refused(stepped(counts([0] * 5), GRAMS))


def test_a_sensor_that_died_after_its_first_point_is_named(stepped):
    assert "did not move beyond its noise" in refused(stepped([8040, *counts([0] * 4)], GRAMS))


def test_a_forgotten_weight_names_both_points(stepped):
    line = refused(stepped(counts([0, 100, 200, 200, 1000]), GRAMS))
    assert "did not move between point 3 (grams = 200) and point 4 (grams = 500)" in line


def test_a_clipped_point_is_refused_if_no_line_is_left_without_it(write_log, noise):
    raw = np.r_[noise(800, 3, READINGS).round(), [4095] * READINGS]
    log = write_log(raw=raw, grams=np.repeat([0, 500], READINGS))
    assert "clipped at point 2 (grams = 500)" in refused(log)


def test_a_reading_that_was_still_moving_is_named(write_log, noise):
    grams = np.repeat(GRAMS, READINGS)
    felt = grams.astype(float)
    felt[grams == 500] -= 150 * np.exp(-np.arange(READINGS) / 15)
    log = write_log(raw=counts(felt) + noise(0, 20, len(felt)), grams=grams)
    assert "still moving at point 4 (grams = 500)" in refused(log)


def test_a_curve_is_refused_across_a_gap_in_its_points(stepped):
    grams = [0, 10, 20, 1000]
    line = refused(stepped(counts(grams), grams), "--degree", 3)
    place = re.search(r"do not determine the fit near raw = (\S+): .* lower the degree", line)
    assert counts(20) < float(place[1]) < counts(1000)


def test_a_span_is_not_compensated_from_one_weight_when_warm(write_log, noise):
    points = [(0, 10), (500, 10), (1000, 10), (0, 25), (0, 40)]
    grams, celsius = np.repeat(points, READINGS, axis=0).T
    raw = counts(grams) + 30 * celsius + noise(0, 20, len(grams))
    log = write_log(raw=raw, celsius=celsius + noise(0, 0.1, len(grams)), grams=grams)
    columns = ("-x", "raw,celsius")
    assert "two weights at each of two temperatures" in refused(
        log, *columns, "--recipe", "load-cell"
    )
    as_advised = saved(log, *columns, "--recipe", "load-cell", "--zero-only")
    assert as_advised.predict((counts(700) + 30 * 35, 35)) == pytest.approx(700, abs=1)


def test_a_platform_loaded_only_at_its_centre_is_refused(write_log, noise):
    grams = np.repeat(GRAMS, READINGS)
    left, right = (counts(grams / 2) + noise(0, 20, len(grams)) for _ in range(2))
    log = write_log(left=left, right=right, grams=grams)
    assert "Each input must vary on its own" in refused(log, "-x", "left,right")


def test_a_mistyped_reference_is_named_with_its_line_and_its_true_value(stepped):
    line = refused(stepped(counts(GRAMS), MISTYPED))
    assert f"line {2 + 2 * READINGS}: point 3 (grams = 2000) disagrees with the others" in line
    assert "put its grams at 200:" in line


def test_swapped_references_are_both_named(stepped):
    line = refused(stepped(counts([0, 200, 400, 600, 800, 1000]), [0, 200, 600, 400, 800, 1000]))
    assert "the points do not agree with the fit" in line
    assert "point 3 (grams = 600)" in line
    assert "point 4 (grams = 400)" in line


def test_the_degree_advised_for_a_curved_sensor_passes(stepped):
    shares = np.linspace(0, 1, 8)
    log = stepped(counts(1000 * shares), 600 * shares + 400 * shares**2)
    assert "--degree 2, which --auto finds, passes" in refused(log)
    assert saved(log, "--degree", 2).predict(counts(500)) == pytest.approx(400, abs=0.1)


def test_a_bend_in_a_sweep_is_refused(write_log, noise):
    x = np.linspace(0, 10, 200)
    line = refused(write_log(x=x, y=x**2))
    assert "misses a bend" in line
    assert "--degree 2, which --auto finds, passes" in line


def test_a_curve_that_turns_back_between_rising_points_is_refused(stepped):
    line = refused(stepped(counts([0, 500, 1000]), [0, 900, 1000]), "--degree", 2)
    place = re.search(r"the curve of grams turns back near raw = (\S+),", line)
    assert float(place[1]) == pytest.approx(counts(812.5), rel=0.02)  # the parabola's vertex


def test_a_spike_in_a_sweep_is_named_and_robust_leaves_it_out(write_log, noise):
    grams = np.linspace(0, 990, 100)
    raw = counts(grams) + noise(0, 20, len(grams))
    raw[40] = 5_000_000
    log = write_log(raw=raw, grams=grams)
    line = refused(log)
    assert "line 42: a few wild samples decide the fit, at point 41 (grams = 400)" in line
    assert "--robust leaves them out" in line
    assert saved(log, "--robust").predict(counts(700)) == pytest.approx(700, abs=0.1)


def test_unrelated_columns_are_refused(write_log, noise):
    log = write_log(raw=noise(0, 1, 200), grams=noise(0, 1, 200))
    assert "grams does not depend on raw" in refused(log)


def test_force_saves_the_least_squares_line_and_says_so_wherever_it_is_shown(stepped, fitted):
    log = stepped(counts(GRAMS), MISTYPED)
    why = "point 3 (grams = 2000) disagrees"
    assert f"kept by force: {why}" in calfit("fit", log, "--force", "-o", "out.cal").output
    expected = np.polyfit(counts(GRAMS), MISTYPED, 1)[::-1]
    assert Model.load("out.cal").coefficients()[0] == pytest.approx(expected, rel=1e-3)
    assert f"kept by force: {why}" in calfit("show", "out.cal").output
    verdict = fitted(log, "--force")["verdict"]
    assert (verdict["passed"], verdict["forced"]) == (False, True)
    assert why in verdict["message"]


def test_force_leaves_no_mark_on_a_sound_calibration(stepped):
    assert saved(stepped(counts(GRAMS), GRAMS), "--force").notes["verdict"] == "passed"


@pytest.mark.parametrize(("share", "code"), [(0.95, 1), (1.05, 0)])
def test_fit_and_verify_hold_the_same_points_to_a_tolerance(write_log, share, code):
    """Single readings lie up to 5 g from their point's mean, far beyond the tolerance."""
    levels = counts(GRAMS + np.array([0, 0, 2, 0, 0]))
    worst = np.abs(np.polyval(np.polyfit(levels, GRAMS, 1), levels) - GRAMS).max()
    raw = levels[:, None] + 420 * np.tile([-5, 3, 0, -3, 5], 4)
    log = write_log(raw=raw.ravel(), grams=np.repeat(GRAMS, READINGS))
    saved(log)
    fit = calfit("fit", log, "--tolerance", share * worst, "-o", "held.cal")
    verify = calfit("verify", "out.cal", log, "--tolerance", share * worst)
    assert (fit.code, verify.code, Path("held.cal").exists()) == (code, code, not code)
    assert f"{code} of 5 points over" in verify.out
    assert float(re.search(r"largest error is (\S+),", verify.out)[1]) == pytest.approx(worst, 1e-5)
    if code:
        assert f"an error of {worst:.4g} at point 3 (grams = 200) is over" in fit.refusal


def test_an_ellipsoid_takes_columns_that_are_numbered_from_zero(write_log, noise):
    directions = noise(size=(300, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    gains, offset = np.array([550, 430, 500]), np.array([120, -340, 75])
    x0, x1, x2 = (gains * directions + offset + noise(0, 1, directions.shape)).T
    log = write_log(x0=x0, x1=x1, x2=x2)
    model = saved(log, "-x", "x0,x1,x2", "--recipe", "ellipsoid", "--radius", 1)
    corrected = [model.predict(row.tolist()) for row in gains * np.eye(3) + offset]
    np.testing.assert_allclose(corrected, np.eye(3), atol=0.002)


@pytest.mark.parametrize("options", ["--forget 0.999", "--ridge 0.001", "--no-pool"])
@pytest.mark.parametrize(
    ("applied", "typed"), [([0] * 5, GRAMS), (GRAMS, [0, 100, 200, 600, 1000])], ids=str
)
def test_rows_that_are_not_pooled_are_judged_too(stepped, options, applied, typed):
    assert "not saved" in refused(stepped(counts(applied), typed), *options.split())


def test_an_end_reference_that_the_fit_almost_absorbs_is_refused(stepped):
    assert "do not agree" in refused(stepped(counts([0, 100, 500]), [0, 100, 560]))


def test_one_of_two_points_on_a_rail_is_refused(write_log):
    log = write_log(raw=[1000, 65535], grams=[0, 1000])
    assert "clipped at point 2" in refused(log, "--recipe", "load-cell", "--missing", "none")


def test_a_floating_input_is_not_fitted_to_a_ramp(write_log, noise):
    floating = np.convolve(noise(0, 1, 700), 0.98 ** np.arange(300), "valid")
    assert "not saved" in refused(write_log(x=floating, y=np.linspace(20, 30, len(floating))))


@pytest.mark.parametrize("readings", [1, 5])
def test_a_platform_with_few_readings_at_each_corner_is_saved(write_log, noise, readings):
    gains = np.array([400, 410, 390, 405])
    shares = np.vstack([np.zeros(4), 0.8 * np.eye(4) + 0.05, [0.25] * 4, [0.5] * 4])
    loads = np.repeat(1000 * shares, readings, axis=0)
    cells = 1000 + gains * loads + noise(0, 20, loads.shape)
    log = write_log(**dict(zip("abcd", cells.T, strict=True)), g=loads.sum(axis=1).round())
    model = saved(log, "-x", "a,b,c,d", "-y", "g")
    assert model.coefficients()[0][1:] == pytest.approx(1 / gains, rel=0.01)


@pytest.mark.parametrize("start", [0, 48, 95])
@pytest.mark.parametrize("glitch", [(256, 0, 0), (0, 0, -200)])
def test_glitches_among_an_ellipsoids_readings_do_not_move_it(write_log, noise, start, glitch):
    directions, offset = noise(0, 1, (100, 3)), [120, -80, 200]
    x = 300 * directions / np.linalg.norm(directions, axis=1, keepdims=True) + offset
    x += noise(0, 1, x.shape)
    x[start : start + 5] += glitch
    model = saved(write_log(**dict(zip("xyz", x.T, strict=True))), "--recipe", "ellipsoid")
    assert Ellipsoid.parameters(model)["offset"] == pytest.approx(offset, abs=1.5)


def test_auto_does_not_bend_to_a_wrong_reference(stepped):
    log = stepped(counts(GRAMS), [0, 100, 200, 500, 1100])
    assert "point 5 (grams = 1100) disagrees" in refused(log, "--auto")


def test_verify_leaves_out_the_clipped_point_that_the_fit_did(write_log, noise):
    grams = np.repeat(GRAMS, READINGS)
    log = write_log(raw=np.minimum(100 + 5 * grams + noise(0, 2, 100).round(), 4095), grams=grams)
    assert "point 5" in saved(log, "--tolerance", 1).notes["dropped"]
    assert "0 of 4 points over 1" in calfit("verify", "out.cal", log, "--tolerance", 1).output


@pytest.mark.parametrize(("rail", "sign"), [(0, 1), (4095, -1)])
@pytest.mark.parametrize("strays", [1, 6])
def test_a_point_at_a_rail_is_dropped_though_a_few_readings_left_it(
    write_log, noise, rail, sign, strays
):
    volts = np.repeat([0, 1.25, 2.5], READINGS)
    above = np.maximum(1240 * (volts - 0.13) + noise(0, 5, len(volts)), 0).round()
    above[3 : 3 + 2 * strays : 2] = 1
    model = saved(write_log(raw=rail + sign * above, volts=volts))
    assert "clipped at point 1" in model.notes["dropped"]
    assert model.predict(rail + sign * 1240) == pytest.approx(1.13, abs=0.01)


def test_a_quiet_zero_that_lies_on_the_line_is_kept(write_log, noise):
    lux = np.repeat([0, 100, 200, 400], READINGS)
    raw = np.maximum(9 * lux + noise(0, 1, len(lux)) * (0.5 + lux / 20), 0).round()
    assert "dropped" not in saved(write_log(raw=raw, lux=lux)).notes


def test_an_end_point_that_disagrees_may_be_a_bend_and_an_inner_one_may_not(stepped):
    bend = "If that reference is right, keep it: the sensor bends there"
    grams = np.arange(8) * 100
    assert bend in refused(stepped(counts(grams + 70 * (grams == 700)), grams))
    assert bend not in refused(stepped(counts(grams + 70 * (grams == 300)), grams))


def test_a_load_cell_whose_sign_was_not_extended_is_refused(stepped):
    log = stepped((counts([0, 1000]) - 100_000) % (1 << 24), [0, 1000])
    assert "read as unsigned" in refused(log, "--recipe", "load-cell")


def test_a_discharge_logged_in_whole_percent_makes_a_table(write_log, noise):
    left = np.linspace(100, 0, 600)
    volts = np.interp(left, [0, 5, 10, 20, 50, 80, 100], [3, 3.45, 3.62, 3.72, 3.82, 4, 4.2])
    log = write_log(volts=volts + noise(0, 0.001, 600), percent=left.round())
    model = saved(log, "--recipe", "table")
    assert [model.predict(value) for value in volts] == pytest.approx(left, abs=1)


def test_a_sweep_in_coarse_steps_is_told_to_fit_its_rows(write_log, noise):
    celsius = np.linspace(12, 28, 800)
    log = write_log(raw=500 + 10 * celsius + noise(0, 0.5, 800), celsius=celsius.round())
    assert "is only rounded, log it more finely, or give --no-pool" in refused(log)
    assert saved(log, "--no-pool").predict([750]) == pytest.approx(25, abs=0.1)


def test_standards_weighted_by_their_inverse_squares_determine_a_line(write_log, noise):
    ppm = np.array([1, 2, 5, 10, 20, 50, 100.0])
    log = write_log(raw=(5 + 30 * ppm) * (1 + noise(0, 0.003, 7)), ppm=ppm, w=ppm**-2)
    model = saved(log, "-x", "raw", "-y", "ppm", "--weights", "w")
    assert model.predict(2405) == pytest.approx(80, abs=0.5)


def test_a_prior_does_not_excuse_a_forgotten_weight(stepped, write_log):
    saved(stepped(counts(GRAMS), GRAMS)).save("factory.cal")
    Path("out.cal").unlink()
    prior = "--prior", "factory.cal", "--ridge", 0.001
    assert "since the prior" in refused(write_log(raw=[8100, 8103], grams=[0, 1000]), *prior)
    result = calfit("fit", stepped(counts([0, 1030]), [0, 1000]), *prior)
    assert "bend" not in result.output


def test_auto_takes_a_transform_before_a_polynomial_that_it_beats(write_log, noise):
    water = np.repeat(np.arange(0, 60, 10), READINGS)
    raw = 1200 + 1800 * np.exp(-water / 22) + noise(0, 8, len(water))
    shown = calfit("fit", write_log(raw=raw.round(), water=water), "--auto").output
    assert re.search(r"y ~ 1/x \+ 1/x\^2 .* chosen", shown)
    assert "chose the simplest that passes the verdict" in shown
