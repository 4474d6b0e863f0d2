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
BOOT_S = 300  # some builds of QEMU are slow at every access to flash


@dataclass(frozen=True)
class Chip:
    machine: str
    qemu_name: str
    image_name: str
    offset: int
    arch: str
    loader_strap: int  # the strapping pins that make the ROM wait for esptool
    clock_shift: int  # an instruction takes 2 ** this many nanoseconds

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
    # Its cores take turns by the clock, and at each access to flash one spins until the other's
    # turn. A slow clock makes those turns few instructions long.
    "esp32": Chip(
        machine="esp32",
        qemu_name="qemu-system-xtensa",
        image_name="ESP32_GENERIC-20251209-v1.27.0.bin",
        offset=0x1000,
        arch="xtensawin",
        loader_strap=0x0F,
        clock_shift=7,
    ),
    "c3": Chip(
        machine="esp32c3",
        qemu_name="qemu-system-riscv32",
        image_name="ESP32_GENERIC_C3-20251209-v1.27.0.bin",
        offset=0,
        arch="rv32imc",
        loader_strap=0x02,
        clock_shift=5,
    ),
}


def installed_library(name):
    return flash.installed_library(CHIPS[name].arch)


class Esp32:
    """Boots with `files` (path -> bytes) in flash. Without a `runtime` it has no MicroPython.

    `port` is its UART, on loopback, for one client at a time. It has no network. Its clock counts
    instructions while it works, so a busy host trips no watchdog and changes no figure.
    """

    def __init__(self, name, files, runtime=True):
        self.chip = chip = CHIPS[name]
        if chip.missing:
            pytest.skip(f"missing {chip.missing}: see docs/testing.md")
        self._folder = tempfile.TemporaryDirectory()
        self.flash = Path(self._folder.name, "flash.bin")
        contents = b"\xff" * chip.offset + (chip.image.read_bytes() if runtime else b"")
        contents = contents.ljust(FILES_AT, b"\xff")
        if files:
            contents += flash.filesystem_image(files, (FLASH_SIZE - FILES_AT) // flash.BLOCK, 32)
        self.flash.write_bytes(contents.ljust(FLASH_SIZE, b"\xff"))
        self._server = socket.create_server(("127.0.0.1", 0))
        self.address = self._server.getsockname()
        self.port = "socket://{}:{}".format(*self.address)
        self._power_on()

    def _power_on(self, into_loader=False):
        chip, listener = self.chip, self._server.fileno()
        command = [chip.qemu, "-machine", chip.machine, "-icount", str(chip.clock_shift)]
        command += ["-display", "none", "-monitor", "none", "-nic", "none"]
        command += ["-drive", f"file={self.flash},if=mtd,format=raw", "-serial", "chardev:uart"]
        command += ["-chardev", f"socket,id=uart,fd={listener},server=on,wait=on,nodelay=on"]
        if into_loader:
            strap = f"driver={chip.machine}.gpio,property=strap_mode,value={chip.loader_strap}"
            command += ["-global", strap]
        self._server.setblocking(True)  # the last QEMU to share it left it otherwise
        self._process = subprocess.Popen(
            command, pass_fds=[listener], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self._booted = False

    def _power_off(self):
        self._process.kill()
        self._process.wait()

    def power_cycle(self, into_loader=False):
        """Only the flash and the port's name survive. `into_loader` holds the BOOT button."""
        self._power_off()
        self._power_on(into_loader)
        return self

    def boot(self, sign=b">>> "):
        """The chip starts when its port is first opened. Wait until it has printed `sign`."""
        transport = SerialTransport(self.port, timeout=BOOT_S)
        heard = transport.read_until(1, sign, timeout=BOOT_S)
        transport.serial.close()
        assert heard.endswith(sign), heard.decode(errors="replace")
        self._booted = True
        return self

    def run(self, code, timeout=3600):
        """Run source text through the raw REPL and return what it printed."""
        if not self._booted:
            self.boot()
        transport = SerialTransport(self.port, timeout=timeout)
        try:
            transport.enter_raw_repl(soft_reset=False, timeout_overall=BOOT_S)
            output, error = transport.exec_raw(code, timeout)
        finally:
            transport.serial.close()
        assert not error, (output + error).decode()
        return output.decode().replace("\r\n", "\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._power_off()
        self._server.close()
        self._folder.cleanup()
