"""The ellipsoid recipe on part of a sphere, above all a compass that only turns flat."""

from itertools import product

import numpy as np
import pytest

from calfit import CalibrationError, Fit, Model
from calfit.recipes.ellipsoid import Ellipsoid
from support import targets
from support.rover import FIELD, HARD_IRON, SOFT_IRON, readings, turns, worst_heading


def compass_of(rows, **options):
    fit = Ellipsoid(("mx", "my", "mz")[: rows.shape[1]], **options)
    fit.add_many(rows.ravel())
    return fit


def test_exact_readings_give_the_iron_exactly_through_a_fit_and_a_model_saved():
    rows = readings(turns(1), noise=0)
    fit = Fit.from_bytes(compass_of(rows[:70], radius=48).to_bytes())
    fit.add_many(rows[70:].ravel())
    assert fit.to_bytes() == compass_of(rows, radius=48).to_bytes()
    found = Ellipsoid.parameters(Model.from_bytes(fit.solve().to_bytes()))
    np.testing.assert_allclose(found["offset"], HARD_IRON, rtol=1e-9)
    np.testing.assert_allclose(found["matrix"], np.linalg.inv(SOFT_IRON) * 48 / FIELD, rtol=1e-8)
    assert found["radius"] == pytest.approx(48)


@pytest.mark.parametrize("start", range(0, 360, 60))
@pytest.mark.parametrize("circles", [1, -1, 2])
def test_a_circle_between_two_rests_gives_headings_to_a_degree(start, circles):
    headings = start + np.pad(turns(circles), 300, "edge")
    assert worst_heading(compass_of(readings(headings, seed=start)).solve()) < 1


def test_coverage_rises_as_the_circle_closes():
    covered = [compass_of(readings(turns(part))).coverage()[0] for part in (0.5, 0.75, 1, 3)]
    assert covered == sorted(covered)
    assert covered[0] < 0.1
    assert covered[2] > 0.5


@pytest.mark.parametrize("at", [0, 1, 150, 300], ids=["first", "second", "middle", "last"])
@pytest.mark.parametrize("glitch", ["stuck", "scattered", "zeros"])
def test_five_glitches_in_a_row_do_not_move_it(glitch, at):
    wild = np.random.default_rng(0).uniform(-30_000, 30_000, (5, 2))
    wild = {"scattered": wild, "stuck": np.full((5, 2), -4096), "zeros": 0 * wild}[glitch]
    model = compass_of(np.insert(readings(turns(2)), at, wild, axis=0)).solve()
    np.testing.assert_allclose(Ellipsoid.parameters(model)["offset"], HARD_IRON, atol=1)


def to_and_fro(degrees, passes):
    return np.tile(np.r_[np.linspace(0, degrees, 80), np.linspace(degrees, 0, 80)], passes)


WRONG = {
    "a quarter": (readings(turns(0.25)), "do not go all round"),
    "a half": (readings(turns(0.5)), "do not go all round"),
    "a half many times": (readings(to_and_fro(180, 5)), "do not go all round"),
    "two thirds in noise": (readings(to_and_fro(240, 10), noise=16), "too much for a coverage"),
    "an upright axis": (readings(turns(2)) * [1, 0.05], "both axes level"),
    "at rest": (readings(np.zeros(300)), "a cloud"),
    "at rest and quiet": (readings(np.zeros(300), noise=0.4).round(), "whole circle"),
    "stuck": (readings(np.zeros(300), noise=0), "whole circle"),
    "a cloud": (np.random.default_rng(0).uniform(-300, 300, (500, 2)), "a cloud"),
    "glitches inside": (np.r_[readings(turns(2)), HARD_IRON + 60 * np.eye(2)], "glitches"),
}


@pytest.mark.parametrize("case", WRONG)
def test_what_would_give_wrong_headings_is_refused(case):
    rows, message = WRONG[case]
    with pytest.raises(CalibrationError, match=message):
        compass_of(rows).solve()


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize(("upright", "moved"), [(0, "my,mz"), (1, "mx,mz"), (2, "mx,my")])
def test_three_axes_turned_flat_are_told_which_two_to_use(upright, moved, noise):
    rows = readings(turns(2))
    still = np.random.default_rng(1).normal(-700, noise, len(rows))
    with pytest.raises(CalibrationError, match=f"use the two axes that moved.*: {moved}$"):
        compass_of(np.insert(rows, upright, still, axis=1)).solve()


def test_three_axes_of_which_one_moved_are_not_told_to_use_two():
    rows = np.random.default_rng(0).normal(100, 1, (300, 3))
    rows[:, 0] = readings(turns(2))[:, 0]
    with pytest.raises(CalibrationError, match=r"up, down and sideways$"):
        compass_of(rows).solve()


@pytest.mark.parametrize("axes", [1, 4])
def test_other_counts_of_axes_are_refused(axes):
    with pytest.raises(CalibrationError, match="three axes, or two"):
        Ellipsoid(axes)


ON_BOARD = """
from array import array
from binascii import crc32
from calfit import Fit, Model
from calfit.recipes.ellipsoid import Ellipsoid
try:
    from micropython import heap_lock, heap_unlock
except ImportError:
    heap_lock = heap_unlock = int

def locked(function, x, y):
    heap_lock()
    try:
        return function(x, y)
    finally:
        heap_unlock()

fit, out = Ellipsoid(("mx", "my")), array("i", (0, 0))
for row in ROWS:
    locked(fit.add, row, None)
fit.save("fit")
del fit
Fit.load("fit").solve().save("model")
model = Model.load("model")
assert locked(model.predict_into, ROWS[0], out)
print(out[0], out[1], crc32(model.to_bytes()[:-4]))
"""


@pytest.mark.parametrize("target", targets.slow_on(targets.NATIVE, *targets.PICO, "esp32-viper"))
def test_a_board_adds_and_predicts_with_no_heap_and_equals_cpython_bit_for_bit(target):
    rows = readings(45 + turns(1)[::3], noise=0).round().astype(int).tolist()
    rows.insert(20, [-4096, -4096])
    script = f"ROWS = {rows}\n{ON_BOARD}"
    found = targets.run(target, script)
    assert found == targets.run("cpython-plain", script)
    x, y, _ = map(int, found.split())
    assert np.degrees(np.arctan2(y, x)) == pytest.approx(45, abs=0.5)


def tilted(lowest, noise):
    """True directions whose z stays above `lowest`, and their readings without and with noise."""
    time = np.linspace(0, 2 * np.pi, 700)
    z = lowest + (1 - lowest) * (1 + np.sin(5.3 * time)) / 2
    across = np.sqrt(1 - z * z)
    directions = np.column_stack([across * np.cos(17 * time), across * np.sin(17 * time), z])
    exact = 1500 * directions + [400, -250, 120]
    return directions, exact, exact + np.random.default_rng(0).normal(0, 1500 * noise, exact.shape)


@pytest.mark.parametrize(("lowest", "noise"), [(-1, 0.05), (-0.5, 0.03), (0, 0.01), (0.3, 0.003)])
def test_a_gap_that_the_noise_allows_gives_directions_to_a_degree(lowest, noise):
    directions, exact, rows = tilted(lowest, noise)
    found = np.array(list(map(compass_of(rows).solve().predict, exact.tolist())))
    cosines = (found * directions).sum(axis=1) / np.linalg.norm(found, axis=1)
    assert cosines.min() > np.cos(np.radians(1))


@pytest.mark.parametrize(("lowest", "noise"), [(0, 0.03), (0.3, 0.01), (0.5, 0.01), (0.5, 0.02)])
def test_a_noisy_sensor_that_was_never_turned_over_is_refused(lowest, noise):
    with pytest.raises(CalibrationError, match=r"too much for a coverage.*upside down too"):
        compass_of(tilted(lowest, noise)[2]).solve()


@pytest.mark.parametrize("bits", [12, 16])
def test_signed_readings_that_were_read_as_unsigned_are_refused(bits):
    rows = tilted(-1, 0.005)[2].round() % (1 << bits)
    with pytest.raises(CalibrationError, match=f"from 0 to {(1 << bits) - 1}, as a signed number"):
        compass_of(rows).solve()


@pytest.mark.parametrize(("offset", "rail"), [(1000, 2047), (-1400, -2048)])
def test_an_axis_that_is_clipped_is_refused(offset, rail):
    rows = (tilted(-1, 0.005)[2] + [offset, 0, 0]).round().clip(-2048, 2047)
    assert rail in rows[:, 0]
    with pytest.raises(CalibrationError, match="'mx' is clipped"):
        compass_of(rows).solve()


@pytest.mark.parametrize("tilts", [{2}, {1, 3}, {1, 2}], ids=["12", "14", "18"])
@pytest.mark.parametrize("rest", [20, 100])
def test_an_accelerometer_that_only_rests_in_poses_is_calibrated(tilts, rest):
    poses = np.array([p for p in product((-1, 0, 1), repeat=3) if np.abs(p).sum() in tilts])
    exact = 16384 * poses / np.linalg.norm(poses, axis=1, keepdims=True) + [500, -330, 820]
    rows = np.random.default_rng(0).normal(np.repeat(exact, rest, axis=0), 50).round()
    found = Ellipsoid.parameters(compass_of(rows).solve())
    np.testing.assert_allclose(found["offset"], [500, -330, 820], atol=16384 / 200)
