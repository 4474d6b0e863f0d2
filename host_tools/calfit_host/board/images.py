"""Which chip a MicroPython image is for, read from the image itself."""

import struct
from dataclasses import dataclass
from pathlib import Path

from calfit_host.board import catalog
from calfit_host.errors import UserError

UF2_BLOCK = struct.Struct("<8I476xI")
UF2_MAGIC = (0x0A324655, 0x9E5D5157, 0x0AB16F30)
ESP_MAGIC = 0xE9
ESP_CHIP_ID = slice(12, 14)
ESP_PARTITION_TABLE = 0x8000  # its address in flash
ESP_PARTITION_MAGIC = b"\xaa\x50"


@dataclass(frozen=True)
class Image:
    path: Path
    kind: catalog.Kind  # one of the kinds of board that have its chip


def read(path: Path) -> Image:
    data = path.read_bytes()
    if data.startswith(b"UF2\n"):
        families = _uf2_families(path, data)
        kinds = [k for k in catalog.kinds() if int(k.runtime.get("family", "-1"), 0) in families]
    elif data[:1] == bytes([ESP_MAGIC]):
        chip_id = int.from_bytes(data[ESP_CHIP_ID], "little")
        kinds = [kind for kind in catalog.kinds() if kind.runtime.get("chip_id") == chip_id]
        if kinds:
            _require_whole_esp_image(path, data, int(kinds[0].runtime["offset"], 0))
    else:
        raise UserError(
            f"{path} is not a firmware image: get a .uf2 or .bin from micropython.org/download"
        )
    if not kinds:
        raise UserError(f"{path} is for a chip that calfit has no board file for")
    return Image(path, kinds[0])


def _uf2_families(path: Path, data: bytes) -> set[int]:
    """The families whose every block is there. An RP2350 image also has a stray erratum block."""
    seen: dict[tuple[int, int], set[int]] = {}
    whole_blocks = data[: len(data) - len(data) % UF2_BLOCK.size]
    for first, second, _, _, _, number, total, family, last in UF2_BLOCK.iter_unpack(whole_blocks):
        if (first, second, last) == UF2_MAGIC:
            seen.setdefault((family, total), set()).add(number)
    complete = {family for (family, total), numbers in seen.items() if len(numbers) == total}
    if not complete:
        raise UserError(f"{path} is cut short or damaged: download it again")
    return complete


def _require_whole_esp_image(path: Path, data: bytes, offset: int) -> None:
    """An .app-bin has the same header, and written at this offset would not boot."""
    if not data.startswith(ESP_PARTITION_MAGIC, ESP_PARTITION_TABLE - offset):
        raise UserError(f"{path} has no partition table: use the whole .bin, not the .app-bin")
