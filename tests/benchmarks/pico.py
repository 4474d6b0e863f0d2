"""Speed and memory on the emulated Pico, as Markdown tables. Run it with `make bench`."""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

sys.path[0] = str(Path(__file__).parents[1])

from support import pico, targets

SIZES = (2, 4, 8, 16, 32)
CALLS = ("add", "add_many", "solve_into", "predict_into")
SOURCES = ("12-bit", "16-bit", "24-bit", "float32", "double")
VARIANTS = ("cubic", "3 outputs", "weights", "forgetting")
RECIPES = ("load-cell", "adc", "rp2040-adc", "thermistor", "affine", "ellipsoid")
# ulab 6.12 in a custom MicroPython 1.28, tuned, timed the same way on the same emulator.
ULAB = {
    "add": (73, 108, 235, 808),
    "add_many": (38, 62, 135, 384),
    "solve_into": (110, 355, 758, 2794),
    "predict_into": (42, 47, 55, 72),
}
ULAB_CURVES = {"predict_many": (3.2, 4.8, 6.8), "whole fit": (23, 36, 53)}  # polyval, polyfit
NOT_MEASURED = "ulab, not measured in this run"
DEGREES = (1, 2, 3)
EVERYDAY = {
    "predict": "`predict(x)`",
    "predict_into": "`predict_into`",
    "predict_many": "`predict_many`, a row",
    "add": "`add`",
    "whole fit": "A whole fit of 192 rows, a row",
    "pooled add": "A pooled `add`",
}
SET_UP = ("Fit", "solve", "coefficients", "standard_errors")
FOOTPRINT = """
import gc
from time import ticks_ms
gc.collect()
before, start = gc.mem_alloc(), ticks_ms()
from calfit import {}
imported = ticks_ms() - start
{}
ready = ticks_ms() - start
{}
gc.collect()
print([gc.mem_alloc() - before, imported, ready])
"""


def sources():
    """Seeded values of each kind, behind a byte that gives their typecode."""
    rng, size = np.random.default_rng(1), 7000
    mixed = rng.uniform(-1, 1, size) * 10.0 ** rng.integers(-3, 4, size)
    values = (
        rng.integers(1, 4095, size, dtype="H"),
        rng.integers(0, 1 << 16, size, dtype="H"),
        rng.integers(-1 << 23, 1 << 23, size, dtype="i"),
        mixed.astype("f"),
        mixed,
    )
    pairs = zip(SOURCES, values, strict=True)
    return {name: value.dtype.char.encode() + value.tobytes() for name, value in pairs}


def boot(extra=None):
    files = {name: (targets.SCRIPTS / name).read_bytes() for name in ("timing.py", "peers.py")}
    return pico.Pico(pico.installed_library() | files | sources() | (extra or {}))


def run_one(backend, job):
    module = job.partition(".")[0]
    with boot() as board:
        board.run_quietly(f"import calfit.kernel.program as p\np.select('{backend}')")
        return json.loads(board.run_quietly(f"import timing, {module}\ntiming.report({job})"))


def run(backend, jobs):
    """Each on a fresh board. The emulator counts cycles, so a busy host changes no figure."""
    with ProcessPoolExecutor() as pool:
        return list(pool.map(partial(run_one, backend), reversed(jobs)))[::-1]


def cell(result):
    return f"{result[0]:.0f} ({result[1]:.0f})" if result else ""


def table(title, columns, rows):
    print(f"\n| {title} | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for name, cells in rows.items():
        print(f"| {name} | " + " | ".join(cells) + " |", flush=True)


def row(results, call):
    heap = max(result[call][2] for result in results if call in result)
    return [*(cell(result.get(call)) for result in results), str(heap)]


def linear(backend, source, calls="linear", sizes=SIZES):
    return run(backend, [f"timing.{calls}, {size}, '{source}'" for size in sizes])


def by_degree(results, call, unit=1, part=0):
    """A figure for the line, the quadratic and the cubic."""
    values = [result[call][part] / unit for result in results if call in result]
    return " / ".join(f"{value:.{int(value < 100)}f}" for value in values)


def everyday_rows(columns):
    """`columns` are lists of results, by degree."""
    rows = {name: (call,) for call, name in EVERYDAY.items()}
    rows["The worst pooled `add`"] = ("pooled add", 1, 1)
    rows |= {f"`{call}()`, in thousands": (call, 1000) for call in SET_UP}
    return {name: [by_degree(results, *how) for results in columns] for name, how in rows.items()}


def everyday():
    columns = {}
    for backend in ("rp2040", "viper"):
        plain, pooled = (
            run(backend, [f"timing.{job}, {degree}" for degree in DEGREES])
            for job in ("everyday", "pooled")
        )
        columns[f"calfit, {backend}"] = [a | b for a, b in zip(plain, pooled, strict=True)]
    columns["plain"] = run("rp2040", [f"peers.everyday, {degree}" for degree in DEGREES])
    columns[NOT_MEASURED] = [
        {call: [times[at]] for call, times in ULAB_CURVES.items()} for at in range(len(DEGREES))
    ]
    table("Line / quadratic / cubic", list(columns), everyday_rows(columns.values()))


def speed():
    peers = {
        peer: run("rp2040", [f"peers.{peer}, {size}" for size in SIZES])
        for peer in ("plain", "native", "ulab")
    }
    results = {f"calfit, {name}": linear(name, "24-bit") for name in ("rp2040", "viper")} | peers
    for call in CALLS:
        rows = {name: row(found, call) for name, found in results.items() if call in found[0]}
        if "ulab" not in rows:
            rows[NOT_MEASURED] = [*map(str, ULAB[call]), "", ""]
        table(f"`{call}`", [*(f"k={size}" for size in SIZES), "heap bytes"], rows)


def inputs():
    sizes, others = SIZES[:-1], [source for source in SOURCES if source != "24-bit"]
    for backend in ("rp2040", "viper"):
        rows = {name: row(linear(backend, name, "add_only", sizes), "add") for name in others}
        table(f"`add`, {backend}", [*(f"k={size}" for size in sizes), "heap bytes"], rows)


def variants():
    names = VARIANTS + RECIPES
    for backend in ("rp2040", "viper"):
        results = run(backend, [f"timing.variant, '{name}'" for name in names])
        rows = {
            name: [cell(result[call]) for call in CALLS]
            for name, result in zip(names, results, strict=True)
        }
        table(backend, [f"`{call}`" for call in CALLS], rows)


def memory():
    rows = {name: list(map(str, figures)) for name, figures in footprints().items()}
    table("k=8, code included", ["RAM, bytes", "import, ms", "ready, ms"], rows)


def footprints():
    from calfit import Fit

    fit = Fit(7)
    for at in range(20):
        fit.add([(at + 2) ** (power + 1) % 101 for power in range(7)], at)
    jobs = {
        "load and predict": ("Model", "m = Model.load('model')", "m.predict([1] * 7)"),
        "fit and solve": (
            "Fit",
            "f = Fit(7)\nm = f.new_model()",
            "for i in range(20): f.add([(i + 2) ** (p + 1) % 101 for p in range(7)], i)\n"
            "f.solve_into(m)",
        ),
    }
    found = {}
    for name, parts in jobs.items():
        with boot({"model": fit.solve().to_bytes()}) as board:
            found[name] = json.loads(board.run_quietly(FOOTPRINT.format(*parts)))
    return found


if __name__ == "__main__":
    if not pico.IMAGE.exists():
        sys.exit(pico.NO_IMAGE)
    print("Microseconds: mean (worst).")
    for part in sys.argv[1:] or ("everyday", "speed", "inputs", "variants", "memory"):
        globals()[part]()
