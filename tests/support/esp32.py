"""Stock MicroPython images on an ESP32 and an ESP32-C3, under Espressif's QEMU."""

import os
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs
import pytest
from mpremote.transport_serial import SerialTransport

from support import flash

CACHE = platformdirs.user_cache_path("calfit")
FLASH_SIZE = 4 << 20
FILES_AT = 2 << 20  # MicroPython gives its file system all the flash from here on


@dataclass(frozen=True)
class Chip:
    machine: str
    qemu_name: str
    image_name: str
    offset: int
    arch: str
    loader_strap: int  # the strapping pins that make the ROM wait for esptool

    @property
    def qemu(self):
        folder = os.environ.get("CALFIT_ESP_QEMU") or CACHE / "qemu"
        return shutil.which(self.qemu_name, path=Path(folder, "bin"))

    @property
    def image(self):
        return Path(os.environ.get("CALFIT_ESP_IMAGES") or CACHE, self.image_name)

    @property
    def missing(self):
        if not self.qemu:
            return f"Espressif's {self.qemu_name} (CALFIT_ESP_QEMU)"
        return "" if self.image.exists() else f"{self.image_name} (CALFIT_ESP_IMAGES)"


CHIPS = {
    "esp32": Chip(
        "esp32", "qemu-system-xtensa", "ESP32_GENERIC-20251209-v1.27.0.bin", 0x1000, "xtensawin", 15
    ),
    "c3": Chip(
        "esp32c3", "qemu-system-riscv32", "ESP32_GENERIC_C3-20251209-v1.27.0.bin", 0, "rv32imc", 2
    ),
}


def installed_library(name):
    return flash.installed_library(CHIPS[name].arch)


class Esp32:
    """Boots with `files` (path -> bytes) in flash, or with a blank flash if they are None.

    `port` is its UART, on loopback, for one client at a time. Its clock counts instructions, one
    each nanosecond, if it is `counted`, as the C3's always must. It has no network.
    """

    def __init__(self, name, files, counted=False, options=()):
        self.chip = chip = CHIPS[name]
        if chip.missing:
            pytest.skip(f"missing {chip.missing}: see docs/testing.md")
        self._folder = tempfile.TemporaryDirectory()
        self.flash = Path(self._folder.name, "flash.bin")
        contents = b""
        if files is not None:
            contents = (b"\xff" * chip.offset + chip.image.read_bytes()).ljust(FILES_AT, b"\xff")
            contents += flash.filesystem_image(files, (FLASH_SIZE - FILES_AT) // flash.BLOCK, 32)
        self.flash.write_bytes(contents.ljust(FLASH_SIZE, b"\xff"))
        command = [chip.qemu, "-machine", chip.machine, "-display", "none", "-nic", "none"]
        command += ["-monitor", "none", "-drive", f"file={self.flash},if=mtd,format=raw", *options]
        if counted or name == "c3":
            command += ["-icount", "0" if counted else "3"]
        with socket.create_server(("127.0.0.1", 0)) as server:
            self.port = f"socket://127.0.0.1:{server.getsockname()[1]}"
            uart = f"socket,id=uart,fd={server.fileno()},server=on,wait=on,nodelay=on"
            self._process = subprocess.Popen(
                [*command, "-chardev", uart, "-serial", "chardev:uart"],
                pass_fds=[server.fileno()],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
        self._booted = False

    def boot(self, sign=b">>> "):
        """The chip starts when its port is first opened. Wait until it has printed `sign`."""
        transport = SerialTransport(self.port, timeout=60)
        heard = transport.read_until(1, sign, timeout=60)
        transport.serial.close()
        assert heard.endswith(sign), heard.decode(errors="replace")
        self._booted = True
        return self

    def run(self, code, timeout=600):
        """Run source text through the raw REPL and return what it printed."""
        if not self._booted:
            self.boot()
        transport = SerialTransport(self.port, timeout=timeout)
        try:
            transport.enter_raw_repl(soft_reset=False, timeout_overall=60)
            output, error = transport.exec_raw(code, timeout)
        finally:
            transport.serial.close()
        assert not error, (output + error).decode()
        return output.decode().replace("\r\n", "\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()
