"""Times the host tools and measures --auto. Run: python tests/benchmarks/host.py (Unix only)."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
# Idle threads of the linear algebra spin, which would count as processor time.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode

CALFIT = [sys.executable, "-m", "calfit_host"]
# In a process of its own: a child's peak memory counts what its parent held when it started.
GENERATE = """
import sys, numpy as np
x = np.random.default_rng(0).normal(1000, 100, (int(sys.argv[2]), 8))
x[:, 7] = x[:, :7].sum(axis=1) + x[:, 7] / 100
np.savetxt(sys.argv[1], x, "%.17g", ",", header="a,b,c,d,e,f,g,y", comments="")
"""
NARROW = """
import sys, numpy as np
x = np.random.default_rng(0).normal(1000, 100, (1_000_000, 4))
x[:, 3] = x[:, :3].sum(axis=1) + x[:, 3] / 100
np.savetxt(sys.argv[1], x, "%.3f", ",", header="a,b,c,y", comments="")
"""
NUMPY_FIT = """
import sys, numpy as np
table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
np.linalg.lstsq(np.column_stack([np.ones(len(table)), table[:, :3]]), table[:, 3], rcond=None)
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


def processor_time(work, repeats=3):
    """The least of several runs, in this process and its children."""
    times = []
    for _ in range(repeats):
        start = time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        work()
        end = time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        times.append(end - start)
    return min(times)


def against_peers(folder):
    import numpy as np
    from sklearn.linear_model import LinearRegression

    from calfit_host import Regressor

    def ratio(ours, peer):
        ours, peer = processor_time(ours), processor_time(peer)
        return f"{ours:.3g} s of processor time, {ours / peer:.1f} times its {peer:.3g} s"

    log = folder / "narrow.csv"
    subprocess.run([sys.executable, "-c", NARROW, log], check=True)
    commands = [*CALFIT, "fit", log], [sys.executable, "-c", NUMPY_FIT, log]
    measured = ratio(*(partial(measure, command) for command in commands))
    yield "1,000,000 rows of 4 columns, against `loadtxt` and `lstsq`", measured, "5 times"
    x = np.random.default_rng(0).normal(1000, 100, (100_000, 4))
    x, y = x[:, :3].copy(), x.sum(axis=1)
    measured = ratio(*(partial(kind().fit, x, y) for kind in (Regressor, LinearRegression)))
    yield "`Regressor.fit` on 100,000 rows, against scikit-learn", measured, "10 times"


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
        for rows in (timings(Path(name)), against_peers(Path(name)), degrees_found()):
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)
