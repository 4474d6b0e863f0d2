"""Calibrations kept on a board by name, so that a scale and a compass can share it."""

import os

from calfit.errors import CalibrationError
from calfit.model import Model

FOLDER = "/calibrations"
CURRENT = ".cal"
PREVIOUS = ".previous.cal"


def is_name(text: str) -> bool:
    plain = all(c < "\x7f" and (c.isalpha() or c.isdigit() or c in "-_") for c in text)
    return plain and 0 < len(text) <= 32 and text[0] != "-"


def path(name: str, previous: bool = False) -> str:
    if not is_name(name):
        raise CalibrationError(
            repr(name) + " cannot name a calibration: use up to 32 letters, digits, - and _"
        )
    return FOLDER + "/" + name + (PREVIOUS if previous else CURRENT)


def board_id() -> str:
    """In hexadecimal. A C6's `unique_id` is its MAC address cut short, so that is read whole."""
    import sys

    import machine

    found = machine.unique_id()
    if found[3:5] == b"\xff\xfe" and "C6" in sys.implementation._machine:
        low, high = machine.mem32[0x600B0844], machine.mem32[0x600B0848]  # in the eFuses
        found = ((high & 0xFFFF) << 32 | low & 0xFFFFFFFF).to_bytes(6, "big")
    return found.hex()


def load(name: str, scale: float = 1, previous: bool = False) -> Model:
    return Model.load(path(name, previous), scale)


def save(name: str, model: Model) -> None:
    """Save a calibration made on this board, keeping the one it replaces as the previous."""
    model.notes["board"] = board_id()
    replace(name, model.to_bytes())


def replace(name: str, data: bytes) -> None:
    """Each of the two writes is atomic, so a power cut leaves the old calibration or the new."""
    from calfit.saving import write

    try:
        os.stat(FOLDER)
    except OSError:
        os.mkdir(FOLDER)
    try:
        old = load(name).to_bytes()
    except (OSError, CalibrationError):  # none yet, or damaged and not worth the previous one
        old = data
    if old != data:
        write(path(name, True), old)
    write(path(name), data)
