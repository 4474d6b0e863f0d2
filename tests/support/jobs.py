"""What the tests of whole jobs on every emulated board have in common."""

import json

import numpy as np
import pytest

from support.commands import run_module

MAIN = b"""
import time
while True:
    print("tick")
    time.sleep_ms(200)
"""


def nearly(library):
    """With one file missing and one stale, which spares the emulator most of a slow copy."""
    files = library | {"lib/calfit/model.py": b"stale"}
    del files["lib/calfit/programs/solver.mpy"]
    return files


def check_a_fit(port):
    """`calfit fit --port` is verified bit for bit, and gives numpy's coefficients."""
    x = np.arange(1, 41) * 75_000
    y = (7e-4 + 7e-7 * x - 3e-15 * x * x + np.random.default_rng(0).normal(0, 2e-4, 40)).round(5)
    np.savetxt("log.csv", np.column_stack([y, x]), "%.7g", ",", header="y,x", comments="")
    fit = ("fit", "log.csv", "-x", "x", "-y", "y", "--degree", 2, "--json")
    result = json.loads(run_module("calfit_host", *fit, "--port", port).output)
    assert result["verified"] is True
    assert result["coefficients"][0] == pytest.approx(np.polyfit(x, y, 2)[::-1], rel=1e-9)
