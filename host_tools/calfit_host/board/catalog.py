"""The kinds of board that calfit knows, read from the data files, and the ports they are on."""

import json
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from serial.tools.list_ports import comports

from calfit_host.errors import UserError

SHORTCUTS = {"a": "/dev/ttyACM", "u": "/dev/ttyUSB", "c": "COM"}  # as in mpremote


@dataclass(frozen=True)
class Kind:
    """One file of boards/. docs/boards.md describes the fields."""

    name: str
    chip: str
    machine: str
    arch: str
    usb_ids: list[str]
    adc_pins: list[int]
    runtime: dict[str, Any]


@cache
def kinds() -> list[Kind]:
    paths = sorted(files("calfit_boards").iterdir(), key=lambda path: path.name)
    return [Kind(**json.loads(path.read_bytes())) for path in paths if path.name.endswith(".json")]


def kind_of(machine: str) -> Kind | None:
    """The kind whose pattern matches most of `sys.implementation._machine`."""
    matches = [(len(m[0]), kind) for kind in kinds() if (m := re.search(kind.machine, machine))]
    return max(matches, key=lambda match: match[0])[1] if matches else None


def usb_ports() -> dict[str, bool]:
    """Each USB serial port, and whether its ids are those of a known kind of board."""
    known = {usb_id for kind in kinds() for usb_id in kind.usb_ids}
    return {
        port.device: f"{port.vid:04x}:{port.pid:04x}" in known
        for port in sorted(comports())
        if port.vid is not None
    }


def usb_sockets() -> dict[str, str]:
    """Each USB serial port, and where it is plugged in."""
    ports = (port for port in sorted(comports()) if port.vid is not None)
    return {port.device: (port.location or "").partition(":")[0] for port in ports}


def attached() -> list[str]:
    return [device for device, known in usb_ports().items() if known]


def device_of(port: str | None) -> str:
    """The device that `--port` names in any of mpremote's ways, or else the only board's."""
    if port is None or port == "auto":
        return _only_board()
    if port.startswith("id:"):
        for candidate in comports():
            if candidate.serial_number == port.removeprefix("id:"):
                return str(candidate.device)
        raise UserError(f"no board has the serial number in {port}: run `calfit boards` for a list")
    if re.fullmatch(r"[auc]\d+", port):
        return SHORTCUTS[port[0]] + port[1:]
    return port.removeprefix("port:")


def _only_board() -> str:
    boards = attached()
    if len(boards) == 1:
        return boards[0]
    if boards:
        raise UserError(f"several boards are attached: choose with --port {' or '.join(boards)}")
    others = "".join(f"--port {device} or " for device in usb_ports())
    raise UserError(f"no board found: attach one by a data cable, or try {others}--port sim")
