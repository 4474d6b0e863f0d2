"""An Xtensa processor with register windows, emulated by QEMU in user mode.

QEMU runs a tiny Linux program, assembled here. That maps the memory it shares with this process,
and for each byte on its stdin makes the call described in the mailbox.
"""

import mmap
import os
import select
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

from chips.compilers import MissingTool
from chips.runtime import MAILBOX, SIZE, TIMEOUT_S, Crash, Routines

_PROGRAM, _BASE = 0x10000000, 0x30000000
_READ, _WRITE, _MMAP2, _EXIT = 12, 13, 80, 118
_ENTRY = bytes.fromhex("364100")  # entry a1, 32
_RETURN = bytes.fromhex("900000")  # retw
_SYSCALL = bytes.fromhex("005000")


def _instruction(op0, t, s, r, byte=0):
    return bytes((t << 4 | op0, r << 4 | s, byte & 255))


def _load(to, base, offset):
    return _instruction(2, to, base, 2, offset // 4)


def _store(source, base, offset):
    return _instruction(2, source, base, 6, offset // 4)


def _move(to, source):
    return _instruction(0, source, source, to, 0x20)  # or


def _add(register, other):
    return _instruction(0, other, register, register, 0x80)


def _set(register, value):
    """For a value with at most 11 significant bits: movi, and a shift by doubling."""
    shift = max(value.bit_length() - 11, 0)
    assert value >> shift << shift == value
    value >>= shift
    return _instruction(2, register, value >> 8, 10, value) + _add(register, register) * shift


def _add_constant(register, value):
    return _instruction(2, register, register, 12, value)  # addi


def _call(register, window):
    return _instruction(0, 12 + window // 4, register, 0)  # callx4 or callx8


def _system(number, *arguments):
    pairs = zip((2, 6, 3, 4, 5, 8, 9), (number, *arguments), strict=False)
    return b"".join(_set(register, value) for register, value in pairs if value is not None)


def _server(memory_file):
    shared_and_fixed = 0x11
    start = _system(_MMAP2, _BASE, SIZE, 7, shared_and_fixed, memory_file, 0) + _SYSCALL
    mailbox = _set(3, _BASE) + _set(4, MAILBOX) + _add(3, 4)  # in a3
    leave = _system(_EXIT, 0) + _SYSCALL
    loop = mailbox + _add_constant(3, 32) + _system(_READ, 0, None, 1) + _SYSCALL
    loop += (0x256 | len(leave) - 1 << 12).to_bytes(3, "little") + leave  # bnez a2, past leave
    loop += mailbox + b"".join(_load(5 + at, 3, 4 * at) for at in range(5)) + _call(5, 4)
    loop += _store(6, 3, 0) + _system(_WRITE, 1, None, 1) + _SYSCALL
    return start + loop + ((-len(loop) - 4 & 0x3FFFF) << 6 | 6).to_bytes(3, "little")  # j loop


def _executable(code):
    """An ELF file of one segment."""
    size, xtensa = 84 + len(code), 94
    header = struct.pack(
        "<HHIIIIIHHHHHH", 2, xtensa, 1, _PROGRAM + 84, 52, 0, 0, 52, 32, 1, 0, 0, 0
    )
    segment = struct.pack("<8I", 1, 0, _PROGRAM, _PROGRAM, size, size, 5, 4096)
    return b"\x7fELF\x01\x01\x01".ljust(16, b"\0") + header + segment + code


class XtensaCpu:
    base, code_bit = _BASE, 0
    routines = Routines(
        call=b"".join((
            _ENTRY, _move(10, 2), _move(11, 3), _set(12, 0), _move(13, 4), _load(8, 2, 12),
            _call(8, 8), _move(2, 10), _RETURN,
        )),
        box=_ENTRY + _add(2, 2) + _add_constant(2, 1) + _RETURN,
        unbox=_ENTRY + _instruction(0, 2, 1, 2, 0x21) + _RETURN,  # srai a2, a2, 1
        item=_ENTRY + _add(2, 3) * 2 + _add_constant(2, 6) + _load(2, 2, 0) + _RETURN,
        identity=_ENTRY + _load(2, 5, 0) + _RETURN,
    )  # fmt: skip

    def __init__(self, counting=False):
        if not shutil.which("qemu-xtensa"):
            raise MissingTool("qemu-xtensa is not installed: it is in Debian's qemu-user")
        self._folder = tempfile.TemporaryDirectory()
        self._trace = Path(self._folder.name, "trace")
        file = os.memfd_create("chip")
        os.ftruncate(file, SIZE)
        self.memory = mmap.mmap(file, SIZE)
        program = Path(self._folder.name, "server")
        program.write_bytes(_executable(_server(file)))
        program.chmod(0o700)
        tracing = ["-d", "exec,nochain", "-D", self._trace] if counting else []
        # The option's older and newer names.
        stepping = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"} if counting else {}
        self._process = subprocess.Popen(
            ["qemu-xtensa", "-cpu", "de212", *tracing, program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            pass_fds=[file],
            cwd=self._folder.name,  # where a crash leaves its core file
            env=os.environ | stepping,
        )
        os.close(file)

    @property
    def instructions(self):
        """The trace has a line for each, with its address. The server's own are left out."""
        return self._trace.read_bytes().count(b"/%04x" % (_BASE >> 16))

    def call(self, address, *arguments):
        """Call a C function of four words."""
        struct.pack_into("<5I", self.memory, MAILBOX, address, *arguments)
        self._process.stdin.write(b".")
        if not select.select([self._process.stdout], [], [], TIMEOUT_S)[0]:
            raise Crash("the call did not return")
        if not self._process.stdout.read(1):
            raise Crash(f"QEMU ended with status {self._process.wait()}")
        return struct.unpack_from("<I", self.memory, MAILBOX)[0]

    def close(self):
        with self._process:
            self._process.kill()
        self._folder.cleanup()
