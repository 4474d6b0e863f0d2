"""`--port sim`: MicroPython's unix port behind a pseudo-terminal, with a folder for its flash."""

import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import platformdirs

from calfit_host.board import library
from calfit_host.errors import UserError

OLDEST = (1, 27)  # the first unix port with a raw REPL
PACKAGE = "micropython 1.29.*"
HEAP = "16M"
ENTER_RAW_REPL = b"\x01"


@cache
def micropython() -> Path:
    """A unix MicroPython: the one on PATH if it will do, else conda-forge's, installed once."""
    if sys.platform == "win32":
        raise UserError("the simulator does not run on Windows: use WSL, or a real board")
    on_path = shutil.which("micropython")
    if on_path and _is_recent(on_path):
        return Path(on_path)
    prefix = platformdirs.user_cache_path("calfit") / "micropython"
    if not prefix.exists():
        _install(prefix)
    return prefix / "bin" / "micropython"


def _is_recent(program: str) -> bool:
    banner = subprocess.run(
        [program, "-c", "import sys; print(sys.implementation.version)"],
        capture_output=True,
        text=True,
    )
    return tuple(map(int, re.findall(r"\d+", banner.stdout))) >= OLDEST


def _install(prefix: Path) -> None:
    import asyncio

    import rattler

    async def fetch(target: Path) -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [PACKAGE], virtual_packages=machine)
        await rattler.install(records, target, show_progress=False)

    prefix.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as folder:
        staged = Path(folder, "prefix")
        try:
            asyncio.run(fetch(staged))
        except Exception as error:  # rattler's errors share no base class
            cause = str(error).strip().partition("\n")[0]
            raise UserError(
                f"could not install MicroPython for the simulator from conda-forge ({cause}): "
                "check the network, or put `micropython` 1.27 or later on PATH"
            ) from error
        with suppress(OSError):  # another process got there first
            staged.rename(prefix)


def is_simulated(port: str) -> bool:
    return re.fullmatch(r"sim(:\w+)?", port) is not None


@contextmanager
def simulate(port: str) -> Iterator[str]:
    """Run `sim` or `sim:NAME` and yield its device. Its files last; its library is always new."""
    home = os.environ.get("CALFIT_SIM_HOME") or platformdirs.user_cache_path("calfit") / "boards"
    with tempfile.TemporaryDirectory() as lib:
        for name, data in library.sources().items():
            Path(lib, name).parent.mkdir(parents=True, exist_ok=True)
            Path(lib, name).write_bytes(data)
        with _serve(boot_command(Path(home, port.replace(":", "-")), Path(lib))) as device:
            yield device


def boot_command(flash: Path, lib: Path) -> list[str | Path]:
    """Starts a board that has the folder `flash` as `/` and the folder `lib` as `/lib`."""
    flash.mkdir(parents=True, exist_ok=True)
    board_id = f"{zlib.crc32(os.fsencode(flash.resolve())):08x}"
    boot = library.AGENT / "simulated.py"
    return [micropython(), "-X", f"heapsize={HEAP}", "-i", boot, flash.resolve(), lib, board_id]


@contextmanager
def _serve(command: list[str | Path]) -> Iterator[str]:
    import tty  # not on Windows

    board_end, host_end = os.openpty()
    stopped, stop = os.pipe()
    tty.setraw(host_end)
    thread = threading.Thread(target=_keep_running, args=(command, board_end, stopped), daemon=True)
    thread.start()
    try:
        yield os.ttyname(host_end)
    finally:
        os.close(stop)
        os.close(host_end)
        thread.join()
        os.close(stopped)


def _keep_running(command: list[str | Path], terminal: int, stopped: int) -> None:
    """The unix port exits where a board would soft-reset, so start it again as a board would."""
    typed = b""
    with open(terminal, "wb", buffering=0) as screen, suppress(OSError):
        while _run_once(command, typed, terminal, stopped):
            screen.write(b"MPY: soft reboot\r\n")
            typed = ENTER_RAW_REPL


def _run_once(command: list[str | Path], typed: bytes, terminal: int, stopped: int) -> bool:
    """Carry bytes between the terminal and one process. True if that ends in a soft reset."""
    pipe = subprocess.PIPE
    # A session of its own keeps the user's Ctrl-C from reaching it.
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, start_new_session=True
    ) as process:
        assert process.stdin
        assert process.stdout
        keys, output = process.stdin.fileno(), process.stdout.fileno()
        try:
            os.write(keys, typed)
            while stopped not in (ready := select.select([stopped, terminal, output], [], [])[0]):
                if output not in ready:
                    with suppress(BrokenPipeError):  # typed during a reset
                        os.write(keys, os.read(terminal, 4096))
                elif printed := os.read(output, 4096):
                    while printed:
                        printed = printed[os.write(terminal, printed) :]
                else:
                    return process.wait() == 0
            return False
        finally:
            process.kill()
