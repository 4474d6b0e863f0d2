"""A calibration's numbers as bytes for an EEPROM. `loader.h.jinja` reads them."""

import json
import struct
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from calfit.terms import Basis
from calfit_host.arrays import Floats

MAGIC = b"\xcaLF\x01"  # the last byte is the layout's version
_HEAD = struct.Struct("<4sI?")  # the magic, the shape, and whether float32 is too coarse


@dataclass(frozen=True, eq=False)
class Blob:
    basis: Basis
    numbers: dict[str, Floats]
    width: int  # of a number, in bytes
    needs_double: bool

    @property
    def shape(self) -> int:
        """Stands for all that the code depends on. The names are in it, since inputs in another
        order or an output in another unit would otherwise pass.
        """
        sizes = {field: len(values) for field, values in self.numbers.items()}
        names = [self.basis.inputs, self.basis.outputs]
        return crc32(json.dumps([*names, self.basis.fields["terms"], sizes, self.width]).encode())

    @np.errstate(over="ignore")
    def to_bytes(self) -> bytes:
        numbers = np.concatenate([*self.numbers.values()]).astype(f"<f{self.width}")
        data = _HEAD.pack(MAGIC, self.shape, self.needs_double) + numbers.tobytes()
        return data + crc32(data).to_bytes(4, "little")
