"""The library on real MicroPython: the unix port, and stock firmware on emulated boards."""

import pytest

from support import esp32, targets

# Each runs on a fresh board, and prints this many lines.
PARTS = {"load_cell": 1, "ellipsoid": 1, "adcs": 2, "thermistor": 1, "affine": 1, "options": 6}


def across_a_reset(script):
    """An ESP32 that has made so large a fit has no block left to load it into."""
    saving = script.replace("    model = Fit.load(", "    return\n    model = Fit.load(")
    loading = script.replace("    saved(make(), samples)\n", "")
    files = {"saving.py": saving.encode(), "loading.py": loading.encode()}
    with esp32.Esp32("esp32", esp32.installed_library("esp32") | files) as board:
        return board.run("import saving") + board.power_cycle().run("import loading")


@pytest.mark.parametrize("target", targets.slow_on(targets.NATIVE, *targets.PICO, "esp32-viper"))
@pytest.mark.parametrize(
    ("part", "printed"), [("plain", f"{2**30 + 2} clean clean"), ("pooled", ""), ("screened", "")]
)
def test_the_hot_calls_take_no_heap(target, part, printed):
    script = (targets.SCRIPTS / "no_heap.py").read_text() + f"{part}()\nprint('done')\n"
    assert targets.run(target, script).split() == [*printed.split(), "done"]


@pytest.mark.parametrize(
    "target", targets.slow_on([*targets.NATIVE, "unix-plain"], *targets.BOARDS)
)
@pytest.mark.parametrize("part", PARTS)
def test_every_recipe_equals_cpython_bit_for_bit(target, part):
    script = (targets.SCRIPTS / "recipes.py").read_text() + f"{part}()\n"
    short_of_heap = (target, part) == ("esp32-viper", "affine")
    found = across_a_reset(script) if short_of_heap else targets.run(target, script)
    assert found == targets.run("cpython-plain", script)
    assert len(found.splitlines()) == PARTS[part]
    if part == "options":
        assert found.split()[-1] == str(2**24 + 3)


@pytest.mark.parametrize(
    ("target", "rate"),
    [("pico-rp2040", 1500), pytest.param("pico-viper", 200, marks=pytest.mark.slow)],
)
def test_a_hard_interrupt_can_add_and_predict_during_a_solve(target, rate):
    script = (targets.SCRIPTS / "interrupts.py").read_text().replace("TICKS_PER_SECOND", str(rate))
    assert targets.run(target, script).split() == ["0", "0", "0"]


def test_a_divide_leaves_the_hardware_divider_as_it_was():
    script = """
from array import array
from calfit.kernel.program import Memory, Program
do = Program(Memory())
do("divide", do.memory.take(1), 1, do.memory.constant(3))

@micropython.viper
def interrupted_division(interrupt) -> int:
    divider = ptr32(0xD0000060)
    divider[0] = 1000
    divider[1] = 7
    interrupt(None, None)
    return divider[5] * 1000 + divider[4]

print(interrupted_division(do.bind()))
"""
    assert targets.run("pico-rp2040", script) == f"{1000 % 7}{1000 // 7}\n"


def test_a_refusal_under_a_locked_heap_still_names_its_cause():
    script = """
import micropython, sys
from calfit import Fit
fit = Fit("raw")
model = fit.new_model()
fit.add_many([1, 1], [1, 2])
error = None
def attempt():
    micropython.heap_lock()
    try:
        fit.solve_into(model)
    finally:
        micropython.heap_unlock()
try:
    attempt()
except ValueError as error:
    sys.print_exception(error)
"""
    assert "CalibrationError: the input 'raw' is constant" in targets.run("unix-viper", script)
