"""A stock MicroPython image on an emulated Raspberry Pi Pico."""

import dataclasses
import hashlib
import os
import tempfile
import urllib.request
from pathlib import Path

import platformdirs
from rp2040py.boards import BOARDS, FlashLayout
from rp2040py.device import MicroPythonDevice

from support import flash

NAME = "RPI_PICO-20250415-v1.25.0.uf2"
SHA256 = "e0c40eacf1afc550a6add74888c48bb981b28788a6d75a62a0e2444e997b9864"
CACHED = platformdirs.user_cache_path("calfit") / NAME
IMAGE = Path(os.environ.get("CALFIT_PICO_IMAGE") or CACHED)
NO_IMAGE = f"no MicroPython image at {IMAGE}: run `make pico-image`, or set CALFIT_PICO_IMAGE"
LAYOUT = FlashLayout(fs_start=0xA0000, fs_blockcount=352, fs_blocksize=flash.BLOCK)
QUIETLY = """
import builtins
from machine import mem32
say = print
def loudly(*values, **options):
    mem32[0xE000E100] = 32
    say(*values, **options)
    mem32[0xE000E180] = 32
builtins.print = loudly
mem32[0xE000E180] = 32
try:
    exec({!r})
finally:
    mem32[0xE000E100] = 32
    builtins.print = say
"""


def installed_library():
    return flash.installed_library("armv6m")


class Pico:
    """Boots with `files` (path -> bytes) in flash. The chip runs on a thread of its own."""

    def __init__(self, files):
        board = dataclasses.replace(BOARDS["pico"], image=IMAGE, layout=LAYOUT)
        with tempfile.TemporaryDirectory() as folder:
            image = Path(folder, "littlefs.img")
            image.write_bytes(flash.filesystem_image(files, LAYOUT.fs_blockcount, 256))
            self.device = MicroPythonDevice(board=board, filesystem=image)
        self.device.start_async(60).result()

    def run(self, code, timeout=600):
        """Run source text through the raw REPL and return what it printed."""
        output, error = self.device.exec_async(code, timeout).result()
        assert not error, (output + error).decode()
        return output.decode().replace("\r\n", "\n")

    def run_quietly(self, code, timeout=3600):
        """Like `run`, with USB held off except while printing.

        The emulator's USB traffic slows bytecode threefold, and native code hardly at all.
        """
        return self.run(QUIETLY.format(code), timeout)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.device.stop()


def download():
    """Only `make pico-image` does this; no test does."""
    if not CACHED.exists():
        address = "https://micropython.org/resources/firmware/" + NAME
        with urllib.request.urlopen(address, timeout=60) as response:
            image = response.read()
        if hashlib.sha256(image).hexdigest() != SHA256:
            raise SystemExit(f"{address} does not have the expected SHA-256")
        CACHED.parent.mkdir(parents=True, exist_ok=True)
        CACHED.write_bytes(image)
    print(CACHED)


if __name__ == "__main__":
    download()
