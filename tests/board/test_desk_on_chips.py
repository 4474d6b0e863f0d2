"""Restarting, long calls, resets and the ADC, on stock MicroPython on an emulated ESP32 and C3."""

import time

import pytest
import serial

from calfit_host.board import link
from calfit_host.board.connection import connect
from calfit_host.errors import UserError
from support.commands import calfit
from support.esp32 import Esp32, installed_library

pytestmark = pytest.mark.parametrize("name", [pytest.param("esp32", marks=pytest.mark.slow), "c3"])

MAINS = {
    "starts a timer": b"""
from machine import Timer
Timer(0).init(period=100, callback=lambda _: print("tick"))
""",
    "catches Ctrl-C": b"""
import time
try:
    while True:
        print("tick")
        time.sleep_ms(100)
except KeyboardInterrupt:
    pass
""",
}
SILENT_MAIN = b"import time\nprint('started')\nwhile True:\n    time.sleep_ms(100)\n"
DRIVER = b"""
import machine, time
def quick():
    return 1
def slow():
    time.sleep(8)
    return 1, 2
def resets():
    machine.reset()
"""
# QEMU has no converter to finish a reading, so this keeps the real ADC's settings and fails.
ADC_THAT_TELLS = b"""
import machine as real, sys
class ADC:
    def __init__(self, pin):
        self.real = real.ADC(pin, atten=real.ADC.ATTN_0DB)  # the default before 1.26
    def __getattr__(self, name):
        return getattr(self.real, name)
    def read_u16(self):
        raise OSError(repr(self.real))
class machine:
    ADC, Pin, Timer, unique_id = ADC, real.Pin, real.Timer, real.unique_id
sys.modules["machine"] = machine
"""


@pytest.mark.parametrize("main", MAINS)
def test_main_runs_again_after_a_command(name, main):
    with Esp32(name, {"main.py": MAINS[main]}) as chip:
        chip.boot(b"tick")
        assert "no calfit library" in calfit("boards", "--port", chip.port).output
        with serial.serial_for_url(chip.port, timeout=30) as port:
            assert [port.read_until(b"tick")[-4:] for _ in range(3)] == [b"tick"] * 3


@pytest.mark.parametrize("files", [{}, {"main.py": SILENT_MAIN}], ids=["prompt", "silent main"])
def test_a_reset_in_mid_call_is_reported_within_five_seconds(name, files):
    with Esp32(name, installed_library(name) | files | {"driver.py": DRIVER}) as chip:
        chip.boot(b"started" if files else b">>> ")
        with connect(chip.port) as board:
            board.call("sensing.attach", None, "driver", "quick", {})  # loads everything
            started = time.monotonic()
            with pytest.raises(UserError, match="reset part-way"):
                board.call("sensing.attach", None, "driver", "resets", {})
            assert time.monotonic() - started < 5


@pytest.mark.slow
def test_a_slow_sensor_outlasts_the_limit_on_silence(name, monkeypatch):
    with Esp32(name, installed_library(name) | {"driver.py": DRIVER}) as chip:
        with connect(chip.boot().port) as board:
            board.call("sensing.attach", None, "driver", "quick", {})  # loads everything
            monkeypatch.setattr(link, "SILENCE_S", 4)
            started = time.monotonic()
            assert board.call("sensing.attach", None, "driver", "slow", {}) == 2
        assert time.monotonic() - started > 4


def test_adc_sets_11_db_on_the_pin_that_the_scripts_suggest(name):
    pin = {"esp32": 32, "c3": 4}[name]
    with Esp32(name, installed_library(name) | {"boot.py": ADC_THAT_TELLS}) as chip:
        outcome = calfit("session", "--port", chip.boot().port, "--adc", pin)
    assert f"ADC(Pin({pin}), atten=3)" in outcome.refusal
