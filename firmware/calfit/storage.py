"""Reads the file that holds a Model or a Fit. `saving.py` writes it."""

from binascii import crc32

from calfit.errors import CalibrationError
from calfit.kernel import array

if False:
    from calfit.terms import Basis

MAGIC = b"CALFIT"
PENDING = ".new"  # added to a file's name until it is complete

MALFORMED = "the calfit file is malformed: its checksum is right, but calfit did not write it"
_OPTIONS = "expressions ranged weighted forgetting ridge prior cells thermometer points screened"
_NEWER = "the file needs a newer calfit"


def version_of(fields: dict[str, str]) -> int:
    """The first format that can hold this, so that an older calfit reads what it is able to."""
    return 1 + bool(
        len(fields) > 5
        or fields["recipe"] == "formula"
        or set(fields["options"].split()) - set(_OPTIONS.split()[1:6])
    )


def is_whole(data: bytes) -> bool:
    return len(data) > 13 and crc32(memoryview(data)[:-4]) == int.from_bytes(data[-4:], "little")


def unpack(data: bytes, kind: str) -> "tuple[Basis, dict[str, str], array[float], array[float]]":
    """The description, notes, doubles and any adjustments, once every byte has been checked."""
    from calfit.terms.parser import from_fields

    if data[:6] != MAGIC:
        raise CalibrationError("not a calfit file")
    if not is_whole(data):
        raise CalibrationError("the calfit file is damaged")
    if data[6] not in (1, 2):
        raise CalibrationError(_NEWER)
    if data[7] != kind.encode()[0]:
        raise CalibrationError("the file holds no " + kind)
    end = 10 + data[8] + 256 * data[9]
    try:
        fields = dict(line.split("=", 1) for line in str(data[10:end], "utf-8").split("\n"))
        notes = {key[1:]: fields.pop(key) for key in list(fields) if key[:1] == "#"}
        version = version_of(fields)
        adjusted = array(
            "d", bytes.fromhex(fields.pop("adjustments", "") if kind == "Model" else "")
        )
        basis = from_fields(fields)
    except (KeyError, ValueError):
        raise CalibrationError(MALFORMED)
    if data[6] > 1 and set(basis.options) - set(_OPTIONS.split()):
        raise CalibrationError(_NEWER)
    # A checksum shows only that a file is as it was written, and not that calfit wrote it.
    if (
        basis.fields != fields
        or version != data[6]
        or basis.options != [option for option in _OPTIONS.split() if option in basis.options]
        or ("prior" in basis.options and "ridge" not in basis.options)
        or end + 4 >= len(data)
        or (len(data) - end - 4) % 8
    ):
        raise CalibrationError(MALFORMED)
    return basis, notes, array("d", data[end:-4]), adjusted


def read(path: str) -> bytes:
    path = str(path)
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        # FAT removes the old file before it renames the new one, and power can fail in between.
        try:
            file = open(path + PENDING, "rb")  # noqa: SIM115
        except OSError:
            if hasattr(error, "filename"):
                raise error
            raise OSError(error.errno, path)  # which a board would leave out
    with file:
        size = min(file.seek(0, 2), 1 << 17)  # a board allocates all that `read` is asked for
        file.seek(0)
        return bytes(file.read(size))
