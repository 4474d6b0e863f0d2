"""What the board is, and which library it would import."""

import os
import sys
from binascii import crc32, hexlify

import machine


def _board_id() -> bytes:
    """As `calfit.named.board_id`, since the board may not have the library."""
    found = machine.unique_id()
    if found[3:5] == b"\xff\xfe" and "C6" in sys.implementation._machine:
        low, high = machine.mem32[0x600B0844], machine.mem32[0x600B0848]
        found = ((high & 0xFFFF) << 32 | low & 0xFFFFFFFF).to_bytes(6, "big")
    return found


def describe() -> "dict[str, object]":
    name = getattr(sys.implementation, "_machine", None) or os.uname()[4]
    return {
        "id": hexlify(_board_id()).decode(),
        "unique_id": hexlify(machine.unique_id()).decode(),
        "machine": name,
        "boot_rom": machine.mem8[0x13] if "RP2040" in name else 0,
        "version": sys.implementation.version[:3],
        "mpy": getattr(sys.implementation, "_mpy", 0),
        "path": sys.path,
    }


def checksums(folder: str) -> "dict[str, int] | None":
    """The CRC-32 of each file below `folder`, by path. None if there is no such folder."""
    try:
        os.stat(folder)
    except OSError:
        return None
    found = {}
    for entry in os.ilistdir(folder):
        path = folder + "/" + entry[0]
        if entry[1] == 0x4000:
            found.update(checksums(path) or {})
        else:
            found[path] = 0
            with open(path, "rb") as file:
                while block := file.read(1024):
                    found[path] = crc32(block, found[path])
    return found


def frozen_checksums() -> "dict[str, int] | None":
    """What manifest.py recorded of the sources that it froze into this MicroPython."""
    try:
        return __import__("calfit_frozen").CHECKSUMS  # type: ignore[no-any-return]
    except ImportError:
        return None


def enter_boot_loader() -> None:
    machine.bootloader()  # type: ignore[attr-defined, unused-ignore]  # only asked of an RP2
