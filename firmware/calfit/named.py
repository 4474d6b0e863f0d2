"""Calibrations kept on a board by name, so that a scale and a compass can share it."""

import os
import sys

from calfit.errors import CalibrationError
from calfit.model import Model

FOLDER = "/calibrations"
CURRENT = ".cal"
PREVIOUS = ".previous.cal"


def is_name(text: str) -> bool:
    letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
    return 0 < len(text) <= 32 and not text.strip(letters) and not text.startswith("-")


def path(name: str, previous: bool = False) -> str:
    if not is_name(name):
        raise CalibrationError(
            repr(name) + " cannot name a calibration: use up to 32 letters, digits, - and _"
        )
    return str(FOLDER) + "/" + name + (PREVIOUS if previous else CURRENT)


def board_id() -> str:
    """In hexadecimal. A C6's `unique_id` is its MAC address cut short, so that is read whole."""
    import machine

    found = machine.unique_id()
    if found[3:5] == b"\xff\xfe" and "C6" in sys.implementation._machine:
        low, high = machine.mem32[0x600B0844], machine.mem32[0x600B0848]  # in the eFuses
        found = ((high & 0xFFFF) << 32 | low & 0xFFFFFFFF).to_bytes(6, "big")
    return found.hex()


def load(name: str, scale: float = 1, previous: bool = False) -> Model:
    try:
        return Model.load(path(name, previous), scale)
    except OSError as error:
        if error.errno != 2:  # ENOENT
            raise
    held = ", ".join(names()) or "none"
    raise OSError(2, f"no {'previous ' * previous}calibration named '{name}'; there are: {held}")


def names() -> list[str]:
    try:
        files = [file.replace(".cal.new", CURRENT) for file in os.listdir(str(FOLDER))]
    except OSError:
        return []
    return sorted({file[:-4] for file in files if file[-4:] == CURRENT and is_name(file[:-4])})


def save(name: str, model: Model) -> None:
    """Save a calibration made or adjusted on this board. One with another curve becomes the
    previous one, so a new zero displaces nothing.
    """
    in_use = list(sys.modules)
    if sys.implementation.name == "micropython":
        import time

        now = time.localtime()  # which on a board starts in 2000 or 2021 unless it is set
        if now[0] > 2025 and not {"made", "board", "settings"} & set(model.notes):  # a new one
            model.notes["made"] = "{}-{:02}-{:02}T{:02}:{:02}:{:02}".format(*now)
        model.notes["board"] = board_id()
    replace(name, model.to_bytes())
    from calfit.programs import unload

    unload(in_use)


def replace(name: str, data: bytes) -> None:
    """Each of the two writes is atomic, so a power cut leaves the old calibration or the new."""
    from calfit.saving import curve_of, write
    from calfit.storage import PENDING, is_whole, read

    try:
        os.stat(str(FOLDER))
    except OSError:
        os.mkdir(str(FOLDER))
    try:
        old = read(path(name))
    except OSError:
        old = data
    if is_whole(old) and curve_of(old) != curve_of(data):  # a damaged one is not worth keeping
        write(path(name, True), old)
    elif old is not data and name + CURRENT not in os.listdir(str(FOLDER)):
        os.rename(path(name) + PENDING, path(name))  # the only copy, which the write would empty
    write(path(name), data)
