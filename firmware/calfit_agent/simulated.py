"""Start-up for the simulator: gives the unix port a board's files, an id and a load cell.

Arguments: the folder to mount as `/`, the folder to mount as `/lib`, and the id in hexadecimal.
"""

import _thread
import os
import random
import sys
import time

import vfs

if False:
    from collections.abc import Callable


class LoadCell:
    """Stands in for a module, `simulated`. It creeps to each new load, with noise and a bow."""

    def __init__(self) -> None:
        self.load = self.settled = 0.0

    def apply(self, load: float) -> None:
        self.load = load

    def read(self) -> int:
        self.settled += (self.load - self.settled) / 4
        noise = sum(random.uniform(-12, 12) for _ in range(4))
        return round(81_500 + 420 * self.settled - 0.0004 * self.settled**2 + noise)


class Timer:
    def __init__(self, _: int, period: int, callback: "Callable[[Timer], None]") -> None:
        _thread.start_new_thread(self._run, (period, callback))

    def _run(self, period_ms: int, callback: "Callable[[Timer], None]") -> None:
        while True:
            time.sleep_ms(period_ms)
            callback(self)


class Machine:
    """Stands in for the module `machine`, with the load cell on every ADC pin."""

    def __init__(self, board_id: str, cell: LoadCell) -> None:
        self.unique_id = lambda: bytes.fromhex(board_id)
        self.read_u16 = lambda: min(max(cell.read() // 16, 0), 65535)
        self.Pin = self.ADC = lambda *_: self
        self.Timer = Timer


def start(flash: str, lib: str, board_id: str) -> None:
    folders = (vfs.VfsPosix(flash), "/"), (vfs.VfsPosix(lib), "/lib")  # type: ignore[attr-defined]
    vfs.umount("/")
    for folder, place in folders:
        vfs.mount(folder, place)
    os.chdir("/")
    sys.path[:] = ["", ".frozen", "/lib"]
    random.seed(1)
    cell = LoadCell()
    sys.modules.update({"simulated": cell, "machine": Machine(board_id, cell)})  # type: ignore[dict-item]


start(*sys.argv[1:])
