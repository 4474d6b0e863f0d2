"""The flash and the RAM that the library needs on each emulated board, as a Markdown table."""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1])

from calfit import PointFit
from calfit_host.board import library
from support import esp32, pico

CHIPS = {"pico": ("armv6m", "rp2040"), "esp32": ("xtensawin", "viper"), "c3": ("rv32imc", "viper")}
# Each with the KB of free RAM between which to look for the least that will do.
JOBS = {
    "load, tare, save the zero, predict": (
        (20, 52),
        "from calfit import named\n"
        "model = named.load('scale')\n"
        "model.tare(12000)\n"
        "named.save('scale', model)\n"
        "model.predict(16000)\n",
    ),
    "a `Fit` of 8 terms, solved": (
        (40, 104),
        "from calfit import Fit\n"
        "fit = Fit(7)\n"
        "for i in range(20): fit.add([(i + 2) ** (p + 1) % 101 for p in range(7)], i)\n"
        "model = fit.solve()\n",
    ),
    "a `LoadCell`, solved and saved": (
        (76, 108),
        "from calfit.recipes.load_cell import LoadCell\n"
        "fit = LoadCell()\n"
        "for i in range(30): fit.add(8000 + 42000 * (i // 10) + i * 7 % 23, i // 10 * 100)\n"
        "model = fit.solve()\n"
        "model.save('scale.cal')\n",
    ),
}
STEP = 4
SCRIPT = """
import gc
gc.collect()
held = [None] * 256
for i in range((gc.mem_free() - {free} * 1024) // 1024):
    held[i] = bytes(1000)
gc.collect()
before = gc.mem_alloc()
try:
    exec({job!r})
    gc.collect()
    print(gc.mem_alloc() - before)
except MemoryError:
    held = None
    print("null")
"""


def installed(chip):
    arch, back_end = CHIPS[chip]
    files = library.with_only(back_end, library.compiled(arch))
    return {f"lib/{name}": data for name, data in files.items()}


def flash_taken(chip):
    script = "import os\nsizes = os.statvfs('/')\nprint((sizes[2] - sizes[3]) * sizes[0] // 1024)"
    return run(chip, script) - 16  # for the root and the folder of calibrations


def run(chip, script):
    fit = PointFit()
    fit.add_many((8000, 48_000, 208_000), (0, 100, 500))
    files = installed(chip) | {"calibrations/scale.cal": fit.solve().to_bytes()}
    with pico.Pico(files) if chip == "pico" else esp32.Esp32(chip, files) as board:
        return json.loads(board.run_quietly(script) if chip == "pico" else board.run(script))


def needs(case):
    """The KB of heap that the job holds in the end, and the least with which it runs."""
    chip, ((low, high), job) = case[0], JOBS[case[1]]
    held = None
    while high - low > STEP:
        middle = (low + high) // 2
        found = run(chip, SCRIPT.format(free=middle, job=job))
        low, high, held = (middle, high, held) if found is None else (low, middle, found)
    return f"{held / 1024:.0f}; {high}" if held else f"over {low}"


def machine_code(chip, operations):
    script = f"""
import esp32, gc
free = lambda: sum(heap[1] for heap in esp32.idf_heap_info(esp32.HEAP_EXEC))
gc.threshold(2048)  # so that the heap takes none of that RAM
from calfit.kernel.program import require
before = free()
require(*{operations})
print(before - free())
"""
    return run(chip, script) / 1024


if __name__ == "__main__":
    print("| KB | Pico | ESP32 | C3 |\n|---|---|---|---|")
    print("| Flash | " + " | ".join(str(flash_taken(chip)) for chip in CHIPS) + " |")
    for name, operations in (("to predict", ()), ("to fit", ("update", "divide"))):
        sizes = " | ".join(f"{machine_code(chip, operations):.0f}" for chip in esp32.CHIPS)
        print(f"| Executable RAM {name} | in the heap | {sizes} |", flush=True)
    with ProcessPoolExecutor() as pool:
        found = dict(zip(product(CHIPS, JOBS), pool.map(needs, product(CHIPS, JOBS)), strict=True))
    for job in JOBS:
        print(
            f"| {job[0].upper() + job[1:]} | "
            + " | ".join(found[chip, job] for chip in CHIPS)
            + " |"
        )
