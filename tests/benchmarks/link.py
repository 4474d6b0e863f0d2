"""The link's speed, as a Markdown table: `python tests/benchmarks/link.py`.

The board is the unix port behind a relay that paces bytes as a UART does, so the figures are
those of the line and the protocol. A real chip adds its own time for arithmetic and flash.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from calfit import Fit
from calfit_host.board import library, remote
from calfit_host.board.connection import connect
from calfit_host.board.installation import connect_to_library
from calfit_host.commands.flash import flash
from support.relay import Line, Relay

BAUD = 115200


def seconds(job):
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def rows_a_second(relay, line, rows):
    fit = Fit(2, 1)
    empty = fit.to_bytes()
    for *x, y in rows.tolist():
        fit.add(x, y)
    job = (empty, rows[:, :2], rows[:, 2:], None, fit.solve())
    relay.use(Line())
    with connect_to_library(relay.port) as board:
        relay.use(line)
        return len(rows) / seconds(lambda: remote.require_same_fit(board, *job))


def only_connect(port):
    with connect(port):
        pass


def figures(relay):
    relay.use(Line(baud=BAUD))
    yield "Connect and identify", f"{seconds(lambda: only_connect(relay.port)):.1f} s"
    with connect(relay.port) as board:
        size = sum(map(len, library.compiled(board.arch).values())) if board.arch else 0
    yield f"Flash a blank board ({size // 1000} kB)", f"{seconds(lambda: flash(relay.port)):.1f} s"
    yield "Flash again", f"{seconds(lambda: flash(relay.port)):.1f} s"
    rng = np.random.default_rng(0)
    counts = rng.integers(0, 65536, (10_000, 3)).astype(float)
    for label, line, rows in [
        ("16-bit columns", Line(baud=BAUD), counts),
        ("16-bit columns, 1 ms of latency each way", Line(baud=BAUD, latency_s=1e-3), counts),
        ("16-bit columns, 1 byte in 10,000 damaged", Line(1e-4, baud=BAUD), counts),
        ("columns of doubles", Line(baud=BAUD), rng.normal(size=(2500, 3))),
    ]:
        yield f"Three {label}", f"{rows_a_second(relay, line, rows):,.0f} rows/s"


if __name__ == "__main__":
    print(f"| At {BAUD} baud | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder, Relay(Path(folder), with_library=False) as relay:
        for label, figure in figures(relay):
            print(f"| {label} | {figure} |", flush=True)
