"""What a board's heap, stack and RAM for machine code have room for."""

import pytest

from calfit import Fit
from calfit.recipes.table import Table
from support import esp32, pico, targets
from support.fitting import fed

# Between them, these take each path through the parser and the builders.
TERMS = ("x", "1/(y+273.15) ~ log(x/0.001) + log(x/0.001)^3", "log(y) ~ 1/x + hinge(x,2.5)")
TERMS += ("x^-1.2 + exp(-x/1e25)*sqrt((x+1)^2)", "table")
READINGS, REFERENCES = [1, 2, 3, 4, 5], [30, 23, 19, 16, 14]
LOAD = "from calfit import named\nprint(named.load('sensor').predict(3.5))\n"


def calibration(terms):
    model = fed(Table() if terms == "table" else Fit(terms=terms), READINGS, REFERENCES).solve()
    if terms != "x":
        model.tare(2)
    return {"calibrations/sensor.cal": model.to_bytes()}, pytest.approx(model.predict(3.5))


def holding(kilobytes):
    return f"held = [bytearray(1000) for _ in range({kilobytes} * 1024 // 1000)]\n"


@pytest.mark.usefixtures("pico_image")
@pytest.mark.parametrize("terms", targets.slow_on(TERMS, *TERMS[:-1]))
def test_a_calibration_loads_from_eight_imports_deep_on_a_pico(terms):
    files, expected = calibration(terms)
    files |= {f"level{at}.py": f"import level{at + 1}".encode() for at in range(1, 8)}
    with pico.Pico(pico.installed_library() | files | {"level8.py": LOAD.encode()}) as board:
        assert float(board.run("import level1")) == expected


@pytest.mark.parametrize("chip", targets.slow_on(esp32.CHIPS, "esp32"))
@pytest.mark.parametrize("terms", targets.slow_on(TERMS, *TERMS[:1], *TERMS[2:]))
def test_a_calibration_loads_with_100_kb_held(chip, terms):
    files, expected = calibration(terms)
    with esp32.Esp32(chip, esp32.installed_library(chip) | files) as board:
        assert float(board.run(holding(100) + LOAD)) == expected


def test_a_load_that_has_no_room_says_what_to_do():
    script = """
from calfit import named
held = []
try:
    while True:
        held.append(bytearray(1000))
except MemoryError:
    del held[-8:]
try:
    named.load('sensor')
except MemoryError as error:
    print(error)
"""
    with esp32.Esp32("c3", esp32.installed_library("c3") | calibration("x")[0]) as board:
        assert "load the calibration, or make the fit, before" in board.run(script)


@pytest.mark.parametrize(
    ("terms", "more"),
    [(TERMS[0], []), (TERMS[1], ["arithmetic", "functions"]), ("table", ["searching"])],
)
def test_predicting_loads_only_the_machine_code_that_it_needs(terms, more):
    script = """
import sys
from calfit import Model
Model.load("sensor.cal").predict(3)
print(*sorted(name[20:] for name in sys.modules if name.startswith("calfit.kernel.viper.")))
"""
    (saved,) = calibration(terms)[0].values()
    loaded = targets.run("unix-viper", script, {"sensor.cal": saved}).split()
    assert loaded == sorted(["ports", "predicting", *more])


@pytest.mark.slow
@pytest.mark.parametrize("target", ["pico-rp2040", *targets.ESP32])
@pytest.mark.parametrize("inputs", [31, 35])
def test_the_largest_fits_have_room(target, inputs):
    script = f"""
from calfit import Fit
fit = Fit({inputs}, 8)
x, y = [0] * {inputs}, [0] * 8
for at in range({inputs} + 1):
    x[at - 1] = at and 1
    y[:] = [at * output + 5 for output in range(1, 9)]
    fit.add(x, y)
    x[at - 1] = 0
x[2] = 2
print(fit.solve().predict(x))
"""
    expected = [6.0 * output + 5 for output in range(1, 9)]
    assert targets.run(target, script) == f"{expected}\n"


@pytest.mark.slow
def test_a_load_cell_is_calibrated_and_saved_with_little_heap():
    script = """
import gc
gc.collect()
ballast = bytearray(gc.mem_free() - 90 * 1024)
from calfit.recipes.load_cell import LoadCell
cell = LoadCell()
for grams in (0, 100, 500):
    for at in range(30):
        cell.add(8000 + 420 * grams + at * 7 % 23, grams)
model = cell.solve()
model.save("scale.cal")
print(round(model.predict(8011 + 420 * 300)))
"""
    assert targets.run("pico-rp2040", script) == "300\n"


def test_a_heap_that_is_full_of_garbage_is_not_collected_at_every_step():
    script = """
import gc
from calfit.programs import collect_often
gc.collect()
free = gc.mem_free()
for _ in range(60):
    bytes(512)
collect_often()
print(gc.threshold() >= ((free >> 10) - 2) ** 2)
"""
    assert targets.run("c3-viper", script) == "True\n"
