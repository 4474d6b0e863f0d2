"""Runs a script from tests/on_board on CPython, on the unix port or on an emulated board."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from calfit_host.board import library, simulator
from support import esp32, pico

SCRIPTS = Path(__file__).parents[1] / "on_board"
PICO = ["pico-rp2040", "pico-viper"]
ESP32 = ["esp32-viper", "c3-viper"]
BOARDS = [*PICO, *ESP32]
NATIVE = ["unix-viper", *BOARDS]
EVERY = ["cpython-plain", "unix-plain", *NATIVE]


def slow_on(targets, *slow):
    """As parameters, with those that are slow to emulate left to `make test-all`."""
    return [pytest.param(name, marks=[pytest.mark.slow] * (name in slow)) for name in targets]


def run(target, script, files=None):
    """What the script printed. `files` (name -> bytes) lie in its working directory."""
    platform, backend = target.split("-")
    source = f"import calfit.kernel.program\ncalfit.kernel.program.select('{backend}')\n"
    source += (SCRIPTS / script).read_text() if script.endswith(".py") else script
    files = {"script.py": source.encode(), **(files or {})}
    if platform == "pico":
        if not pico.IMAGE.exists():
            pytest.skip(pico.NO_IMAGE)
        with pico.Pico(pico.installed_library() | files) as board:
            return board.run_quietly("import script")
    if platform in esp32.CHIPS:
        with esp32.Esp32(platform, esp32.installed_library(platform) | files) as board:
            return board.run("import script")
    program = [sys.executable]
    if platform == "unix":
        program = [simulator.micropython(), "-X", "heapsize=64M"]
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        done = subprocess.run(
            [*program, "script.py"],
            cwd=folder,
            env=os.environ | {"MICROPYPATH": str(library.ROOT.parent)},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
