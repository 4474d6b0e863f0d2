"""Whole jobs on stock MicroPython on an emulated Pico, through the real commands."""

import os
import re
import time
from pathlib import Path

import pytest

from calfit import Model
from calfit_host.board import library
from support import jobs
from support.commands import calfit, mpremote, run_module, session_script
from support.pico import LAYOUT, installed_library
from support.pico_port import served_pico

pytestmark = pytest.mark.usefixtures("pico_image")

PACKAGE = Path(__file__).parents[2] / "firmware/package.json"
BUTTON = 15


@pytest.mark.slow
def test_flash_then_a_fit_on_a_board_that_runs_its_own_main():
    installed = {name: data for name, data in installed_library().items() if "/viper/" not in name}
    files = jobs.nearly(installed) | {"main.py": jobs.MAIN}
    heard = bytearray()

    def main_runs_again():
        deadline = time.monotonic() + 120
        while b"tick" not in heard.rpartition(b"soft reboot")[2] and time.monotonic() < deadline:
            time.sleep(0.1)
        return b"tick" in heard.rpartition(b"soft reboot")[2]

    with served_pico(files, lambda _, data: heard.extend(data)) as pico:
        flashed = run_module("calfit_host", "flash", "--port", pico.port).output
        assert "works on Raspberry Pi Pico" in flashed
        assert main_runs_again()
        jobs.check_a_fit(pico.port)
        assert main_runs_again()


def test_a_full_flash_is_one_line_and_leaves_nothing_behind():
    filler = bytes((LAYOUT.fs_blockcount - 9) * (LAYOUT.fs_blocksize - 8))
    with served_pico({"data.bin": filler}) as pico:
        assert "flash is full" in run_module("calfit_host", "flash", "--port", pico.port).refusal
        left = mpremote(
            pico.port, "exec", "import os; print(os.listdir('lib'), os.stat('data.bin')[6])"
        )
    assert left.split() == ["[]", str(len(filler))]


def volts_to_code(volts):
    """An ADC with an offset and a gain error."""
    return round(40 + 1200 * volts)


class Hands:
    """Does as the session's prompts ask: applies the voltage, and presses the button."""

    def __init__(self):
        self.heard = b""

    def __call__(self, pico, data):
        self.heard += data
        if match := re.search(rb"apply (\S+) V\s+then press the button", self.heard):
            self.heard = b""
            pico.device.mcu.adc.channel_values[0] = volts_to_code(float(match[1]))
            for level, delay_ms in [(True, 0), (False, 100), (True, 200)]:
                self.set_later(pico, level, delay_ms)

    def set_later(self, pico, level, delay_ms):
        pin = pico.device.mcu.gpio[BUTTON]
        alarm = pico.device.simulator.clock.create_alarm(lambda: pin.set_input_value(level))
        alarm.schedule(delay_ms * 1e6)


@pytest.mark.slow
@pytest.mark.parametrize("install", ["precompiled", "mip"])
def test_a_session_a_reset_and_then_right_predictions(tmp_path, install):
    if install == "mip" and not os.environ.get("CALFIT_SLOW_TESTS"):
        pytest.skip("mip takes many minutes on the emulator: set CALFIT_SLOW_TESTS=1")
    session = session_script("points", tmp_path, BUTTON=BUTTON)
    realtime = session_script("realtime", tmp_path, PRINTS=2, PRINT_EVERY_MS=50)
    with served_pico({} if install == "mip" else installed_library(), Hands()) as pico:
        if install == "mip":
            assert mpremote(pico.port, "mip", "install", PACKAGE).count("Installing") == len(
                library.sources()
            )
        Path("captured.log").write_text(mpremote(pico.port, "run", session))
        pico.device.hard_reset_async(120).result()
        pico.device.mcu.adc.channel_values[0] = volts_to_code(2.1)
        predicted = mpremote(pico.port, "run", realtime).split()
        mpremote(pico.port, "cp", ":/calibrations/sensor.cal", "sensor.cal")
    assert predicted[1::2] == ["V", "V"]
    assert list(map(float, predicted[::2])) == pytest.approx([2.1, 2.1], abs=0.001)
    assert "PASS, bit for bit" in calfit("verify", "sensor.cal", "captured.log").output
    assert Model.load("sensor.cal").notes["board"]
