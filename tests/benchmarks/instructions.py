"""Instructions for whole calls on the emulated ESP32 and C3, as Markdown tables.

A chip's clock counts instructions, so the scripts that time a Pico count them here.
"""

import json
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

from benchmarks.pico import DEGREES, everyday_rows, sources, table
from support import esp32, targets

SIZES = (2, 4, 8, 16)
# Each column's call, and what calfit is given. The plain code always gets float32.
COLUMNS = {
    "`add`, counts": ("add", "24-bit"),
    "`add`, float32": ("add", "float32"),
    "`predict_into`": ("predict_into", "24-bit"),
    "`solve_into`": ("solve_into", "24-bit"),
}


def count(chip, job):
    """Thousands of instructions in the mean call of each kind, and the worst, on a fresh board."""
    files = {name: (targets.SCRIPTS / name).read_bytes() for name in ("timing.py", "peers.py")}
    with esp32.Esp32(chip, esp32.installed_library(chip) | files | sources()) as board:
        results = json.loads(board.run(f"import timing, peers\ntiming.report({job})"))
    nanoseconds = 2**board.chip.clock_shift
    return {call: [time / nanoseconds for time in times[:2]] for call, times in results.items()}


def row(chip, size):
    plain = count(chip, f"peers.plain, {size}")
    calfit = {
        "24-bit": count(chip, f"timing.linear, {size}, '24-bit'"),
        "float32": count(chip, f"timing.add_only, {size}, 'float32'"),
    }
    return [
        f"{calfit[source][call][0]:.1f}; {plain[call][0]:.1f}" for call, source in COLUMNS.values()
    ]


def everyday(chip):
    calfit, pooled, plain = (
        [count(chip, f"{job}, {degree}") for degree in DEGREES]
        for job in ("timing.everyday", "timing.pooled", "peers.everyday")
    )
    rows = everyday_rows([[a | b for a, b in zip(calfit, pooled, strict=True)], plain])
    table(f"{chip}: line / quadratic / cubic", ["calfit", "plain"], rows)


if __name__ == "__main__":
    print("Thousands of instructions: calfit; plain float32 code.")
    for name, chip in esp32.CHIPS.items():
        if chip.missing:
            print(f"\n{name}: skipped, missing {chip.missing}")
        else:
            everyday(name)
            table(name, list(COLUMNS), {f"k={size}": row(name, size) for size in SIZES})
