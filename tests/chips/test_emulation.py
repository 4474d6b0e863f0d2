"""The emulated chips show the faults that the other tests count on them to show."""

from array import array

import pytest

from chips import compilers
from chips.runtime import Crash

SOURCE = """
import micropython

@micropython.viper
def shift(count) -> int:
    return 1 << int(count)

@micropython.viper
def poke(words, offset):
    ptr32(ptr32(words if 1 else 0)[3] + int(offset))[0] = 7

@micropython.viper
def spin(count):
    left = int(count)
    while left:
        left -= 1
"""


@pytest.fixture
def compiled(start_chip, tmp_path):
    def load(architecture, **options):
        path = tmp_path / "probes.py"
        path.write_text(SOURCE)
        chip = start_chip(architecture, **options)
        return chip.cpu, chip.load(path)

    return load


@pytest.mark.parametrize("architecture", compilers.ARCHITECTURES)
def test_a_shift_by_32_does_what_the_instruction_set_says(compiled, architecture):
    _, probes = compiled(architecture)
    assert probes.shift(5) == 32
    assert probes.shift(32) == (0 if architecture.startswith("arm") else 1)


@pytest.mark.parametrize("architecture", compilers.ARCHITECTURES)
def test_a_write_past_an_array_is_caught(compiled, architecture):
    _, probes = compiled(architecture)
    words = array("i", (0, 0))
    probes.poke(words, 4)
    assert words.tolist() == [0, 7]
    with pytest.raises(Crash, match="outside"):
        probes.poke(words, 8)


@pytest.mark.parametrize("architecture", ["armv6m", "xtensawin"])
def test_an_unaligned_access_faults(compiled, architecture):
    _, probes = compiled(architecture)
    with pytest.raises(Crash, match=r"EXCEPTION|QEMU ended"):
        probes.poke(array("i", (0, 0)), 2)


@pytest.mark.parametrize("architecture", compilers.ARCHITECTURES)
def test_each_turn_of_a_loop_counts_the_same_few_instructions(compiled, architecture):
    cpu, probes = compiled(architecture, counting=True)
    counts = []
    for turns in (0, 100, 200):
        before = cpu.instructions
        probes.spin(turns)
        counts.append(cpu.instructions - before)
    assert counts[2] - counts[1] == counts[1] - counts[0] in range(200, 1500, 100)
