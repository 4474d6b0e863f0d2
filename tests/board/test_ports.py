"""Finding a board, and saying what to do when that fails."""

import errno
import os
from types import SimpleNamespace

import pytest
import serial

from calfit_host.board import catalog, connection, repl
from calfit_host.errors import UserError
from support.commands import calfit

PICO, CP2102, MOUSE = (0x2E8A, 0x0005), (0x10C4, 0xEA60), (0x046D, 0xC077)


def attach(monkeypatch, *ports):
    class Port(SimpleNamespace):
        def __lt__(self, other):
            return self.device < other.device

    found = [
        Port(device=device, vid=vid, pid=pid, serial_number=f"serial{number}")
        for number, (device, (vid, pid)) in enumerate(ports)
    ]
    monkeypatch.setattr(catalog, "comports", lambda: found)


@pytest.mark.parametrize(
    ("machine", "name", "arch"),
    [  # as MicroPython's own board definitions spell them, in 1.24 and in 1.29
        ("Raspberry Pi Pico with RP2040", "Raspberry Pi Pico", "armv6m"),
        ("Raspberry Pi Pico W with RP2040", "Raspberry Pi Pico W", "armv6m"),
        ("Adafruit Feather RP2040 with RP2040", "RP2040 board", "armv6m"),
        ("Raspberry Pi Pico2 with RP2350", "Raspberry Pi Pico 2", "armv7m"),
        ("Raspberry Pi Pico2 with RP2350-RISCV", "Raspberry Pi Pico 2 (RISC-V)", "rv32imc"),
        ("Generic ESP32 module with ESP32", "ESP32", "xtensawin"),
        ("TinyPICO with ESP32-PICO-D4", "ESP32", "xtensawin"),
        ("Generic ESP32S3 module with ESP32S3", "ESP32-S3", "xtensawin"),
        ("Generic ESP32S3 module with Octal-SPIRAM with ESP32-S3", "ESP32-S3", "xtensawin"),
        ("ESP32C3 module with ESP32C3", "ESP32-C3", "rv32imc"),
        ("ESP32C6 module with ESP32-C6", "ESP32-C6", "rv32imc"),
    ],
)
def test_a_board_is_known_by_what_micropython_calls_it(machine, name, arch):
    kind = catalog.kind_of(machine)
    assert (kind.name, kind.arch) == (name, arch)


def test_a_chip_with_no_board_file_is_not_taken_for_its_cousin():
    assert catalog.kind_of("Generic ESP32S2 module with ESP32-S2") is None


def test_the_only_board_is_found_among_other_usb_devices(monkeypatch, relay):
    attach(monkeypatch, (relay.port, PICO), ("/dev/other", MOUSE))
    with connection.connect(None) as board:
        assert board.port == relay.port
    listing = calfit("boards").output
    assert f"{relay.port}: Simulator {board.id}, MicroPython 1." in listing
    assert "calfit library up to date" in listing
    assert "/dev/other: not a known board" in listing


def test_two_boards_or_none_is_never_a_guess(monkeypatch):
    attach(monkeypatch, ("COM3", PICO), ("COM4", CP2102))
    assert "--port COM3 or COM4" in calfit("flash").refusal
    attach(monkeypatch, ("COM9", MOUSE))
    assert "no board found" in calfit("flash").refusal


def test_ports_are_named_as_in_mpremote(monkeypatch):
    attach(monkeypatch, ("COM3", PICO), ("COM4", PICO))
    names = ["a0", "u1", "c3", "id:serial1", "port:auto", "socket://host:1"]
    devices = ["/dev/ttyACM0", "/dev/ttyUSB1", "COM3", "COM4", "auto", "socket://host:1"]
    assert [catalog.device_of(name) for name in names] == devices
    with pytest.raises(UserError, match="serial number"):
        catalog.device_of("id:absent")


def test_a_missing_port(tmp_path):
    assert "there is no port" in calfit("flash", "--port", tmp_path / "ttyACM0").refusal


def test_a_busy_port(relay):
    with serial.Serial(relay.port, exclusive=True):
        assert "is busy: close the program" in calfit("flash", "--port", relay.port).refusal


def test_a_forbidden_port(relay, monkeypatch):
    def forbid(path, *_):  # permissions do not bind root, who may be running the tests
        raise PermissionError(errno.EACCES, "Permission denied", path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", forbid)
        outcome = calfit("flash", "--port", relay.port)
    assert "usermod -aG dialout" in outcome.refusal


def test_a_port_where_nothing_answers(monkeypatch):
    monkeypatch.setattr(repl, "PATIENCE_S", 0.5)
    far_end, near_end = os.openpty()
    outcome = calfit("flash", "--port", os.ttyname(near_end))
    os.close(far_end)
    os.close(near_end)
    assert "no MicroPython prompt" in outcome.refusal
    assert outcome.out == ""
