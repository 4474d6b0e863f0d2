"""Reads the file that holds a Model or a Fit. `saving.py` writes it."""

from array import array
from binascii import crc32

from calfit import CalibrationError
from calfit.model import Model

if False:
    from calfit.kernel.program import Memory

MAGIC = b"CALFIT"
VERSION = 1
PENDING = ".new"  # added to a file's name until it is complete

_MALFORMED = "the calfit file is malformed: its checksum is right, but calfit did not write it"
# The limits of `formula.py` and `notation.py`, which a board that only predicts never imports.
_MAX_TERMS = 36
_MAX_OUTPUTS = 8
_MAX_DIGITS = 15


def unpack(data: bytes, kind: str) -> "tuple[dict[str, str], array[float]]":
    """The text fields and the doubles, once every byte has been checked."""
    if data[:6] != MAGIC:
        raise CalibrationError("not a calfit file")
    if len(data) < 14 or crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
        raise CalibrationError("the calfit file is damaged")
    if data[6] != VERSION:
        raise CalibrationError("the file needs a newer calfit")
    if data[7] != ord(kind[0]):
        raise CalibrationError("the file holds no " + kind)
    end = 10 + data[8] + 256 * data[9]
    fields = {}
    try:
        for line in str(data[10:end], "utf-8").split("\n"):
            key, value = line.split("=", 1)
            fields[key] = value
    except ValueError:
        raise CalibrationError(_MALFORMED)
    _require(end + 4 < len(data) and not (len(data) - end - 4) % 8)
    _check(fields, kind)
    return fields, array("d", data[end:-4])


def fill(memory: "Memory", cells: range, values: "array[float]") -> None:
    """Write a file's doubles, which must be finite and as many as its fields imply."""
    try:
        memory.write(cells, values)
    except ValueError:
        raise CalibrationError(_MALFORMED)


def _require(condition: object) -> None:
    if not condition:
        raise CalibrationError(_MALFORMED)


def _check(fields: dict[str, str], kind: str) -> None:
    """`Basis` trusts its fields, and a checksum shows only that they are as they were written."""
    keys = [key for key in fields if kind != "Model" or key[:1] != "#"]
    _require(sorted(keys) == ["inputs", "options", "outputs", "recipe", "terms"])
    for key, limit in (("inputs", _MAX_TERMS - 1), ("outputs", _MAX_OUTPUTS)):
        _require(fields[key].count("\t") < limit)
        names = fields[key].split("\t")
        _require(len(set(names)) == len(names) and all(name and min(name) >= " " for name in names))
    options = fields["options"].split(" ")
    for option in options:
        _require(option in ("", "ranged", "weighted", "forgetting", "ridge", "prior"))
    _require("ridge" in options or "prior" not in options)

    transform, mark, text = fields["terms"].rpartition(" ~ ")
    if mark:
        _require("\t" not in fields["outputs"])
        if transform not in ("log(y)", "1/y"):
            _require(transform[:5] in ("1/(y+", "1/(y-") and transform[-1] == ")")
            _number("-" + transform[5:-1])
    _check_terms(text, fields["inputs"].count("\t") + 1)


def _check_terms(text: str, count: int) -> None:
    _require(text[:4] in ("0 + ", "1 + ") and text.count(" + ") + int(text[0]) <= _MAX_TERMS)
    inputs = ["x" + str(at + 1) for at in range(count)]
    terms, functions = [], set()
    for term in text[4:].split(" + "):
        factors = []
        for factor in term.split("*", _MAX_TERMS):
            variable, mark, power = factor.partition("^")
            _require(not mark or (0 < len(power) < 3 and not power.strip("0123456789")))
            factors += [variable] * int(power or 1)
            _require(len(factors) < _MAX_TERMS and int(power or 1))
            if variable not in inputs:
                _require(_argument(variable) in inputs)
                functions.add(variable)
        factors.sort()
        _require(factors not in terms and len(functions) <= _MAX_TERMS)
        terms.append(factors)


def _argument(text: str) -> str:
    """The input that a function such as `step(x1,512)` takes."""
    if text.startswith("1/"):
        return text[2:]
    function, _, rest = text.partition("(")
    _require(function in ("log", "step", "hinge") and rest.endswith(")"))
    name, mark, constant = rest[:-1].partition("/" if function == "log" else ",")
    if mark or function != "log":
        _number(constant)
    return name


def _number(text: str) -> None:
    digits = text[int(text.startswith("-")) :].replace(".", "", 1)
    _require(0 < len(digits) <= _MAX_DIGITS and not digits.strip("0123456789"))


def unpack_model(data: bytes, scale: float) -> Model:
    from calfit.basis import Basis

    fields, values = unpack(data, "Model")
    notes = {key[1:]: fields.pop(key) for key in list(fields) if key[0] == "#"}
    model = Model(Basis(fields), scale)
    fill(model.memory, model.record.cells, values)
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
        return bytes(file.read(size))
