"""Reads the file that holds a Model or a Fit. `saving.py` writes it."""

from array import array
from binascii import crc32

from calfit import CalibrationError
from calfit.model import Model

MAGIC = b"CALFIT"
VERSION = 1
PENDING = ".new"  # added to a file's name until it is complete


def unpack(data: bytes, kind: str) -> "tuple[dict[str, str], array[float]]":
    """The text fields and the doubles, once every byte has been checked."""
    if data[:6] != MAGIC:
        raise CalibrationError("not a calfit file")
    if crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        raise CalibrationError("the calfit file is damaged")
    if data[6] != VERSION:
        raise CalibrationError("the file needs a newer calfit")
    if data[7] != ord(kind[0]):
        raise CalibrationError("the file holds no " + kind)
    end = 10 + data[8] + 256 * data[9]
    fields = {}
    for line in str(data[10:end], "utf-8").split("\n"):
        key, value = line.split("=", 1)
        fields[key] = value
    return fields, array("d", data[end:-4])


def unpack_model(data: bytes, scale: float) -> Model:
    from calfit.basis import Basis

    fields, values = unpack(data, "Model")
    notes = {key[1:]: fields.pop(key) for key in list(fields) if key[0] == "#"}
    model = Model(Basis(fields), scale)
    model.memory.write(model.record.cells, values)
    model.notes = notes
    return model


def read(path: str) -> bytes:
    path = str(path)
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        # FAT removes the old file before it renames the new one, and power can fail in between.
        try:
            file = open(path + PENDING, "rb")  # noqa: SIM115
        except OSError:
            raise error
    with file:
        size = min(file.seek(0, 2), 1 << 17)  # a board allocates all that `read` is asked for
        file.seek(0)
        return file.read(size)
