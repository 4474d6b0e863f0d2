"""Writes the file that holds a Model or a Fit. `storage.py` reads it."""

import os
import sys
from binascii import crc32

from calfit.errors import CalibrationError
from calfit.storage import MAGIC, PENDING, version_of

if False:
    from typing import Any

_HOST: "Any" = sys.implementation.name != "micropython" and os  # a computer's larger `os`


def pack(kind: str, fields: dict[str, str], notes: dict[str, str], values: "Any") -> "list[Any]":
    """A file in parts, since a board may have no room for a second copy of a fit's values."""
    version, notes = version_of(fields), {"#" + key: value for key, value in notes.items()}
    notes.update(fields)
    lines = []
    for key, value in sorted(notes.items()):
        if not isinstance(value, str) or "=" in key or "\n" in key + value:
            raise CalibrationError("a note must be one line of text, and its name hold no '='")
        lines.append(key + "=" + value)
    text = "\n".join(lines).encode()
    if len(text) >> 16:
        raise CalibrationError("names and notes may take 64 KB in all")
    head = MAGIC + bytes((version, kind.encode()[0])) + len(text).to_bytes(2, "little") + text
    while kind == "Fit" and version > 1 and not any(bytes(values[-1:])):  # its table, if empty
        values = memoryview(values)[:-1]
    return [head, values, crc32(values, crc32(head)).to_bytes(4, "little")]


def curve_of(data: bytes) -> "list[bytes]":
    """All of a model's file but its version, notes and adjustments."""
    end = 10 + data[8] + 256 * data[9]
    lines = data[10:end].split(b"\n")
    return [line for line in lines if line[:1] != b"#" and line[:12] != b"adjustments="] + [
        data[end:-4]
    ]


def joined(parts: "list[Any]") -> bytes:
    parts[1] = bytes(parts[1])  # in place, so that no more than two copies are ever held
    return b"".join(parts)


def write(path: str, *parts: bytes) -> None:
    """Replace a file at once: a power cut or a full disk leaves the old one as it was."""
    path = str(path)
    pending = path + PENDING
    if _HOST:  # where the path may be a link, and any fixed name may be another file's
        path = _HOST.path.realpath(path)
        pending = path + "." + _HOST.urandom(6).hex() + PENDING
    file = open(pending, "wb")  # noqa: SIM115
    try:
        with file:
            for part in parts:
                file.write(part)
            if _HOST:  # a board's file systems write through on closing
                file.flush()
                _HOST.fsync(file)
        getattr(os, "replace", os.rename)(pending, path)
    except OSError:
        os.remove(pending)
        raise
