"""What a command leaves on a board, and what it takes the board to be."""

import re
import time
from importlib.resources import files
from pathlib import Path
from zipfile import ZipFile

import pytest

from calfit import Fit
from calfit_host.board import catalog
from calfit_host.board.connection import connect
from support.commands import calfit, mpremote, run_module, session_script

# Stands in for an ESP32's ADC before MicroPython 1.26, and keeps what the attenuation was.
ESP32_ADC = """
import machine
class ADC:
    ATTN_11DB = 3
    def __init__(self, pin):
        self.attenuation = 0
    def atten(self, attenuation):
        self.attenuation = attenuation
    def read_u16(self):
        raise OSError("read at attenuation %d" % self.attenuation)
class Timer:
    def __init__(self, *_, **__):
        pass
    def init(self, callback, **_):
        callback(self)
machine.ADC, machine.Timer = ADC, Timer
"""

# The MAC address 60:55:f9:f7:2c:a2 of esptool's own example, but for its last two bytes.
C6 = """
import sys, machine
class Sys:
    class implementation:
        name, version = sys.implementation.name, sys.implementation.version
        _machine = "ESP32C6 module with ESP32C6"
    path, stdin, stdout, modules = sys.path, sys.stdin, sys.stdout, sys.modules
    platform, maxsize = sys.platform, sys.maxsize
machine.unique_id = lambda: bytes.fromhex("6055f9fffef7")
machine.mem32 = {0x600B0844: 0xF9F70000 + %d - 2**32, 0x600B0848: 0xFFFE6055 - 2**32}
sys.modules["sys"] = Sys
"""


def boot_with(relay, source):
    """As boot.py would run, from the next reset."""
    at = relay.command.index("-i") + 1
    boot = relay.flash.parent / "boot.py"
    boot.write_text(files("calfit_agent").joinpath("simulated.py").read_text() + source)
    relay.command[at] = boot


def saved_line(path, **notes):
    fit = Fit()
    fit.add_many((0, 1), (0, 2))
    model = fit.solve()
    model.notes.update(notes)
    Path(path).parent.mkdir(exist_ok=True)
    model.save(path)


def test_adc_reads_an_esp32_at_11_db(relay):
    boot_with(relay, ESP32_ADC)
    assert "read at attenuation 3" in calfit("session", "--port", relay.port, "--adc", 4).refusal


@pytest.mark.parametrize(("name", "settings"), [("points", {"COUNTDOWN_S": 0}), ("realtime", {})])
def test_the_scripts_read_an_esp32_at_11_db(relay, tmp_path, name, settings):
    saved_line(relay.flash / "calibrations/sensor.cal")
    script = session_script(name, tmp_path, **settings)
    outcome = run_module("mpremote", "connect", relay.port, "exec", ESP32_ADC, "run", script)
    assert "read at attenuation 3" in outcome.out


@pytest.mark.parametrize("name", ["points", "realtime"])
def test_a_script_names_an_adc_pin_for_each_chip(name):
    script = files("calfit_sessions").joinpath(f"{name}.py").read_text()
    (line,) = re.findall(r"(?m)^ADC_PIN = (.*)", script)
    _, *parts = re.split(r"\b(\d+) +(?:# )?on ", line)
    pins = {
        chip.replace("Pico", "RP2040"): int(pin)
        for pin, chips in zip(parts[::2], parts[1::2], strict=True)
        for chip in re.findall(r"Pico|ESP32[-\w]*", chips)
    }
    pins["RP2350"] = pins["RP2040"]
    assert [kind.name for kind in catalog.kinds() if pins[kind.chip] not in kind.adc_pins] == []


@pytest.mark.parametrize("command", ["boards", "pull absent"])
def test_a_main_that_had_returned_runs_again(relay, command):
    (relay.flash / "main.py").write_text("open('started', 'w').close()\n")
    calfit(*command.split(), "--port", relay.port)
    deadline = time.monotonic() + 30
    while not (relay.flash / "started").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert (relay.flash / "started").exists()


def test_a_file_with_no_folder_in_its_path_can_be_written(relay):
    with connect(relay.port) as board:
        board.write("plain", b"1")
        board.write("a/b/c", b"2")
    assert [(relay.flash / name).read_bytes() for name in ("plain", "a/b/c")] == [b"1", b"2"]


@pytest.mark.parametrize("ending", [0x2CA2, 0x0001])
def test_a_c6_is_known_by_its_whole_mac_address(relay, ending):
    boot_with(relay, C6 % ending)
    with connect(relay.port) as board:
        assert board.id == f"6055f9f7{ending:04x}"
    asked = "from calfit import named; print(named.board_id())"
    assert mpremote(relay.port, "exec", asked).strip() == board.id


def test_another_chip_keeps_its_id_whatever_that_holds(relay):
    boot_with(relay, C6.replace("C6", "C3") % 1)
    with connect(relay.port) as board:
        assert board.id == "6055f9fffef7"


def test_a_c6_is_given_nothing_that_was_kept_under_its_shared_id(blank, tmp_path):
    backup = tmp_path / "data/calfit/backups/6055f9fffef7.zip"
    backup.parent.mkdir(parents=True)
    with ZipFile(backup, "w") as archive:
        archive.writestr("calibrations/scale.cal", "another board's")
    saved_line("scale.cal", board="6055f9fffef7")
    boot_with(blank, C6 % 1)
    assert f"{backup} was not restored" in calfit("flash", "--port", blank.port).output
    push = ("push", "scale.cal", "--port", blank.port)
    assert "add --force if it was made on this one" in calfit(*push).refusal
    assert backup.exists()
    assert not (blank.flash / "calibrations").exists()
    assert "Saved as scale" in calfit(*push, "--force").output
