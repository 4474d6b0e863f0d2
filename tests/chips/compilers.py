"""The releases of mpy-cross, and the machine code in what they write."""

import io
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import mpy_cross

from calfit_host.board import library

FOLDER = Path(__file__).parents[2] / ".venv" / "compilers"
RELEASES = ("1.24.0", "1.24.1", "1.25.0", "1.26.0", "1.26.1", "1.27.0", "1.28.0", "1.29.0")
ARM = ("armv6m", "armv7m")
ARCHITECTURES = (*ARM, "rv32imc", "xtensawin")
# As published in wheels, these give every RISC-V function a stack frame of about 400 MB.
BROKEN = [("rv32imc", release) for release in ("1.24.0", "1.24.1", "1.25.0")]

_BYTECODE, _VIPER = 0, 2
_STR, _BYTES, _TUPLE = 5, 6, 10


class MissingTool(Exception):
    pass


def find(release):
    for program in FOLDER.glob(f"{release}*/mpy_cross/mpy-cross"):
        return program
    if version("mpy-cross").startswith(release):
        return Path(mpy_cross.mpy_cross)
    raise MissingTool(f"mpy-cross {release} is not installed: `make test` installs it")


def portable_native():
    """The library's files that become machine code on every chip."""
    sources = library.sources().items()
    return [
        name for name, source in sources if b"@micropython." in source and "/rp2040/" not in name
    ]


def translate(source, architecture, release):
    """The bytes of a source file's `.mpy`."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.mpy")
        command = [find(release), f"-march={architecture}", "-o", output, source]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, f"mpy-cross {release} for {architecture}: {done.stderr}"
        return output.read_bytes()


def viper_functions(mpy):
    """The machine code of each viper function in a `.mpy` 6.3 file, in source order."""
    file = io.BytesIO(mpy)
    assert file.read(4)[:2] == b"M\x06"
    names, constants = _number(file), _number(file)
    for _ in range(names):
        size = _number(file)
        if not size & 1:  # otherwise it is built in
            file.read(size // 2 + 1)
    for _ in range(constants):
        _skip_constant(file)
    functions = list(_functions(file))
    assert not file.read()
    return functions


def _number(file):
    value = 0
    while True:
        byte = file.read(1)[0]
        value = value << 7 | byte & 127
        if byte < 128:
            return value


def _skip_constant(file):
    kind = file.read(1)[0]
    if kind == _TUPLE:
        for _ in range(_number(file)):
            _skip_constant(file)
    elif kind >= _STR:
        file.read(_number(file) + (kind in (_STR, _BYTES)))


def _functions(file):
    header = _number(file)
    kind, has_children, code = header & 3, header & 4, file.read(header >> 3)
    assert kind in (_BYTECODE, _VIPER)
    if kind == _VIPER:
        _number(file)  # its scope's flags
        yield code
    for _ in range(_number(file) if has_children else 0):
        yield from _functions(file)
