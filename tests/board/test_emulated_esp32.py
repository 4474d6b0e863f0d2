"""Whole jobs on stock MicroPython on an emulated ESP32 and C3, through the real commands."""

import re
from pathlib import Path

import pytest

from calfit import Model
from support import jobs
from support.commands import calfit, mpremote, run_module, session_script
from support.esp32 import CHIPS, Esp32, installed_library
from support.esp32_bridge import bridged

pytestmark = pytest.mark.parametrize("chip", CHIPS)

NAMES = {"esp32": "ESP32", "c3": "ESP32-C3"}
VOLTS = (0.5, 1.5, 2.5)
# The emulators' ADCs read a constant. This one has an offset, a gain error and some noise, and is
# given the next voltage whenever the session begins to watch for a point.
DRIVER = f"""
from calfit.bench.steady import Sensor

applied, reads = {[0, 0, *VOLTS]}, 0

def restart(sensor, restart=Sensor.restart):
    applied.pop(0)
    restart(sensor)

Sensor.restart = restart

def read():
    global reads
    reads += 1
    return 640 + round(19_200 * applied[0]) + reads * 7 % 5 - 2
"""
COMPASS = """
import math
turned = 0

def read():
    global turned
    turned += 0.2
    return round(500 + 2400 * math.cos(turned)), round(-300 + 2000 * math.sin(turned))
"""
# Its own limits are for a chip that never waits for a busy host.
PATIENT_ESPTOOL = """
[esptool]
timeout = 60
sync_timeout = 1
md5_timeout_per_mb = 60
serial_write_timeout = 60
"""
APPLICATION = f"""
from calfit import named
print(named.load("sensor").predict({640 + round(19_200 * 2.1)}))
"""


@pytest.mark.slow
def test_flash_then_a_fit_on_a_board_that_runs_its_own_main(chip):
    with Esp32(chip, jobs.nearly(installed_library(chip)) | {"main.py": jobs.MAIN}) as board:
        board.boot(b"tick")
        flashed = run_module("calfit_host", "flash", "--port", board.port).output
        assert f"works on {NAMES[chip]} " in flashed
        assert "(1 files copied)" in flashed
        board.boot(b"tick")
        jobs.check_a_fit(board.port)
        board.boot(b"tick")


@pytest.mark.slow
@pytest.mark.parametrize("model", [(), ("--recipe", "table")], ids=["line", "table"])
def test_a_session_a_reset_and_then_right_predictions(chip, model):
    session = ("session", "--sensor", "driver:read", "--outputs", "V", "--log", "session.log")
    with Esp32(chip, installed_library(chip) | {"driver.py": DRIVER.encode()}) as board:
        board.boot()
        typed = "".join(f"{volts}\n" for volts in VOLTS)
        assert "bit for bit" in calfit(*session, *model, "--port", board.port, typed=typed).output
        board.power_cycle().boot()
        predicted = mpremote(board.port, "exec", APPLICATION)
        board_id = mpremote(board.port, "exec", "import machine; print(machine.unique_id().hex())")
        mpremote(board.port, "cp", ":/calibrations/sensor.cal", "sensor.cal")
    assert float(predicted) == pytest.approx(2.1, abs=0.001)
    assert "PASS, bit for bit" in calfit("verify", "sensor.cal", "session.log").output
    assert Model.load("sensor.cal").notes["board"] == board_id.strip()


@pytest.mark.slow
def test_the_compass_script_has_room(chip):
    source = session_script("compass", Path(), SAMPLES=20).read_text()
    source = source[: source.index("bus = ")] + COMPASS + source[source.index("fit = ") :]
    with Esp32(chip, installed_library(chip)) as board:
        offset = re.search(r"offset: (\S+), (\S+)", printed := board.run(source))
    assert "Saved as" in printed
    assert list(map(float, offset.groups())) == pytest.approx([500, -300], abs=2)


@pytest.mark.slow
def test_esptool_gives_a_blank_chip_micropython_and_then_the_library_works(chip):
    if chip == "c3":
        pytest.skip("esptool's flasher stalls part-way through a write on the emulated C3")
    Path("esptool.cfg").write_text(PATIENT_ESPTOOL)
    image, offset = CHIPS[chip].image, CHIPS[chip].offset
    files = jobs.nearly(installed_library(chip))  # they lie beyond the image, which is absent
    with Esp32(chip, files, runtime=False) as board, bridged(board) as port:
        flashed = run_module("calfit_host", "flash", "--runtime", image, "--port", port).output
        assert f"works on {NAMES[chip]} " in flashed
        assert "MicroPython 1.27.0" in flashed
        assert board.flash.read_bytes().startswith(image.read_bytes()[:0x7000], offset)
        jobs.check_a_fit(port)
