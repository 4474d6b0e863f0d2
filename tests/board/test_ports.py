"""Finding a board, and saying what to do when that fails."""

import errno
import os

import pytest
import serial

from calfit_host.board import catalog, connection, repl
from calfit_host.errors import UserError
from support.commands import calfit
from support.usb import usb_port

PICO, CP2102, MOUSE = "2e8a:0005", "10c4:ea60", "046d:c077"


def attach(usb, *ports):
    usb[:] = [usb_port(*port, serial_number=f"serial{n}") for n, port in enumerate(ports)]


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


def test_the_only_board_is_found_among_other_usb_devices(usb, relay):
    attach(usb, (relay.port, PICO), ("/dev/other", MOUSE))
    with connection.connect(None) as board:
        assert board.port == relay.port
    listing = calfit("boards").output
    assert f"{relay.port}: Simulator {board.id}, MicroPython 1." in listing
    assert "calfit library up to date" in listing
    assert "/dev/other: not a known board" in listing


def test_two_boards_or_none_is_never_a_guess(usb):
    attach(usb, ("COM3", PICO), ("COM4", CP2102))
    assert "--port COM3 or COM4" in calfit("flash").refusal
    attach(usb, ("COM9", MOUSE))
    assert "no board found" in calfit("flash").refusal


def test_ports_are_named_as_in_mpremote(usb):
    attach(usb, ("COM3", PICO), ("COM4", PICO))
    names = ["a0", "u1", "c3", "id:serial1", "port:auto", "socket://host:1"]
    devices = ["/dev/ttyACM0", "/dev/ttyUSB1", "COM3", "COM4", "auto", "socket://host:1"]
    assert [catalog.device_of(name) for name in names] == devices
    with pytest.raises(UserError, match="serial number"):
        catalog.device_of("id:absent")


@pytest.mark.parametrize(
    "ids",
    ["239a:80f2", "1b4f:0039", "2e8a:101f", "303a:80d1", "2341:056b"],
    ids=["Feather RP2040", "Pro Micro RP2350", "RP2040-Zero", "TinyS3", "Nano ESP32"],
)
def test_a_board_with_usb_ids_of_its_own_is_found(usb, ids):
    attach(usb, ("COM3", MOUSE), ("COM4", ids))
    assert catalog.device_of(None) == "COM4"


@pytest.mark.parametrize(
    "command",
    [
        "session --references 0,100,500",
        "fit a.csv --save a",
        "predict a",
        "pull a",
        "show",
        "export a",
    ],
)
def test_a_command_for_one_board_refuses_two(command, tmp_path):
    outcome = calfit(*command.split(), "--port", "sim:a", "--port", "sim:b")
    assert f"{command.split()[0]}` takes one --port" in outcome.refusal
    assert (outcome.out, list(tmp_path.iterdir())) == ("", [])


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
