"""Tables, against numpy's interpolation."""

import numpy as np
import pytest

from calfit import CalibrationError, Fit, Model
from calfit.recipes.table import Table
from support import targets
from support.fitting import fed


def knots(count):
    rng = np.random.default_rng(count)
    x = np.sort(rng.uniform(-50, 100, count))
    return x, np.cumsum(rng.uniform(0, 3, count).round())


@pytest.mark.parametrize("count", [2, 3, 17, 256])
def test_a_table_goes_through_its_points_in_any_order_and_is_held_at_its_ends(count):
    x, y = knots(count)
    y[-1] += 1
    order = np.random.default_rng(0).permutation(count)
    fit = fed(Table(pool=False), x[order], y[order])
    model = Model.from_bytes(Fit.from_bytes(fit.to_bytes()).solve(force=True).to_bytes())
    probes = np.concatenate([x, np.linspace(-80, 130, 99)])
    found = [model.predict(value) for value in probes.tolist()]
    np.testing.assert_allclose(found, np.interp(probes, x, y), atol=1e-11)
    assert Table.parameters(model)["points"] == np.column_stack([x, y]).tolist()
    assert len(model.to_bytes()) < 400 + 24 * count


@pytest.mark.parametrize("target", targets.slow_on(targets.NATIVE, "pico-viper", "esp32-viper"))
def test_a_board_predicts_from_a_table_with_the_same_bits_and_no_heap(target):
    x, y = knots(256)
    model = fed(Table(pool=False), x, y).solve(force=True)
    model.tare(3)
    model.clamp(-100, 200)
    probes = np.concatenate([x[::5], np.nextafter(x[::7], -99), np.linspace(-80, 130, 40), [0]])
    script = """
import micropython
from array import array
from calfit import Model
model = Model.load("model")
with open("probes", "rb") as file:
    xs = array("d", file.read())
out = xs[:]
def run():
    micropython.heap_lock()
    model.predict_many(xs, out)
    micropython.heap_unlock()
run()
print(bytes(out).hex())
"""
    found = targets.run(target, script, {"model": model.to_bytes(), "probes": probes.tobytes()})
    assert found.strip() == np.array([model.predict(x) for x in probes.tolist()]).tobytes().hex()


TANK = """
from calfit.recipes.table import Table
fit = Table("mm", "litres")
for mm, litres in ((0, 0), (100, 20), (250, 90), (400, 130), (251, 90), (101, 20)):
    for at in range(12):
        fit.add(mm + at % 3 - 1 + 900 * (at == 5), litres)
model = fit.solve()
print(model.to_bytes().hex(), round(model.predict(175.5)), round(model.invert(110)))
"""


@pytest.mark.parametrize(
    "target",
    targets.slow_on(["unix-viper", "pico-rp2040", *targets.ESP32], "pico-rp2040", "esp32-viper"),
)
def test_a_board_pools_a_sweep_up_and_down_into_the_same_table(target):
    found = targets.run(target, TANK)
    assert found == targets.run("cpython-plain", TANK)
    assert found.split()[1:] == ["55", "325"]


def test_a_table_that_turns_back_names_its_points():
    fit = fed(Table("volts", "percent"), [3.2, 3.5, 3.7, 3.9, 4.2], [0, 10, 84, 70, 100])
    with pytest.raises(CalibrationError, match=r"turns back between point 3 \(percent = 84\) and"):
        fit.solve()


def test_a_table_with_a_flat_end_is_inverted_at_its_slope():
    model = fed(Table(pool=False), [3, 3.2, 4.2, 4.3], [0, 0, 100, 100]).solve()
    assert [model.invert(y) for y in (0, 50, 100)] == pytest.approx([3.2, 3.7, 4.2])
    with pytest.raises(CalibrationError, match="does not reach"):
        model.invert(101)


def test_what_a_table_cannot_do_is_refused():
    fit = fed(Table(), [1, 2], [1, 4])
    for call, message in (
        (lambda: fit.solve().coefficients(), "points, not coefficients"),
        (lambda: fit.solve(tolerance=1), "no tolerance"),
        (lambda: fit.solve_into(fit.solve()), r"use solve\(\)"),
        (lambda: Table(ridge=1), "no such option"),
        (lambda: Table(2), "one reading"),
        (lambda: fed(Table(pool=False), range(257), range(257)).solve(), "256 points at most"),
    ):
        with pytest.raises(CalibrationError, match=message):
            call()


def test_references_that_lie_close_together_stay_apart():
    x, y = [100, 2000, 3000, 3500, 4000], [0, 50, 99, 99.6, 100]
    assert Table.parameters(fed(Table(), x, y).solve())["points"] == np.c_[x, y].tolist()


def test_a_flat_stretch_is_not_pooled_into_one_point():
    with pytest.raises(CalibrationError, match="do not pool them"):
        fed(Table(), [2.5, 3, 3.6, 4.1], [0, 0, 20, 100]).solve()
    assert fed(Table(), [2.5, 3.6, 3, 4.1], [0, 20, 0, 100]).solve().predict(3) == 0


@pytest.mark.slow
@pytest.mark.parametrize("target", targets.ESP32)  # which have less heap than a Pico
def test_a_board_has_room_to_make_the_longest_table(target):
    script = """
from calfit.recipes.table import Table
fit = Table()
for at in range(256):
    fit.add(3 * at, at * at)
model = fit.solve()
del fit
model.save("table.cal")
print(model.predict(3 * 255 - 1.5))
"""
    assert float(targets.run(target, script)) == (254**2 + 255**2) / 2
