"""Instructions for one multiply-add of the viper kernel, on each chip and with each compiler.

It counts a rank-1 update of 136 sums, from the call to the return, and divides by 136. The few
routines of MicroPython that the kernel calls are shorter here than on a board.
"""

import random
import sys
from array import array
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from calfit.kernel.program import Memory, Program
from chips import compilers
from chips.chip import Chip

WIDTH = 16
EARLIER_SAMPLES = 1000
SOURCES = {
    "24-bit counts (the fused path)": lambda rng: rng.randrange(2**24),
    "Full doubles (the general path)": lambda rng: rng.uniform(0, 2**24),
}


def products(vector):
    return [a * b for at, a in enumerate(vector) for b in vector[at:]]


def workload(draw):
    """The sums of a fit under way, and its next sample."""
    rng = random.Random(1)
    *earlier, vector = ([float(draw(rng)) for _ in range(WIDTH)] for _ in range(EARLIER_SAMPLES))
    return [sum(column) for column in zip(*map(products, earlier), strict=True)], vector


def count(architecture, release, before, vector):
    try:
        chip = Chip(architecture, release, counting=True)
    except compilers.MissingTool:
        return "no tool"
    with chip:
        memory = Memory()
        sums, row, scratch = (memory.take(size) for size in (len(before), WIDTH, 2 * WIDTH))
        memory.cells[sums.start : row.stop] = array("d", before + vector)
        do = Program(memory)
        do("update", sums[:WIDTH], row, scratch[0])
        do.bind()(None, None)
        expected = [total + term for total, term in zip(before, products(vector), strict=True)]
        assert memory.cells[sums.start : sums.stop].tolist() == expected
        return f"{chip.cpu.instructions / len(sums):.0f}"


def main():
    for title, draw in SOURCES.items():
        work = workload(draw)
        print(f"\n{title}: instructions per multiply-add\n")
        print("| mpy-cross |", " | ".join(compilers.ARCHITECTURES), "|")
        print("|---|" + "--:|" * len(compilers.ARCHITECTURES))
        for release in compilers.RELEASES:
            cells = [
                "broken" if (arch, release) in compilers.BROKEN else count(arch, release, *work)
                for arch in compilers.ARCHITECTURES
            ]
            print(f"| {release} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
