"""Times the host tools and measures --auto. Run: python tests/benchmarks/host.py (Unix only)."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

CALFIT = [sys.executable, "-m", "calfit_host"]
# In a process of its own: a child's peak memory counts what its parent held when it started.
GENERATE = """
import sys, numpy as np
x = np.random.default_rng(0).normal(1000, 100, (int(sys.argv[2]), 8))
x[:, 7] = x[:, :7].sum(axis=1) + x[:, 7] / 100
np.savetxt(sys.argv[1], x, "%.17g", ",", header="a,b,c,d,e,f,g,y", comments="")
"""


def measure(command, repeats=1, status=0):
    """The best time in seconds, and the peak memory in MB."""
    results = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, ended, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(ended) == status, command
        unit = 1 if sys.platform == "darwin" else 1024
        results.append((time.perf_counter() - start, usage.ru_maxrss * unit / 1e6))
    return min(results)


def timings(folder):
    def fit(rows, repeats):
        log = folder / f"{rows}.csv"
        subprocess.run([sys.executable, "-c", GENERATE, log, str(rows)], check=True)
        return measure([*CALFIT, "fit", log], repeats)

    numpy = measure([sys.executable, "-c", "import numpy"], 9)[0]
    yield "`import numpy`", f"{numpy:.3f} s", ""
    for name, (seconds, _), limit in (
        ("`calfit --help`", measure([*CALFIT, "--help"], 9), 2),
        ("`calfit fit`, 100 rows of 8 columns", fit(100, 9), 6),
    ):
        yield name, f"{seconds:.3f} s, {seconds / numpy:.1f} times that", f"{limit} times"
    small, (large, memory) = fit(100_000, 2)[0], fit(1_000_000, 1)
    yield "100,000 rows", f"{small:.1f} s", ""
    yield "1,000,000 rows", f"{large:.1f} s, {large / small:.1f} times that", "12 times"
    yield "1,000,000 rows, peak memory", f"{memory:.0f} MB", "500 MB"
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(2**32)
    yield "Refusing a 4 GiB log", f"{measure([*CALFIT, 'fit', file.name], status=1)[0]:.2f} s", ""


def degrees_found():
    import calfit_host
    from support.generated import DESIGNS, polynomial_log

    for design in DESIGNS:
        logs = (polynomial_log(design, seed) for seed in range(100))
        found = sum(len(calfit_host.fit(log, auto=True).model.terms()) == d + 1 for log, d in logs)
        yield f"`--auto` finds the true degree, {design} logs", f"{found} of 100 seeds", "90"


if __name__ == "__main__":
    print("| Host | Measured | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        for rows in (timings(Path(name)), degrees_found()):
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)
