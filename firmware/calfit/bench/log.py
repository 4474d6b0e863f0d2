"""Writes a session's log: lines for people to read, that also carry every number's exact bits.

A board's floats do not read back equal from text, so each line ends in base64 of the bytes it
describes, with a checksum over both. docs/protocol.md has the format.
"""

from binascii import b2a_base64, crc32

from calfit import Fit, Model
from calfit.derived import describing
from calfit.kernel.program import doubles

if False:
    from collections.abc import Callable, Sequence


def record(number: int, kind: str, text: str, data: bytes) -> str:
    head = "@" + str(number) + " " + kind + " " + text + " ~"
    checksum = crc32(data, crc32(head.encode())).to_bytes(4, "little")
    return head + b2a_base64(data + checksum).decode().strip()


def listed(values: "Sequence[float]") -> str:
    return ", ".join(f"{value:.7g}" for value in values)


def equations(model: Model) -> list[str]:
    return describing.equations(model.snapshot())


class Log:
    def __init__(self, write: "Callable[[str], object]" = print, records: int = 0) -> None:
        self._write = write
        self._records = records

    def start(self, name: str, board_id: str, empty_fit: Fit) -> None:
        self._add("start", "calfit " + name + " on " + board_id, empty_fit.to_bytes())

    def sample(self, x: "Sequence[float]", y: "Sequence[float]" = ()) -> None:
        text = listed(x) + (" -> " + listed(y) if y else "")
        self._add("sample", text, bytes(doubles(x)) + bytes(doubles(y)))

    def point(
        self, readings: "Sequence[Sequence[float]]", level: "Sequence[float]", y: "Sequence[float]"
    ) -> None:
        data = bytes(doubles([value for reading in readings for value in reading]))
        self._add("point", listed(level) + " -> " + listed(y), data + bytes(doubles(y)))

    def undo(self) -> None:
        self._add("undo", "the last sample", b"")

    def result(self, model: Model) -> None:
        self._add("result", "as solved", model.to_bytes())

    def _add(self, kind: str, text: str, data: bytes) -> None:
        self._write(record(self._records, kind, text, data))
        self._records += 1
